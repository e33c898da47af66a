"""Stores a session. Its files, clock, marks, tracks and scoring job arrive together, or not at all."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from core.audio.probe import require_unchanged
from core.audio.sound_print import opening_print, sound_print
from core.data.records import Part, Recording, Session, SpanKind
from core.errors import HubbubError
from core.formats.file_series import is_next_number
from core.library.access.gate import Gate
from core.library.catalog import schema
from core.library.catalog.recording_files import identify, is_readable
from core.library.derived.results import Results
from core.library.intake.duplicates import ALREADY_HERE, find_copy, whereabouts, without_strays
from core.library.intake.lena import LenaTracks
from core.library.intake.plan import Plan, plan_session
from core.library.intake.request import SessionRequest
from core.library.intake.uploads import Uploads
from core.library.jobs import Jobs, become_scoring, scoring_job
from core.progress import Progress, no_progress


@dataclass
class Added:
    sessions: list[Session] = field(default_factory=list)
    already_there: list[Session] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def register(
    gate: Gate,
    request: SessionRequest,
    added: Added,
    progress: Progress = no_progress,
    job_id: int | None = None,
) -> None:
    """The outcome is appended to `added`. With `job_id`, that job goes on as the session's scoring job."""
    plan_session(gate, request)  # a mistake shows before gigabytes are read
    files, identities, surplus = [], list[tuple[str, str] | None](), []
    for number, file in enumerate(request.files):
        identity = identify(file.path)
        progress((number + 1) / len(request.files))
        is_copy = any(other and other[0] == identity[0] for other in identities)
        if is_copy:
            added.notes.append(f"{file.path.name} is the same as another of these files, and was left out.")
            surplus.append(file.path)
        # In a numbered series it still took its time, as the silent files of a dead microphone do.
        if not is_copy or _continues_series(request.files[number - 1].path, file.path):
            identities.append(None if is_copy else identity)
            files.append(file)
    plan = plan_session(gate, replace(request, files=tuple(files)))

    rows, held = {}, set()
    for recording, info, known in zip(plan.session.recordings, plan.infos, identities, strict=True):
        if known is None:
            continue
        content_hash, row = known[0], {"content_hash": known[0], "file_version": known[1]}
        if copy := find_copy(gate, info, content_hash):
            surplus += _note_copy(gate, plan, recording, *copy, content_hash, added)
            held.add(info.path)
            continue
        rows[info.path] = row | {
            "study_id": gate.id,
            "name": recording.name,
            "path": gate.store.folders.stored_path(recording.path),
            "duration_s": recording.duration_s,
            "notes": recording.notes,
            "sound_print": sound_print(info),
            "opening_print": opening_print(info),
        }
        require_unchanged(replace(info, version=row["file_version"]))
    if rows:
        plan = plan_session(gate, without_strays(plan.request, held)) if held else plan
        by_index = {index: rows[info.path] for index, info in enumerate(plan.infos) if info.path in rows}
        with ExitStack() as stack:
            lena = LenaTracks(gate, plan, stack)
            added.sessions.append(gate.session(_insert(gate, plan, by_index, lena, job_id)))
        added.notes += lena.notes
        added.notes += plan.remarks if job_id is None else []  # a queued one was previewed
    Uploads(gate).discard_unused(surplus)


def relink(gate: Gate, recording: Recording, path: Path) -> None:
    """The file's checksum must be known to be the recording's."""
    values = {"path": gate.store.folders.stored_path(path), "file_version": identify(path)[1]}
    with gate.write("relinked audio", recording.name) as connection:
        connection.execute(
            schema.recordings.update().where(schema.recordings.c.id == recording.id).values(values)
        )


def adding_for(study_id: int, family_name: str) -> sa.ColumnElement[bool]:
    """The jobs that hold files for this family which have not become a session."""
    jobs = schema.jobs.c
    return (jobs.study_id == study_id) & (jobs.settings["request"]["family"].as_string() == family_name)


def _continues_series(before: Path, path: Path) -> bool:
    return path.stem[-1].isdigit() and before.stem[-1].isdigit() and is_next_number(before, path)


