"""The one reader for users' tables: CSV with any usual separator, or an Excel workbook.

Cells stay text until a caller asks for a number or a time, so ids such as 007 and NA survive.
"""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from core.errors import HubbubError
from core.formats import spellings
from core.formats.spellings import DateOrder
from core.formats.text import decode_text, read_limited

MAX_BYTES = 100_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500

Columns = Mapping[str, Sequence[str]]  # the caller's name for a column, and other headings that mean it
Lines = Iterator[tuple[int, list[str]]]
Parsed = TypeVar("Parsed")

_HEADER_WITHIN_ROWS = 50
_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "–", "—", "?"})


@dataclass
class Table:
    name: str
    columns: dict[str, int]  # the requested columns that are present
    other_columns: dict[str, int]  # the rest, under their own headings
    rows: list["Row"] = field(default_factory=list)
    date_order: DateOrder | None = None
    order_advice: str = ""  # how else the user can settle an ambiguous date
    usual_decimal_mark: str | None = None  # of a file with this separator
    _proofs: dict[Callable[[str], Any], set[Any]] = field(default_factory=dict)

    def proven(self, proof_of: Callable[[str], Parsed | None]) -> set[Parsed]:
        """What the requested columns prove about the way this table is written."""
        if proof_of not in self._proofs:
            texts = {row.cells[index] for row in self.rows for index in self.columns.values()}
            self._proofs[proof_of] = set(map(proof_of, texts)) - {None}
        return self._proofs[proof_of]


@dataclass(frozen=True, slots=True)
class Row:
    """Numbers and times are None where the cell is empty or says NA, or the column is absent."""

    table: Table = field(repr=False)
    number: int  # as a spreadsheet shows it
    cells: list[str]

    def text(self, column: str) -> str:
        return self.cells[self.table.columns[column]] if column in self.table.columns else ""

    def required_text(self, column: str) -> str:
        if not self.text(column):
            raise self.error(f"{column} is empty. Fill it in, or remove the row.")
        return self.text(column)

    def others(self) -> dict[str, str]:
        """The filled cells that were not asked for, with numbers such as 1.234,5 written as 1234.5."""
        cells = {name: self.cells[index] for name, index in self.table.other_columns.items()}
        return {name: spellings.plain_number(text) for name, text in cells.items() if text}

    def decimal(self, column: str) -> float | None:
        return self._parse(column, lambda text: spellings.parse_number(text, self._decimal_mark(text)))

    def seconds(self, column: str) -> float | None:
        """A number, or h:mm:ss."""
        return self._parse(column, lambda text: spellings.parse_seconds(text, self._decimal_mark(text)))

    def moment(self, column: str) -> datetime | date | time | None:
        """A date with a time, a date alone or a time alone, as the cell has it."""
        return self._parse(column, lambda text: spellings.parse_moment(text, self._date_order(text)))

    @property
    def origin(self) -> str:
        return f"{self.table.name}, row {self.number}"

    def error(self, problem: str) -> HubbubError:
        return HubbubError(f"{self.origin}: {problem}")

    def _parse(self, column: str, parse: Callable[[str], Parsed]) -> Parsed | None:
        text = self.text(column)
        try:
            return None if text.casefold() in _NO_VALUE else parse(text)
        except ValueError as error:
            advice = self.table.order_advice * isinstance(error, spellings.EitherOrderError)
            raise self.error(f'{column} "{text[:80]}" {error}{advice}.') from None

    def _decimal_mark(self, text: str) -> str | None:
        marks = self.table.proven(spellings.decimal_mark_of)
        if not marks:
            return None if "," in text else self.table.usual_decimal_mark
        return next(iter(marks)) if len(marks) == 1 else None

    def _date_order(self, text: str) -> DateOrder | None:
        orders = self.table.proven(spellings.date_order_of)
        if self.table.date_order and spellings.date_order_of(text) not in (None, self.table.date_order):
            raise ValueError(f"is not {self.table.date_order}. Write dates year first, like 2026-03-07")
        return self.table.date_order or (next(iter(orders)) if len(orders) == 1 else None)


