"""Episodes of high chaos. Each session's greatest are kept on disk, to rank those of many days at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import polars as pl

from core.data.measures import HAS_SOUND
from core.data.records import Session
from core.data.vocabulary import LEVELS, SOURCE_NAMES
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog.store import Store
from core.library.derived.overlap import Stretch, find_overlaps
from core.library.derived.period_sums import Omit, is_omitted, with_overlap
from core.library.derived.results import stored_timeline
from core.library.derived.tables import DerivedTable, fingerprint
from core.library.derived.timeline import Timeline
from core.models.card import ModelSet
from core.progress import Progress, no_progress

EPISODE_GAP_S = 30
KEPT_EPISODES = 10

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
    return described(high, "episode").sort("duration_s", "level_dbfs", descending=True)


def described(slices: pl.DataFrame, *by: str) -> pl.DataFrame:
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


@dataclass
class Episodes:
    _gate: Gate

    def greatest(
        self, sessions: Sequence[Session], progress: Progress = no_progress
    ) -> list[tuple[Session, dict[str, Any]]]:
        """Of all these sessions, each with its row of `episodes`. For those who may browse or listen."""
        self._gate.require(Permission.LISTEN if self._gate.can(Permission.LISTEN) else Permission.BROWSE)
        sessions = [session for session in self._gate.current(sessions) if not session.is_rejected]
        store, models = self._gate.store, self._gate.models
        overlaps, found = find_overlaps(sessions), list[tuple[Session, dict[str, Any]]]()
        for index, session in enumerate(sessions):
            progress(index / len(sessions))
            if (table := greatest_episodes(store, session, models)) is not None:
                recorded_twice = overlaps.get(session.id, ())
                found += [
                    (session, row)
                    for row in table.iter_rows(named=True)
                    if not any(first_s <= row["elapsed_s"] < last_s for first_s, last_s in recorded_twice)
                ]
        return sorted(found, key=lambda one: -one[1]["duration_s"])[:KEPT_EPISODES]


def greatest_episodes(store: Store, session: Session, models: ModelSet) -> pl.DataFrame | None:
    """None while the session is not scored. Check access first."""

    def build() -> pl.DataFrame | None:
        timeline = stored_timeline(store, session, models)
        return episodes(timeline).head(KEPT_EPISODES) if timeline else None

    return stored_episodes(store, session, models).get(build)


def stored_episodes(store: Store, session: Session, models: ModelSet) -> DerivedTable:
    kind = f"episodes-{crc32(models.key.encode()):08x}"
    return DerivedTable(store.folders.derived(session.id), kind, fingerprint(session, models))
