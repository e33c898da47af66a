"""Adding from a spreadsheet or a ChildProject data set."""

import shutil

import pytest

from core.errors import HubbubError
from tests.adding import CHICAGO, NINE, PAUSED, layout
from tests.recordings import write_its, write_recording


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("start", "2026-03-07 9:00"),
        ("date,time", "2026-03-07,9:00"),
        ("start,time", "7 Mar 2026,9 am"),
        ("date", "2026-03-07T09:00"),
    ],
)
def test_a_start_in_one_column_or_two(study, stick, tmp_path, headings, cells):
    (tmp_path / "list.csv").write_text(f"file,family,{headings}\n{stick('a.wav')[0]},1,{cells}")
    assert study.intake.from_spreadsheet(tmp_path / "list.csv").requests[0].files[0].start == NINE


def test_a_spreadsheet_adds_a_study(study, stick, tmp_path):
    stick("007/a.wav", "007/b.wav", "NA/a.wav", "deep/down/c.wav", "NA/d.wav", "NA/e.wav", "NA/f.wav")
    (sheet := tmp_path / "stick" / "visits.csv").write_text(
        "File;Family;Date;Start time;Session;Time zone;Score;Family income;Notes\n"
        "C:\\Data\\007\\a.wav;007;25/03/2026;9:00;first;europe/paris;12,5;low;A cold\n"
        "007/b.wav;007;25/03/2026;9:05;first;;;;\n"
        "NA/a.wav;NA;07/03/2026;10:00;;;3;;\n"
        "C;NA;;;;;;;\n"
        "a.wav;NA;;;;;;;\n"
        "other/d.wav;NA;;;;;;;\n"
        "NA/a.wav;X;;;;;;;\n"
        "NA/e.wav;NA;07/03/2026;noonish;broken;;;;\n"
        "NA/f.wav;NA;07/03/2026;13:00;broken;;;;\n"
    )
    batch = study.intake.from_spreadsheet(sheet, timezone=CHICAGO)
    assert len(study.intake.preview(batch).plans) == 3
    assert study.families.all() == []
    added = study.intake.add(batch)
    first, second, third = added.sessions
    assert (first.name, layout(first)[1], first.local_start.isoformat()) == (
        "first",
        ("b.wav", 0, 12, 300),
        "2026-03-25T09:00:00+01:00",
    )
    assert (first.attributes, first.notes, first.family.attributes) == (
        {"Score": "12.5"},
        "A cold",
        {"income": "low"},
    )
    assert (second.family.name, second.local_start.isoformat()) == ("NA", "2026-03-07T10:00:00-06:00")
    assert (first.family.name, first.start_source, third.start) == ("007", "spreadsheet", None)
    causes = ["row 9: start", "row 6: there are 2 files", "row 7: other", "row 8: a.wav is also listed"]
    assert [cause in problem for cause, problem in zip(causes, added.problems, strict=True)] == [True] * 4


def test_the_public_childproject_example(study, test_data, tmp_path):
    folder = tmp_path / "set"
    shutil.copytree(
        test_data / "formats" / "childproject" / "metadata",
        folder / "metadata",
        copy_function=shutil.copyfile,
    )
    for seed, name in enumerate(["sound.wav", "sound2.wav", "sound3.wav"]):
        write_recording(folder / "recordings" / "raw" / name, 4, seed)
    added = study.intake.add(study.intake.from_childproject(folder, timezone="Europe/Paris"))
    (session,) = added.sessions
    assert (session.title, session.start_source, added.problems) == ("1: s1", "childproject", [])
    assert session.local_start.isoformat() == "2020-04-20T09:00:00+02:00"
    assert layout(session) == [("sound.wav", 0, 4, 0), ("sound2.wav", 0, 4, 86400)]
    assert (session.attributes["age_months"], session.notes) == ("27.6", "")


def test_childproject_offsets_and_its_files(study, tmp_path):
    for seed, name in enumerate("abc"):
        write_recording(tmp_path / "recordings" / "raw" / f"{name}.wav", 7, seed)
    for folder in ("metadata", "annotations/its/raw"):
        (tmp_path / folder).mkdir(parents=True)
    write_its(tmp_path / "annotations/its/raw/x.its", PAUSED)
    (tmp_path / "metadata/children.csv").write_text("child_id,child_dob\nNA,1000-01-01\n")
    (tmp_path / "metadata/recordings.csv").write_text(
        "child_id,recording_filename,date_iso,start_time,session_id,session_offset,its_filename,lena_recording_num\n"
        "NA,a.wav,2026-03-01,9:00,s,60000,NA,NA\nNA,b.wav,2026-03-01,9:00,s,0,,\nNA,c.wav,2026-03-01,NA,,,x.its,2\n"
    )
    lena, offset = study.intake.add(study.intake.from_childproject(tmp_path, timezone=CHICAGO)).sessions
    assert layout(offset) == [("b.wav", 0, 7, 0), ("a.wav", 0, 7, 60)]
    assert (lena.start_source, f"{lena.local_start:%d %T}", lena.family.name) == ("its", "07 09:10:00", "NA")


@pytest.mark.parametrize(
    ("stem", "second_start", "sessions"),
    [
        ("day_part", "", 1),
        ("rec", "2026-03-07 09:00", 1),
        ("rec", "", 2),
        ("day_part", "2026-03-09 09:00", 2),
    ],
)
def test_a_spreadsheet_joins_what_is_plainly_one_split_day(study, stick, stem, second_start, sessions):
    first, second = stick(f"{stem}1.wav", f"{stem}2.wav")
    sheet = first.with_name("list.csv")
    sheet.write_text(
        f"file,family,start\n{second.name},007,{second_start}\n{first.name},007,2026-03-07 09:00"
    )
    added = study.intake.add(study.intake.from_spreadsheet(sheet, timezone=CHICAGO))
    assert (len(added.sessions), added.problems) == (sessions, [])
    if sessions == 1:
        assert layout(added.sessions[0]) == [(first.name, 0, 12, 0), (second.name, 0, 12, 12)]
        assert f"{added.sessions[0].local_start:%T}" == "09:00:00"


def test_an_ambiguous_date_names_the_choice_that_settles_it(study, stick):
    sheet = stick("a.wav")[0].with_name("list.csv")
    sheet.write_text("file,family,start\na.wav,007,07/03/2026 09:00")
    assert "--dates" in study.intake.from_spreadsheet(sheet).problems[0]


def test_the_preview_says_when_an_encoding_was_assumed(study, stick):
    (path,) = stick("a.wav", duration_s=1)
    content = "file,family\na.wav,Zoë".encode("cp1252")
    preview = study.intake.preview(study.intake.from_spreadsheet(path.with_name("list.csv"), content=content))
    assert preview.plans[0].session.family.name == "Zoë"
    assert "1252" in " ".join(preview.notes)


def test_an_overriding_table_outside_the_allowed_folders_is_not_read(study, tmp_path):
    metadata = tmp_path / "set" / "metadata"
    (metadata / "recordings").mkdir(parents=True)
    (metadata / "children.csv").write_text("child_id\n1")
    for table in metadata / "recordings.csv", tmp_path / "private.csv":
        table.write_text("recording_filename,child_id\na.wav,1")
    (metadata / "recordings" / "0_dates.csv").symlink_to(tmp_path / "private.csv")
    study.server_folders.allow(tmp_path / "set")
    with pytest.raises(HubbubError, match="0_dates"):
        study.confined_intake.from_childproject(tmp_path / "set", timezone="UTC")
