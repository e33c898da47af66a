"""Clock time that two sessions of one family both recorded. It counts once, for the one that began first."""

from collections.abc import Iterable

from core.data.records import Session
from core.data.simultaneous import simultaneous

Stretch = tuple[float, float]


def find_overlaps(sessions: Iterable[Session]) -> dict[int, list[Stretch]]:
    """By session id, the elapsed time that an earlier one has. Give them by family, then by start."""
    overlaps: dict[int, list[Stretch]] = {}
    for earlier, later, apart_s in simultaneous(sessions):
        for part in earlier.parts:
            for onset_s, offset_s in earlier.usable(part.recording, part.onset_s, part.offset_s):
                stretch = onset_s + part.shift_s - apart_s, offset_s + part.shift_s - apart_s
                if later.locate(*stretch):
                    overlaps.setdefault(later.id, []).append(stretch)
    return overlaps
