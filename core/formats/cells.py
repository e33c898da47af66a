"""The cells of a CSV file or a workbook, as text."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from itertools import chain, islice
from typing import Any

from core.errors import HubbubError
from core.formats.text import decode_text

Lines = Iterator[tuple[int, list[str]]]  # the rows that hold anything, by their number
Readings = Iterator[tuple[str, Lines]]  # one for each separator, or for each sheet


def readings_of(content: bytes, name: str, max_bytes: int, max_rows: int) -> tuple[Readings, list[str]]:
    """With notes on what was assumed."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise HubbubError(f"{name} is an old or password-protected workbook. Save it as .xlsx or CSV.")
    if is_workbook(content):
        return _sheets(content, name, max_bytes, max_rows), []
    text, notes = decode_text(content, name)
    return _separations(text.rstrip("\x1a\0"), name), notes


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _filled(rows: Iterable[Iterable[str]]) -> Lines:
    for number, row in enumerate(rows, start=1):
        cells = [cell.strip() if cell.isascii() else _tidy(cell) for cell in row]
        if any(cells):
            yield number, cells


def _tidy(cell: str) -> str:
    return (
        unicodedata.normalize("NFC", cell)
        .replace("\ufeff", "")
        .replace("\u200b", "")
        .replace("\xa0", " ")
        .strip()
    )


def _separations(text: str, name: str) -> Readings:
    if "\0" in text:
        raise HubbubError(f"{name} is not a table. Save it as .xlsx or CSV.")

    def rows(separator: str) -> Iterator[list[str]]:
        # A quote that is never closed would swallow the rest of the file, and this last line with it.
        lines = chain(io.StringIO(text, newline=None), ["\0"])
        try:
            for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
                if row == ["\0"]:
                    return
                if row and row[-1].endswith("\0"):
                    raise csv.Error
                yield row
        except csv.Error:
            raise HubbubError(f"{name} has a quote mark that is never closed. Close or remove it.") from None

    return ((separator, _filled(rows(separator))) for separator in ",;\t|")


def _sheets(content: bytes, name: str, max_bytes: int, max_rows: int) -> Readings:
    import openpyxl

    unreadable = HubbubError(f"{name} cannot be opened as a workbook. Save it again as .xlsx or CSV.")

    def rows(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some programs state them wrongly
        try:
            for row in islice(sheet.iter_rows(), 2 * max_rows):
                yield [_shown(cell) for cell in row]
        except Exception as error:  # openpyxl has no error class of its own
            raise unreadable from error

    try:
        unpacked_bytes = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked_bytes > max_bytes:
            raise HubbubError(f"{name} unpacks to over {max_bytes // 10**6} MB. Save it as CSV, or split it.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except HubbubError:
        raise
    except Exception as error:
        raise unreadable from error
    return (("", _filled(rows(sheet))) for sheet in workbook.worksheets if sheet.sheet_state == "visible")


def _shown(cell: Any) -> str:
    """A typed cell as text that has one reading only."""
    value = cell.value
    if isinstance(value, time | timedelta) and (typed := _as_typed(value, cell.number_format.lower())):
        return typed
    if isinstance(value, datetime):
        has_time = value.time() != time() or "h" in cell.number_format.lower()
        return str(value if has_time else value.date())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        is_padded = re.fullmatch("0+", cell.number_format)  # 7, shown as 007
        return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    return "" if value is None else str(value)


def _as_typed(value: time | timedelta, number_format: str) -> str | None:
    """Excel takes a typed 2:30 for hours, though it may mean minutes. So it stays as it is shown."""
    if isinstance(value, time):
        value = timedelta(
            hours=value.hour, minutes=value.minute, seconds=value.second + value.microsecond / 1e6
        )
    minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
    if seconds or not re.search(r"h\]?\\?:mm(?!\\?:ss| am/pm)", number_format):
        return None
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
