"""Workbooks are read back by openpyxl and by R's readxl."""

import math
import shutil
import subprocess
from datetime import date, datetime
from io import BytesIO
from zipfile import ZipFile

import openpyxl
import polars as pl
import pytest

from core.formats import workbook

TEXTS = ["=1+1", " a & <b> ", "007", "王 👩‍🔧", "two\nlines\tand {}", "$1"]


def written(*pieces):
    workbook.write_workbook(file := BytesIO(), {"data": pieces})
    return file


def sheets(file):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(file)}


def test_each_kind_of_value_comes_back_in_its_own_column():
    table = pl.DataFrame(
        {
            "^text.*$": TEXTS,
            "number": [None, -1.5, 1e-9, 1e21, math.nan, math.inf],
            "count": [0, None, -3, 2**40, 1, 2],
            "yes": [True, False, None] * 2,
            "day": [date(2026, 3, 7), None, date(1969, 12, 31)] * 2,
            "nothing": [None] * 6,
        }
    )
    columns = zip(*sheets(written(table))["data"], strict=True)
    assert {heading: values for heading, *values in columns} == table.to_dict(as_series=False) | {
        "number": [None, -1.5, 1e-9, 1e21, None, None],
        "day": [datetime(2026, 3, 7), None, datetime(1969, 12, 31)] * 2,
    }


def test_r_reads_any_text_as_it_was(tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("install R")
    texts = [*TEXTS, "bell\a return\r", "_x0041_", "_x0041_x0042_"]
    (path := tmp_path / "a.xlsx").write_bytes(written(pl.DataFrame({"text": texts})).getvalue())
    script = "for (x in readxl::read_excel(commandArgs(TRUE), trim_ws=FALSE)$text) cat(utf8ToInt(x), '\\n')"
    lines = subprocess.check_output(["Rscript", "-e", script, path], text=True).splitlines()
    assert ["".join(chr(int(code)) for code in line.split()) for line in lines] == texts


@pytest.mark.parametrize(("limit", "value"), [("SHEET_ROWS", 3), ("SHEET_BYTES", 80)])
def test_a_full_sheet_goes_on_in_the_next(monkeypatch, limit, value):
    monkeypatch.setattr(workbook, limit, value)
    table = pl.DataFrame({"n": range(6)})
    assert sheets(written(table[:0], table[:2], table[2:3], table[3:], table[:0])) == {
        "data": [("n",), (0,), (1,), (2,)],
        "data 2": [("n",), (3,), (4,), (5,)],
    }


def test_an_empty_table_keeps_its_headings_and_no_file_says_when_it_was_written():
    file = written(pl.DataFrame(schema={"a": pl.String, "b": pl.Float32}))
    assert sheets(file) == {"data": [("a", "b")]}
    assert {entry.date_time[0] for entry in ZipFile(file).infolist()} == {1980}
