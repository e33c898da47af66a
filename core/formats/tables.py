"""The one reader for users' tables: CSV with any usual separator, or an Excel workbook.

Cells stay text until a caller asks for a number or a time, so ids such as 007 and NA survive.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, tzinfo
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import Any

from core.errors import HubbubError
from core.formats import spellings, surveys
from core.formats.cells import Lines, heading_key, readings_of
from core.formats.spellings import DateOrder
from core.formats.text import read_limited

MAX_BYTES = 100_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5000  # a whole REDCap project

Columns = Mapping[str, Sequence[str]]  # the caller's name for a column, and other headings that mean it

_HEADER_WITHIN_ROWS = 50
NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "–", "—", "?"})
_ZONE_IN_HEADING = re.compile(r"(?i)(?<![a-z])(?:in )?(?:UTC|GMT)(?![a-z]|[ _]?offset)( ?[+−-] ?[\d:.]+)?")
_OFFSET_HEADINGS = ("utcoffset", "gmtoffset", "tzoffset", "timezoneoffset", "offsetfromutc", "offsetutc")
_ZONE_HEADINGS = ("timezone", "tz", "zone")


class DateOrderError(HubbubError):
    """Only its author knows whether the table's 07/03/2026 is in March."""


@dataclass
class Table:
    name: str
    headings: list[str]
    columns: dict[str, int]  # the requested columns that are present
    other_columns: dict[int, str] = field(default_factory=dict)  # the rest, with their own headings
    utc_offset_column: int | None = None
    notes: list[str] = field(default_factory=list)  # what was assumed or passed over
    rows: list[Row] = field(default_factory=list)
    date_order: DateOrder | None = None
    order_advice: str = ""  # how else the user can settle an ambiguous date
    usual_decimal_mark: str | None = None  # of a file with this separator
    separator: str = ""  # a workbook has none
    heading_row: int = 0
    _proofs: dict[Callable[[str], Any], set[Any]] = field(default_factory=dict)

    def proven[Parsed](self, proof_of: Callable[[str], Parsed | None]) -> set[Parsed]:
        """What the requested columns prove about the way this table is written."""
        if proof_of not in self._proofs:
            texts = {row.cell(index) for row in self.rows for index in self.columns.values()}
            self._proofs[proof_of] = set(map(proof_of, texts)) - {None}
        return self._proofs[proof_of]

    @cached_property
    def mark_of_others(self) -> str | None:
        """The decimal mark that the other columns prove. Between commas, "1,2" may well be a list."""
        texts = {row.cell(index) for row in self.rows for index in self.other_columns}
        marks = set(map(spellings.decimal_mark_of, texts)) - {None}
        return marks.pop() if len(marks) == 1 and self.separator not in marks else None


