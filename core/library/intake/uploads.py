"""Files sent from a browser. They arrive in slices, so that an upload can be resumed and needs no memory.

A whole file moves to its final place at once. It is "waiting" until a session or a queued job claims it.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from core.audio.discover import files_under, is_audio_name, natural_key
from core.errors import HubbubError
from core.files import file_version, private_folder, replacing
from core.formats.its import ItsIndex, is_its, its_files_in, without_the_child
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.jobs import queued_locations
from core.safe_names import storable_name

MAX_UPLOAD_BYTES = 50 * 10**9
MAX_SLICE_BYTES = 16 << 20
RESERVE_BYTES = 500 * 10**6  # left free for scores and the catalog
ABANDONED_AFTER_DAYS = 7
IN_USE_WAIT_S = 30
_WINDOWS_FILE_IN_USE = 32


@dataclass(frozen=True)
class Upload:
    """`token` is the browser's digest of the file, which tells namesakes of one size apart."""

    name: str  # with the folders it was chosen in
    size_bytes: int
    token: str

    @property
    def key(self) -> str:
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:32]


@dataclass
class Uploads:
    """Each user has their own."""

    _gate: Gate

    @property
    def folder(self) -> Path:
        self._gate.require(Permission.ADD)
        return self._gate.store.folders.audio / "uploads" / str(self._gate.id) / str(self._gate.user.id or 0)

    def received_bytes(self, upload: Upload) -> int:
        """Where to go on from. An upload that cannot succeed is refused here, before anything is sent."""
        name = _safe_path(upload.name).name
        if not (is_audio_name(name) or is_its(Path(name))):
            raise HubbubError(
                f"{name} is not a recording or an .its file. Use WAV, FLAC, MP3, M4A, WMA or Ogg."
            )
        if upload.size_bytes <= 0:
            raise HubbubError(f"{name} is empty (0 bytes). Copy it from the recorder again.")
        if upload.size_bytes > MAX_UPLOAD_BYTES:
            raise HubbubError(f"{name} is over the limit of {MAX_UPLOAD_BYTES // 10**9} GB. Split it.")
        partial = self._partial(upload)
        with suppress(FileNotFoundError):
            version, number = partial.with_suffix(".done").read_text("utf-8").split()
            place = self.folder / number / _safe_path(upload.name)
            if file_version(place) == version:
                if place in self.waiting():
                    return upload.size_bytes
                if is_audio_name(name):
                    raise HubbubError(f"{name} has already been added, so it was not sent again.")
        received = partial.stat().st_size if partial.exists() else 0
        if shutil.disk_usage(partial.parent).free - RESERVE_BYTES < upload.size_bytes - received:
            raise HubbubError(f"The server's disk has no room for {name}. Ask an admin to free some space.")
        return min(received, upload.size_bytes - 1)  # a whole file that was not moved needs one more slice

    def receive(self, upload: Upload, offset: int, content: bytes | bytearray) -> int:
        """Returns where to go on from. A slice that does not fit there, such as a repeat, is ignored."""
        partial = self._partial(upload)
        with FileLock(partial.with_name("lock"), mode=0o600):
            received = self.received_bytes(upload)
            if offset != received or received == upload.size_bytes:
                return received
            if offset + len(content) > upload.size_bytes:
                raise HubbubError(f"{upload.name} changed while it was being sent. Choose it again.")
            try:
                _append(partial, offset, content)
                if offset + len(content) == upload.size_bytes:
                    self._finish(upload, partial)
            except OSError as error:
                raise HubbubError(f"The server could not store {upload.name} ({error.strerror}).") from error
        return offset + len(content)

    def waiting(self) -> list[Path]:
        """Audio and .its files that have arrived and are not part of a session."""
        folder = self.folder
        with self._gate.store.database.read() as connection:
            claimed = _registered(connection) | queued_locations(connection, self._gate.id)
        root, waiting = self._gate.store.folders.root, []
        for together in folder.glob("[0-9]*"):
            arrived = list(files_under(together))
            audio = {
                path: path.relative_to(root).as_posix() in claimed for path in arrived if not is_its(path)
            }
            its_files = [path for path in arrived if is_its(path)]
            if any(audio.values()):  # the .its files of added audio stay, in case its job is cancelled
                index = ItsIndex(its_files)
                its_files = [
                    its for path, is_claimed in audio.items() if not is_claimed and (its := index.of(path))
                ]
            waiting += [path for path, is_claimed in audio.items() if not is_claimed] + its_files
        return sorted(set(waiting), key=natural_key)

    def waiting_by_name(self) -> dict[str, Path]:
        """As their user knows them, with namesakes told apart."""
        named: dict[str, Path] = {}
        folder = self.folder
        for path in self.waiting():
            name = Path(*path.relative_to(folder).parts[1:]).as_posix()
            named[f"{name} ({len(named) + 1})" if name in named else name] = path
        return named

    def owns(self, path: Path) -> bool:
        return "\0" not in str(path) and Path(os.path.realpath(path)).is_relative_to(self.folder)

    def discard_unused(self, paths: Iterable[Path]) -> None:
        """Removes those that are this user's uploads and belong to no session. Any others stay."""
        folders = self._gate.store.folders
        if own := [path.resolve() for path in paths if self.owns(path)]:
            with self._gate.store.database.read() as connection:
                registered = _registered(connection)
            for path in own:
                if folders.stored_path(path) not in registered:
                    with suppress(PermissionError):  # then it is still listed as waiting
                        remove_upload(path, self.folder)

    def discard_waiting(self, paths: Iterable[Path]) -> None:
        self.discard_unused(set(paths) & set(self.waiting()))

    def _partial(self, upload: Upload) -> Path:
        return private_folder(self.folder / "partial") / f"{upload.key}.part"

    def _finish(self, upload: Upload, partial: Path) -> None:
        target = self._free_place(_safe_path(upload.name))
        private_folder(target.parent)
        if not is_its(target):
            partial.replace(target)
        else:
            try:  # it holds the child's birth date, of which nothing is kept
                kept = without_the_child(partial, target.name)
            finally:
                partial.unlink()
            with replacing(target) as file:
                file.write(kept)
        with replacing(partial.with_suffix(".done")) as file:  # no name: it may outlast a deleted family
            file.write(f"{file_version(target)} {target.relative_to(self.folder).parts[0]}".encode())
        erase_abandoned_uploads(self._gate.store.folders.audio)

    def _free_place(self, name: Path) -> Path:
        """Files that wait together share a numbered folder, so that an .its lies beside its audio."""
        numbers = sorted({int(path.relative_to(self.folder).parts[0]) for path in self.waiting()})
        places = (self.folder / str(number) / name for number in [*numbers, time.time_ns()])
        return next(place for place in places if not place.exists())


