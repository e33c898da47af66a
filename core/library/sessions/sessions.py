"""A study's sessions."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from core.data.records import Decision, Family, Session
from core.errors import HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.derived.flags import flags_by_session, refresh_outdated_flags
from core.library.faults import unless_unwritable
from core.library.intake.adding import Intake
from core.library.sessions.scoring import Report, score_session
from core.models.card import ModelSet
from core.scoring.pipeline import Scorer

LONGEST_REASON = 300


@dataclass
class Sessions:
    _gate: Gate

    def all(self, family: Family | None = None) -> list[Session]:
        """By family, then by start."""
        return self._gate.sessions(family)

    def get(self, session_id: int) -> Session:
        return self._gate.session(session_id)

    def current(self, sessions: Iterable[Session]) -> list[Session]:
        return self._gate.current(sessions)

    def flags(self, sessions: Iterable[Session]) -> dict[int, list[str]]:
        """By session id, what to look at."""
        return flags_by_session(self._gate, self.current(sessions))

    def refreshed(self, sessions: Iterable[Session]) -> list[Session]:
        """As `current`, with flags that an earlier Hubbub set worked out again, if no worker has yet."""
        sessions = self.current(sessions)
        if not self._gate.store.freeze:
            with unless_unwritable():
                refresh_outdated_flags(self._gate.live, sessions=sessions)
        return self.current(sessions)

    def decide(self, sessions: Iterable[Session], decision: Decision, reason: str = "") -> None:
        """A rejected session stays in the library, and counts nowhere until it is accepted or undecided."""
        self._gate.require(Permission.EDIT)
        sessions, decision, reason = self.current(sessions), Decision(decision), " ".join(reason.split())
        if decision is Decision.REJECTED and not reason:
            raise HubbubError("Say why it is rejected. The reason is listed wherever it is left out.")
        if len(reason) > LONGEST_REASON:
            raise HubbubError(f"Keep the reason to {LONGEST_REASON} characters. The notes can hold more.")
        is_made = decision is not Decision.UNDECIDED
        change = schema.sessions.update().values(
            decision=decision,
            decision_reason=reason if is_made else "",
            decided_by=self._gate.user.name if is_made else "",
            decided_at=schema.now() if is_made else None,
        )
        for session in sessions:
            if (session.decision, session.decision_reason) != (decision, reason):
                with self._gate.write(f"{decision} session", session.title) as connection:
                    connection.execute(change.where(schema.sessions.c.id == session.id))

    def add(self, path: str | Path, family: Family, start: datetime | None = None, **details: Any) -> Session:
        """One session from a file or a folder, queued for scoring. `study.intake` adds many at once."""
        self._gate.require(Permission.ADD)
        intake = Intake(self._gate)
        added = intake.add(intake.from_files([path], family.name, start=start, join=True, **details))
        if added.problems:
            raise HubbubError(" ".join(added.problems))
        return (added.sessions + added.already_there)[0]

    def score(self, session: Session, models: ModelSet, scorer: Scorer, report: Report) -> None:
        """Here and now, rather than through the queue."""
        self._gate.require(Permission.ADD)
        score_session(self._gate, session.id, models, scorer, report)
