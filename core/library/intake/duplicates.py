"""Recognises audio that a study already has, also under another name, tag or lossless format."""

from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from core.audio.chunk import GRID_S
from core.audio.decode import iter_chunks
from core.audio.probe import AudioInfo
from core.audio.sound_print import is_distinctive, opening_print, sound_print
from core.data.records import Recording, Session
from core.errors import HubbubError
from core.formats.clock import StartSource
from core.formats.file_series import is_next_number
from core.library.access.gate import Gate
from core.library.catalog import schema
from core.library.catalog.recording_files import registered_audio
from core.library.intake.request import SessionRequest

ALREADY_HERE = "is already here, in"  # a session is named next


def holders(gate: Gate, condition: sa.ColumnElement[bool]) -> list[tuple[Session, Recording]]:
    """The study's matching recordings with their sessions, whether or not the user may see them."""
    query = (
        sa.select(schema.parts.c.session_id, schema.recordings.c.id)
        .join_from(schema.parts, schema.recordings)
        .distinct()
    )
    rows = gate.store.database.rows(query.where(schema.recordings.c.study_id == gate.id, condition))
    sessions = gate.snapshot.sessions if rows else {}
    return [
        (sessions[session_id], recording)
        for session_id, recording_id in rows
        if session_id in sessions
        for recording in sessions[session_id].recordings
        if recording.id == recording_id
    ]


def likely_copies(gate: Gate, info: AudioInfo) -> list[tuple[Session, Recording]]:
    columns, opening = schema.recordings.c, opening_print(info)
    alike = columns.sound_print == sound_print(info)
    if is_distinctive(opening):
        alike |= (columns.opening_print == opening) & (sa.func.abs(columns.duration_s - info.duration_s) < 1)
    return holders(gate, alike)


def find_copy(gate: Gate, info: AudioInfo, content_hash: str) -> tuple[Session, Recording] | None:
    same_bytes = holders(gate, schema.recordings.c.content_hash == content_hash)
    same_sound = (held for held in likely_copies(gate, info) if _sounds_the_same(gate, info, held[1]))
    return same_bytes[0] if same_bytes else next(same_sound, None)


def without_strays(request: SessionRequest, held: set[Path]) -> SessionRequest:
    """A file that the study `held` already takes no time, unless it is plainly a part of this session.

    Otherwise a stray copy would take the start that was typed, and push the new audio later.
    """
    files = request.files
    if request.given_by is not StartSource.PERSON or any(file.its for file in files):
        return request
    kept = [
        file
        for file, following in zip_longest(files, files[1:])
        if file.path not in held or (following and is_next_number(file.path, following.path))
    ]
    if not kept:
        return request
    return replace(request, files=(replace(kept[0], start=files[0].start), *kept[1:]))


def whereabouts(gate: Gate, session: Session) -> str:
    if gate.grant.sees_session(session):
        return f"session '{session.name}' of family {session.family.name}"
    return "a session that someone else added"


def has_same_sound(*files: AudioInfo) -> bool:
    """Some formats pad the end with a few samples of silence."""
    ours, theirs = (
        (np.trim_zeros(chunk.samples, "b") for chunk in iter_chunks(one, GRID_S)) for one in files
    )
    return all(np.array_equal(one, other) for one, other in zip_longest(ours, theirs, fillvalue=np.zeros(0)))


def _sounds_the_same(gate: Gate, info: AudioInfo, recording: Recording) -> bool:
    try:
        return has_same_sound(info, registered_audio(gate.store.database, recording))
    except HubbubError:
        return False
