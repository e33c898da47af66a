"""Tables that are worked out from a session's scores and kept on disk. Any may be deleted at any time."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
import polars as pl

import core
from core.data.records import Session
from core.files import replacing
from core.models.card import ModelSet

_CHECKSUM_BYTES = 4
_COMPRESSED_FROM_ROWS = 1000  # short tables are read by the thousand, and faster as they are


def _code_version() -> str:
    """A hash of all of `core`, so that any change of code rebuilds the tables."""
    digest = hashlib.sha256(f"{pl.__version__} {np.__version__}".encode())
    for path in sorted(Path(core.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


CODE_VERSION = _code_version()  # on import: an upgrade may replace the files under a running server


def fingerprint(session: Session, models: ModelSet, *more: object) -> str:
    """Changes whenever the session's timeline could, or any further input does."""
    parts = [
        (
            (part.recording.id, part.recording.name, part.recording.content_hash, part.recording.spans),
            (part.onset_s, part.offset_s, part.elapsed_s),
        )
        for part in session.parts
    ]
    inputs = session.start, session.family.timezone, parts, session.shared_spans, models.key, more
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]


def fingerprint_with_tracks(session: Session, models: ModelSet, *more: object) -> str:
    return fingerprint(session, models, *more, *(part.recording.links for part in session.parts))


@dataclass(frozen=True)
class DerivedTable:
    """A session keeps one table of each `kind`: the one that this code made from the present inputs."""

    folder: Path
    kind: str
    fingerprint: str

    @property
    def path(self) -> Path:
        return self.folder / f"{CODE_VERSION}.{self.kind}.{self.fingerprint}"

    def get(self, build: Callable[[], pl.DataFrame | None]) -> pl.DataFrame | None:
        """One that is absent or damaged is built. `build` gives None while that cannot be done."""
        if (content := _intact_content(self.path)) is not None:
            return pl.read_ipc_stream(content)  # `read_ipc` plans a query, and takes six times as long
        if (table := build()) is not None:
            self.store(table)
        return table

    def store(self, table: pl.DataFrame) -> None:
        is_long = table.height >= _COMPRESSED_FROM_ROWS
        content = table.write_ipc_stream(None, compression="zstd" if is_long else "uncompressed").getvalue()
        with suppress(OSError):  # a full or read-only library still gives its results
            for path in self.folder.glob("[!.]*"):
                if not path.name.startswith(CODE_VERSION) or f".{self.kind}." in path.name:
                    path.unlink(missing_ok=True)
            with replacing(self.path) as file:
                file.write(_checksum(content) + content)


def damaged_tables(folder: Path) -> list[Path]:
    paths = folder.glob(f"{CODE_VERSION}.*")
    return [path for path in paths if _intact_content(path) is None and path.exists()]


def _intact_content(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        checksum, content = file.read(_CHECKSUM_BYTES), file.read()
        if content and checksum == _checksum(content):
            return content
    return None


def _checksum(content: bytes) -> bytes:
    return crc32(content).to_bytes(_CHECKSUM_BYTES)
