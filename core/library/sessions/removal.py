"""Deletes sessions, families and studies, from disk and from the catalog. Withdrawals and the log stay.

Files go first. So a deletion that is cut off can be repeated, and one on a full disk makes its own room.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from core.data.records import Family, Session
from core.errors import HubbubError
from core.library.access.activity import forget_details, record
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.catalog.frozen import erase_in_freezes
from core.library.catalog.track_store import delete_unused, erase_unused
from core.library.faults import is_disk_full
from core.library.intake.duplicates import ALREADY_HERE
from core.library.intake.families import Families
from core.library.intake.register import adding_for
from core.library.intake.uploads import Uploads, remove_upload
from core.library.jobs import State
from core.library.sessions.goals import is_followed
from core.library.sessions.label_imports import delete_empty_imports

_jobs, _recordings, _parts = schema.jobs.c, schema.recordings.c, schema.parts.c
_NONE = sa.false()


@dataclass(frozen=True)
class Remains:
    """What still holds something of the deleted audio, and needs a person's decision."""

    server_files: list[Path]
    models: list[str]  # trained on it
    other_studies: int  # that hold the same audio, and keep its scores
    freezes: list[str]  # that it has gone from too


@dataclass(frozen=True)
class _Holdings:
    """What some sessions and queued files have on disk."""

    session_ids: set[int]
    content_hashes: set[str]
    files: set[Path]


@dataclass
class Removal:
    _gate: Gate

    def delete_sessions(self, *sessions: Session) -> Remains:
        """With their uploads, scores, marks, labels and tracks."""
        current = [self._gate.editable(session) for session in sessions]
        chosen = schema.sessions.c.id.in_([session.id for session in current])
        titles = ", ".join(session.title for session in current)
        return self._delete("deleted session", titles, chosen, _NONE, schema.sessions.delete().where(chosen))

    def delete_family(self, family: Family) -> Remains:
        """An uploader may delete a family about which nothing is kept, such as one they mistyped."""
        family = Families(self._gate).get(family.name)
        is_empty = all(one.family.id != family.id for one in self._gate.snapshot.sessions.values())
        row = self._gate.store.database.rows(
            schema.families.select().where(schema.families.c.id == family.id)
        )[0]
        is_bare = is_empty and not (row.attributes or row.visit_attributes or is_followed(self._gate, family))
        self._gate.require(Permission.ADD if is_bare else Permission.EDIT)
        return self._delete(
            "deleted family",
            family.name,
            schema.sessions.c.family_id == family.id,
            adding_for(self._gate.id, family.name) if self._gate.can(Permission.EDIT) else _NONE,
            schema.families.delete().where(schema.families.c.id == family.id),
        )

    def delete_study(self) -> Remains:
        self._gate.require(Permission.ADMINISTER)
        families = sa.select(schema.families.c.id).where(schema.families.c.study_id == self._gate.id)
        self._require_writable()
        _remove_folder(Uploads(self._gate).folder.parent)
        remains = self._delete(
            "deleted study",
            self._gate.name,
            schema.sessions.c.family_id.in_(families),
            (_jobs.study_id == self._gate.id) & (_jobs.kind == "add"),
            schema.studies.delete().where(schema.studies.c.id == self._gate.id),
        )
        with self._gate.store.database.write(revise=False) as connection:  # where it can still be read
            record(connection, self._gate.user, None, "deleted study", self._gate.name)
        return remains

    def _delete(
        self,
        action: str,
        subject: str,
        sessions: sa.ColumnElement[bool],
        jobs: sa.ColumnElement[bool],
        rows: sa.Delete,
    ) -> Remains:
        self._require_writable()
        with self._gate.store.database.read() as connection:
            own, _ = self._holdings(connection, sessions, jobs)
        self._erase(own)
        with _saying_if_still_full(), self._gate.write(action, subject) as connection:
            own, gone = self._holdings(connection, sessions, jobs)
            connection.execute(schema.jobs.delete().where(jobs))
            connection.execute(rows)
            _delete_leftovers(connection, self._gate.id)
            freezes = erase_in_freezes(connection, self._gate.id, partial(_follow, connection, self._gate.id))
            try:
                erase_unused(connection, self._gate.store.folders)
            except OSError as error:
                raise _not_erased(error) from error
            holders = sa.select(_recordings.study_id).where(_recordings.content_hash.in_(gone.content_hashes))
            other_studies = len(set(connection.scalars(holders)))
        self._erase(own)  # whatever a worker wrote meanwhile
        uploads = self._gate.store.folders.audio
        return Remains(
            sorted(path for path in gone.files if not path.is_relative_to(uploads) and path.exists()),
            self._gate.store.registry.trained_on(gone.content_hashes),
            other_studies,
            freezes,
        )

    def _require_writable(self) -> None:
        """A read-only library loses no file. A full one may have room once they are gone."""
        try:
            with self._gate.store.database.write(narrow=True):
                pass
        except Exception as error:
            if not is_disk_full(error):
                raise

    def _holdings(
        self, connection: sa.Connection, sessions: sa.ColumnElement[bool], jobs: sa.ColumnElement[bool]
    ) -> tuple[_Holdings, _Holdings]:
        """What they alone use, and all that goes with them, shared or not."""
        root, ids = self._gate.store.folders.root, sa.select(schema.sessions.c.id).where(sessions)
        stays = _recordings.id.in_(sa.select(_parts.recording_id).where(_parts.session_id.not_in(ids)))
        rows = connection.execute(sa.select(_recordings.path, _recordings.content_hash, stays)).all()
        kept, gone = ([row for row in rows if row[2] == flag] for flag in (True, False))
        queued = connection.scalars(sa.select(_jobs.settings).where(jobs))
        locations = [file["location"] for settings in queued for file in settings["request"]["files"]]
        everything = _Holdings(
            set(connection.scalars(ids)),
            {row.content_hash for row in gone},
            {root / location for location in (*locations, *(row.path for row in gone))},
        )
        alone = _Holdings(
            everything.session_ids,
            everything.content_hashes - {row.content_hash for row in kept},
            everything.files - {root / row.path for row in kept},
        )
        return alone, everything

    def _erase(self, holdings: _Holdings) -> None:
        library = self._gate.store
        try:
            for path in holdings.files:
                if path.is_relative_to(library.folders.audio):
                    remove_upload(path, library.folders.audio)
        except OSError as error:
            raise _not_erased(error) from error
        for session_id in holdings.session_ids:
            _remove_folder(library.folders.derived(session_id))
        for content_hash in holdings.content_hashes:
            with suppress(OSError):  # a worker is still writing there, and removes it when it stops
                library.scores[content_hash].remove()