def read_table(
    path: Path,
    required: Columns,
    optional: Columns | None = None,
    *,
    content: bytes | None = None,
    date_order: DateOrder | None = None,
) -> Table:
    """The header is the first row with every required column; letter case, spaces and signs do not count.

    For an upload, pass its bytes as `content` and its name as `path`.
    """
    path = Path(path)
    content = read_limited(path, MAX_BYTES, content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise HubbubError(f"{path.name} is an old or password-protected workbook. Save it as .xlsx or CSV.")
    readings = (
        _sheets(content, path.name) if content.startswith(b"PK\3\4") else _separations(content, path.name)
    )
    wanted, nearest = {**required, **(optional or {})}, (list(required), [""])
    for separator, lines in readings:
        for number, headings in islice(lines, _HEADER_WITHIN_ROWS):
            columns = _find_columns(headings, wanted)
            absent = [name for name in required if name not in columns]
            if not absent:
                table = _new_table(path.name, number, headings, columns)
                table.date_order, table.usual_decimal_mark = date_order, None if separator == ";" else "."
                _add_rows(table, headings, lines)
                return table
            if (len(absent), -len(headings)) < (len(nearest[0]), -len(nearest[1])):
                nearest = absent, headings
    found = ", ".join(heading[:30] for heading in nearest[1][:12] if heading)
    raise HubbubError(
        f"{path.name} has no column named {' or '.join(nearest[0])}{f' (found: {found})' if found else ''}. "
        f"It needs a row of headings with {', '.join(required)}."
    )


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _find_columns(headings: list[str], wanted: Columns) -> dict[str, int]:
    """Where several headings could serve, the caller's own name wins, then the first alternative."""
    keys, columns = list(map(heading_key, headings)), {}
    for name, alternatives in wanted.items():
        if key := next((key for key in map(heading_key, (name, *alternatives)) if key in keys), None):
            columns[name] = keys.index(key)
    return columns


def _new_table(name: str, number: int, headings: list[str], columns: dict[str, int]) -> Table:
    if len(headings) > MAX_COLUMNS:
        raise HubbubError(f"{name} has over {MAX_COLUMNS} columns. Remove those that are not needed.")
    keys = list(map(heading_key, headings))
    for index, heading in enumerate(headings):
        if heading and (
            headings.count(heading) > 1 or (index in columns.values() and keys.count(keys[index]) > 1)
        ):
            raise HubbubError(
                f'{name}, row {number}: two columns are named "{heading}". Rename or remove one.'
            )
    others = {
        heading: index for index, heading in enumerate(headings) if heading and index not in columns.values()
    }
    return Table(name, columns, others)


def _add_rows(table: Table, headings: list[str], lines: Lines) -> None:
    for number, cells in lines:
        is_comment = cells[0].startswith(("#", "```")) and not any(cells[1:])
        if cells == headings or is_comment or not "".join(cells).strip("-–"):
            continue
        row = Row(table, number, cells + [""] * (len(headings) - len(cells)))
        if any(cells[len(headings) :]):
            raise row.error(
                "it has more cells than there are headings. Give each column a heading, "
                "and put quotes around text that holds the separator."
            )
        if len(table.rows) == MAX_ROWS:
            raise HubbubError(f"{table.name} has over {MAX_ROWS:,} rows. Split it into smaller files.")
        table.rows.append(row)
    if table.rows and heading_key(table.rows[-1].cells[0]) in ("total", "totals", "sum", "grandtotal"):
        table.rows.pop()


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


def _separations(content: bytes, name: str) -> Iterator[tuple[str, Lines]]:
    text = decode_text(content, name).rstrip("\x1a\0")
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


def _sheets(content: bytes, name: str) -> Iterator[tuple[str, Lines]]:
    import openpyxl

    unreadable = HubbubError(f"{name} cannot be opened as a workbook. Save it again as .xlsx or CSV.")

    def rows(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some programs state them wrongly
        try:
            for row in islice(sheet.iter_rows(), 2 * MAX_ROWS):
                yield [_shown(cell) for cell in row]
        except Exception as error:  # openpyxl has no error class of its own
            raise unreadable from error

    try:
        unpacked_bytes = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked_bytes > MAX_BYTES:
            raise HubbubError(f"{name} unpacks to over {MAX_BYTES // 10**6} MB. Save it as CSV, or split it.")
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
