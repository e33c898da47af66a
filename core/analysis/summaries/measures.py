"""Every measure, from sums. `dictionary.py` says in words what each one is."""

from collections.abc import Sequence

import polars as pl

from core.analysis.summaries.sequences import HIGHEST_CALM_LEVEL, LEVEL_WORDS, sequence_measures
from core.data.vocabulary import LEVELS
from core.library.derived.period_sums import LEVEL_SECONDS, SOUND_SECONDS, VOLUME_SUMS

LEVEL_MINUTES = tuple(f"chaos_{word}_min" for word in LEVEL_WORDS)
LEVEL_SHARES = tuple(f"chaos_{word}_share" for word in LEVEL_WORDS)

USABLE_S = pl.sum_horizontal("omitted_s", *LEVEL_SECONDS)
"""Recorded, not excluded, and not also in an earlier session."""

_PARTS: dict[str, Sequence[str]] = {
    **{f"chaos_{word}": [column] for word, column in zip(LEVEL_WORDS, LEVEL_SECONDS, strict=True)},
    "calm": LEVEL_SECONDS[: HIGHEST_CALM_LEVEL + 1],
    **SOUND_SECONDS,
    "white_noise": SOUND_SECONDS["steady_noise"] + SOUND_SECONDS["quiet"],
    "sleep": ["sleep_s"],
}
_COUNTED_COLUMNS = sum(SOUND_SECONDS.values(), ("omitted_s", "sleep_s", *LEVEL_SECONDS, *VOLUME_SUMS))


def measure(sums: pl.DataFrame, by: Sequence[str], *, sequences: bool = False) -> pl.DataFrame:
    """A row for each group of a `Selection`'s hours. Where no time counts, measures are null and not zero.

    `sequences` adds bouts, transitions and autocorrelation, which need hourly sums.
    """
    by = list(by)
    groups = sums.select(by).unique().sort(by, nulls_last=True).with_row_index("group")
    sums = sums.join(groups, on=by, nulls_equal=True).with_columns(
        pl.col(pl.Float32).cast(pl.Float64), counts=pl.col("in_daytime") & pl.col("included")
    )
    accounts = sums.with_columns(
        outside_daytime_s=USABLE_S * ~pl.col("in_daytime"),
        left_out_days_s=USABLE_S * (pl.col("in_daytime") & ~pl.col("included")),
    )
    totals = ("recorded", "excluded", "overlap", "outside_daytime", "left_out_days")
    counted = sums.filter("counts")
    table = (
        groups.join(
            accounts.group_by("group").agg(**{f"{name}_min": pl.sum(f"{name}_s") / 60 for name in totals}),
            on="group",
            maintain_order="left",
        )
        .join(
            counted.group_by("group").agg(pl.sum(*_COUNTED_COLUMNS)),
            on="group",
            how="left",
            maintain_order="left",
        )
        .with_columns(counted_s=pl.sum_horizontal(LEVEL_SECONDS))
        .select(
            "group",
            *by,
            *(f"{name}_min" for name in totals),
            omitted_min=pl.col("omitted_s").fill_null(0) / 60,
            counted_min=pl.col("counted_s") / 60,
            **{
                name: pl.when(pl.col("counted_s") > 0).then(value)
                for name, value in _measures(sequences).items()
            },
        )
    )
    if sequences:
        table = table.join(sequence_measures(counted, len(groups)), on="group", maintain_order="left")
    return table.drop("group")


def _measures(sequences: bool) -> dict[str, pl.Expr]:
    counted_s, measures = pl.col("counted_s"), {}
    for name, columns in _PARTS.items():
        measures[f"{name}_min"] = pl.sum_horizontal(columns) / 60
        measures[f"{name}_share"] = pl.sum_horizontal(columns) / counted_s
    for sound, columns in SOUND_SECONDS.items():
        for word, column in zip(LEVEL_WORDS, columns, strict=True):
            measures[f"{sound}_in_{word}_min"] = pl.col(column) / 60
    mean_db = pl.col("db") / counted_s
    measures |= {
        "chaos_mean": pl.sum_horizontal(level * pl.col(LEVEL_SECONDS[level]) for level in LEVELS) / counted_s,
        "level_mean_dbfs": mean_db,
        "level_sd_db": (pl.col("db2") / counted_s - mean_db**2).clip(0).sqrt(),
    }
    if sequences:
        n, x, y, xx, yy, xy = map(pl.col, VOLUME_SUMS[2:])
        spread_x, spread_y = xx - x * x / n, yy - y * y / n
        varies = (n > 2) & (pl.min_horizontal(spread_x, spread_y) > 1e-6 * n)
        measures["level_autocorrelation"] = pl.when(varies).then(
            (xy - x * y / n) / (spread_x * spread_y).sqrt()
        )
    return measures
