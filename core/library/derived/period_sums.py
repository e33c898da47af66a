"""Sums over a session's clock periods. Every summary, in pages, reports and exports, adds these up."""

from collections.abc import Sequence
from enum import IntFlag

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.data.measures import HAS_SOUND, MEASURES
from core.data.records import Session
from core.data.track_measures import is_track_sum
from core.data.vocabulary import EPOCH_S, LEVELS

HOUR_S = 3600
GAP = -1  # the level of an epoch that does not count in full
JOIN_TOLERANCE_S = 1.0  # recorders that split their files lose less than this between them


class Omit(IntFlag):
    """Time that a summary can be taken without."""

    NOTHING = 0
    SLEEP = 1
    STEADY_NOISE = 2
    CRYING = 4


_OMITTED = {
    Omit.SLEEP: pl.col("sleep"),
    Omit.STEADY_NOISE: HAS_SOUND["steady_noise_alone"],  # speech or a cry over a sleep machine still counts
    Omit.CRYING: HAS_SOUND["infant_cry"],
}

SUMS = {name: value for measure in MEASURES for name, value in measure.sums.items()}
PAIR_SUMS = ("pairs", "pair_x", "pair_y", "pair_xx", "pair_yy", "pair_xy")  # of neighbouring volumes
_COLUMNS = pl.Schema(
    {"session_id": pl.Int64, "start_s": pl.Int64, "utc_offset_s": pl.Int32}
    | {
        name: pl.Float32 if name.endswith("_s") else pl.Float64
        for name in ("recorded_s", "excluded_s", "no_signal_s", "overlap_s", "omitted_s", *SUMS, *PAIR_SUMS)
    }
)


def is_omitted(omit: Omit) -> pl.Expr:
    """Of a timeline's slices."""
    return pl.any_horizontal(pl.lit(False), *(_OMITTED[flag] for flag in omit))


def with_overlap(table: pl.DataFrame, overlaps: Sequence[tuple[float, float]]) -> pl.DataFrame:
    """Mark the rows whose middle lies in any of these stretches of elapsed time."""
    middle_s = pl.col("elapsed_s") + (pl.col("offset_s") - pl.col("onset_s")) / 2
    inside = (middle_s.is_between(*stretch, closed="left") for stretch in overlaps)
    return table.with_columns(overlap=pl.any_horizontal(pl.lit(False), *inside))