@dataclass(frozen=True, slots=True)
class Row:
    """Numbers and times are None where the cell is empty or says NA, or the column is absent."""

    table: Table = field(repr=False)
    number: int  # as a spreadsheet shows it
    cells: list[str]  # may be fewer than the headings

    def cell(self, index: int | None) -> str:
        return self.cells[index] if index is not None and index < len(self.cells) else ""

    def text(self, column: str) -> str:
        return self.cell(self.table.columns.get(column))

    def is_empty(self, column: str) -> bool:
        return self.text(column).casefold() in NO_VALUE

    def heading(self, column: str) -> str:
        return self.table.headings[self.table.columns[column]]

    def required_text(self, column: str) -> str:
        if not self.text(column):
            raise self.error(f"{column} is empty. Fill it in, or remove the row.")
        return self.text(column)

    def others(self) -> dict[str, str]:
        """The filled cells that were not asked for, with numbers such as 1.234,5 written as 1234.5."""
        names = self.table.other_columns
        filled = ((index, text) for index, text in enumerate(self.cells) if text and index in names)
        return {
            names[index]: spellings.plain_number(text, self.table.mark_of_others) for index, text in filled
        }

    def decimal(self, column: str) -> float | None:
        return self._parse(column, lambda text: spellings.parse_number(text, self.decimal_mark(text)))

    def seconds(self, column: str) -> float | None:
        """A number, or h:mm:ss."""
        return self._parse(column, lambda text: spellings.parse_seconds(text, self.decimal_mark(text)))

    def moment(self, column: str) -> datetime | date | time | None:
        """A date with a time, a date alone or a time alone, as the cell has it.

        Its offset from UTC may stand in the cell, in the heading or in a column of its own.
        """

        def parse(text: str) -> datetime | date | time:
            moment = spellings.parse_moment(text, self._date_order(text))
            if isinstance(moment, datetime | time) and not moment.tzinfo:
                return moment.replace(tzinfo=self._zone(column))
            return moment

        return self._parse(column, parse)

    @property
    def origin(self) -> str:
        return f"{self.table.name}, row {self.number}"

    def error(self, problem: str) -> HubbubError:
        return HubbubError(f"{self.origin}: {problem}")

    def _parse[Parsed](self, column: str, parse: Callable[[str], Parsed]) -> Parsed | None:
        text = self.text(column)
        try:
            return None if self.is_empty(column) else parse(text)
        except ValueError as error:
            problem = f'{column} "{text[:80]}" {error}'
            if isinstance(error, spellings.EitherOrderError):
                raise DateOrderError(f"{self.origin}: {problem}{self.table.order_advice}.") from None
            raise self.error(f"{problem}.") from None

    def _zone(self, column: str) -> tzinfo | None:
        if found := _ZONE_IN_HEADING.search(self.heading(column)):
            text = found[1] or "UTC"
        else:
            text = self.cell(index := self.table.utc_offset_column)
            if index is None or text.casefold() in NO_VALUE:
                return None
            if heading_key(self.table.headings[index]) in _ZONE_HEADINGS:  # it may name a place
                return spellings.parse_utc_offset(text)
        if text.upper() in ("UTC", "GMT", "Z"):
            return UTC
        if zone := spellings.parse_utc_offset(re.sub(r"^(?=\d)", "+", text.strip())):
            return zone
        raise ValueError(f'has "{text[:40]}" as its offset from UTC. Write that like -06:00')

    def decimal_mark(self, text: str) -> str | None:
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
    in_place_of_required: Callable[[list[str]], dict[str, int]] | None = None,
    every_row: bool = False,
) -> Table:
    """The header is the first row with every required column; letter case, spaces and signs do not count.

    For an upload, pass its bytes as `content` and its name as `path`. `in_place_of_required` finds
    columns that go by a pattern, and a row in which it finds any is the header. With `every_row`, a survey's
    rows are all kept, and its repeated labels are numbered.
    """
    path = Path(path)
    readings, notes = readings_of(read_limited(path, MAX_BYTES, content), path.name, MAX_BYTES, MAX_ROWS)
    wanted, nearest = {**required, **(optional or {})}, (list(required), [""])
    for separator, lines in readings:
        for number, headings in islice(lines, _HEADER_WITHIN_ROWS):
            own = surveys.own_headings(headings)
            own = surveys.numbered(own) if every_row and surveys.is_export(headings) else own
            by_pattern = in_place_of_required(own) if in_place_of_required else {}
            columns = (
                _find_columns(own, optional or {}) | by_pattern if by_pattern else _find_columns(own, wanted)
            )
            absent = [name for name in required if name not in columns]
            if by_pattern or not absent:
                table = _new_table(path.name, number, own, columns)
                table.date_order, table.usual_decimal_mark = date_order, None if separator == ";" else "."
                table.separator, table.heading_row = separator, number
                table.notes += notes
                _add_rows(table, headings, lines)
                _keep_entries(table, headings, list(by_pattern or required), every_row)
                return table
            if (len(absent), -len(headings)) < (len(nearest[0]), -len(nearest[1])):
                nearest = absent, headings
    found = ", ".join(heading[:30] for heading in nearest[1][:12] if heading)
    raise HubbubError(
        f"{path.name} has no column named {' or '.join(nearest[0])}{f' (found: {found})' if found else ''}. "
        f"It needs a row of headings with {', '.join(required)}."
    )


