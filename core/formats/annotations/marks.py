"""What every reader of annotations returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

LONGEST_USUAL_S = 200  # labels that mostly last longer may well be in milliseconds


class Mark(NamedTuple):
    """Seconds count from the start of the audio that was annotated. A point has no length."""

    text: str
    onset_s: float
    offset_s: float
    origin: str  # where it stands in the file
    tier: str = ""
    audio: str = ""
    family: str = ""
    coder: str = ""
    queue: str = ""


@dataclass(frozen=True)
class Annotations:
    name: str
    marks: list[Mark]
    audio: str = ""  # where the file names it
    extent_s: tuple[float, float] | None = None  # where the file states it
    notes: list[str] = field(default_factory=list)  # what was assumed or passed over
    coder: str = ""  # for a file that may be no person's work, unless the user names one


def may_be_in_ms(marks: Sequence[Mark]) -> bool:
    """For times that were read as seconds, and that name no unit."""
    lengths = [mark.offset_s - mark.onset_s for mark in marks if not mark.text.lower().startswith("heard")]
    return any(lengths) and median(filter(None, lengths)) >= LONGEST_USUAL_S