def erase_abandoned_uploads(audio_folder: Path) -> None:
    for path in audio_folder.glob("uploads/*/*/partial/*.*"):
        with suppress(OSError):  # it was finished meanwhile, or the library is read-only
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER_DAYS * 86400:
                path.unlink()


def remove_upload(path: Path, within: Path) -> None:
    """Its .its file goes with it, and so do the folders that it leaves empty."""
    _unlink_once_closed(path)
    its_files = [] if is_its(path) else its_files_in(path.parent)
    is_last = not any(is_audio_name(other.name) for other in path.parent.glob("*"))
    for its in its_files if is_last else filter(None, [ItsIndex(its_files).of(path)]):
        _unlink_once_closed(its)
    with suppress(OSError):  # the first folder that is not empty
        for parent in path.relative_to(within).parents[:-1]:
            (within / parent).rmdir()


def _unlink_once_closed(path: Path) -> None:
    """Windows removes no file while it is open, as it is for a moment to score a chunk or to play a clip."""
    deadline = time.monotonic() + IN_USE_WAIT_S
    while True:
        try:
            return path.unlink(missing_ok=True)
        except PermissionError as error:
            if getattr(error, "winerror", None) != _WINDOWS_FILE_IN_USE or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _registered(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(schema.recordings.c.path)))


def _append(path: Path, offset: int, content: bytes | bytearray) -> None:
    """Once the browser is told that a slice has arrived, not even a power cut may lose it."""
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.truncate(offset)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _safe_path(name: str) -> Path:
    """A relative path that any system can store and that cannot lead upwards."""
    return Path(*map(storable_name, re.split(r"[/\\]+", name)[-4:]))
