"""Fixes what a paper used. No audio or score is copied: both go by checksum, and stay until a deletion."""

from dataclasses import dataclass
from typing import Any

import polars as pl
import sqlalchemy as sa

from core import __version__
from core.data.names import clean_name
from core.data.records import Freeze
from core.errors import HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.catalog.frozen import packed_study, stored_freezes
from core.library.catalog.snapshot import read_snapshot
from core.library.catalog.track_store import erase_unused
from core.library.derived.flags import refresh_outdated_flags
from core.library.derived.results import Results
from core.library.jobs import queue_rescoring
from core.library.views.changes import changes
from core.library.views.thawing import FrozenStore, freeze_of
from core.library.views.view import ViewGate
from core.scoring.derive import is_scored
from core.wording import count_text, some_of

MOST_FREEZES = 100


@dataclass
class Freezes:
    """`study.frozen(name)` is the study as it was."""

    _gate: Gate

    def all(self) -> list[Freeze]:
        """Oldest first, and without their `losses`."""
        return list(map(freeze_of, _stored(self._gate)))

    def get(self, name: str) -> Freeze:
        return _store(self._gate, _named(self._gate, name)).freeze

    def create(self, name: str) -> Freeze:
        """Of the whole study. A session that is not scored yet stays unscored in it."""
        gate = self._gate
        gate.require(Permission.EXPORT)
        name = clean_name(name, "freeze")
        refresh_outdated_flags(gate)
        with gate.write("created freeze", name, revise=False) as connection:
            _require_room(stored_freezes(connection, gate.id), name)
            snapshot = read_snapshot(connection, gate.id, gate.store.folders.root)
            models = gate.store.registry.model_set(**snapshot.settings.model_names)
            sessions = snapshot.sessions.values()
            recordings = {one.id: one.content_hash for session in sessions for one in session.recordings}
            unscored = [
                key for key, its in recordings.items() if not is_scored(gate.store.scores[its], models)
            ]
            if len(unscored) == len(recordings):
                raise HubbubError("Nothing is scored yet, so there is nothing to freeze.")
            values = {
                "study_id": gate.id,
                "name": name,
                "created_by": gate.user.name,
                "hubbub_version": __version__,
                "sessions": len(sessions),
                "models": {model.name: model.cache_key for model in models.models},
                "unscored": unscored,
                "last_withdrawal": connection.scalar(sa.select(sa.func.max(schema.withdrawals.c.id))) or 0,
                "catalog": packed_study(connection, gate.id),
            }
            connection.execute(schema.freezes.insert(), values)
        return freeze_of(_named(gate, name))

    def changes(self, name: str) -> pl.DataFrame:
        """How the study differs from the freeze: `family`, `session` and `change`, in words."""
        return changes(_store(self._gate, _named(self._gate, name)), self._gate.store, self._gate.id)

    def remove(self, name: str) -> None:
        """The study itself stays as it is."""
        self._gate.require(Permission.ADMINISTER)
        row = _named(self._gate, name)
        with self._gate.write("removed freeze", row.name) as connection:
            connection.execute(schema.freezes.delete().where(schema.freezes.c.id == row.id))
            erase_unused(connection, self._gate.store.folders)


def frozen_gate(gate: Gate, name: str) -> Gate:
    """Refuses a freeze that would give other tables, for want of a model or of scores."""
    row = _named(gate, name)
    store = _store(gate, row)
    frozen = ViewGate(store, gate.id, gate.name, gate.grant, source=gate)
    models, results = frozen.models, Results(frozen)
    if others := [model.name for model in models.models if row.models[model.name] != model.cache_key]:
        raise HubbubError(
            f"The freeze '{row.name}' was made with other weights under the name '{others[0]}'. Put that "
            "model back from a backup."
        )
    lacking = {one.id for its in frozen.sessions() for one in results.unscored_recordings(its, models)}
    if lacking := lacking - set(row.unscored):
        for session in gate.sessions():
            if any(one.id in lacking for one in session.recordings):
                queue_rescoring(gate.store.database, session, models)
        raise HubbubError(
            f"The freeze '{row.name}' lacks the scores of {count_text(len(lacking), 'recording')}. They are "
            "made again if the audio is still there: wait for the dashboard, or run `hubbub work`."
        )
    return frozen


def _stored(gate: Gate) -> list[sa.Row[Any]]:
    gate.require(Permission.EXPORT)
    with gate.store.database.read() as connection:
        return stored_freezes(connection, gate.id)


def _named(gate: Gate, name: str) -> sa.Row[Any]:
    rows = _stored(gate)
    for row in rows:
        if row.name.casefold() == clean_name(name, "freeze").casefold():
            return row
    known = some_of([row.name for row in rows], 12) or "none yet"
    raise HubbubError(f"The study has no freeze '{name}'. It has {known}.")


def _store(gate: Gate, row: sa.Row[Any]) -> FrozenStore:
    """Each study's last one is kept, for its page."""
    return gate.store.cache.get(("freeze", gate.id), row.id, lambda: FrozenStore(gate.store, row.id))


def _require_room(rows: list[sa.Row[Any]], name: str) -> None:
    for row in rows:
        if row.name.casefold() == name.casefold():
            raise HubbubError(
                f"There is already a freeze '{row.name}', which stays as it is. Choose another name."
            )
    if len(rows) >= MOST_FREEZES:
        raise HubbubError(f"A study keeps at most {MOST_FREEZES} freezes. Remove one that no paper used.")
