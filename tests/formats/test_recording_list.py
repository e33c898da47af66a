"""Study lists as other programs save them."""

import re
import tracemalloc
from datetime import datetime, time
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from core.formats.childproject import read_childproject
from core.formats.recording_list import read_recording_list

NINE = "2026-03-07T09:00:00"


def read(text):
    return read_recording_list(Path("list.csv"), content=text.encode() if isinstance(text, str) else text)


def start(headings, cells):
    listed = read(f"file|family|{headings}\na.wav|007|{cells}")
    return listed.problems[0] if listed.problems else listed.recordings[0].start.isoformat()


@pytest.mark.parametrize(
    ("offset", "expected"),
    [
        *[(text, "-06:00") for text in ("-6:00", "-06:00", "-0600", "-06", "-6", "−06:00", " -600")],
        *[(text, "-06:00") for text in (" UTC-6", " (UTC−06:00)", " utc - 6", " -0600 CST", " (-06:00)")],
        (" GMT-0600 (Central Standard Time)", "-06:00"),
        (":00.000-06:00[America/Chicago]", "-06:00"),
        (" AM -6", "-06:00"),
        *[(text, "+05:30") for text in ("+5:30", "+530", " UTC+5.5", " GMT+05.30")],
        (" UTC+10", "+10:00"),
        ("+1000", "+10:00"),
        ("Z", "+00:00"),
    ],
)
def test_an_offset_in_any_spelling(offset, expected):
    assert start("start", f"2026-03-07 09:00{offset}") == NINE + expected
    assert start("date|time", f"2026-03-07|09:00{offset}") == NINE + expected


@pytest.mark.parametrize(
    ("headings", "cells", "expected"),
    [
        ("start (UTC)", "2026-03-07 09:00", "+00:00"),
        ("start_utc", "2026-03-07 09:00", "+00:00"),
        ("date|Time (GMT-6)", "2026-03-07|9:00", "-06:00"),
        ("start|utc_offset", "2026-03-07 09:00|2", "+02:00"),
        ("start|timezone", "2026-03-07 09:00|UTC-6", "-06:00"),
        ("start|timezone", "2026-03-07 09:00|Europe/Paris", ""),
        ("start", "(UTC-06:00) 2026-03-07 09:00", "-06:00"),
        ("start", "Sat Mar 07 09:00:00 -0600 2026", "-06:00"),
        ("date|start_time", "2026-03-07|1899-12-31 09:00:00", ""),
        ("date|start_time", "2026-03-07T00:00:00Z|1899-12-31T09:00:00Z", ""),
        ("date|time", "2026-03-07|1/0/1900 9:00", ""),
        ("date|time", "2026-03-07|1970-01-01 09:00:00", ""),
        ("date|time", "46088|0.375", ""),
        ("start|time", "2026-03-07 00:00:00|09:00", ""),
        ("start|date|time", "2026-03-07 09:00|2026-03-07|T1", ""),
    ],
)
def test_a_start_wherever_its_parts_stand(headings, cells, expected):
    assert start(headings, cells) == NINE + expected


@pytest.mark.parametrize(
    ("headings", "cells", "cause"),
    [
        ("start|started", "2026-03-07 09:00|2026-03-10 09:00", "which is the start: start .* or started"),
        ("date|recording date|time", "2026-03-10|2026-03-07|9:00", "which is the start"),
        ("start date|start time", "2026-03-10 20:14:03|09:00", "which is the start"),
        ("start", "1899-12-31 09:00:00", "has no date"),
        ("start", "2026-03-07", "has no time of day"),
        ("date|time", "2026-03-07|0.25", "could be 0:25 or a spreadsheet's 06:00"),
        ("date|time", "2026-03-07|15:00.0", "not a whole date or time"),
        ("date|time", "2026-03-07|09:00 - 10:30", "not one time"),
        ("date|time", "2026-03-07|09:00-17:00", "no place has"),
        ("start|utc offset", "2026-03-07 09:00|-360", "as its offset from UTC"),
    ],
)
def test_a_doubtful_start_is_named(headings, cells, cause):
    assert re.search(f"row 2: .*{cause}", start(headings, cells))


def test_a_date_without_a_time_is_kept():
    (row,) = read("file,family,date\na.wav,1,2026-03-07 00:00:00").recordings
    assert (row.start, row.attributes) == (None, {"date": "2026-03-07"})


def test_a_workbook_with_a_time_on_day_zero(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["file", "family", "date", "time"])
    for clock in time(9), datetime(1899, 12, 31, 9):
        book.active.append(["a.wav", "1", datetime(2026, 3, 7), clock])
    book.save(tmp_path / "list.xlsx")
    assert [row.start.isoformat() for row in read_recording_list(tmp_path / "list.xlsx").recordings] == [
        NINE
    ] * 2


