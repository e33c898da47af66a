"""Raw outputs on disk, by the audio's content hash and each output's key."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import BaseFileLock, FileLock

from core.errors import HubbubError
from core.files import private_folder
from core.scoring.sealed import DamagedTableError, has_seal, read_sealed, sealed_bytes, write_sealed
from core.scoring.unsealed import read_unsealed

# What this process has found damaged, with each file's state then. Reading changes nothing on disk.
_damaged: dict[Path, tuple[int, ...] | None] = {}


class DamagedScoresError(HubbubError):
    pass


@dataclass(frozen=True)
class AudioScores:
    """One recording's folder. An output is a folder of chunks until it is finished, then a single file."""

    folder: Path

    def lock(self) -> BaseFileLock:
        return FileLock(private_folder(self.folder) / "lock", mode=0o600)

    def stored_keys(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.parquet"))

    def has(self, key: str) -> bool:
        """Quick: it knows of damage only once a read has met it."""
        return self.path(key).is_file() and not self.found_damaged(key)

    def found_damaged(self, key: str) -> bool:
        return _is_still_damaged(self.path(key))

    def is_intact(self, key: str) -> bool:
        """Reads the whole file."""
        with suppress(DamagedScoresError, FileNotFoundError):
            self.read(key, ["onset_s"])
            return True
        return False

    def read(self, key: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        path = self.path(key)
        state = _state(path)
        try:
            if has_seal(path):
                return read_sealed(path, columns)
            return read_unsealed(path).select(columns or pl.all())
        except DamagedTableError as error:
            _damaged[path] = state
            raise DamagedScoresError(f"{path} is damaged. Run `hubbub check --repair`.") from error

    def write(self, key: str, table: pl.DataFrame) -> None:
        write_sealed(self.path(key), table)

    def seal(self) -> None:
        """Give a checksum to each file that was stored without one, unless it is plainly damaged."""
        for key in self.stored_keys():
            with suppress(DamagedScoresError, FileNotFoundError):
                if not has_seal(self.path(key)):
                    self.write(key, self.read(key))

    def finished_chunks(self, key: str, chunk_s: int) -> set[int]:
        """Their onsets, in seconds. A damaged one is dropped, to be scored again."""
        onsets_s = set()
        for path in self._chunks(key, chunk_s).glob("*.parquet"):
            try:
                sealed_bytes(path)
                onsets_s.add(int(path.stem))
            except DamagedTableError:
                path.unlink()
        return onsets_s

    def write_chunk(self, key: str, chunk_s: int, onset_s: int, table: pl.DataFrame) -> None:
        write_sealed(self._chunks(key, chunk_s) / f"{onset_s:07}.parquet", table)

    def join_chunks(self, key: str, chunk_s: int) -> None:
        paths = sorted(self._chunks(key, chunk_s).glob("*.parquet"))
        self.write(key, pl.concat(map(read_sealed, paths), rechunk=True))
        shutil.rmtree(self.folder / key)

    def remove(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.parquet"

    def _chunks(self, key: str, chunk_s: int) -> Path:
        return self.folder / key / str(chunk_s)


@dataclass(frozen=True)
class ScoreCache:
    folder: Path

    def __getitem__(self, content_hash: str) -> AudioScores:
        return AudioScores(self.folder / content_hash)

    def found_damaged(self) -> set[str]:
        """The content hashes with a file that a read has found damaged, and that is still as it was."""
        own = [path for path in list(_damaged) if path.parent.parent == self.folder]
        return {path.parent.name for path in own if _is_still_damaged(path)}


def _is_still_damaged(path: Path) -> bool:
    state = _damaged.get(path)
    return state is not None and state == _state(path)


def _state(path: Path) -> tuple[int, ...] | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
