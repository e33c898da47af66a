"""Writes a table that arrives in pieces, so that memory does not grow with its length."""

import json
from collections.abc import Callable, Iterable, Mapping
from io import BytesIO
from itertools import chain
from typing import IO, Any, BinaryIO

import polars as pl

from core.formats.workbook import write_workbook

UTC_FORMAT = "%Y-%m-%dT%H:%M:%S%.3f+00:00"

About = Mapping[str, Any]
Pieces = Iterable[pl.DataFrame]


def write_csv(file: BinaryIO, pieces: Pieces, about: About | None = None) -> None:
    """Text that a spreadsheet would run gets an apostrophe before it. CSV has no place for `about`.

    TRUE and FALSE are the one spelling that R, pandas, Polars and Excel all take for booleans.
    """
    text = pl.col(pl.String)
    is_formula = text.str.contains(r"^\s*[=+\-@]") & ~text.str.contains(r"^[+-]?\d+(\.\d+)?$")
    for index, piece in enumerate(pieces):
        safe = piece.with_columns(
            pl.when(is_formula).then("'" + text).otherwise(text).name.keep(),
            pl.col(pl.Boolean).cast(pl.String).str.to_uppercase(),
        )
        safe.write_csv(file, include_header=index == 0, datetime_format=UTC_FORMAT)


def csv_bytes(pieces: Pieces) -> bytes:
    write_csv(file := BytesIO(), pieces)
    return file.getvalue()


def write_parquet(file: IO[bytes], pieces: Pieces, about: About) -> None:
    import pyarrow.parquet

    tables = (piece.to_arrow(compat_level=pl.CompatLevel.oldest()) for piece in pieces)
    first = next(tables)
    schema = first.schema.with_metadata({"hubbub": json.dumps(about, ensure_ascii=False)})
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def write_xlsx(file: BinaryIO, pieces: Pieces, about: About) -> None:
    """Excel knows no time zones, so times are text."""
    times = pl.col(pl.Datetime("us", "UTC")).dt.strftime(UTC_FORMAT)
    values = [one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in about.values()]
    facts = pl.DataFrame({"name": list(about), "value": values})
    data = (piece.with_columns(times) for piece in pieces)
    write_workbook(file, {"data": data, "about": [facts]}, headless="about")


WRITERS: dict[str, Callable[[BinaryIO, Pieces, About], None]] = {
    "csv": write_csv,
    "parquet": write_parquet,
    "xlsx": write_xlsx,
}