@pytest.mark.parametrize("names", ["participant_id,file_name,recording_date,start_time", "Q1,Q2,Q3,Q4"])
def test_qualtrics(names):
    listed = read(
        f"StartDate,EndDate,IPAddress,ResponseId,RecipientEmail,{names}\n"
        "Start Date,End Date,IP Address,Response ID,Recipient Email,Participant,File name,Date,Start time\n"
        + ",".join(['"{""ImportId"":""startDate"",""timeZone"":""America/Denver""}"'] * 9)
        + "\n2026-03-10 20:14:03,2026-03-10 20:15:00,192.0.2.1,R_1,a@example.org,007,a.wav,2026-03-07,09:00\n"
        "2026-03-11 08:00:00,2026-03-11 08:00:05,192.0.2.2,R_2,,,,,\n"
    )
    (row,) = listed.recordings
    assert (row.family, row.start.isoformat(), row.attributes, listed.problems) == ("007", NINE, {}, [])
    assert listed.notes == ["Rows of list.csv with no file, which were passed over: 1."]


def test_a_tidied_qualtrics_export():
    listed = read("StartDate,family,file,recording_date,time\n2026-03-10 20:14:03,1,a.wav,2026-03-07,9:00")
    assert listed.recordings[0].start.isoformat() == NINE


def test_redcap():
    listed = read(
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,family_income,sex,file_name,start,notes,"
        "visit_complete\n"
        "7,,,low,f,,,,\n7,visit,1,,,a.wav,2026-03-07 09:00,A cold,2\n7,visit,2,,,b.wav,,,2\n8,,,high,m,,,,\n"
    )
    assert [(row.family, row.family_attributes, row.attributes) for row in listed.recordings] == [
        ("7", {"income": "low"}, {"sex": "f", "notes": "A cold"}),
        ("7", {"income": "low"}, {"sex": "f"}),
    ]
    assert (listed.recordings[0].start.isoformat(), listed.problems) == (NINE, [])


@pytest.mark.parametrize(
    ("last", "families"), [("Sum,b.wav,4", ["A", "Sum"]), ("Total,002,", ["A", "Total"]), ("Sum,,3", ["A"])]
)
def test_a_family_may_be_called_sum(last, families):
    listed = read(f"family,file,hours\nA,a.wav,3\n{last}")
    assert ([row.family for row in listed.recordings], listed.problems) == (families, [])
    assert len(listed.notes) == 2 - len(families)


def test_valid_utf8_is_taken_as_such_and_another_encoding_is_named():
    rng = np.random.default_rng(0)
    for first in (0xE0, 0x3B1, 0x430, 0x5D0, 0x628, 0x915, 0x4E00):
        for name in ["כהן", *("".join(map(chr, first + rng.integers(22, size=3))) for _ in range(8))]:
            listed = read(f"file,family\na.wav,{name}\n")
            assert (listed.recordings[0].family, listed.notes) == (name, [])
    listed = read("file,family\na.wav,Müller\n".encode("cp1252"))
    assert (listed.recordings[0].family, "Windows-1252" in listed.notes[0]) == ("Müller", True)


def test_short_rows_take_no_room_for_the_headings_they_lack():
    text = "file,family," + ",".join(f"c{n}" for n in range(498)) + "\na.wav,1" * 3000
    tracemalloc.start()
    rows = read(text).recordings
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes / len(rows) < 2000  # 500 empty cells alone would take 4,000


def test_childprojects_overriding_tables_give_dates_and_discards_but_no_notes(tmp_path):
    for name, text in {
        "children.csv": "child_id,child_dob\nA,2000-01-01\nB,2000-01-01",
        "children/confidential/1.csv": "child_id,child_dob,name,discard\nA,2025-09-06,Ada,\nB,,Bo,1",
        "recordings.csv": "child_id,recording_filename,date_iso,start_time\n"
        "A,a.wav,2000-07-01,9:00\nA,b.wav,2000-07-02,9:00\nA,c.wav,2026-03-09,NA\nB,d.wav,2000-07-02,9:00",
        "recordings/0_true.csv": "recording_filename,date_iso,discard\na.wav,2026-03-07,0\nb.wav,NA,1",
        "recordings/1_older.csv": "recording_filename,date_iso,notes\na.wav,2026-01-01,secret",
    }.items():
        (tmp_path / "metadata" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "metadata" / name).write_text(text)
    listed = read_childproject(tmp_path)
    assert [(row.file.name, row.start, row.attributes) for row in listed.recordings] == [
        ("a.wav", datetime(2026, 3, 7, 9), {"age_months": "6.0"}),
        ("c.wav", None, {"date": "2026-03-09", "age_months": "6.0"}),
    ]
    assert (listed.problems, len(listed.notes)) == ([], 3)
