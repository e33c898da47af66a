"""Parquet files that carry their own checksum, so that damage is never read as a result."""

import io
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

import polars as pl

from core.files import replacing

# It is stored in Parquet's own metadata, and taken over the file with zeros in its place.
_MARK, _BLANK = b"hubbub-crc32:", b"00000000"
_END_BYTES = 2**16  # holds the metadata of any table here


class DamagedTableError(Exception):
    pass


def write_sealed(path: Path, table: pl.DataFrame) -> None:
    # Through memory: Polars would pass on no error number from a full disk.
    buffer = io.BytesIO()
    table.write_parquet(buffer, statistics=False, metadata={"checksum": (_MARK + _BLANK).decode()})
    before, _, after = buffer.getvalue().rpartition(_MARK + _BLANK)
    with replacing(path) as file:
        file.write(before + _MARK + _checksum(before, after) + after)


def read_sealed(path: Path, columns: Sequence[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(sealed_bytes(path), columns=list(columns) if columns else None)


def sealed_bytes(path: Path) -> bytes:
    content = path.read_bytes()
    before, mark, rest = content.rpartition(_MARK)
    if not mark or rest[: len(_BLANK)] != _checksum(before, rest[len(_BLANK) :]):
        raise DamagedTableError(path)
    return content


def has_seal(path: Path) -> bool:
    """Quick: the seal need not be intact. A file that was cut short has none."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        end = file.read()
    return _MARK in end and end.endswith(b"PAR1")


def _checksum(before: bytes, after: bytes) -> bytes:
    return b"%08x" % crc32(after, crc32(_MARK + _BLANK, crc32(before)))
