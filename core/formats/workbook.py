"""Writes .xlsx files. Polars spells whole columns as XML, many times faster than a library does each cell."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import BinaryIO
from xml.sax.saxutils import quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl

SHEET_ROWS = 1_048_575  # Excel's limit, less the headings
SHEET_BYTES = 1_500_000_000  # from 2 GiB on it would need Zip64, which some readers refuse
_ROWS_AT_ONCE = 5000
_CELL_LETTERS = 32_767
_DAYS_TO_1970 = 25_569

# What XML cannot hold is written as _xHHHH_, so text that looks like that is escaped too.
_UNFIT = (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {chr(code): f"_x{code:04X}_" for code in _UNFIT}

_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATED = f"{_SCHEMAS}/officeDocument/2006/relationships"
_KIND = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DATE_STYLE, _BOLD_STYLE = 1, 2
_STYLES = (
    f'<styleSheet {_MAIN}><numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/></numFmts>'
    '<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="3"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_FROZEN_HEADINGS = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
)


def write_workbook(file: BinaryIO, tables: dict[str, Iterable[pl.DataFrame]], headless: str = "") -> None:
    """A table too long for one sheet goes on in "name 2". The same tables always give the same bytes."""
    titles: list[str] = []
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:

        def store(path: str, xml: Iterable[str]) -> None:
            with archive.open(path, "w") as entry:
                entry.write(_DECLARATION.encode())
                for text in xml:
                    entry.write(text.encode())

        for name, pieces in tables.items():
            for number, blocks in groupby(_sheets(pieces, name != headless), lambda block: block[0]):
                titles.append(f"{name} {number}" if number > 1 else name)
                store(f"xl/worksheets/sheet{len(titles)}.xml", (xml for _, xml in blocks))
        for path, xml in _index(titles).items():
            store(path, [xml])


def _sheets(pieces: Iterable[pl.DataFrame], has_headings: bool) -> Iterator[tuple[int, str]]:
    """Blocks of XML, each with the number of its sheet."""
    closing, number, rows, size = "</sheetData></worksheet>", 0, 0, 0
    for piece in pieces:
        while not number or piece.height:
            if not number or rows == SHEET_ROWS or size > SHEET_BYTES:
                if number:
                    yield number, closing
                number, rows, size = number + 1, 0, 0
                yield number, _opening(piece.columns, has_headings)
            block = piece.head(min(SHEET_ROWS - rows, _ROWS_AT_ONCE))
            xml, piece = _rows(block, 1 + has_headings + rows), piece.slice(block.height)
            rows, size = rows + block.height, size + len(xml.encode())
            yield number, xml
    if number:
        yield number, closing


def _opening(headings: list[str], has_headings: bool) -> str:
    return (
        f"<worksheet {_MAIN}>{_FROZEN_HEADINGS if has_headings else ''}"
        f'<cols><col min="1" max="{len(headings)}" width="17" customWidth="1"/></cols><sheetData>'
    ) + (_rows(pl.DataFrame([headings], orient="row"), 1, _BOLD_STYLE) if has_headings else "")


def _rows(table: pl.DataFrame, first_number: int, text_style: int = 0) -> str:
    cells = [_cell(pl.nth(index), dtype, text_style) for index, dtype in enumerate(table.dtypes)]
    opening = pl.format('<row r="{}">', pl.int_range(first_number, first_number + table.height))
    row = pl.concat_str(opening, *(cell.fill_null("<c/>") for cell in cells), pl.lit("</row>"))
    return table.select(row.str.join()).item()


def _cell(value: pl.Expr, dtype: pl.DataType, text_style: int) -> pl.Expr:
    """Text is stored as text, so that nothing in it is ever run as a formula."""
    if dtype == pl.Boolean:
        return pl.format('<c t="b"><v>{}</v></c>', value.cast(pl.Int8))
    if dtype == pl.Date:
        return pl.format(f'<c s="{_DATE_STYLE}"><v>{{}}</v></c>', value.cast(pl.Int32) + _DAYS_TO_1970)
    if dtype.is_numeric():
        return pl.when(value.is_finite()).then(pl.format("<c><v>{}</v></c>", value))
    text = value.cast(pl.String).str.head(_CELL_LETTERS).str.replace_all("_(x[0-9A-Fa-f]{4})", "_x005F_$1")
    style = f' s="{text_style}"' if text_style else ""
    return pl.format(
        f'<c{style} t="inlineStr"><is><t xml:space="preserve">{{}}</t></is></c>',
        text.str.replace_many(_ESCAPES),
    )


def _index(titles: list[str]) -> dict[str, str]:
    """The files that tell a reader where the sheets are, by path."""
    parts = [("worksheet", f"worksheets/sheet{number}.xml") for number in range(1, len(titles) + 1)]
    parts.append(("styles", "styles.xml"))
    kinds = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{_KIND}.{kind}+xml"/>'
        for kind, path in [("sheet.main", "workbook.xml"), *parts]
    )
    sheets = "".join(
        f'<sheet name={quoteattr(title)} sheetId="{number}" r:id="rId{number}"/>'
        for number, title in enumerate(titles, start=1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{kinds}</Types>',
        "_rels/.rels": _relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": _relationships(parts),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATED}">'
        f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
        "xl/styles.xml": _STYLES,
    }


def _relationships(parts: list[tuple[str, str]]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATED}/{kind}" Target="{path}"/>'
        for number, (kind, path) in enumerate(parts, start=1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'
