"""The moments of one session that are worth a listen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from core.data.measures import HAS_SOUND, HIGHEST_CALM_LEVEL
from core.data.vocabulary import LEVELS, SOURCE_NAMES, TAGS
from core.library.derived.overlap import Stretch
from core.library.derived.period_sums import Omit, is_omitted, with_overlap
from core.library.derived.timeline import Timeline

EPISODE_GAP_S = 30
MAIN_SOUND_SHARE = 0.25
APART_S = 120  # between listed moments, so that one event does not fill a list

_duration_s, _end_s = pl.col("duration_s"), pl.col("elapsed_s") + pl.col("duration_s")


def episodes(timeline: Timeline, omit: Omit = Omit.NOTHING, overlaps: Sequence[Stretch] = ()) -> pl.DataFrame:
    """High chaos, joined over lulls of up to EPISODE_GAP_S but not over gaps. The most high chaos first.

    Time that is left out is a gap. An episode lies wholly inside or outside the `overlaps`.
    """
    after_gap = (pl.col("elapsed_s") - _end_s.shift() > 1) | (pl.col("overlap") != pl.col("overlap").shift())
    begins = (pl.col("elapsed_s") - _end_s.shift() > EPISODE_GAP_S) | (pl.col("stretch").diff() != 0)
    high = (
        with_overlap(timeline.slices, overlaps)
        .filter(~pl.col("excluded"), ~is_omitted(omit))
        .with_columns(stretch=after_gap.fill_null(False).cum_sum())
        .filter(pl.col("chaos_level") == LEVELS[-1])
        .with_columns(episode=begins.fill_null(True).cum_sum())
    )
    return _described(high, "episode").sort("duration_s", "level_dbfs", descending=True)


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
        each = _described(timeline.slices.filter(~pl.col("excluded")), "recording_id", "segment_onset_s")
        loud = each.filter(calm, volume > volume.filter(~calm).quantile(0.25)).sort(volume, descending=True)
        quiet = each.filter(~calm, volume < volume.filter(calm).quantile(0.75)).sort(volume)
        return cls(by_level.sort("chaos_level"), correlation, _apart(loud, count), _apart(quiet, count))


def _described(slices: pl.DataFrame, *by: str) -> pl.DataFrame:
    """A row per group: its time, its loudest volume, and each sound's share of it."""
    return (
        slices.with_columns(end_s=_end_s, **{sound: HAS_SOUND[sound] * _duration_s for sound in SOURCE_NAMES})
        .group_by(by, maintain_order=True)
        .agg(
            pl.first("elapsed_s", "utc_time", "utc_offset_s"),
            pl.max("end_s", "chaos_level", "level_dbfs"),
            pl.sum("duration_s", *SOURCE_NAMES),
        )
        .with_columns(pl.col(*SOURCE_NAMES) / _duration_s)
    )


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
