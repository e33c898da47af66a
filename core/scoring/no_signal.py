"""Tells a microphone that gave nothing from a room that was quiet."""

import polars as pl

from core.scoring.derive import FLOOR_QUANTILE, QUIET_OVER_FLOOR_DB

HISS_DBFS = -80  # the quietest rooms in infant-worn recordings are at -73
OFFSET_CREST_DB = 1  # sound peaks at least 3 dB over its level, and a constant does not
NOISE_CREST = 5  # how many of its standard deviations noise peaks above such a constant

SHORTEST_S, DEAD_S, DEAD_IF_GATED_S = 60, 300, 3600
GATED_SILENCES = 10  # a recorder with this many short ones has a noise gate
ALL_FLAT_SHARE = 0.98  # the rest are clicks

_seconds = pl.col("offset_s") - pl.col("onset_s")


def with_no_signal(segments: pl.DataFrame) -> pl.DataFrame:
    """Adds `no_signal` to a whole session's segments, in order: it is flat for too long to be a quiet room.

    Flat is digital silence, a constant, or hiss far below the floor of the rest of the session.
    """
    level, silent = _level_without_offset(), pl.col("digital_silence")
    segments = _marked(segments, silent | (level < HISS_DBFS))
    floor_dbfs = segments.select(level.filter(~pl.col("no_signal") & ~silent).quantile(FLOOR_QUANTILE)).item()
    if floor_dbfs is None or floor_dbfs - QUIET_OVER_FLOOR_DB >= HISS_DBFS:
        return segments
    return _marked(segments, silent | (level < floor_dbfs - QUIET_OVER_FLOOR_DB))  # at a low gain


def _marked(segments: pl.DataFrame, is_flat: pl.Expr) -> pl.DataFrame:
    flat, run_s, total_s = pl.col("flat"), pl.col("run_s"), segments.select(_seconds.sum()).item()
    runs = segments.select(_seconds.alias("seconds"), flat=is_flat, run=is_flat.rle_id()).with_columns(
        run_s=pl.sum("seconds").over("run")
    )
    if total_s >= SHORTEST_S and runs.filter(flat)["seconds"].sum() >= ALL_FLAT_SHARE * total_s:
        return segments.with_columns(no_signal=True)
    is_gated = runs.filter(flat, run_s < DEAD_S)["run"].n_unique() >= GATED_SILENCES
    dead_s = max(SHORTEST_S, min(DEAD_IF_GATED_S if is_gated else DEAD_S, total_s / 2))
    return segments.with_columns(no_signal=runs.select(flat & (run_s >= dead_s)).to_series())


def _level_without_offset() -> pl.Expr:
    """Hubbub 0.1.0 stored a constant offset as sound, so there only the peak shows what lay on top of it."""
    level, peak = pl.col("level_dbfs").cast(pl.Float64), pl.col("peak_dbfs").cast(pl.Float64)
    on_top = (10 ** (peak / 20) - 10 ** (level / 20)).clip(1e-6) / NOISE_CREST
    is_offset = (peak - level < OFFSET_CREST_DB) & (pl.col("clipped_share") == 0)
    return pl.when(is_offset).then(20 * on_top.log10()).otherwise(level)
