"""Puts mistakes right. Scores go by the audio's content, so none of this makes anything be scored again."""

import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from core.audio.discover import find_audio
from core.audio.probe import probe
from core.audio.sound_print import sound_print
from core.data.names import clean_name
from core.data.records import Decision, Family, Recording, Session
from core.errors import HubbubError
from core.formats.clock import INSTANT_SOURCES, StartSource, to_utc, zone_named
from core.library.access.gate import Gate
from core.library.access.permissions import OWNER, Permission
from core.library.catalog import schema
from core.library.catalog.attributes import checked_attributes, stored_attributes
from core.library.catalog.recording_files import identify, is_readable
from core.library.derived.flags import refresh_flags
from core.library.intake.families import Families
from core.library.intake.register import adding_for, part_row, relink
from core.library.intake.server_folders import ServerFolders
from core.library.jobs import Jobs
from core.library.sessions.joining import doubts_about_joining, halves, joined
from core.progress import Progress, no_progress

_DECIDED = ("decision", "decision_reason", "decided_by", "decided_at")
_FROM_ITS = (StartSource.ITS, StartSource.ITS_SHIFTED)


@dataclass
class Editing:
    _gate: Gate

    def set_start(self, session: Session, start: datetime | None, *, overrides_its: bool = False) -> bool:
        """The whole session shifts, and naps and labels stay on their sound. False if it is no change."""
        session = self._gate.editable(session)
        if _is_as_shown(start, session.local_start):
            return False
        is_its = session.start_source in _FROM_ITS
        if session.start_source == StartSource.ITS and not overrides_its:
            raise HubbubError(
                f"The start of '{session.name}' comes from its .its file. Confirm that it is wrong."
            )
        if start is None and session.elapsed_s > session.recorded_s + 1e-3:
            raise HubbubError(f"'{session.name}' has pauses, which need a start. Give your best estimate.")
        source = StartSource.ITS_SHIFTED if is_its else StartSource.PERSON
        start = start and to_utc(start, session.family.zone)
        with self._gate.write("changed start", f"{session.title}, {session.start} to {start}") as connection:
            _store_clock(connection, replace(session, start=start), source if start else StartSource.UNKNOWN)
        refresh_flags(self._gate, session.id)
        return True

    def describe(self, session: Session, name: str, notes: str, attributes: dict[str, str]) -> None:
        """Private attributes stay, unless `attributes` gives them anew."""
        session = self._gate.editable(session)
        with self._gate.write("edited session", session.title) as connection:
            attributes = self._with_private(connection, schema.sessions, session.id, attributes)
            _update_session(
                connection, session, name=clean_name(name, "session"), notes=notes, attributes=attributes
            )

    def move(self, session: Session, family_name: str, *, create: bool = False) -> Family:
        """With `create`, a family that is new is created, in the same time zone."""
        session, families = self._gate.editable(session), Families(self._gate)
        family_name = clean_name(family_name, "family")
        if not (create or families.find(family_name)):
            raise HubbubError(f"There is no family '{family_name}'. Check its id, or create it with --new.")
        family = families.find(family_name) or families.create(family_name, session.family.timezone)
        with self._gate.write("moved session", f"{session.title}, to {family.name}") as connection:
            _update_session(connection, session, family_id=family.id)
            _keep_wall_clock(connection, session, family.zone)
        refresh_flags(self._gate, session.id)
        return family

    def join(self, session: Session, other: Session, *, confirmed: bool = False) -> Session:
        """Makes one session of two. Two that look like different visits need to be `confirmed`."""
        session, other = self._gate.editable(session), self._gate.editable(other)
        whole = joined(session, other)
        if not confirmed and (doubts := doubts_about_joining(session, other)):
            raise HubbubError(f"{' '.join(doubts)} To join them anyway, give --yes.")
        second = other if whole.id == session.id else session
        with self._gate.write("joined sessions", f"{whole.title} and {second.name}") as connection:
            _store_clock(connection, whole, whole.start_source)
            own, other_own = (
                stored_attributes(connection, schema.sessions, one.id) for one in (whole, second)
            )
            _update_session(connection, whole, notes=whole.notes, attributes=other_own | own)
            if second.decision is Decision.UNDECIDED:  # nobody has accepted that half
                _update_session(connection, whole, **{name: getattr(second, name) for name in _DECIDED})
            connection.execute(schema.sessions.delete().where(schema.sessions.c.id == second.id))
        shutil.rmtree(self._gate.store.folders.derived(second.id), ignore_errors=True)
        Jobs(self._gate).queue_scoring([whole], self._gate.models)
        return self._gate.session(whole.id)

    def split(self, session: Session, recording_id: int, *, keeps_time: bool = False) -> Session:
        """Returns the new session, which begins with that file. Both keep the notes and attributes."""
        first, second = halves(self._gate.editable(session), recording_id, keeps_time=keeps_time)
        values = {name: getattr(second, name) for name in ("name", "notes", "added_by", *_DECIDED)}
        with self._gate.write("split session", f"{first.title}, before {second.name}") as connection:
            values["attributes"] = stored_attributes(connection, schema.sessions, first.id)
            new = connection.execute(schema.sessions.insert(), values | {"family_id": second.family.id})
            _store_clock(connection, replace(second, id=new.lastrowid), second.start_source)
        halves_now = self._gate.by_ids([first.id, new.lastrowid])
        Jobs(self._gate).queue_scoring(halves_now, self._gate.models)
        return halves_now[1]

    def edit_family(
        self,
        family: Family,
        *,
        name: str | None = None,
        timezone: str | None = None,
        attributes: dict[str, str] | None = None,
    ) -> Family:
        """An uploader may mend a family that has only their own sessions, but not its attributes."""
        family = Families(self._gate).get(family.name)
        sessions = [one for one in self._gate.snapshot.sessions.values() if one.family.id == family.id]
        if not (sessions and attributes is None and all(map(self._gate.grant.may_edit, sessions))):
            self._gate.require(Permission.EDIT)
        name, timezone = (
            clean_name(family.name if name is None else name, "family"),
            zone_named(timezone or family.timezone),
        )
        if name != family.name and Families(self._gate).find(name):
            raise HubbubError(
                f"There is already a family '{name}'. To merge the two, move the sessions there."
            )
        values: dict[str, object] = {"name": name, "timezone": timezone}
        with self._gate.write("edited family", f"{family.name}, now {name} in {timezone}") as connection:
            if attributes is not None:
                values["attributes"] = self._with_private(connection, schema.families, family.id, attributes)
            connection.execute(
                schema.families.update().where(schema.families.c.id == family.id).values(values)
            )
            for session in sessions:
                _keep_wall_clock(connection, session, ZoneInfo(timezone))
            _follow_in_queue(connection, self._gate.id, family, name, timezone)
        for session in sessions if timezone != family.timezone else ():
            refresh_flags(self._gate, session.id)
        return Families(self._gate).get(name)

    def missing_audio(self) -> list[Recording]:
        """Gone, or found to have been replaced by another file."""
        return [recording for recording in self._editable_recordings() if not recording.has_audio]

    def relink(self, folder: Path, progress: Progress = no_progress) -> list[Recording]:
        """Finds missing audio under `folder` by its content, whatever it is called now."""
        self._gate.require(Permission.ADD)
        files = (
            find_audio([folder])
            if self._gate.user == OWNER
            else ServerFolders(self._gate).audio_under(folder)
        )
        database, found = self._gate.store.database, []
        missing = {one.id: one for one in self._editable_recordings() if not is_readable(database, one)}
        by_print: dict[str, dict[str, Recording]] = defaultdict(dict)
        with database.read() as connection:
            for row in connection.execute(
                schema.recordings.select().where(schema.recordings.c.id.in_(missing))
            ):
                by_print[row.sound_print][row.content_hash] = missing[row.id]
        for number, path in enumerate(files, start=1):
            with suppress(HubbubError):  # not audio, so not what is looked for
                alike = by_print.get(sound_print(probe(path)))
                if alike and (recording := alike.pop(identify(path)[0], None)):
                    relink(self._gate, recording, path)
                    found.append(recording)
            progress(number / len(files))
        return found

    def _with_private(
        self, connection: sa.Connection, table: sa.Table, row_id: int, typed: dict[str, str]
    ) -> dict[str, str]:
        """Whoever edits does not see the private ones, and must not lose them."""
        stored = stored_attributes(connection, table, row_id)
        anew = {name: text for name, text in typed.items() if stored.get(name) != text}
        kept = {name: text for name, text in typed.items() if name not in anew}
        return self._gate.snapshot.privacy.hidden(stored) | kept | checked_attributes(anew)

    def _editable_recordings(self) -> list[Recording]:
        sessions = filter(self._gate.grant.may_edit, self._gate.sessions())
        return [recording for session in sessions for recording in session.recordings]


