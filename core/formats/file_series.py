"""What recordings' names say about each other: parts of one series, tracks of one take, or copies."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_PART = re.compile(r"(?<![a-z])(?:part|pt|split|segment|chunk)[ _.-]?(\d+)|(\d+)[ _]?of[ _]?\d+\W*$")
_LAST_NUMBER = re.compile(r"[\W_]*(\d+)\W*$")
_SEPARATE = re.compile(
    r"(?:(?:day|visit|session|week|month|wave|family|child)[ _.-]?\d+|20\d\d([-_.]?)[01]\d\1[0-3]\d)\W*$"
)
_TRACK = re.compile(
    r"[\W_]*(?<![a-z])(?:(?:tr|trk|ch|chan|channel|mic|recorder|device|unit)[ _.-]?\d\d?(?:[-_]\d$)?"
    r"(?![^\W_])|tr(?:lr|l|r|mic|mix)$)|[ _.-](?:l|r|lr|left|right|mix)$"
)
_COPY_MARK = re.compile(r"(?i)^copy(?: \(\d+\))? of |[ _-]+\(?copy(?: ?\(?\d+)?\)?$|(?<=\d) ?\(\d+\)$")


class Numbering(NamedTuple):
    folder: Path
    rest: str  # the name without its number and its track
    track: str
    number: int | None
    says_part: bool
    says_separate: bool  # such as day2, or a date

    @property
    def series(self) -> tuple[Path, str, str]:
        return self.folder, self.rest, self.track


@lru_cache(maxsize=4096)
def numbering(path: Path) -> Numbering:
    stem = path.stem.casefold()
    track = "".join(_TRACK.findall(stem))
    stem = _TRACK.sub("", stem)
    part = _PART.search(stem)
    if not (found := part or _LAST_NUMBER.search(stem)):
        return Numbering(path.parent, stem, track, None, False, False)
    rest = stem[: found.start()].rstrip(" _.-") + stem[found.end() :]
    number = int(found[found.lastindex or 0])
    return Numbering(path.parent, rest, track, number, bool(part), not part and bool(_SEPARATE.search(stem)))


def steps_between(before: Path, after: Path) -> int | None:
    """1 from REC007 to REC008, or from day to day_2. None if they are not of one series."""
    first, second = numbering(before), numbering(after)
    if second.number is None or first.folder != second.folder:
        return None
    if before.stem.casefold() == second.rest and not after.stem.endswith(")"):
        return max(1, second.number - 1)
    return (
        second.number - first.number if first.series == second.series and first.number is not None else None
    )


def is_next_number(before: Path, after: Path) -> bool:
    return steps_between(before, after) == 1


def are_tracks_of_one_take(one: Path, other: Path) -> bool:
    """Such as 001_Tr1 and 001_Tr2, or recorder1 and recorder2."""
    first, second = numbering(one), numbering(other)
    return bool(first.track and second.track) and first != second == first._replace(track=second.track)


def without_copy_mark(path: Path) -> Path:
    """As it was called before a file manager or a browser made "Copy of rec2" or "rec2 (1)" of it."""
    return path.with_name(_COPY_MARK.sub("", path.stem) + path.suffix or path.name)
