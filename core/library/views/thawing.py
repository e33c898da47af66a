"""Opens a freeze, and lets into it what was withdrawn or made private since."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from core.data.records import Freeze, Session, SpanKind
from core.errors import HubbubError
from core.library.cache import Cache
from core.library.catalog import schema
from core.library.catalog.database import Database, ReadOnlyDatabase, content_of
from core.library.catalog.frozen import stored_freezes, unpacked
from core.library.catalog.snapshot import Snapshot, read_snapshot
from core.library.catalog.store import Store
from core.library.derived.flags import sound_flags
from core.library.derived.timeline import build_timeline, no_signal_stretches
from core.library.folders import Folders
from core.library.views.view import ViewStore
from core.scoring.cache import AudioScores, ScoreCache
from core.scoring.derive import is_scored
from core.wording import count_text, listed

_NOWHERE = Path(os.devnull)  # nothing is found under it, and nothing can be stored
_PLURALS = {"family": "families"}


class _Thawed(NamedTuple):
    freeze: Freeze
    database: Database
    snapshot: Snapshot


class FrozenStore(ViewStore):
    """It follows the library, so that even one kept from before obeys a later withdrawal."""

    def __init__(self, source: Store, freeze_id: int) -> None:
        self._source, self._id, self._last = source, freeze_id, Cache(1)
        self.as_now: set[int] = set()  # the sessions whose audio, clock, marks and scores have not changed
        super().__init__(source)
        self.folders = _FrozenFolders(source.folders.root, self)
        self.scores = _FrozenScores(source.scores.folder, set())

    @property
    def freeze(self) -> Freeze:
        return self._thawed.freeze

    @property
    def database(self) -> Database:  # type: ignore[override]
        return self._thawed.database

    def snapshot(self, study_id: int) -> Snapshot:
        return self._thawed.snapshot

    @property
    def _thawed(self) -> _Thawed:
        revision = self._source.database.scalar(sa.select(schema.revision.c.last_broad))
        with self._reading:
            return self._last.get("thawed", revision, lambda: self._thaw(revision))

    def _thaw(self, revision: int) -> _Thawed:
        with self._source.database.read() as connection:
            row = next((one for one in stored_freezes(connection) if one.id == self._id), None)
            if row is None:
                raise HubbubError("This freeze has been removed. Choose another.")
            with unpacked(connection, row) as copy:
                _take_withdrawals(connection, copy)
                hidden = _take_privacy(connection, copy, row.study_id, self.folders.root)
                copy.execute(schema.revision.update().values(number=revision, last_broad=revision))
                snapshot = read_snapshot(copy, row.study_id, self.folders.root)
                recordings = {one.id: one for its in snapshot.sessions.values() for one in its.recordings}
                unscored = {recordings[key].content_hash for key in row.unscored if key in recordings}
                self.scores = _FrozenScores(self.scores.folder, unscored)
                withdrawn = [one for one in snapshot.sessions.values() if _is_withdrawn_since(one, row)]
                if withdrawn:
                    self._flag_anew(copy, snapshot, withdrawn)
                    snapshot = read_snapshot(copy, row.study_id, self.folders.root)
                database = ReadOnlyDatabase(self.folders.catalog, content_of(copy))
        now = self._source.snapshot(row.study_id).sessions
        self.as_now = {
            key
            for key, one in snapshot.sessions.items()
            if key in now
            and _is_alike(one, now[key])
            and unscored.isdisjoint(its.content_hash for its in one.recordings)
        }
        freeze = replace(freeze_of(row), losses=_losses(row.erased, len(withdrawn), hidden))
        return _Thawed(freeze, database, snapshot)

    def _flag_anew(self, copy: sa.Connection, snapshot: Snapshot, sessions: list[Session]) -> None:
        """A flag may speak of the time that was withdrawn."""
        settings = snapshot.settings
        models = self.registry.model_set(**settings.model_names)
        for session in sessions:
            if all(is_scored(self.scores[one.content_hash], models) for one in session.recordings):
                segments = build_timeline(session, models, self.scores).segments
                flags = sound_flags(
                    session, segments, (settings.daytime_start_hour, settings.daytime_end_hour)
                )
                own = schema.sessions.update().where(schema.sessions.c.id == session.id)
                copy.execute(own.values(flags=flags, no_signal=no_signal_stretches(segments)))


def freeze_of(row: sa.Row[Any]) -> Freeze:
    made = row.created_by, row.created_at, row.hubbub_version
    names = dict(zip(("chaos", "tags", "events"), row.models, strict=True))
    return Freeze(row.id, row.name, *made, names, row.sessions, len(row.unscored))


@dataclass(frozen=True)
class _FrozenFolders(Folders):
    store: FrozenStore = field(compare=False)

    def derived(self, session_id: int) -> Path:
        """A session that has changed gets no folder, which a later deletion would not know of."""
        return super().derived(session_id) if session_id in self.store.as_now else _NOWHERE


@dataclass(frozen=True)
class _FrozenScores(ScoreCache):
    unscored: set[str]  # when it was frozen, and so for good

    def __getitem__(self, content_hash: str) -> AudioScores:
        return AudioScores(_NOWHERE) if content_hash in self.unscored else super().__getitem__(content_hash)


def _take_withdrawals(connection: sa.Connection, copy: sa.Connection) -> None:
    if withdrawals := [row._asdict() for row in connection.execute(schema.withdrawals.select())]:
        copy.execute(schema.withdrawals.insert(), withdrawals)
        # What recognises a copy of withdrawn audio, and what a withdrawal hides of a sensor's track.
        for column in schema.recordings.c.opening_print, schema.tracks.c.withdrawn:
            rows = connection.execute(sa.select(column.table.c.id.label("key"), column))
            if values := [row._asdict() for row in rows]:
                copy.execute(column.table.update().where(column.table.c.id == sa.bindparam("key")), values)


def _take_privacy(connection: sa.Connection, copy: sa.Connection, study_id: int, root: Path) -> int:
    """Returns how many attributes that were open in the freeze are private now."""
    chosen = sa.select(schema.studies.c.private_attributes).where(schema.studies.c.id == study_id)
    then, now = copy.execute(chosen).scalar_one(), connection.execute(chosen).scalar_one()
    if not (newly := {name for name, private in now.items() if private and not then.get(name)}):
        return 0
    before = read_snapshot(copy, study_id, root)
    copy.execute(schema.studies.update().values(private_attributes=then | dict.fromkeys(newly, True)))
    owned = (
        *(family.attributes for family in before.families.values()),
        *(one.attributes | one.visit_attributes for one in before.sessions.values()),
    )
    return len(newly & set[str]().union(*owned))


def _is_withdrawn_since(session: Session, freeze: sa.Row[Any]) -> bool:
    return any(span.kind is SpanKind.WITHDRAWN and span.id > freeze.last_withdrawal for span in session.spans)


def _is_alike(one: Session, other: Session) -> bool:
    return (one.parts, one.start, one.family.timezone) == (other.parts, other.start, other.family.timezone)


def _losses(erased: dict[str, int], withdrawn: int, hidden: int) -> str:
    """It names nothing, since a deleted family must leave no trace."""
    deleted = listed(
        [count_text(count, what, _PLURALS.get(what, "")) for what, count in sorted(erased.items())]
    )
    losses = {
        f"the deletion of {deleted}": deleted,
        f"a withdrawal of time from {count_text(withdrawn, 'session')}": withdrawn,
        f"{count_text(hidden, 'attribute')} made private": hidden,
    }
    found = "; ".join(words for words, happened in losses.items() if happened)
    return found and f"The freeze is no longer as it was made, after {found}."
