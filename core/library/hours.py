"""Each session's hourly tallies: a disposable table on disk, and one table per study in memory."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import polars as pl

from core.library.access import Permission
from core.library.derived import DerivedTable, fingerprint
from core.library.overlap import Stretch, find_overlaps
from core.library.records import Session
from core.library.results import stored_timeline
from core.library.tally import Omit, Tallier, no_tallies, one_way, with_overlap
from core.models.card import ModelSet
from core.progress import Progress

if TYPE_CHECKING:
    from core.library.library import Library
    from core.library.study import Study


@dataclass
class _Memory:
    """Unfiltered by user. A change to one session replaces that session's rows alone."""

    names: dict[int, str] = field(default_factory=dict)  # the fingerprint of each session's rows
    table: pl.DataFrame = field(default_factory=no_tallies)
    lock: threading.Lock = field(default_factory=threading.Lock)


_memories: "WeakKeyDictionary[Library, dict[int, _Memory]]" = WeakKeyDictionary()


@dataclass
class Hours:
    study: "Study"

    def of(
        self, sessions: Sequence[Session], omit: Omit = Omit.NOTHING, progress: Progress | None = None
    ) -> pl.DataFrame:
        """A row for each clock hour of each session: see `Tallier`. Those unscored or damaged have none."""
        self.study.require(Permission.SUMMARIES)
        sessions, models, overlaps = self.study.sessions.current(sessions), self.study.models, self.overlaps()
        memory = _memories.setdefault(self.study.library, {}).setdefault(self.study.id, _Memory())
        names = {session.id: _fingerprint(session, models, overlaps) for session in sessions}
        with memory.lock:
            table, known = memory.table, memory.names
        stale = [session for session in sessions if known.get(session.id) != names[session.id]]
        fresh = {}
        for index, session in enumerate(stale):
            if progress:
                progress(index / len(stale))
            if (rows := self._load(session, models, overlaps)) is not None:
                fresh[session.id] = rows
        outdated = {session.id for session in stale} | (known.keys() - self.study.snapshot.sessions.keys())
        if fresh or outdated & known.keys():
            kept = table.filter(~pl.col("session_id").is_in(outdated))
            table = pl.concat([kept, *fresh.values()], rechunk=True)
            known = {key: name for key, name in known.items() if key not in outdated}
            with memory.lock:  # if two readers race, what the loser loaded is simply read again
                memory.table, memory.names = table, known | {key: names[key] for key in fresh}
        damaged = {session.id for session in self.study.results.damaged(sessions, models)}
        return one_way(table, omit, pl.col("session_id").is_in(list(names.keys() - damaged)))

    def overlaps(self) -> dict[int, list[Stretch]]:
        return find_overlaps(self.study.snapshot.sessions.values())

    def refresh(self, session: Session) -> None:
        """Build the session's table now, so that no page has to."""
        session = self.study.sessions.get(session.id)
        of_family = (
            one for one in self.study.snapshot.sessions.values() if one.family.id == session.family.id
        )
        self._load(session, self.study.models, find_overlaps(of_family))

    def table(self, session: Session, models: ModelSet, overlaps: dict[int, list[Stretch]]) -> DerivedTable:
        folder = self.study.library.folders.derived(session.id)
        return DerivedTable(folder, "hours", _fingerprint(session, models, overlaps))

    def _load(
        self, session: Session, models: ModelSet, overlaps: dict[int, list[Stretch]]
    ) -> pl.DataFrame | None:
        def build() -> pl.DataFrame | None:
            if (timeline := stored_timeline(self.study.library, session, models)) is None:
                return None
            return Tallier(session, with_overlap(timeline.slices, overlaps.get(session.id, []))).every_way()

        return self.table(session, models, overlaps).get(build)


def _fingerprint(session: Session, models: ModelSet, overlaps: dict[int, list[Stretch]]) -> str:
    return fingerprint(session, models, overlaps.get(session.id))
