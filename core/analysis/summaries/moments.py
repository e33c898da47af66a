"""The moments of one session that are worth a listen."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from core.data.measures import HIGHEST_CALM_LEVEL
from core.data.vocabulary import SOURCE_NAMES, TAGS
from core.library.derived.episodes import described, episodes  # noqa: F401
from core.library.derived.timeline import Timeline

MAIN_SOUND_SHARE = 0.25
APART_S = 120  # between listed moments, so that one event does not fill a list

_duration_s, _end_s = pl.col("duration_s"), pl.col("elapsed_s") + pl.col("duration_s")


@dataclass(frozen=True)
class VolumeAndChaos:
    """How far volume alone tells the level of chaos (Khante et al., Figure 5), outside excluded time."""

    by_level: pl.DataFrame
    """`chaos_level`, `minutes`, and the percentiles `p5`, `p25`, `p50`, `p75` and `p95` of dBFS."""
    rank_correlation: float | None
    loud_but_calm: pl.DataFrame
    quiet_but_chaotic: pl.DataFrame

    @classmethod
    def of(cls, timeline: Timeline, count: int = 6) -> Self:
        segments, volume = timeline.segments.filter(~pl.col("excluded")), pl.col("level_dbfs")
        by_level = segments.group_by("chaos_level").agg(
            minutes=(pl.col("offset_s") - pl.col("onset_s")).sum() / 60,
            **{f"p{percent}": volume.quantile(percent / 100, "linear") for percent in (5, 25, 50, 75, 95)},
        )
        correlation = segments.select(pl.corr("chaos_level", volume, method="spearman").fill_nan(None)).item()
        calm = pl.col("chaos_level") <= HIGHEST_CALM_LEVEL
        each = described(timeline.slices.filter(~pl.col("excluded")), "recording_id", "segment_onset_s")
        loud = each.filter(calm, volume > volume.filter(~calm).quantile(0.25)).sort(volume, descending=True)
        quiet = each.filter(~calm, volume < volume.filter(calm).quantile(0.75)).sort(volume)
        return cls(by_level.sort("chaos_level"), correlation, _apart(loud, count), _apart(quiet, count))


def main_sounds(shares: dict[str, float]) -> list[str]:
    """The sounds of an episode or a moment that fill much of it, the longest first."""
    heard = [sound for sound in SOURCE_NAMES if shares[sound] >= MAIN_SOUND_SHARE]
    return sorted(heard, key=lambda sound: -shares[sound])


def _apart(ranked: pl.DataFrame, count: int) -> pl.DataFrame:
    chosen: list[pl.DataFrame] = []
    while len(chosen) < count and len(ranked):
        chosen.append(ranked.head(1))
        ranked = ranked.filter((pl.col("elapsed_s") - ranked["elapsed_s"][0]).abs() >= APART_S)
    return pl.concat([ranked.clear(), *chosen])


def telling_moment_s(timeline: Timeline, onset_s: float, offset_s: float, about: str) -> float | None:
    """The onset of the most central segment that shows `about` well: a level, a tag, crying, or volume."""
    near = timeline.slices.filter(pl.col("elapsed_s") < offset_s - 1e-6, _end_s > onset_s + 1e-6)
    if about.isdecimal():
        best = (pl.col("chaos_level") == int(about[0])).cast(pl.Int8)
    elif about in ("infant_cry", *TAGS):
        best = (pl.col(about).cast(pl.Float32) * 4).round()
    else:
        best = (pl.col("level_dbfs") / 6).round()
    order = best, -(pl.col("elapsed_s") + _duration_s / 2 - (onset_s + offset_s) / 2).abs()
    segment_s = pl.col("elapsed_s") - (pl.col("onset_s") - pl.col("segment_onset_s"))
    return near.sort(order, descending=True, nulls_last=True).select(segment_s.first()).item()
