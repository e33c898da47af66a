"""Clock time that two sessions of one family both recorded. It counts once, for the one that began first."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from core.data.records import Session

Stretch = tuple[float, float]


def find_overlaps(sessions: Iterable[Session]) -> dict[int, list[Stretch]]:
    """By session id, the elapsed time that an earlier one has. Give them by family, then by start."""
    overlaps: dict[int, list[Stretch]] = {}
    for _, own in groupby(sessions, key=lambda session: session.family.id):
        running: list[tuple[Session, float]] = []
        for session in own:
            if session.start is None:
                continue
            start_s = session.start.timestamp()
            running = [(earlier, at_s) for earlier, at_s in running if at_s + earlier.elapsed_s > start_s]
            shared = [
                (onset_s + at_s - start_s, offset_s + at_s - start_s)
                for earlier, at_s in running
                for onset_s, offset_s in _usable(earlier)
            ]
            if shared := [stretch for stretch in shared if session.locate(*stretch)]:
                overlaps[session.id] = shared
            running.append((session, start_s))
    return overlaps


def _usable(session: Session) -> Iterator[Stretch]:
    """Excluding one copy of some time lets the other count."""
    for part in session.parts:
        for onset_s, offset_s in part.recording.usable(part.onset_s, part.offset_s):
            yield onset_s + part.shift_s, offset_s + part.shift_s
