"""A track is another tool's or a sensor's measurements. It is no label: it never judges or trains a model."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple
from unicodedata import normalize

import polars as pl

Stretch = tuple[float, float]


class TrackKind(StrEnum):
    LENA = "lena"
    VOICES = "voices"
    SIGNAL = "signal"
    STATES = "states"


KIND_WORDS = {
    TrackKind.LENA: "LENA's counts",
    TrackKind.VOICES: "voice types",
    TrackKind.SIGNAL: "a signal",
    TrackKind.STATES: "states",
}
USUAL_NAMES = {TrackKind.LENA: "LENA", TrackKind.VOICES: "VTC"}
LENA_COUNTS = ("adult_words", "turns", "child_vocalisations")
VOICES = {
    "key_child": "Key child",
    "other_child": "Other child",
    "female_adult": "Female adult",
    "male_adult": "Male adult",
}


def column_name(text: str) -> str:
    """One that R and SPSS accept. Names that give the same are the same."""
    return re.sub(r"[\W_]+", "_", normalize("NFC", text).casefold())[:30].strip("_")


@dataclass(frozen=True, kw_only=True)
class Track:
    """Its rows count in seconds of its own, from `origin` if they are clock times.

    A row has `onset_s`, and a `label` or a `value`. One without an `offset_s` lasts until the next row, or
    for `step_s` if a gap follows. LENA's rows also have LENA_COUNTS.
    """

    name: str
    kind: TrackKind
    last_s: float
    first_s: float = 0
    step_s: float = 0
    unit: str = ""
    states: tuple[str, ...] = ()
    source: str = ""  # the file's name
    simulated: bool = False
    origin: datetime | None = None
    timezone: str = ""  # that its clock times were read in, if they named none
    offset_s: float = 0
    drift: float = 0  # seconds to add for each of its own
    withdrawn: tuple[Stretch, ...] = ()  # in its own seconds, so that no shift uncovers them
    content_hash: str = ""
    id: int = 0

    @property
    def prefix(self) -> str:
        """Of its columns."""
        name = column_name(self.name)
        return name if name == USUAL_NAMES.get(self.kind, "").lower() else f"track_{name}"

    @property
    def title(self) -> str:
        return self.name + (" (simulated)" if self.simulated else "")

    @property
    def is_from_sensor(self) -> bool:
        """Then its clock may be off. The others were made from the audio itself."""
        return self.kind in (TrackKind.SIGNAL, TrackKind.STATES)


class Link(NamedTuple):
    """A stretch of a recording that a track belongs to. So it follows the audio, wherever that is put."""

    track: Track
    onset_s: float
    offset_s: float
    shift_s: float  # from the track's seconds to the recording's; clock times need none


class NewTrack(NamedTuple):
    track: Track
    rows: Callable[[], Iterable[pl.DataFrame]]  # in pieces, by `onset_s`
