"""Sums over chosen hours of the clock, such as a family's dinner."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import polars as pl

from core.data.goals import DAY_MIN, ClockHours
from core.data.records import Session
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.derived.hourly_sums import HourlySums, Overlaps, load_sums
from core.library.derived.overlap import find_overlaps
from core.library.derived.period_sums import Omit, PeriodSums, no_sums, one_way
from core.library.derived.results import Results
from core.library.derived.tables import DerivedTable, fingerprint_with_tracks
from core.models.card import ModelSet
from core.progress import Progress, no_progress


@dataclass
class RoutineSums:
    _gate: Gate

    def of(
        self, sessions: Sequence[Session], hours: ClockHours, progress: Progress = no_progress
    ) -> pl.DataFrame:
        """As `HourlySums.of`, of these hours alone. `days_after` is 1 in a night, after midnight."""
        self._gate.require(Permission.SUMMARIES)
        sessions = [one for one in self._gate.current(sessions) if one.start and not one.is_rejected]
        if all(first % 60 == last % 60 == 0 for first, last in hours.stretches):
            sums = HourlySums(self._gate).of(sessions, progress=progress)
            return pl.concat(_within(sums, pl.col("start_s"), *piece) for piece in hours.pieces)
        families, models = {one.family.id for one in sessions}, self._gate.models
        overlaps = find_overlaps(one for one in self._gate.sessions() if one.family.id in families)
        damaged, tables = Results(self._gate).damaged(sessions, models), [_no_sums()]
        for index, session in enumerate(sessions):
            progress(index / len(sessions))
            if session not in damaged and (table := self._load(session, hours, models, overlaps)) is not None:
                tables.append(table)
        return pl.concat(tables, how="diagonal", rechunk=True)

    def _load(
        self, session: Session, hours: ClockHours, models: ModelSet, overlaps: Overlaps
    ) -> pl.DataFrame | None:
        def add_up(slices: pl.DataFrame) -> pl.DataFrame:
            # Slices are cut at every half-minute of the clock, so none lies across a border.
            middle_s = pl.col("utc_time").dt.epoch("ms") / 1000 + pl.col("duration_s") / 2
            tables = [_no_sums()]
            for first, last, days_after in hours.pieces:
                if len(inside := _within(slices, middle_s, first, last, days_after)):
                    sums = PeriodSums(session, inside).without(Omit.NOTHING)
                    tables.append(sums.with_columns(days_after=pl.lit(days_after, pl.Int8)))
            return pl.concat(tables, how="diagonal", rechunk=True)

        store = self._gate.store
        kind = f"routine-{crc32(f'{hours} {models.key}'.encode()):08x}"
        inputs = fingerprint_with_tracks(session, models, overlaps.get(session.id), hours)
        table = DerivedTable(store.folders.derived(session.id), kind, inputs)
        return load_sums(store, session, models, overlaps, table, add_up)


def _within(table: pl.DataFrame, unix_s: pl.Expr, first: int, last: int, days_after: int) -> pl.DataFrame:
    minute = (unix_s + pl.col("utc_offset_s")) // 60 % DAY_MIN
    inside = table.filter(minute.is_between(first, last, closed="left"))
    return inside.with_columns(days_after=pl.lit(days_after, pl.Int8))


def _no_sums() -> pl.DataFrame:
    return one_way(no_sums(), Omit.NOTHING).with_columns(days_after=pl.lit(0, pl.Int8))