def _note_copy(
    gate: Gate,
    plan: Plan,
    new: Recording,
    session: Session,
    old: Recording,
    content_hash: str,
    added: Added,
) -> list[Path]:
    """Returns the new file, unless it takes the place of one that has gone."""
    message = f"{new.name} {ALREADY_HERE} {whereabouts(gate, session)}, and was not added again."
    if session.family.id != plan.session.family.id:
        added.problems.append(f"{message} If that family is wrong, move the session.")
        return [new.path]
    if gate.grant.sees_session(session):
        added.already_there.append(session)
        if not Results(gate).is_scored(session):
            Jobs(gate).queue_scoring([session], gate.models)
    may_relink = gate.grant.may_edit(session) and old.content_hash == content_hash
    if may_relink and not is_readable(gate.store.database, old):
        relink(gate, old, new.path)
        added.notes.append(f"{message} Its audio was missing, and can be heard again.")
        return []
    added.notes.append(message)
    return [new.path]


def _insert(
    gate: Gate, plan: Plan, rows: dict[int, dict[str, Any]], lena: LenaTracks, job_id: int | None
) -> int:
    session = plan.session
    parts = [part for part in session.parts if part.recording.id in rows]
    name = session.name if plan.request.name or 0 in rows else Path(parts[0].recording.name).stem
    with gate.write("added session", f"{session.family.name}: {name}", narrow=True) as connection:
        models = gate.holding(None).models  # in here, the study cannot switch models under it
        values = {
            "family_id": _family_id(connection, gate, plan),
            "name": name,
            "start_source": session.start_source,
            "attributes": session.attributes,
            "notes": session.notes,
            "added_by": session.added_by,
        }
        session_id = connection.execute(
            schema.sessions.insert().values(revision=schema.THIS_REVISION), values
        ).lastrowid
        try:
            ids = {
                index: connection.execute(schema.recordings.insert(), row).lastrowid
                for index, row in rows.items()
            }
        except sa.exc.IntegrityError:
            raise HubbubError(f"{name} was added by someone else at the same moment.") from None
        for position, part in enumerate(parts):
            values = part_row(session, part, parts[position - 1] if position else None)
            values |= {"session_id": session_id, "recording_id": ids[part.recording.id], "position": position}
            connection.execute(schema.parts.insert(), values)
        lena.insert(connection, ids)
        for kind, onset_s, offset_s in plan.stretches:
            note = "Off the child" if kind is SpanKind.EXCLUDED else ""
            for part, first_s, last_s in replace(session, parts=tuple(parts)).locate(onset_s, offset_s):
                values = {"recording_id": ids[part.recording.id], "onset_s": first_s, "offset_s": last_s}
                connection.execute(schema.spans.insert(), values | {"kind": kind, "note": note})
        if job_id is None:
            connection.execute(schema.jobs.insert(), scoring_job(gate, session_id, models))
        else:
            become_scoring(connection, job_id, scoring_job(gate, session_id, models))
    return session_id


def part_row(session: Session, part: Part, before: Part | None) -> dict[str, Any]:
    """What follows on is left open, as a length that was only estimated may yet be corrected."""
    follows = before is not None and abs(before.elapsed_s + before.duration_s - part.elapsed_s) < 1e-6
    return {
        "onset_s": part.onset_s,
        "offset_s": None if part.offset_s == part.recording.duration_s else part.offset_s,
        "start": None if follows or not session.start else session.start + timedelta(seconds=part.elapsed_s),
    }


def _family_id(connection: sa.Connection, gate: Gate, plan: Plan) -> int:
    family, families = plan.session.family, schema.families.c
    own = (families.study_id == gate.id) & (families.name == family.name)
    row = connection.execute(schema.families.select().where(own)).first()
    if row is None:
        values = {"study_id": gate.id, "name": family.name, "timezone": family.timezone}
        return connection.execute(
            schema.families.insert(), values | {"attributes": family.attributes}
        ).lastrowid
    if attributes := plan.request.family_attributes:  # fills gaps, and overwrites nothing
        connection.execute(schema.families.update().where(own).values(attributes=attributes | row.attributes))
    return row.id
