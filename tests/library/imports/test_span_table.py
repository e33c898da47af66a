from datetime import timedelta

import pytest

from core.errors import HubbubError
from core.library.imports.spans import import_spans
from tests.scores import MORNING, add_scored, runs


@pytest.fixture
def session(study):
    return add_scored(study, runs((1, 20 * 60)), family="007")


def marked(study, session):
    return [(span.kind, span.onset_s / 3600, span.offset_s / 3600) for span in study.spans.of(session)]


@pytest.mark.parametrize(
    "text",
    [
        "family,start,end,kind\n007,2026-03-02 13:00,2026-03-02 14:30,\n"
        "007,2026-03-02 23:00,2026-03-03 01:00,excluded",
        "Diary\n\nFamily ID;Date;From;To;Type\n007;2026-03-02;13:00;14:30;Nap\n\n"
        "007;2026-03-02;23:00;01:00;EXCLUDE",
        "family\tdate\tstart\tend\tkind\n007\t2 March 2026\t1:00 pm\t2:30 pm\tsleep\n"
        "007\t2 March 2026\t11 pm\t1 am\texcluded",
    ],
)
def test_a_diary_is_marked_once(study, session, tmp_path, text):
    (path := tmp_path / "diary.csv").write_text(text)
    assert import_spans(study, path)[:2] == (2, [])
    assert import_spans(study, path)[:2] == (0, [])
    assert marked(study, session) == [("sleep", 4, 5.5), ("excluded", 14, 16)]


def test_a_redcap_diary_is_read_and_an_assumed_encoding_is_named(study, session, tmp_path):
    content = "record_id,start,end,note\n007,2026-03-02 13:00,14:00,Chez mémé".encode("cp1252")
    [note] = import_spans(study, tmp_path / "diary.csv", content=content).notes
    assert "1252" in note
    assert [span.note for span in study.spans.of(session)] == ["Chez mémé"]


def test_a_row_marks_every_session_it_touches_and_unrecorded_rows_are_named(study, session, tmp_path):
    later = add_scored(study, runs((1, 60)), MORNING + timedelta(hours=21), "007")
    content = b"family,start,end\n007,2026-03-03 04:00,06:30\n007,2026-03-09 13:00,14:00"
    assert import_spans(study, tmp_path / "diary.csv", content=content) == (2, [3], [])
    assert (marked(study, session), marked(study, later)) == ([("sleep", 19, 20)], [("sleep", 0, 0.5)])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("7,2026-03-02 13:00,14:00,", 'no family "7"'),
        ("007,13:00,14:00,", "needs a date"),
        ("007,2026-03-02 12:30,2:00,", "24-hour clock"),
        ("007,2026-03-02 13:00,2026-03-02 12:00,", "after start"),
        ("007,2026-03-02 13:00,14:00,withdrawn", "neither sleep nor excluded"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_marked(study, session, tmp_path, row, cause):
    content = f"family,start,end,kind\n007,2026-03-02 10:00,11:00,\n{row}".encode()
    with pytest.raises(HubbubError, match=f"diary.csv, row 3: .*{cause}"):
        import_spans(study, tmp_path / "diary.csv", content=content)
    assert marked(study, session) == []
