"""A session's chaos, sounds and tracks in equal steps from its start, as time-series models need them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from core.data.measures import LEVEL_SECONDS, MEASURES, Measure
from core.data.track_measures import is_track_sum
from core.data.vocabulary import LEVELS, SOUND_NAMES
from core.library.derived.period_sums import Omit, is_omitted

_BY_NAME = {one.name: one for one in MEASURES}
GRID_MEASURES = [
    _BY_NAME[name]
    for name in (
        *("chaos_mean", "chaos_high_share", "household_high_share", "level_mean_dbfs"),
        *(f"{sound}_share" for sound in SOUND_NAMES),
    )
]


def cut_into_steps(slices: pl.DataFrame, step_s: int) -> pl.DataFrame:
    """A timeline's slices, cut so that each lies in one `step`."""
    onset_s = slices["elapsed_s"].to_numpy()
    offset_s = onset_s + slices["duration_s"].to_numpy()
    first = ((onset_s + 1e-6) // step_s).astype(int)
    counts = np.maximum((offset_s - 1e-6) // step_s - first, 0).astype(int) + 1
    row = np.repeat(np.arange(len(slices)), counts)
    step = first[row] + np.arange(len(row)) - (np.cumsum(counts) - counts)[row]
    from_s, to_s = np.maximum(onset_s[row], step * step_s), np.minimum(offset_s[row], (step + 1) * step_s)
    return (
        slices[row].with_columns(step=step, elapsed_s=from_s, duration_s=to_s - from_s).filter(to_s > from_s)
    )


def by_step(cut: pl.DataFrame, of_tracks: Sequence[Measure], omit: Omit = Omit.NOTHING) -> pl.DataFrame:
    """A row for each step with time that counts. Give it `with_overlap`, and `with_track_sums`."""
    sums = {name: value for one in GRID_MEASURES for name, value in one.sums.items()}
    sums |= {name: pl.col(name) for name in filter(is_track_sum, cut.columns)} | {"asleep_s": pl.col("sleep")}
    counted_s = pl.sum_horizontal(LEVEL_SECONDS)
    # The smoothing rule of epochs: the highest level that at least half of the time reaches.
    reached = (pl.sum_horizontal(LEVEL_SECONDS[level:]) >= counted_s / 2 - 1e-6 for level in LEVELS[1:])
    return (
        cut.lazy()
        .filter(~pl.col("excluded"), ~pl.col("overlap"), ~is_omitted(omit))
        .select("step", **{name: value * pl.col("duration_s") for name, value in sums.items()})
        .group_by("step")
        .sum()
        .with_columns(counted_s=counted_s)
        .select(
            "step",
            counted_min=counted_s / 60,
            sleep=pl.col("asleep_s") >= counted_s / 2,
            chaos_level=pl.sum_horizontal(reached).cast(pl.Int8),
            **{one.name: one.value for one in (*GRID_MEASURES, *of_tracks)},
        )
        .sort("step")
        .collect()
    )
