"""Tracks in the catalog and on disk. A track's file is named by its checksum, and never changes."""

import hashlib
import math
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

import sqlalchemy as sa

from core.checksum import sha256_of
from core.data.records import Session
from core.data.track_windows import Links, windows, withdrawn_stretches
from core.data.tracks import Link, NewTrack, Track, TrackKind
from core.errors import HubbubError
from core.files import file_version, replacing
from core.formats.table_writers import write_parquet
from core.library.catalog import schema
from core.library.catalog.database import Database
from core.library.catalog.frozen import frozen_values
from core.library.folders import Folders

_tracks, _links, _parts = schema.tracks.c, schema.track_links.c, schema.parts.c


class DamagedTrackError(HubbubError):
    pass


class Draft(NamedTuple):
    track: Track  # with its checksum
    file: IO[bytes]


@contextmanager
def drafted(new: NewTrack, folders: Folders) -> Iterator[Draft]:
    """The slow part of storing, for before the catalog is locked. Even a crash leaves nothing of it."""
    # Small ones stay in memory, since one RTTM file may hold more tracks than files can be open.
    with tempfile.SpooledTemporaryFile(10**6, dir=str(folders.root)) as file:
        write_parquet(file, new.rows(), {})
        file.seek(0)
        yield Draft(replace(new.track, content_hash=hashlib.file_digest(file, "sha256").hexdigest()), file)


def keep_file(draft: Draft, folders: Folders) -> None:
    """Within the write that names it, so that `erase_unused` cannot come between."""
    if not is_intact(draft.track, folders):
        draft.file.seek(0)
        with replacing(folders.track(draft.track.content_hash)) as file:
            shutil.copyfileobj(draft.file, file)


def insert_track(connection: sa.Connection, study_id: int, track: Track) -> int:
    values = asdict(track) | {"id": None, "study_id": study_id}
    return connection.execute(schema.tracks.insert(), values).lastrowid


def insert_links(connection: sa.Connection, track_id: int, links: Links) -> None:
    for recording_id, (_, onset_s, offset_s, shift_s) in links:
        values = {"onset_s": onset_s, "offset_s": None if offset_s == math.inf else offset_s}
        connection.execute(
            schema.track_links.insert().values(track_id=track_id, recording_id=recording_id, shift_s=shift_s),
            values,
        )


def read_links(connection: sa.Connection, recording_ids: sa.Select[int]) -> dict[int, list[Link]]:
    """By recording."""
    theirs = schema.track_links.select().where(_links.recording_id.in_(recording_ids))
    tracks, links = {}, defaultdict(list)
    chosen = schema.tracks.select().where(_tracks.id.in_(theirs.with_only_columns(_links.track_id)))
    for row in connection.execute(chosen):
        values = {name: value for name, value in row._asdict().items() if name != "study_id"}
        withdrawn = tuple(map(tuple, row.withdrawn))
        tracks[row.id] = replace(
            Track(**values), kind=TrackKind(row.kind), states=tuple(row.states), withdrawn=withdrawn
        )
    for row in connection.execute(theirs.order_by("id")):
        offset_s = math.inf if row.offset_s is None else row.offset_s
        links[row.recording_id].append(Link(tracks[row.track_id], row.onset_s, offset_s, row.shift_s))
    return links


def seal_withdrawn(database: Database, session: Session) -> None:
    """What of a sensor's track lies in withdrawn time now stays hidden, wherever it is shifted later."""
    for window in windows(session):
        under = {
            (window.own_s(max(first_s, window.onset_s)), window.own_s(min(last_s, window.offset_s)))
            for first_s, last_s in withdrawn_stretches(session)
            if window.track.is_from_sensor and first_s < window.offset_s and last_s > window.onset_s
        }
        if under - set(window.track.withdrawn):
            own = _tracks.id == window.track.id
            with database.write() as connection:
                under |= set(map(tuple, connection.scalar(sa.select(_tracks.withdrawn).where(own)) or ()))
                connection.execute(schema.tracks.update().where(own).values(withdrawn=sorted(under)))


def delete_unused(connection: sa.Connection) -> None:
    """The tracks that belong to no session any more."""
    in_a_part = sa.exists().where(
        _parts.recording_id == _links.recording_id,
        sa.func.coalesce(_parts.onset_s < _links.offset_s, True),
        sa.func.coalesce(_parts.offset_s > _links.onset_s, True),
    )
    connection.execute(schema.track_links.delete().where(~in_a_part))
    connection.execute(schema.tracks.delete().where(_tracks.id.not_in(sa.select(_links.track_id))))


def erase_unused(connection: sa.Connection, folders: Folders) -> None:
    """With their files, unless a freeze still has them."""
    delete_unused(connection)
    used = connection.scalars(sa.select(_tracks.content_hash))
    if unused := set(folders.tracks.glob("*")) - set(map(folders.track, used)):
        for path in unused - set(map(folders.track, frozen_values(connection, _tracks.content_hash))):
            path.unlink(missing_ok=True)


def is_intact(track: Track, folders: Folders) -> bool:
    path = folders.track(track.content_hash)
    try:
        return _checksum(path, file_version(path)) == track.content_hash
    except OSError:
        return False


def require_intact(track: Track, session: Session, folders: Folders) -> None:
    if not is_intact(track, folders):
        raise DamagedTrackError(
            f"The track '{track.name}' of '{session.title}' is missing or damaged. Import it again, or copy "
            f"tracks/{folders.track(track.content_hash).name} from a backup."
        )


@lru_cache(maxsize=4096)
def _checksum(path: Path, version: str) -> str:
    return sha256_of(path)