def _follow_in_queue(
    connection: sa.Connection, study_id: int, family: Family, name: str, timezone: str
) -> None:
    """Files that wait to be added, or may be retried, name their family."""
    for job in connection.execute(schema.jobs.select().where(adding_for(study_id, family.name))).all():
        request = job.settings["request"] | {"family": name, "timezone": timezone}
        title = name + job.settings["title"].removeprefix(family.name)
        own = schema.jobs.update().where(schema.jobs.c.id == job.id)
        connection.execute(own.values(settings=job.settings | {"request": request, "title": title}))


def _is_as_shown(typed: datetime | None, start: datetime | None) -> bool:
    """Starts are shown to the second, and without their offset."""
    if not (typed and start):
        return typed is start
    shown = start.replace(microsecond=0)
    return typed.timestamp() == shown.timestamp() if typed.tzinfo else typed == shown.replace(tzinfo=None)


def _update_session(connection: sa.Connection, session: Session, **values: object) -> None:
    connection.execute(schema.sessions.update().where(schema.sessions.c.id == session.id).values(values))


def _store_clock(connection: sa.Connection, session: Session, source: str) -> None:
    _update_session(connection, session, start_source=source)
    for position, part in enumerate(session.parts):
        values = part_row(session, part, session.parts[position - 1] if position else None)
        own = schema.parts.update().where(schema.parts.c.id == part.id)
        connection.execute(own.values(values | {"session_id": session.id, "position": position}))


def _keep_wall_clock(connection: sa.Connection, session: Session, zone: ZoneInfo) -> None:
    """Whoever typed 09:00 meant the family's 09:00, wherever it turns out to live."""
    if session.local_start and session.start_source not in INSTANT_SOURCES and zone != session.family.zone:
        start = to_utc(session.local_start.replace(tzinfo=zone), zone)
        _store_clock(connection, replace(session, start=start), session.start_source)
