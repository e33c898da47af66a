"""A track in one line, and the times that people type to line one up."""

from datetime import datetime, time, timedelta

from core.data.records import Session
from core.data.track_windows import shown_windows
from core.data.tracks import KIND_WORDS, Track
from core.errors import HubbubError
from core.formats.clock import to_utc
from core.formats.spellings import parse_moment, parse_seconds
from core.wording import spoken_duration


def shift_text(track: Track) -> str:
    offset = [f"shifted by {track.offset_s:+,.2f} s"] if track.offset_s else []
    return ", ".join([*offset, *([f"drift {track.drift * 3600:+.2f} s an hour"] if track.drift else [])])


def reach_text(session: Session, track: Track) -> str:
    seconds = sum(one.offset_s - one.onset_s for one in shown_windows(session) if one.track.id == track.id)
    return f"{spoken_duration(seconds) if seconds else 'none'} of {spoken_duration(session.recorded_s)}"


def track_line(session: Session, track: Track) -> str:
    facts = KIND_WORDS[track.kind], f"over {reach_text(session, track)}", shift_text(track)
    return f"{track.title}: {', '.join(filter(None, facts))}" + (track.source and f" ({track.source})")


def parse_moment_in(session: Session, text: str) -> float:
    """Elapsed seconds of a time on the family's clock, or without a start of h:mm:ss since the beginning."""
    try:
        if not session.local_start:
            return parse_seconds(text.strip(), ".")
        moment = parse_moment(text.strip())
    except ValueError:
        moment = None
    if not (session.local_start and isinstance(moment, datetime | time)):
        raise HubbubError(f'"{text}" is not a time. Write it like 09:00:04.5.')
    start, zone = session.local_start, session.family.zone
    days = (start.date() + timedelta(later) for later in range(-1, int(session.elapsed_s // 86400) + 2))
    moments = [moment] if isinstance(moment, datetime) else [datetime.combine(day, moment) for day in days]

    def outside_s(one: datetime) -> float:
        at_s = one.replace(tzinfo=one.tzinfo or zone).timestamp() - start.timestamp()
        return max(-at_s, at_s - session.elapsed_s, 0)

    if sum(not outside_s(one) for one in moments) > 1:
        raise HubbubError(f"This session has {text} on several days. Put the date before it.")
    if outside_s(nearest := min(moments, key=outside_s)) > 3600:
        raise HubbubError(f"Nothing of this session was recorded near {text}. Use the 24-hour clock.")
    return to_utc(nearest, zone).timestamp() - start.timestamp()
