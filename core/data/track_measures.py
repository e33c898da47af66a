"""What is measured of tracks. A study has these measures only as far as it has the tracks."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from core.data.measures import LEVEL_WORDS, SHARE, Measure
from core.data.records import Session
from core.data.tracks import VOICES, Track, TrackKind, column_name

MENU_RANK = 9
SPEECH, TV = "adult_speech", "tv"
"""These are compared with Hubbub's tags of the same names."""
AGREEMENT = ("ours", "theirs", "both")


class Form(StrEnum):
    COUNT = "count"
    TIME = "time"
    MEAN = "mean"


class Channel(NamedTuple):
    """One quantity of a track."""

    prefix: str
    form: Form
    name: str
    title: str = ""
    track_title: str = ""
    unit: str = ""
    labels: tuple[str, ...] = ()  # of the rows that it is made of; none: a column of its name
    is_main: bool = True  # it has a lane on Day, and a place in the menus

    @property
    def column(self) -> str:
        return f"{self.prefix}_{self.name}"

    @property
    def full_title(self) -> str:
        return f"{self.track_title}: {self.title}" if self.title else self.track_title

    @property
    def measure_name(self) -> str:
        """Of the one that does not grow with time: a rate, a share or a mean."""
        return self.column + {Form.COUNT: "_per_hour", Form.TIME: "_share", Form.MEAN: ""}[self.form]

    def sum_name(self, part: str) -> str:
        """It says all that `measures_in` needs to know."""
        return f"{self.prefix}/{self.form}/{self.name}/{part}"

    @property
    def parts(self) -> tuple[str, ...]:
        """What it is summed by."""
        if self.form is not Form.TIME:
            return LEVEL_WORDS
        return ("all", *{SPEECH: (*AGREEMENT, "over_noise"), TV: AGREEMENT}.get(self.name, ()))


def covered(prefix: str, level_word: str) -> str:
    """The sum of the counted seconds at this level that a track covers."""
    return f"{prefix}/covered/{level_word}"


def is_track_sum(column: str) -> bool:
    return "/" in column


def channels_of(track: Track) -> list[Channel]:
    def channel(form: Form, name: str, title: str, *labels: str, is_main: bool = True) -> Channel:
        return Channel(track.prefix, form, name, title, track.title, track.unit, labels, is_main)

    if track.kind is TrackKind.SIGNAL:
        return [channel(Form.MEAN, "mean", "")]
    if track.kind is TrackKind.STATES:
        return [channel(Form.TIME, f"is_{column_name(state)}", state, state) for state in track.states]
    if track.kind is TrackKind.LENA:
        return [
            channel(Form.COUNT, "adult_words", "Adult words"),
            channel(Form.COUNT, "turns", "Turns"),
            channel(Form.COUNT, "child_vocalisations", "Child vocalisations"),
            channel(Form.TIME, SPEECH, "Adult speech", "FAN", "MAN", is_main=False),
            channel(Form.TIME, "key_child", "Key child", "CHN", is_main=False),
            channel(Form.TIME, "other_child", "Other child", "CXN", is_main=False),
            channel(Form.TIME, TV, "TV", "TVN"),
        ]
    return [
        *(channel(Form.TIME, voice, title, voice) for voice, title in VOICES.items()),
        channel(Form.TIME, SPEECH, "Adult speech", "female_adult", "male_adult", is_main=False),
        *(
            channel(Form.COUNT, f"{voice}_vocalisations", f"{title} vocalisations", voice, is_main=False)
            for voice, title in VOICES.items()
        ),
    ]


def channels_in(sessions: Iterable[Session]) -> list[Channel]:
    """Of all their tracks, each once: LENA's first."""
    tracks = {track.id: track for session in sessions for track in session.tracks}.values()
    # Few differ in more than their rows. One simulated track is enough for its name to say so.
    alike = {(one.name, one.kind, one.unit, one.states, one.simulated): one for one in tracks}.values()
    in_order = sorted(alike, key=lambda one: (list(TrackKind).index(one.kind), one.prefix, one.simulated))
    return list({one.column: one for track in in_order for one in channels_of(track)}.values())


