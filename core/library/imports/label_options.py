"""What a person says about a file of labels."""

import math
import re
from dataclasses import dataclass, field

from core.data.records import Recording
from core.errors import HubbubError
from core.formats.label_names import LabelMapping
from core.formats.spellings import decimal_mark_of, parse_seconds
from core.library.imports.earlier_labels import Answer
from core.library.sessions.labels import Queue

WHOLE_FILE = (0.0, math.inf)


@dataclass(frozen=True)
class ImportOptions:
    """A table's own columns win over `audio`, `family`, `coder` and `queue`."""

    audio: str = ""
    recording: Recording | None = None  # when it was picked from a list, in place of `audio`
    family: str = ""
    mapping: LabelMapping = field(default_factory=LabelMapping)
    tiers: tuple[str, ...] = ()  # default: all
    clip_offset_s: float = 0.0  # where in the recording the annotated clip starts
    heard_s: tuple[float, float] | None = None  # the range annotated throughout, in the file's own times
    listened_for: tuple[str, ...] = ()  # default: the sounds in the file or the mapping
    coder: str = ""
    queue: Queue = Queue.SELECTED
    earlier: Answer = "ask"  # what becomes of an import that this one corrects or repeats


def parse_offset(text: str) -> float:
    try:
        return parse_seconds(text.strip() or "0", decimal_mark_of(text))
    except ValueError as error:
        raise HubbubError(f'The time "{text}" {error}.') from None


def parse_range(text: str) -> tuple[float, float] | None:
    """Such as "0-600", "0:10:00 to 0:20:00" or "all"."""
    if text.strip().lower() in ("", "all"):
        return WHOLE_FILE if text.strip() else None
    ends = [parse_offset(end) for end in re.split("-|–|to", text)]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise HubbubError(
            f'"{text}" is not a range. Give its start and end, such as 0-600 or 0:00:00-0:10:00.'
        )
    return ends[0], ends[1]