def _follow(connection: sa.Connection, study_id: int, freeze: sa.Connection) -> dict[str, int]:
    """A freeze loses the families that are gone, and each session that any deleted audio was part of.

    It goes by parts, which keep their ids when sessions are moved, joined or split.
    """

    def gone(table: sa.Table) -> set[int]:
        return set(freeze.scalars(sa.select(table.c.id))) - set(connection.scalars(sa.select(table.c.id)))

    count = sa.select(sa.func.count()).select_from(schema.sessions)
    before, families = freeze.execute(count).scalar_one(), gone(schema.families)
    theirs = sa.select(_parts.session_id).where(_parts.id.in_(gone(schema.parts)))
    freeze.execute(schema.sessions.delete().where(schema.sessions.c.id.in_(theirs)))
    freeze.execute(schema.families.delete().where(schema.families.c.id.in_(families)))
    _delete_leftovers(freeze, study_id)
    delete_unused(freeze)
    return {"family": len(families), "session": before - freeze.execute(count).scalar_one()}


def _delete_leftovers(connection: sa.Connection, study_id: int) -> None:
    """What no cascade reaches."""
    connection.execute(
        schema.recordings.delete().where(_recordings.id.not_in(sa.select(_parts.recording_id)))
    )
    labels = schema.labels.c
    in_a_part = sa.exists().where(  # of a recording that another session still uses
        _parts.recording_id == labels.recording_id,
        _parts.onset_s < labels.offset_s,
        sa.func.coalesce(_parts.offset_s, labels.offset_s) > labels.onset_s,
    )
    connection.execute(schema.labels.delete().where(~in_a_part))
    delete_empty_imports(connection)
    # A notice of a duplicate names the session that had it, as that was called at the time.
    notices = (_jobs.study_id == study_id) & _jobs.message.contains(ALREADY_HERE)
    connection.execute(schema.jobs.delete().where(notices, _jobs.kind == "add", _jobs.state == State.DONE))
    connection.execute(schema.jobs.update().where(notices).values(message="Some audio was here already."))
    forget_details(connection, study_id)


@contextmanager
def _saying_if_still_full() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_disk_full(error):
            raise
        raise HubbubError(
            "Its files are erased, but the disk is full. Free some space, and delete again."
        ) from error


def _remove_folder(folder: Path) -> None:
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    except OSError as error:
        raise _not_erased(error) from error


def _not_erased(error: OSError) -> HubbubError:
    return HubbubError(
        f"{error.filename} could not be erased ({error.strerror}). Close what uses it, and delete again."
    )
