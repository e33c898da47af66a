"""Every measure, from sums."""

from collections.abc import Sequence

import polars as pl

from core.analysis.summaries.sequences import sequence_measures
from core.data.measures import LEVEL_SECONDS, LEVEL_WORDS, MEASURES, SOUNDS_BY_LEVEL
from core.data.track_measures import is_track_sum, measures_in
from core.library.derived.period_sums import PAIR_SUMS, SUMS

LEVEL_MINUTES = tuple(f"chaos_{word}_min" for word in LEVEL_WORDS)
LEVEL_SHARES = tuple(f"chaos_{word}_share" for word in LEVEL_WORDS)

USABLE_S = pl.sum_horizontal("omitted_s", *LEVEL_SECONDS)
"""Recorded, not excluded, and not also in an earlier session."""

_ACCOUNTS = ("recorded", "excluded", "no_signal", "overlap", "outside_daytime", "left_out_days")
_VALUES = {one.name: one.value for one in MEASURES} | {name: one[1] for name, one in SOUNDS_BY_LEVEL.items()}


def measure(sums: pl.DataFrame, by: Sequence[str], *, sequences: bool = False) -> pl.DataFrame:
    """A row for each group of a `Selection`'s hours. Where no time counts, measures are null and not zero.

    `sequences` adds bouts, transitions and autocorrelation, which need hourly sums.
    """
    sums, in_daytime = sums.with_columns(pl.col(pl.Float32).cast(pl.Float64)), pl.col("in_daytime")
    accounts = sums.with_columns(
        outside_daytime_s=USABLE_S * ~in_daytime,
        left_out_days_s=USABLE_S * (in_daytime & ~pl.col("included")),
    )
    totals = {f"{name}_min": pl.sum(f"{name}_s") / 60 for name in _ACCOUNTS}
    groups = accounts.group_by(by).agg(**totals).sort(by, nulls_last=True).with_row_index("group")
    counted = sums.filter(in_daytime, "included").join(groups.select("group", *by), on=by, nulls_equal=True)
    of_tracks = tuple(filter(is_track_sum, sums.columns))
    summed = counted.group_by("group").agg(pl.sum("omitted_s", *SUMS, *PAIR_SUMS, *of_tracks))
    values = _VALUES | {"level_autocorrelation": _autocorrelation()} if sequences else _VALUES
    values = values | {one.name: one.value for one in measures_in(of_tracks)}
    table = (
        groups.join(summed, on="group", how="left", maintain_order="left")
        .with_columns(counted_s=pl.sum_horizontal(LEVEL_SECONDS))
        .select(
            *groups.columns,
            omitted_min=pl.col("omitted_s").fill_null(0) / 60,
            counted_min=pl.col("counted_s") / 60,
            **{name: pl.when(pl.col("counted_s") > 0).then(value) for name, value in values.items()},
        )
    )
    if sequences:
        table = table.join(sequence_measures(counted, len(groups)), on="group", maintain_order="left")
    return table.drop("group")


def _autocorrelation() -> pl.Expr:
    n, x, y, xx, yy, xy = map(pl.col, PAIR_SUMS)
    spread_x, spread_y = xx - x * x / n, yy - y * y / n
    varies = (n > 2) & (pl.min_horizontal(spread_x, spread_y) > 1e-6 * n)
    return pl.when(varies).then((xy - x * y / n) / (spread_x * spread_y).sqrt())