class PeriodSums:
    """`slices` come from `Timeline.slices`, through `with_overlap`, and for tracks `with_track_sums`.

    `period_s` divides an hour.
    A period's `start_s` is in Unix time, or is elapsed time where `utc_offset_s` is null for want of a start.
    """

    def __init__(self, session: Session, slices: pl.DataFrame, period_s: int = HOUR_S) -> None:
        self._session_id, self._dated, self._period_s = session.id, session.start is not None, period_s
        self._slices = slices = slices.sort("elapsed_s", maintain_order=True)
        self._duration_s = slices["duration_s"].to_numpy()
        self._level = slices["chaos_level"].fill_null(0).to_numpy()
        summed = slices.select(*filter(is_track_sum, slices.columns), **SUMS)
        values = {column.name: column.fill_null(0).to_numpy() for column in summed}
        self._values = {name: (np.flatnonzero(one), one[one != 0]) for name, one in values.items()}
        omissions = pl.sum_horizontal(rule.cast(pl.UInt8) * int(flag) for flag, rule in _OMITTED.items())
        self._omissions = slices.select(omissions).to_series().to_numpy()

        origin_s = session.start.timestamp() if session.start else 0
        middle_s = origin_s + slices["elapsed_s"].to_numpy() + self._duration_s / 2
        offset_s = slices["utc_offset_s"].fill_null(0).to_numpy()
        start_s = (middle_s + offset_s) // period_s * period_s - offset_s
        self._start_s, first, self._period = np.unique(start_s, return_index=True, return_inverse=True)
        self._offset_s = offset_s[first]
        self._epoch = ((middle_s - start_s) // EPOCH_S).astype(int)

    def every_way(self) -> pl.DataFrame:
        """For each choice of omissions, the periods that it changes. `one_way` picks a choice out again."""
        present = np.zeros(len(self._start_s), np.uint8)
        np.bitwise_or.at(present, self._period, self._omissions.astype(np.uint8))
        return pl.concat(
            self.without(Omit(code))
            .with_columns(omit=pl.lit(code, pl.UInt8), omissible=present)
            .filter(pl.col("omissible") & code == code)
            for code in range(~Omit.NOTHING + 1)
            if not code or (present & code == code).any()
        ).rechunk()

    def without(self, omit: Omit) -> pl.DataFrame:
        excluded, no_signal, overlap = (
            self._slices[one].to_numpy() for one in ("excluded", "no_signal", "overlap")
        )
        usable, omitted = ~excluded & ~overlap, self._omissions & int(omit) > 0
        counted_s = self._duration_s * (usable & ~omitted)
        count = len(self._start_s)
        sums = {
            "session_id": np.full(count, self._session_id),
            "start_s": self._start_s,
            "utc_offset_s": self._offset_s if self._dated else None,
            "recorded_s": self._sum(self._duration_s),
            "excluded_s": self._sum(self._duration_s * (excluded & ~no_signal)),
            "no_signal_s": self._sum(self._duration_s * no_signal),
            "overlap_s": self._sum(self._duration_s * (overlap & ~excluded)),
            "omitted_s": self._sum(self._duration_s * (usable & omitted)),
        }
        for name, (rows, values) in self._values.items():
            sums[name] = np.bincount(self._period[rows], counted_s[rows] * values, count).astype(np.float64)
        sums.update(zip(PAIR_SUMS, self._pair_sums(counted_s), strict=True))
        return pl.DataFrame(sums).cast(_COLUMNS).with_columns(epochs=self._epoch_levels(counted_s))

    def _sum(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(self._period, values, len(self._start_s)).astype(np.float64)

    def _pair_sums(self, counted_s: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        db = self._slices["level_dbfs"].fill_null(0).to_numpy().astype(np.float64)
        elapsed_s, counts = self._slices["elapsed_s"].to_numpy(), counted_s > 0
        segment = self._slices.select("recording_id", "segment_onset_s").to_numpy()
        follows = np.zeros(len(db))  # 1 where a slice begins a segment that directly follows another
        follows[1:] = (
            counts[1:]
            & counts[:-1]
            & (segment[1:] != segment[:-1]).any(axis=1)
            & (np.diff(self._period) == 0)
            & (np.diff(elapsed_s) - self._duration_s[:-1] < JOIN_TOLERANCE_S)
        )
        x, y = np.roll(db, 1) * follows, db * follows
        return [self._sum(one) for one in (follows, x, y, x * x, y * y, x * y)]

    def _epoch_levels(self, counted_s: NDArray[np.float64]) -> pl.Series:
        """The smoothing rule: each epoch takes the highest level that at least half of it reaches."""
        shape = len(self._start_s), self._period_s // EPOCH_S, len(LEVELS)
        cell = np.ravel_multi_index((self._period, self._epoch, self._level), shape)
        seconds = np.bincount(cell, counted_s, np.prod(shape)).reshape(shape)
        at_least_s = seconds[..., ::-1].cumsum(axis=2)[..., ::-1]
        total_s = at_least_s[..., :1]
        levels = (at_least_s >= total_s / 2 - 1e-6).sum(axis=2) - 1
        whole = total_s[..., 0] > EPOCH_S - JOIN_TOLERANCE_S
        return pl.Series(np.where(whole, levels, GAP).astype(np.int8), dtype=pl.Array(pl.Int8, shape[1]))


def one_way(sums: pl.DataFrame, omit: Omit, *conditions: pl.Expr) -> pl.DataFrame:
    chosen = pl.col("omit") == pl.col("omissible") & int(omit)
    return sums.filter(chosen, *conditions).drop("omit", "omissible")


def no_sums() -> pl.DataFrame:
    """With the columns of `PeriodSums.every_way`."""
    epochs = pl.Array(pl.Int8, HOUR_S // EPOCH_S)
    return pl.DataFrame(schema={**_COLUMNS, "epochs": epochs, "omit": pl.UInt8, "omissible": pl.UInt8})
