"""A session's tracks on its own clock, in a form that adds up over any stretches of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from core.data.measures import HAS_SOUND, LEVEL_WORDS
from core.data.records import Session
from core.data.track_measures import AGREEMENT, SPEECH, TV, Channel, Form, covered, sum_names
from core.data.track_windows import Window, shown_windows
from core.data.tracks import Track
from core.library.catalog.track_store import require_intact
from core.library.folders import Folders

GAP_FROM_STEPS = 2.5  # a sample holds until the next, unless that is this many usual steps away
HEARD_FROM_SHARE = 0.25  # of a tag's window, for a track to have heard the sound in it
_IS_NOISY = pl.any_horizontal(HAS_SOUND[sound] for sound in ("tv", "music", "appliance", "steady_noise"))
_SPREAD, _AT_ONSET = ("adult_words",), ("turns", "child_vocalisations", "begins")

Floats = NDArray[np.float64]


class Amounts:
    """Each is spread evenly over its stretch, or falls at its onset. Stretches are in order, and apart."""

    def __init__(self, onset_s: ArrayLike, offset_s: ArrayLike, amount: ArrayLike) -> None:
        self._onset_s, self._amount = np.asarray(onset_s, float), np.asarray(amount, float)
        self._length_s = np.asarray(offset_s, float) - self._onset_s
        self._earlier = np.cumsum(self._amount) - self._amount

    def within(self, onset_s: Floats, offset_s: Floats) -> Floats:
        if not len(self._amount):
            return np.zeros(len(onset_s))
        total = self._before(offset_s) - self._before(onset_s)
        return np.where(np.abs(total) < 1e-7, 0, total)  # rounding must not pass for cover

    def _before(self, at_s: Floats) -> Floats:
        row = np.searchsorted(self._onset_s, at_s - 1e-6) - 1
        length_s = self._length_s[row]
        share = np.divide(at_s - self._onset_s[row], length_s, out=np.ones(len(at_s)), where=length_s > 0)
        return np.where(row < 0, 0, self._earlier[row] + self._amount[row] * share.clip(0, 1))


@dataclass(frozen=True)
class Course:
    """The tracks of one name in one session, without withdrawn time. Times are elapsed seconds."""

    windows: Sequence[Window]
    rows: pl.DataFrame
    """`onset_s`, `offset_s`, and a `label` or a `value`. `begins` is 0 where a row's beginning is cut off."""

    @property
    def track(self) -> Track:
        return self.windows[0].track

    @cached_property
    def cover(self) -> Amounts:
        """Seconds. Between the rows of a sensor nothing is known, whereas a classifier heard nobody there."""
        if self.track.is_from_sensor:
            return _seconds_in(self.rows)
        stretches = sorted((window.onset_s, window.offset_s) for window in self.windows)
        return _seconds_in(pl.DataFrame(stretches, ["onset_s", "offset_s"], orient="row"))

    def amounts(self, channel: Channel) -> Amounts:
        """Counts, seconds, or values times seconds. Divide by `cover` for a rate, a share or a mean."""
        rows = self.rows.filter(pl.col("label").is_in(channel.labels)) if channel.labels else self.rows
        onset_s, offset_s = rows["onset_s"], rows["offset_s"]
        if channel.form is Form.TIME:
            return _seconds_in(rows)
        if channel.form is Form.MEAN:
            return Amounts(onset_s, offset_s, rows["value"] * (offset_s - onset_s))
        column = "begins" if channel.labels else channel.name
        return Amounts(onset_s, offset_s if column in _SPREAD else onset_s, rows[column])


def read_courses(session: Session, folders: Folders) -> dict[str, Course]:
    """By prefix. Check access first."""
    shown, courses = shown_windows(session), {}
    for prefix in dict.fromkeys(window.track.prefix for window in shown):
        own, pieces = [window for window in shown if window.track.prefix == prefix], []
        for track, of_track in groupby(own, lambda window: window.track):
            require_intact(track, session, folders)
            rows = _rows_near(windows := list(of_track), folders)
            pieces += [(window.onset_s, _cut(rows, window)) for window in windows]
        pieces.sort(key=lambda piece: piece[0])
        courses[prefix] = Course(own, pl.concat([rows for _, rows in pieces], rechunk=True))
    return courses