def sum_names(channels: Iterable[Channel]) -> list[str]:
    names = (
        name
        for one in channels
        for name in (*(covered(one.prefix, word) for word in LEVEL_WORDS), *map(one.sum_name, one.parts))
    )
    return list(dict.fromkeys(names))


def track_measures(channels: Iterable[Channel]) -> list[Measure]:
    """In the order of their columns. They are null where the track covers none of the counted time."""
    return list({one.name: one for channel in channels for one in _measures(channel)}.values())


def momentary_measures(channels: Sequence[Channel]) -> list[Measure]:
    """One for each channel."""
    names = {one.measure_name for one in channels}
    return [one for one in track_measures(channels) if one.name in names]


def grid_measures(channels: Sequence[Channel]) -> list[Measure]:
    """The same with counts in place of rates, and with the time that each track covers."""
    names = {one.column if one.form is Form.COUNT else one.measure_name for one in channels}
    names |= {f"{one.prefix}_covered_min" for one in channels}
    return [one for one in track_measures(channels) if one.name in names]


@lru_cache(maxsize=32)
def measures_in(sums: tuple[str, ...]) -> list[Measure]:
    """Those that can be worked out from these sums. They lack their titles."""
    places = dict.fromkeys(tuple(name.split("/")[:-1]) for name in sums)
    return track_measures(Channel(one[0], Form(one[1]), one[2]) for one in places if len(one) == 3)


def _measures(one: Channel) -> Iterator[Measure]:
    def measure(name: str, unit: str, words: str, value: pl.Expr, of: pl.Expr, title: str = "") -> Measure:
        limits = (0, 1) if unit == SHARE else (None, None) if one.form is Form.MEAN else (0, None)
        return Measure(name, unit, words, {}, pl.when(of > 0).then(value), title, MENU_RANK, limits)

    source, what, title = f"the track '{one.track_title}'", one.title or "The value", one.full_title
    covered_s = pl.sum_horizontal(covered(one.prefix, word) for word in LEVEL_WORDS)
    words = f"Counted minutes that {source} covers. Its measures rest on these alone, and are empty without."
    yield Measure(f"{one.prefix}_covered_min", "min", words, {}, covered_s / 60)
    if one.form is Form.TIME:
        seconds, words = pl.col(one.sum_name("all")), f"'{what}' by {source}"
        yield measure(f"{one.column}_min", "min", f"Minutes of {words}.", seconds / 60, covered_s)
        share = f"Share of {one.prefix}_covered_min, 0 to 1, with {words}."
        yield measure(one.measure_name, SHARE, share, seconds / covered_s, covered_s, title)
        if "over_noise" in one.parts:
            words = (
                f"Share of {one.column}_min, 0 to 1, with TV, music, an appliance or steady noise by Hubbub."
            )
            value, title = pl.col(one.sum_name("over_noise")) / seconds, f"{title} over TV or noise"
            yield measure(f"{one.column}_over_noise_share", SHARE, words, value, seconds, title)
        return

    total = pl.sum_horizontal(map(one.sum_name, LEVEL_WORDS))
    if one.form is Form.COUNT:
        yield measure(one.column, "count", f"{what} by {source}.", total, covered_s)
        unit, per_s, words = "per hour", 3600, f"{what} per covered hour"
    else:
        unit, per_s, words = one.unit, 1, f"The mean{one.unit and f' in {one.unit}'} over time"
    yield measure(
        one.measure_name, unit, f"{words}, by {source}.", total / covered_s * per_s, covered_s, title
    )
    for word in LEVEL_WORDS:
        at_level_s = pl.col(covered(one.prefix, word))
        yield measure(
            f"{one.measure_name}_in_{word}",
            unit,
            f"{words} at chaos level '{word}', by {source}.",
            pl.col(one.sum_name(word)) / at_level_s * per_s,
            at_level_s,
            f"{title} in {word.replace('none', 'no')} chaos" if one.is_main else "",
        )
