"""A stretch of a session in as many columns as a screen can show, without losing a short burst."""

import numpy as np
import polars as pl

from core.data.vocabulary import LEVEL_COLUMNS, LEVELS, SEGMENT_S, TAGS
from core.library.derived.timeline import Timeline

COLUMNS = 400  # at least a pixel each, on a tablet too


def bin_timeline(timeline: Timeline, onset_s: float, offset_s: float) -> pl.DataFrame:
    """Rows from `from_s` to `to_s` of elapsed time, without holes. Where nothing was scored, values are null.

    `p0` to `p3` are here each level's share of the bin. A sound's value is halfway between its mean and its
    highest score. Close up, each bin is one slice, and so has that slice's own values.
    """
    start_s, end_s = pl.col("elapsed_s"), pl.col("elapsed_s") + pl.col("duration_s")
    slices = timeline.slices.filter(
        start_s < offset_s, end_s > onset_s, ~pl.col("withdrawn"), ~pl.col("no_signal")
    )
    if offset_s - onset_s > COLUMNS * SEGMENT_S:
        edges = np.linspace(onset_s, offset_s, COLUMNS + 1)
    else:
        borders = np.append(slices.select(start_s, end=end_s).to_numpy(), [onset_s, offset_s])
        edges = np.unique(borders.clip(onset_s, offset_s).round(3))
    middle_s = slices.select((start_s + end_s) / 2).to_series().to_numpy()
    index = (np.searchsorted(edges, middle_s, side="right") - 1).clip(0, len(edges) - 2)

    sounds, seconds = ("infant_cry", *TAGS), pl.col("duration_s")
    weighted = {
        **{name: pl.col("chaos_level") == level for level, name in zip(LEVELS, LEVEL_COLUMNS, strict=True)},
        **{f"mean_{sound}": pl.col(sound) for sound in sounds},
        "level_dbfs": pl.col("level_dbfs"),
    }
    bins = (
        slices.with_columns(pl.col("infant_cry").cast(pl.Float32), bin=index)
        .with_columns(**{name: value * seconds for name, value in weighted.items()})
        .group_by("bin")
        .agg(pl.sum("duration_s", *weighted), pl.max("peak_dbfs", *sounds))
        .with_columns(pl.col(*weighted) / seconds)
        .with_columns((pl.col(sound) + pl.col(f"mean_{sound}")) / 2 for sound in sounds)
        .select("bin", *LEVEL_COLUMNS, "level_dbfs", "peak_dbfs", *sounds)
    )
    frame = pl.DataFrame({"bin": np.arange(len(edges) - 1), "from_s": edges[:-1], "to_s": edges[1:]})
    return frame.join(bins, on="bin", how="left", maintain_order="left").drop("bin")
