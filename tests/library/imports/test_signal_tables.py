"""Sensors' tables, as their programs and people save them."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import polars as pl
import pytest

from core.errors import HubbubError
from core.formats.tracks import long_table
from core.library.imports.tracks import import_tracks
from tests.scores import MORNING, add_scored, runs

CHICAGO = ZoneInfo("America/Chicago")
START = MORNING.replace(tzinfo=CHICAGO)
SAMPLES = [(10, 100.5), (10.5, 101), (11, None), (11.5, 1234.5)]
EXPECTED = [(10, 10.5, 100.5), (10.5, 11, 101), (11.5, 12, 1234.5)]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(long_table, "PIECE_CHARACTERS", 900)


@pytest.fixture
def session(study):
    return add_scored(study, runs((1, 2)))


def imported(study, text, name="HR", **options):
    content = text if isinstance(text, bytes) else text.encode()
    (stored, *_) = import_tracks(study, "sensor.csv", content, **options).stored
    rows = study.tracks.rows(stored.sessions[0], name)
    return rows.with_columns(pl.col("onset_s", "offset_s").round(3)).rows()


def table(heading, time_of, separator=",", value_of=str):
    lines = (
        f"{time_of(START + timedelta(seconds=at_s), at_s)}{separator}{value_of(value) if value else ''}"
        for at_s, value in SAMPLES
    )
    return "\n".join([heading, *lines]) + "\n"


ISO = table("time,HR (bpm)", lambda at, _: f"{at:%F %T.%f}")
SPELLINGS = {
    "iso": ISO,
    "utc": table("timestamp,HR", lambda at, _: f"{at.astimezone(UTC):%FT%T.%f}Z"),
    "offset": table("DateTime,HR", lambda at, _: at.isoformat()),
    "zone in heading": table("Time (UTC),HR", lambda at, _: f"{at.astimezone(UTC):%F %T.%f}"),
    "date apart": table("Date,Time,HR", lambda at, _: f"{at:%d %b %Y,%I:%M:%S.%f %p}"),
    "time of day": table("time\tHR", lambda at, _: f"{at:%T.%f}", "\t"),
    "german": table("Time;HR", lambda at, _: f"{at:%d.%m.%Y %T,%f}", ";", lambda v: str(v).replace(".", ",")),
    "unix": table("t,HR", lambda at, _: at.timestamp()),
    "unix ms": table("timestamp,HR", lambda at, _: round(at.timestamp() * 1e3)),
    "unix ns": table("timestamp,HR", lambda at, _: round(at.timestamp() * 1e3) * 10**6),
    "seconds": table("seconds,HR", lambda _, at_s: at_s),
    "ms": table("time_ms,HR", lambda _, at_s: at_s * 1000),
    "elapsed": table("Elapsed time,HR", lambda _, at_s: f"0:00:{at_s}"),
    "from R": table('"","time","HR"', lambda at, at_s: f'"{at_s}","{at:%F %T.%f}"').replace(",\n", ",NA\n"),
    "grouped": table("seconds,HR", lambda _, at_s: at_s, value_of='"{:,}"'.format),
    "titles": f"Monitor 7\nStart time,09:00\n\n{ISO}\n# end\n".replace("\n", "\r\n"),
    "utf-16": ISO.encode("utf-16"),
    "lost beat": ISO.replace(",\n", ",0\n"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_samples(study, session, spelling):
    assert imported(study, SPELLINGS[spelling]) == EXPECTED


def test_a_workbook(study, session, tmp_path):
    book = openpyxl.Workbook()
    for row in [("Time", "HR"), *((MORNING + timedelta(seconds=at_s), value) for at_s, value in SAMPLES)]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert imported(study, (tmp_path / "book.xlsx").read_bytes()) == EXPECTED


def night(study, start, zone=CHICAGO, form="%F %T"):
    """Four hours from 23:30, and a table whose values are the true elapsed seconds."""
    session = add_scored(study, runs((1, 240)), start)
    at = [(session.start + timedelta(seconds=at_s), at_s) for at_s in range(0, 14400, 90)]
    return "time,Truth\n" + "".join(f"{moment.astimezone(zone):{form}},{at_s}\n" for moment, at_s in at)


@pytest.mark.parametrize("start", [datetime(2026, 3, 7, 23, 30), datetime(2026, 10, 31, 23, 30)])
@pytest.mark.parametrize("form", ["%F %T", "%T", "%F %T%z"])
def test_a_signal_across_a_clock_change_lands_on_the_right_seconds(study, start, form):
    rows = imported(study, night(study, start, form=form), "truth")
    assert rows == [(at_s, at_s + 90, at_s) for at_s in range(0, 14400, 90)]


@pytest.mark.parametrize(
    ("start", "zone", "offset", "cause"),
    [
        (datetime(2026, 3, 7, 23, 30), "Etc/GMT+6", "-06:00", "row 102: there was no 02:00"),
        (datetime(2026, 10, 31, 23, 30), "Etc/GMT+5", "UTC-5", "row 102: the hour around 02:00"),
    ],
)
def test_a_sensor_that_ignored_the_clock_change_needs_its_offset(study, start, zone, offset, cause):
    text = night(study, start, ZoneInfo(zone))
    with pytest.raises(HubbubError, match=cause):
        imported(study, text)
    assert all(onset_s == value for onset_s, _, value in imported(study, text, "truth", timezone=offset))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("100,12o", 'HR "12o" is not a number'),
        ("100,inf", 'HR "inf" is not a number'),
        ("98.5,120", "its time is earlier"),
        (",120", "seconds is empty"),
        ("100,120,7", "it has more cells"),
        ('100,"120', "a quote mark"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_kept(study, library, session, monkeypatch, line, cause):
    monkeypatch.setattr(long_table, "HEAD_BYTES", 200)
    lines = [f"{at_s},120.000" for at_s in range(120)]
    lines[100] = line
    with pytest.raises(HubbubError, match=f"sensor.csv, row 104: {cause}"):
        imported(study, "\n".join(["A title", "seconds,HR", "", *lines]))
    assert (study.sessions.get(session.id).tracks, list(library.folders.tracks.glob("*"))) == ([], [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,HR\n02/03/2026 09:00:00,1\n02/03/2026 09:00:01,1", "--dates"),
        ("time,HR\n00:00:01,1\n00:00:02,1", "--times"),
        ("time,HR\n46083.375,1\n46083.376,1", "a spreadsheet's date"),
        ("time,HR\n2026-03-02 15:00:00,1\n2026-03-02 15:00:01,1", "when nothing was recorded"),
        ("id,seconds,HR\nA,0,1\nB,1,1", "row 3: it is of another family"),
        ("id,seconds,HR\nB,0,1\nB,1,1", "is of 'B', not of the family 'A'"),
        ("start,end,Sleep\n0,10,wake\n5,20,sleep", "row 3: it starts before"),
        ("when,HR\n0,1", "no column named time"),
        ("seconds,HR\n", "no rows"),
        ("seconds,HR\n0,\n1,", "at least two rows"),
    ],
)
def test_what_could_be_read_two_ways_or_not_at_all_is_refused(study, session, text, cause):
    with pytest.raises(HubbubError, match=cause):
        imported(study, text)


def test_fast_samples_are_averaged_and_a_slow_column_keeps_its_own_step(study, session):
    values = np.random.default_rng(0).normal(size=500).round(3)
    lines = (f"{index / 50},{value},{'' if index % 50 else 90},Ann" for index, value in enumerate(values))
    result = import_tracks(study, "a.csv", "\n".join(["seconds,Motion (g),HR,Name", *lines]).encode())
    assert [one.track.name for one in result.stored] == ["Motion", "HR"]
    assert study.tracks.rows(session, "motion")["value"].to_numpy() == pytest.approx(
        values.reshape(-1, 5).mean(axis=1)
    )
    assert study.tracks.rows(session, "hr").rows() == [(at_s, at_s + 1, 90) for at_s in range(10)]


@pytest.mark.parametrize(
    "text",
    [
        "start,end,Sleep\n2026-03-02 09:00:00,09:00:30,Wake\n2026-03-02 09:00:30,09:01:40,REM",
        "seconds,Sleep\n0,wake\n30,REM\n100,wake",
        "seconds,Sleep\n"
        + "".join(f"{at_s},{'WAKE' if at_s < 30 else 'rem'}\n" for at_s in range(0, 100, 10)),
    ],
)
def test_states_as_intervals_changes_or_epochs(study, session, text):
    seconds = {"wake": 0, "rem": 0}
    for onset_s, offset_s, state in imported(study, text, "sleep"):
        seconds[state] += offset_s - onset_s
    assert seconds == {"wake": 30, "rem": 70}


def test_a_table_of_several_days_goes_to_each_session_of_its_family(study, session):
    later = add_scored(study, runs((1, 2)), MORNING + timedelta(days=1))
    add_scored(study, runs((1, 2)), MORNING + timedelta(days=5))
    add_scored(study, runs((1, 2)), family="B")
    text = "time,HR\n" + "".join(f"2026-03-0{day} 09:00:0{at},{day}\n" for day in (2, 3) for at in range(3))
    with pytest.raises(HubbubError, match="cannot tell which recording"):
        import_tracks(study, "heart.csv", text.encode())
    (stored,) = import_tracks(study, "a_heart.csv", text.encode(), offset_s=2).stored
    assert [one.id for one in stored.sessions] == [session.id, later.id]
    assert study.tracks.rows(later, "hr").rows() == [(2, 3, 3), (3, 4, 3), (4, 5, 3)]
    assert "there already" in import_tracks(study, "a_heart.csv", text.encode()).summary