def with_track_sums(
    slices: pl.DataFrame, courses: dict[str, Course], channels: Sequence[Channel]
) -> pl.DataFrame:
    """A timeline's slices, with what `PeriodSums` adds up of these channels."""
    if not channels:
        return slices
    onset_s, length_s = slices["elapsed_s"].to_numpy(), slices["duration_s"].to_numpy()
    heard = slices.select(_IS_NOISY.alias("noise"), *(HAS_SOUND[tag].alias(tag) for tag in (SPEECH, TV)))
    level = slices["chaos_level"].fill_null(0).to_numpy()
    tag_window = slices.select(pl.struct("recording_id", "tag_onset_s").rle_id()).to_series().to_numpy()

    def rate(amounts: Amounts) -> Floats:
        return amounts.within(onset_s, onset_s + length_s) / length_s

    columns = dict.fromkeys(sum_names(channels), np.zeros(len(slices)))
    covers = {prefix: rate(course.cover) for prefix, course in courses.items()}
    for channel in (one for one in channels if one.prefix in courses):
        value, cover = rate(courses[channel.prefix].amounts(channel)), covers[channel.prefix]
        parts = {"all": value, "over_noise": value * heard["noise"].to_numpy()}
        for number, word in enumerate(LEVEL_WORDS):
            parts[word] = value * (level == number)
            columns[covered(channel.prefix, word)] = cover * (level == number)
        if AGREEMENT[0] in channel.parts:
            heard_s, covered_s = (np.bincount(tag_window, one * length_s) for one in (value, cover))
            theirs = (heard_s >= HEARD_FROM_SHARE * covered_s - 1e-9)[tag_window]
            ours = heard[channel.name].to_numpy()
            parts |= zip(AGREEMENT, (cover * one for one in (ours, theirs, ours & theirs)), strict=True)
        columns |= {channel.sum_name(part): parts[part] for part in channel.parts}
    return slices.with_columns(pl.Series(name, values) for name, values in columns.items())


def _seconds_in(rows: pl.DataFrame) -> Amounts:
    """Time that several rows share counts once."""
    offset_s = np.maximum.accumulate(rows["offset_s"].to_numpy())
    onset_s = np.maximum(rows["onset_s"].to_numpy(), np.append(-np.inf, offset_s)[:-1])
    return Amounts(onset_s, offset_s, offset_s - onset_s)


def _rows_near(windows: list[Window], folders: Folders) -> pl.DataFrame:
    """A sensor's file may hold many days."""
    track, onset_s = windows[0].track, pl.col("onset_s")
    first_s = min(window.own_s(window.onset_s) for window in windows)
    last_s = max(window.own_s(window.offset_s) for window in windows)
    rows, reach_s = (
        pl.scan_parquet(folders.track(track.content_hash), glob=False),
        GAP_FROM_STEPS * track.step_s,
    )
    if track.step_s:
        step_s = onset_s.shift(-1) - onset_s
        held_s = pl.when(step_s < reach_s).then(step_s).otherwise(track.step_s)
        rows = rows.filter(onset_s.is_between(first_s - reach_s, last_s + reach_s))
        rows = rows.with_columns(offset_s=onset_s + held_s)
    rows = rows.filter(onset_s < last_s, pl.col("offset_s") > first_s).drop_nulls()
    return rows.select("onset_s", "offset_s", pl.exclude("onset_s", "offset_s"), begins=1).collect()


def _cut(rows: pl.DataFrame, window: Window) -> pl.DataFrame:
    onset_s, offset_s = pl.col("onset_s"), pl.col("offset_s")
    first_s, last_s = window.own_s(window.onset_s), window.own_s(window.offset_s)
    kept_share = (offset_s.clip(upper_bound=last_s) - onset_s.clip(first_s)) / (offset_s - onset_s)
    return rows.filter(onset_s < last_s - 1e-6, offset_s > first_s + 1e-6).with_columns(
        *(pl.col(name) * kept_share for name in _SPREAD if name in rows.columns),
        *(pl.col(name) * (onset_s >= first_s - 1e-6) for name in _AT_ONSET if name in rows.columns),
        (pl.col("onset_s", "offset_s") * (1 + window.track.drift) + window.zero_s).clip(
            window.onset_s, window.offset_s
        ),
    )
