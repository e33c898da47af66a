"""Format 1 stored scores without a checksum. They are held to what is true of every table of scores."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

from core.data.vocabulary import SEGMENT_S, TAG_WINDOW_S, TAGS
from core.scoring.sealed import DamagedTableError

_SLACK = 1e-3  # for rounding in single precision
_SIGNALS = ("level_dbfs", "peak_dbfs", "rms_mean", "rms_max", "clipped_share", "digital_silence")
_EVIDENCE = ("heard", "flatness_min", "zero_crossings")


def read_unsealed(path: Path) -> pl.DataFrame:
    content = path.read_bytes()
    try:
        table = pl.read_parquet(content)
        rules = _rules(path.name.partition("-")[0])
        if table.select(pl.all_horizontal(rules).all(ignore_nulls=False)).item():
            return table
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DamagedTableError(path) from error
    raise DamagedTableError(path)


def _rules(kind: str) -> list[pl.Expr]:
    """A column that is missing fails too."""
    window_s = TAG_WINDOW_S if kind == "tags" else SEGMENT_S
    onset_s, length_s = pl.col("onset_s"), pl.col("offset_s") - pl.col("onset_s")
    rules = [
        onset_s % window_s == 0,
        onset_s > onset_s.shift(fill_value=-1),
        length_s.is_between(0, window_s, closed="right"),
    ]
    if kind == "signals":
        return [*rules, pl.col(_SIGNALS).is_not_null(), pl.col("level_dbfs") <= pl.col("peak_dbfs") + _SLACK]
    scores = cs.by_name(TAGS) if kind == "tags" else cs.float() - cs.matches("_s$")
    if kind == "events":
        scores -= cs.by_name(_EVIDENCE)
    if kind == "chaos":
        rules.append((pl.sum_horizontal(scores) - 1).abs() < _SLACK)
    return [*rules, scores.is_between(-_SLACK, 1 + _SLACK)]
