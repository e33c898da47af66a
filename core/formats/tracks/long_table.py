"""A table too long to hold at once. Its beginning is read like any other, and says how to read the rest."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from typing import IO

import polars as pl

from core.errors import HubbubError
from core.formats.cells import is_workbook
from core.formats.spellings import DateOrder
from core.formats.tables import MAX_BYTES, NO_VALUE, Row, Table, read_table
from core.formats.text import encoding_of, read_limited

MOST_BYTES = 2_000_000_000
HEAD_BYTES = 2**16
PIECE_CHARACTERS = 2**21
NUMBER = "row"  # as a spreadsheet shows it


@dataclass
class LongTable:
    """Its pieces have NUMBER, and each column's text under its index. An empty cell is null."""

    head: Table
    _file: IO[bytes]
    _encoding: str = ""  # a workbook has none

    def pieces(self) -> Iterator[pl.DataFrame]:
        names = [str(index) for index in range(len(self.head.headings))]
        is_heading = pl.all_horizontal(
            pl.col(name).fill_null("") == text for name, text in zip(names, self.head.headings, strict=True)
        )
        is_remark = pl.col("0").str.contains("^(#|```|(?i:total|sum)s?$)").fill_null(False)
        is_rule = pl.col("0").str.contains("^[-–]{2,}$").fill_null(False)
        for piece in self._text_pieces(names) if self._encoding else self._sheet_pieces(names):
            piece = piece.with_columns(pl.col(pl.String).str.strip_chars(" \t\xa0\ufeff\u200b\x1a\0"))
            piece = piece.with_columns(pl.col(pl.String).replace("", None))
            if "more" in piece.columns and len(longer := piece.drop_nulls("more")):
                raise self.row(longer[NUMBER][0]).error(
                    "it has more cells than there are headings. Give each column a heading, "
                    "and put quotes around text that holds the separator."
                )
            is_filled = pl.any_horizontal(pl.col(names).is_not_null())
            if len(piece := piece.filter(is_filled, ~is_heading, ~is_remark, ~is_rule)):
                yield piece

    def row(self, number: int, cells: dict[int, str | None] | None = None) -> Row:
        texts = [(cells or {}).get(index) or "" for index in range(len(self.head.headings))]
        return Row(self.head, number, texts)

    def numbers(self, piece: pl.DataFrame, index: int, *, seconds: bool = False) -> pl.Series:
        """Polars reads the plain ones, and the one reader of users' tables each other spelling, once."""
        texts, column = piece[str(index)], self.name_of(index)
        mark = self.row(0).decimal_mark("0.0")
        plain = texts if mark == "." else texts.str.replace(".", "?", literal=True)
        plain = plain.str.replace(",", ".", literal=True) if mark == "," else plain
        numbers = plain.cast(pl.Float64, strict=False)
        if seconds and numbers.has_nulls():
            parts = texts.str.extract_groups(r"^(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$").struct.unnest()
            hours, minutes, rest = parts.cast(pl.Float64)
            numbers = numbers.fill_null(hours * 3600 + minutes * 60 + rest)
        is_read = numbers.is_finite().fill_null(False)
        others = piece.select(NUMBER, text=texts).filter(~is_read, texts.is_not_null())
        read = Row.seconds if seconds else Row.decimal
        known = {
            text: read(self.row(number, {index: text}), column)
            for number, text in others.unique("text", keep="first", maintain_order=True).iter_rows()
        }
        if not known:
            return numbers
        return numbers.zip_with(is_read, texts.replace_strict(known, default=None, return_dtype=pl.Float64))

    def words(self, piece: pl.DataFrame, index: int) -> pl.Series:
        texts = piece[str(index)].str.normalize("NFC").str.to_lowercase().str.replace_all(r"[\s\p{Cc}]+", " ")
        return texts.replace(list(NO_VALUE - {"none"}), None)

    def name_of(self, index: int) -> str:
        """By which a `row` gives this column."""
        return self.head.headings[index] or f"column {index + 1}"

    def _sheet_pieces(self, names: list[str]) -> Iterable[pl.DataFrame]:
        schema = pl.Schema({NUMBER: pl.Int64()} | dict.fromkeys(names, pl.String()))
        for rows in batched(self.head.rows, 50_000, strict=False):
            cells = [(row.number, *map(row.cell, range(len(names)))) for row in rows]
            yield pl.DataFrame(cells, schema, orient="row")

    def _text_pieces(self, names: list[str]) -> Iterator[pl.DataFrame]:
        self._file.seek(0)
        text = io.TextIOWrapper(self._file, self._encoding, errors="replace")
        for _ in range(self.head.heading_row):
            text.readline()
        number, separator = self.head.heading_row + 1, self.head.separator
        headings = separator.join([*names, "more"]) + "\n"
        while lines := text.read(PIECE_CHARACTERS) + text.readline(PIECE_CHARACTERS):
            if lines.count('"') % 2:  # a cell may hold a line break
                lines += text.readline(PIECE_CHARACTERS)
            try:
                piece = pl.read_csv(
                    (headings + lines).encode(),
                    separator=separator,
                    infer_schema=False,
                    truncate_ragged_lines=True,
                )
            except pl.exceptions.PolarsError:
                odd = (at for at, line in enumerate(lines.split("\n"), number) if line.count('"') % 2)
                raise self.row(next(odd, number)).error(
                    "a quote mark here or further down is out of place. Close or remove it."
                ) from None
            yield piece.with_columns(pl.int_range(number, number + len(piece), dtype=pl.Int64).alias(NUMBER))
            number += len(piece)
        text.detach()


def open_long_table(
    file: IO[bytes],
    name: str,
    is_header: Callable[[list[str]], bool],
    needs: str,
    date_order: DateOrder | None = None,
) -> LongTable:
    """`needs` names the column that a table without such a header lacks."""
    if file.seek(0, io.SEEK_END) > MOST_BYTES:
        raise HubbubError(f"{name} is over the limit of {MOST_BYTES // 10**9} GB. Split it, a day to a file.")
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if is_workbook(head):
        head = read_limited(Path(name), MAX_BYTES, head + file.read(MAX_BYTES))
    elif len(head) == HEAD_BYTES:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head
        head += b"\0" * (b"\0" in head and len(head) % 2)  # the other half of a line break in UTF-16

    def columns(headings: list[str]) -> dict[str, int]:
        named = {text or f"column {index + 1}": index for index, text in enumerate(headings)}
        return named if is_header(headings) else {}

    table = read_table(
        Path(name), {needs: ()}, content=head, date_order=date_order, in_place_of_required=columns
    )
    if not is_header(table.headings):
        raise HubbubError(f"{name} needs a named column of values beside {needs}.")
    table = replace(table, order_advice=", or say which it is (--dates day-first or month-first)")
    return LongTable(table, file, "" if is_workbook(head) else encoding_of(head, name))
