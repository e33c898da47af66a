"""What people decided about sessions, in the same words on pages, reports and commands."""

from collections.abc import Sequence

from core.data.records import Session
from core.wording import date_text, some_of


def decision_in_words(session: Session) -> str:
    """Empty while it is undecided."""
    if not session.decided_at:
        return ""
    day = date_text(session.decided_at.astimezone(session.family.zone))
    reason = f": {session.decision_reason.rstrip('.')}" if session.decision_reason else ""
    return f"{session.decision.capitalize()} by {session.decided_by} on {day}{reason}."


def rejections_in_words(sessions: Sequence[Session]) -> str:
    """Empty for none."""
    named = [
        f"{date_text(one.local_start) if one.local_start else one.name} ({one.decision_reason.rstrip('.')})"
        for one in sessions
    ]
    return f"Rejected, and so left out: {some_of(named)}." if named else ""
