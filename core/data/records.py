"""What the catalog holds, as plain immutable values."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from zoneinfo import ZoneInfo

from core.data.attributes import AGE_MONTHS, VISIT, meaning_of
from core.data.tracks import Link, Track
from core.data.visits import NO_VISIT, Timetable
from core.files import file_version


class SpanKind(StrEnum):
    SLEEP = "sleep"
    EXCLUDED = "excluded"
    WITHDRAWN = "withdrawn"


class Decision(StrEnum):
    """What a person made of a session. It counts unless it is rejected."""

    UNDECIDED = "undecided"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Settings:
    simulated: bool
    model_names: dict[str, str]  # by task
    next_model_names: dict[str, str] | None  # those that it is switching to
    daytime_start_hour: int
    daytime_end_hour: int
    minimum_hours: float
    server_folders: list[str]
    timetable: Timetable

    @property
    def chosen_model_names(self) -> dict[str, str]:
        """What a further choice builds on."""
        return self.next_model_names or self.model_names


@dataclass(frozen=True)
class Freeze:
    """A study as it was at one moment."""

    id: int
    name: str
    created_by: str
    created_at: datetime
    hubbub_version: str
    model_names: dict[str, str]  # by task
    sessions: int  # when it was made
    unscored: int  # recordings, which stay so in it
    losses: str = ""  # what withdrawals and deletions have taken from it, in a sentence


@dataclass(frozen=True)
class Family:
    id: int
    name: str  # the lab's own id for it, always text
    timezone: str
    attributes: dict[str, str]  # without the private ones, here and in a session

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


@dataclass(frozen=True)
class Span:
    """Seconds from the start of a recording, so that correcting a clock leaves it on the same sound."""

    id: int
    kind: SpanKind
    onset_s: float
    offset_s: float
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Recording:
    """An audio file. It may be gone: results outlive their audio."""

    duration_s: float
    id: int = 0
    content_hash: str = ""
    name: str = ""
    location: str = ""  # for core alone: no page or export shows a server path
    in_library: bool = False
    notes: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    links: tuple[Link, ...] = ()  # to tracks
    other_version: str = field(default="", compare=False)  # of a file that took its place

    @property
    def path(self) -> Path:
        return Path(self.location)

    @property
    def has_audio(self) -> bool:
        """As far as is known without reading the file: it is neither gone nor replaced."""
        try:
            return file_version(self.path) != self.other_version
        except OSError:
            return False

    def intervals(self, *kinds: SpanKind) -> list[tuple[float, float]]:
        return [(span.onset_s, span.offset_s) for span in self.spans if span.kind in kinds]

    def without(self, onset_s: float, offset_s: float, *kinds: SpanKind) -> Iterator[tuple[float, float]]:
        """What is left of a stretch without the spans of these kinds."""
        return _outside(onset_s, offset_s, self.intervals(*kinds))


@dataclass(frozen=True)
class Part:
    """A span of a recording that ran without a pause."""

    id: int
    recording: Recording
    onset_s: float
    offset_s: float
    elapsed_s: float  # of its onset since the session's start, pauses included

    @property
    def duration_s(self) -> float:
        return self.offset_s - self.onset_s

    @property
    def shift_s(self) -> float:
        """Add it to an offset in the recording to get the session's elapsed time."""
        return self.elapsed_s - self.onset_s


