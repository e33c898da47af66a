"""Deletes sessions, families and studies, from the catalog and from disk. Withdrawals and the log stay."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from core.library import schema
from core.library.access import Permission
from core.library.activity import record
from core.library.intake.uploads import remove_upload
from core.library.records import Family, Session

if TYPE_CHECKING:
    from core.library.study import Study


@dataclass(frozen=True)
class Remains:
    """What still holds something of the deleted audio, and needs a person's decision."""

    server_files: list[Path]
    models: list[str]  # trained on it
    other_studies: int  # that hold the same audio, and keep its scores


@dataclass
class Removal:
    study: "Study"

    def delete_sessions(self, *sessions: Session) -> Remains:
        """With their uploads, scores, marks and labels."""
        current = [self.study.sessions.mendable(session) for session in sessions]
        rows = schema.sessions.delete().where(schema.sessions.c.id.in_([session.id for session in current]))
        return self._delete("deleted session", ", ".join(session.title for session in current), rows)

    def delete_family(self, family: Family) -> Remains:
        """An uploader may delete a family that has no sessions, such as one they mistyped."""
        family = self.study.families.get(family.name)
        is_empty = all(one.family.id != family.id for one in self.study.snapshot.sessions.values())
        self.study.require(Permission.ADD if is_empty and not family.attributes else Permission.EDIT)
        jobs = schema.jobs.c
        unregistered = (jobs.study_id == self.study.id) & (
            jobs.settings["request"]["family"].as_string() == family.name
        )
        rows = schema.families.delete().where(schema.families.c.id == family.id)
        return self._delete(
            "deleted family", family.name, rows, unregistered if self.study.can(Permission.EDIT) else None
        )

    def delete_study(self) -> Remains:
        self.study.require(Permission.ADMINISTER)
        uploads = self.study.uploads.folder.parent
        remains = self._delete(
            "deleted study",
            self.study.name,
            schema.studies.delete().where(schema.studies.c.id == self.study.id),
        )
        shutil.rmtree(uploads, ignore_errors=True)
        with self.study.library.database.write(revise=False) as connection:  # where it can still be read
            record(connection, self.study.user, None, "deleted study", self.study.name)
        return remains

    def remove_unused_scores(self, content_hashes: Iterable[str]) -> None:
        hashes, column = set(content_hashes), schema.recordings.c.content_hash
        with self.study.library.database.read() as connection:
            hashes -= set(connection.scalars(sa.select(column).where(column.in_(hashes))))
        for content_hash in hashes:
            with suppress(OSError):  # a worker is still writing there, and removes it when it stops
                self.study.library.scores[content_hash].remove()

    def _delete(
        self, action: str, subject: str, rows: sa.Delete, jobs: sa.ColumnElement[bool] | None = None
    ) -> Remains:
        folders, columns = self.study.library.folders, schema.recordings.c
        sessions = self.study.snapshot.sessions
        with self.study.write(action, subject) as connection:
            in_study = connection.execute(
                schema.recordings.select().where(columns.study_id == self.study.id)
            ).all()
            queued = connection.scalars(
                schema.jobs.delete()
                .where(sa.false() if jobs is None else jobs)
                .returning(schema.jobs.c.settings)
            ).all()
            connection.execute(rows)
            connection.execute(
                schema.recordings.delete().where(columns.id.not_in(sa.select(schema.parts.c.recording_id)))
            )
            labels, parts = schema.labels.c, schema.parts.c
            in_a_part = sa.exists().where(  # of a recording that another session still uses
                parts.recording_id == labels.recording_id,
                parts.onset_s < labels.offset_s,
                sa.func.coalesce(parts.offset_s, labels.offset_s) > labels.onset_s,
            )
            connection.execute(schema.labels.delete().where(~in_a_part))
            kept = connection.execute(
                sa.select(columns.id, columns.path, columns.content_hash, columns.study_id)
            ).all()
            kept_sessions = set(connection.scalars(sa.select(schema.sessions.c.id)))
        kept_ids, kept_paths = {row.id for row in kept}, {row.path for row in kept}
        gone = [row for row in in_study if row.id not in kept_ids]
        hashes = {row.content_hash for row in gone}
        for session_id in sessions.keys() - kept_sessions:
            shutil.rmtree(folders.derived(session_id), ignore_errors=True)
        self.remove_unused_scores(hashes)
        server_files = []
        for location in [row.path for row in gone] + [
            file["location"] for job in queued for file in job["request"]["files"]
        ]:
            path = folders.root / location
            if not path.is_relative_to(folders.audio):
                server_files.append(path)
            elif location not in kept_paths:
                remove_upload(path, folders.audio)
        return Remains(
            [path for path in server_files if path.exists()],
            self.study.library.registry.trained_on(hashes),
            len({row.study_id for row in kept if row.content_hash in hashes}),
        )
