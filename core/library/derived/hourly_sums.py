"""Each session's hourly sums: a disposable table on disk, and one table per study in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from zlib import crc32

import polars as pl

from core.data.records import Session
from core.data.track_measures import channels_in, is_track_sum, sum_names
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog.store import Store
from core.library.catalog.track_store import DamagedTrackError
from core.library.derived.courses import read_courses, with_track_sums
from core.library.derived.overlap import Stretch, find_overlaps
from core.library.derived.period_sums import Omit, PeriodSums, no_sums, one_way, with_overlap
from core.library.derived.results import Results, stored_timeline
from core.library.derived.tables import DerivedTable, fingerprint_with_tracks
from core.models.card import ModelSet
from core.progress import Progress

Overlaps = dict[int, list[Stretch]]


@dataclass
class HourlySums:
    _gate: Gate

    def of(
        self, sessions: Sequence[Session], omit: Omit = Omit.NOTHING, progress: Progress | None = None
    ) -> pl.DataFrame:
        """A row per clock hour of each session: see `PeriodSums`. None if unscored, damaged or rejected."""
        sessions = [session for session in self._gate.current(sessions) if not session.is_rejected]
        overlaps, models = self.overlaps(), self._gate.models
        wanted = {
            session.id: fingerprint_with_tracks(session, models, overlaps.get(session.id))
            for session in sessions
        }
        cache, name = self._gate.store.cache, ("hourly sums", self._gate.id)
        table, known = cache.last(name) or (no_sums(), dict[int, str]())  # fingerprints by session
        stale = [session for session in sessions if known.get(session.id) != wanted[session.id]]
        fresh = {}
        for index, session in enumerate(stale):
            if progress:
                progress(index / len(stale))
            if (rows := _load(self._gate, session, models, overlaps)) is not None:
                fresh[session.id] = rows
                if session.tracks and not any(map(is_track_sum, rows.columns)):
                    wanted[session.id] = ""  # a track is damaged, and is tried again next time
        outdated = {session.id for session in stale} | (known.keys() - self._gate.snapshot.sessions.keys())
        if fresh or outdated & known.keys():
            kept = table.filter(~pl.col("session_id").is_in(outdated))
            table = pl.concat([kept, *fresh.values()], how="diagonal", rechunk=True)
            known = {key: value for key, value in known.items() if key not in outdated}
            # If two readers race, what the loser loaded is simply read again.
            cache.put(name, None, (table, known | {key: wanted[key] for key in fresh}))
        damaged = {session.id for session in Results(self._gate).damaged(sessions, models)}
        of_tracks = (
            pl.col(name).fill_null(0) if name in table.columns else pl.lit(0.0).alias(name)
            for name in sum_names(channels_in(sessions))
        )
        table = table.select(*(name for name in table.columns if not is_track_sum(name)), *of_tracks)
        return one_way(table, omit, pl.col("session_id").is_in(list(wanted.keys() - damaged)))

    def overlaps(self) -> Overlaps:
        self._gate.require(Permission.SUMMARIES)
        return find_overlaps(self._gate.sessions())


def refresh_hourly_sums(gate: Gate, session_id: int, models: ModelSet | None = None) -> None:
    """Build the session's table now, so that no page has to."""
    session = gate.session(session_id)
    _load(gate, session, models or gate.models, find_overlaps(gate.sessions(session.family)))


def stored_sums(store: Store, session: Session, models: ModelSet, overlaps: Overlaps) -> DerivedTable:
    inputs = fingerprint_with_tracks(session, models, overlaps.get(session.id))
    kind = f"hours-{crc32(models.key.encode()):08x}"  # a study that is switching models needs both
    return DerivedTable(store.folders.derived(session.id), kind, inputs)


def load_sums(
    store: Store,
    session: Session,
    models: ModelSet,
    overlaps: Overlaps,
    table: DerivedTable,
    add_up: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame | None:
    """If the table is not on disk, `add_up` makes it from slices that are ready for `PeriodSums`."""

    def build(*, with_tracks: bool = True) -> pl.DataFrame | None:
        if (timeline := stored_timeline(store, session, models)) is None:
            return None
        slices = with_overlap(timeline.slices, overlaps.get(session.id, []))
        if with_tracks:
            slices = with_track_sums(slices, read_courses(session, store.folders), channels_in([session]))
        return add_up(slices)

    try:
        return table.get(build)
    except DamagedTrackError:  # its tracks are then missing, and the rest still shows
        return build(with_tracks=False)


def _load(gate: Gate, session: Session, models: ModelSet, overlaps: Overlaps) -> pl.DataFrame | None:
    table = stored_sums(gate.store, session, models, overlaps)
    return load_sums(
        gate.store, session, models, overlaps, table, lambda slices: PeriodSums(session, slices).every_way()
    )