@dataclass(frozen=True, kw_only=True)
class Session:
    """One wearing of the recorder."""

    family: Family
    parts: tuple[Part, ...]
    id: int = 0
    name: str = ""
    start: datetime | None = None  # in UTC
    start_source: str = "unknown"
    attributes: dict[str, str] = field(default_factory=dict)
    visit: str | None = None
    visit_attributes: dict[str, str] = field(default_factory=dict)
    age_months: float | None = None
    notes: str = ""
    flags: tuple[str, ...] = ()
    no_signal: tuple[tuple[int, float, float], ...] = ()  # a recording's id, and offsets in it
    decision: Decision = Decision.UNDECIDED
    decision_reason: str = ""
    decided_by: str = ""
    decided_at: datetime | None = None
    added_by: int | None = None
    shared_spans: tuple[Span, ...] = ()  # marked on other sessions of the family; in elapsed time

    @property
    def title(self) -> str:
        return f"{self.family.name}: {self.name}"

    @property
    def all_attributes(self) -> dict[str, str]:
        """Its family's, its visit's and its own, the nearest winning, with `visit` and `age_months`."""
        merged = self.family.attributes | self.visit_attributes | self.attributes
        derived = {VISIT: self.visit} | (
            {} if self.age_months is None else {AGE_MONTHS: f"{self.age_months:g}"}
        )
        others = {name: text for name, text in merged.items() if meaning_of(name) not in derived}
        return {name: text for name, text in (derived | others).items() if text}

    @property
    def own_visit(self) -> str | None:
        """The one that its list of recordings named, or that it was moved to."""
        return self.attributes.get(VISIT) or next(
            (text for name, text in self.attributes.items() if meaning_of(name) == VISIT), None
        )

    @property
    def is_kept_from_visits(self) -> bool:
        return (self.own_visit or "").casefold() == NO_VISIT

    @property
    def is_rejected(self) -> bool:
        return self.decision == Decision.REJECTED

    @property
    def local_start(self) -> datetime | None:
        return self.start and self.start.astimezone(self.family.zone)

    @property
    def starts_in_the_future(self) -> bool:
        """By more than a wrong time zone could explain."""
        return self.start is not None and self.start > datetime.now(UTC) + timedelta(1)

    @property
    def recorded_s(self) -> float:
        return sum(part.duration_s for part in self.parts)

    @property
    def elapsed_s(self) -> float:
        return max(part.elapsed_s + part.duration_s for part in self.parts)

    @property
    def recordings(self) -> list[Recording]:
        return list({part.recording.id: part.recording for part in self.parts}.values())

    @property
    def tracks(self) -> list[Track]:
        own = (
            link.track
            for part in self.parts
            for link in part.recording.links
            if link.onset_s < part.offset_s and part.onset_s < link.offset_s
        )
        return list({track.id: track for track in own}.values())

    @property
    def spans(self) -> list[Span]:
        """Its own marks, in elapsed time."""
        spans = [
            Span(span.id, span.kind, onset_s + part.shift_s, offset_s + part.shift_s, span.note)
            for part in self.parts
            for span in part.recording.spans
            if (onset_s := max(span.onset_s, part.onset_s)) < (offset_s := min(span.offset_s, part.offset_s))
        ]
        return sorted(spans, key=lambda span: span.onset_s)

    def usable(self, recording: Recording, onset_s: float, offset_s: float) -> Iterator[tuple[float, float]]:
        """What counts of a stretch of one of its recordings."""
        if self.is_rejected:
            return
        dead = [(first_s, last_s) for key, first_s, last_s in self.no_signal if key == recording.id]
        yield from _outside(
            onset_s, offset_s, dead + recording.intervals(SpanKind.EXCLUDED, SpanKind.WITHDRAWN)
        )

    def locate(self, onset_s: float, offset_s: float) -> list[tuple[Part, float, float]]:
        """The audio behind a stretch of elapsed time: each part, with the offsets in its recording."""
        pieces = (
            (part, max(onset_s - part.shift_s, part.onset_s), min(offset_s - part.shift_s, part.offset_s))
            for part in self.parts
        )
        return [piece for piece in pieces if piece[1] < piece[2]]

    def describe(self, onset_s: float, offset_s: float) -> str:
        """For the activity log."""
        return f"{self.family.name}: {self.name}, {onset_s:.0f} s to {offset_s:.0f} s"


def _outside(
    onset_s: float, offset_s: float, barred: list[tuple[float, float]]
) -> Iterator[tuple[float, float]]:
    for barred_onset_s, barred_offset_s in (*sorted(barred), (offset_s, offset_s)):
        if onset_s < (until_s := min(barred_onset_s, offset_s)):
            yield onset_s, until_s
        onset_s = max(onset_s, barred_offset_s)
