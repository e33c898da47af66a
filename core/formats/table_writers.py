"""Writes a table that arrives in pieces, so that memory does not grow with its length."""

import json
from collections.abc import Callable, Iterable, Mapping
from io import BytesIO
from itertools import chain
from typing import Any, BinaryIO

import polars as pl

UTC_FORMAT = "%Y-%m-%dT%H:%M:%S%.3f+00:00"
SHEET_ROWS = 1_048_575  # Excel's limit, less the headings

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


def write_parquet(file: BinaryIO, pieces: Pieces, about: About) -> None:
    import pyarrow.parquet

    tables = (piece.to_arrow(compat_level=pl.CompatLevel.oldest()) for piece in pieces)
    first = next(tables)
    schema = first.schema.with_metadata({"hubbub": json.dumps(about, ensure_ascii=False)})
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def write_xlsx(file: BinaryIO, pieces: Pieces, about: About) -> None:
    """A table too long for one sheet goes on in the next. Excel knows no time zones, so times are text."""
    import xlsxwriter

    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "use_zip64": True,
    }
    with xlsxwriter.Workbook(file, options | {"default_date_format": "yyyy-mm-dd"}) as book:
        bold, written = book.add_format({"bold": True}), 0

        def new_sheet(headings: list[str]) -> Any:
            sheet = book.add_worksheet(f"data {written // SHEET_ROWS + 1}" if written else "data")
            sheet.set_column(0, len(headings) - 1, 16)
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, headings, bold)
            return sheet

        sheet = None
        for piece in pieces:
            sheet = sheet or new_sheet(piece.columns)
            for values in piece.with_columns(
                pl.col(pl.Datetime("us", "UTC")).dt.strftime(UTC_FORMAT)
            ).iter_rows():
                if written and written % SHEET_ROWS == 0:
                    sheet = new_sheet(piece.columns)
                _write_row(sheet, written % SHEET_ROWS + 1, values)
                written += 1
        sheet = book.add_worksheet("about")
        sheet.set_column(0, 1, 24)
        for index, (name, value) in enumerate(about.items()):
            _write_row(
                sheet,
                index,
                (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)),
            )


def _write_row(sheet: Any, row: int, values: Iterable[object]) -> None:
    for column, value in enumerate(values):
        # `write` takes {=...} for a formula, whatever the options say.
        (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value)


WRITERS: dict[str, Callable[[BinaryIO, Pieces, About], None]] = {
    "csv": write_csv,
    "parquet": write_parquet,
    "xlsx": write_xlsx,
}