def _find_columns(headings: list[str], wanted: Columns) -> dict[str, int]:
    """Where several headings could serve, the caller's own name wins, then the first alternative."""
    keys, columns = list(map(heading_key, headings)), {}
    zoneless = [heading_key(_ZONE_IN_HEADING.sub("", heading)) for heading in headings]
    for name, alternatives in wanted.items():
        places = (
            found.index(key)
            for found in (keys, zoneless)
            for key in map(heading_key, (name, *alternatives))
            if key in found
        )
        if (index := next(places, None)) is not None:
            columns[name] = index
    return columns


def _new_table(name: str, number: int, headings: list[str], columns: dict[str, int]) -> Table:
    if len(headings) > MAX_COLUMNS:
        raise HubbubError(f"{name} has over {MAX_COLUMNS:,} columns. Remove those that are not needed.")
    keys, counts = list(map(heading_key, headings)), Counter(headings)
    for index, heading in enumerate(headings):
        if heading and (counts[heading] > 1 or (index in columns.values() and keys.count(keys[index]) > 1)):
            raise HubbubError(
                f'{name}, row {number}: two columns are named "{heading}". Rename or remove one.'
            )
    others = {index: text for index, text in enumerate(headings) if text and index not in columns.values()}
    offsets = (keys.index(key) for key in (*_OFFSET_HEADINGS, *_ZONE_HEADINGS) if key in keys)
    return Table(name, headings, columns, others, next(offsets, None))


def _add_rows(table: Table, headings: list[str], lines: Lines) -> None:
    for number, cells in lines:
        is_comment = cells[0].startswith(("#", "```")) and not any(cells[1:])
        is_heading = cells == headings or surveys.is_further_heading(cells, headings)
        if is_heading or is_comment or not "".join(cells).strip("-–"):
            continue
        row = Row(table, number, cells)
        if any(cells[len(headings) :]):
            raise row.error(
                "it has more cells than there are headings. Give each column a heading, "
                "and put quotes around text that holds the separator."
            )
        if len(table.rows) == MAX_ROWS:
            raise HubbubError(f"{table.name} has over {MAX_ROWS:,} rows. Split it into smaller files.")
        table.rows.append(row)


def _keep_entries(table: Table, headings: list[str], required: list[str], every_row: bool) -> None:
    """Passes over a closing total, and a survey's rows that are about something else."""
    if table.rows and _is_total(table, required):
        table.notes.append(f"{table.rows.pop().origin} was passed over as a total.")
    if not surveys.is_export(headings):
        return
    of_record = {table.columns.get(name) for name in ("family", "timezone")}
    if every_row:
        surveys.share_within_records(headings, [row.cells for row in table.rows], (), of_record)
        keys = list(map(heading_key, headings))
        if instance := next((key for key in surveys.INSTANCE if key in keys), None):
            table.columns["instance"] = keys.index(instance)
        return
    subject = [column for column in required if column != "family"]
    is_entry = [any(map(row.text, subject)) for row in table.rows]
    of_record |= {
        index for index, name in table.other_columns.items() if name.casefold().startswith("family")
    }
    surveys.share_within_records(headings, [row.cells for row in table.rows], table.other_columns, of_record)
    if passed_over := is_entry.count(False):
        table.rows = list(compress(table.rows, is_entry))
        table.notes.append(
            f"Rows of {table.name} with no {subject[0]}, which were passed over: {passed_over:,}."
        )


def _is_total(table: Table, required: list[str]) -> bool:
    """Sum is also a name, so the rest of the row must lack something or add up."""
    last = table.rows[-1]
    if heading_key(last.cells[0]) not in ("total", "totals", "sum", "grandtotal"):
        return False

    def adds_up(index: int) -> bool:
        try:
            *numbers, total = (spellings.parse_seconds(row.cell(index) or "0", ".") for row in table.rows)
        except ValueError:
            return False
        return math.isclose(sum(numbers), total, rel_tol=1e-4)

    filled = [index for index, text in enumerate(last.cells) if index and text]
    return not all(map(last.text, required)) or (bool(filled) and all(map(adds_up, filled)))
