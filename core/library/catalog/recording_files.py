"""A recording is its content, not its path: a file is read only while it holds what was registered."""

from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

import sqlalchemy as sa

from core.audio.probe import AudioInfo, probe, require_unchanged, unreadable
from core.audio.sound_print import opening_print
from core.checksum import sha256_of
from core.data.records import Recording
from core.errors import HubbubError
from core.files import file_version
from core.library.catalog import schema
from core.library.catalog.database import Database
from core.library.catalog.snapshot import read_recordings
from core.library.catalog.withdrawals import Withdrawals


def identify(path: Path) -> tuple[str, str]:
    """The file's checksum, and the version of it that was read."""
    try:
        version = file_version(path)
        return _checksum(path, version), version
    except OSError as error:
        raise unreadable(path, error) from error


@lru_cache(maxsize=4096)
def _checksum(path: Path, version: str) -> str:
    content_hash = sha256_of(path)
    if file_version(path) != version:
        raise HubbubError(f"{path.name} is still being written. Try again when it has been copied.")
    return content_hash


def registered_audio(database: Database, recording: Recording) -> AudioInfo:
    """The file is read whole only if it has been touched or moved. After reading, `require_unchanged`."""
    if not recording.path.is_file():
        raise HubbubError(
            f"The audio of {recording.name} is no longer there. Connect its drive, or relink it."
        )
    own = schema.recordings.c.id == recording.id
    with database.read() as connection:
        row = connection.execute(schema.recordings.select().where(own)).first()
    if row is None:
        raise HubbubError(f"{recording.name} has been deleted.")
    version = file_version(recording.path)
    is_same = version == row.file_version
    if not is_same and version != row.other_version:
        content_hash, version = identify(recording.path)
        is_same = content_hash == recording.content_hash
        verdict = {"file_version" if is_same else "other_version": version}
        database.change(schema.recordings.update().where(own).values(verdict), revise=not is_same)
    if is_same and (info := probe(recording.path)).version == version:
        return info
    raise HubbubError(
        f"The file {recording.name} has changed since it was added, so it is not read. "
        "Put the original back or relink it; or delete the session and add it again."
    )


def is_readable(database: Database, recording: Recording) -> bool:
    try:
        registered_audio(database, recording)
    except HubbubError:
        return False
    return True


def complete_prints(database: Database) -> None:
    """Format 1 took no opening prints. Take them for withdrawn audio, and for what may be a copy of it."""
    recordings, withdrawals, withdrawn = schema.recordings, schema.withdrawals, schema.recordings.alias()
    of_its_length = sa.exists().where(
        withdrawn.c.content_hash.in_(sa.select(withdrawals.c.content_hash)),
        sa.func.abs(withdrawn.c.duration_s - recordings.c.duration_s) < 1,
    )
    lacking = sa.select(recordings.c.id).where(recordings.c.opening_print.is_(None), of_its_length)
    with database.read() as connection:
        if connection.scalar(withdrawals.select().limit(1)) is None:
            return
        found = read_recordings(connection, lacking, database.path.parent)
    for recording in found.values():
        with suppress(HubbubError):  # its audio is away, and is tried again next time
            info = registered_audio(database, recording)
            values = {"opening_print": opening_print(info)}
            require_unchanged(info)
            with database.write() as connection:
                for table in recordings, withdrawals:
                    same = table.c.content_hash == recording.content_hash
                    connection.execute(table.update().where(same).values(values))


def stored_withdrawals(catalog: Path) -> Withdrawals:
    """For scoring outside any study."""
    with closing(Database(catalog)) as database:
        complete_prints(database)
        with database.read() as connection:
            return Withdrawals(connection)
