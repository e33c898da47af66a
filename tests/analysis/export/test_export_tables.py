import csv
import json
from datetime import datetime, timedelta

import openpyxl
import polars as pl
import pyarrow.parquet
import pytest

from core.analysis.export.annotations import ANNOTATIONS
from core.analysis.export.contents import TABLES
from core.analysis.export.folder import export
from core.analysis.summaries.dictionary import DICTIONARY
from core.analysis.summaries.selection import Scope
from core.data.records import SpanKind
from core.errors import AccessError, HubbubError
from core.formats import table_writers
from core.library.access.permissions import Role
from core.library.derived.period_sums import Omit
from tests.owner import library_of
from tests.scores import add_scored, runs
from tests.serving import REPOSITORY, run_hubbub


@pytest.fixture
def sessions(study):
    """Across a clock change with a pause and marks; overlapping that; and without a start."""
    levels, start = runs((1, 40), (3, 10), (2, 30)), datetime(2026, 3, 8, 1, 20, 7)
    details = {"sounds": {"tv": [(2400, 3600)], "cry": [(2400, 2520)]}, "about": {"Age (months)": "4"}}
    first = add_scored(
        study, levels, start, parts=[(0, 3002, 0), (3002, 4800, 3600)], attributes={"visit": "1"}, **details
    )
    study.spans.mark(first, SpanKind.EXCLUDED, 60, 120)
    study.spans.mark(first, SpanKind.WITHDRAWN, 2700, 2760)
    second = add_scored(
        study, runs((0, 20)), start + timedelta(minutes=30), name="copy", attributes={"visit": "2"}
    )
    return first, second, add_scored(study, runs((3, 7)), None, "B", duration_s=418.5)


def read(folder, name):
    return pl.read_csv(folder / f"{name}.csv", infer_schema_length=None)


@pytest.mark.parametrize("omit", [Omit.NOTHING, Omit.CRYING])
def test_every_table_gives_the_same_minutes(study, sessions, tmp_path, omit):
    export(study, tmp_path, list(TABLES), scope=Scope(omit=omit))
    high_min = 10 - 1 + 418.5 / 60 - 2 * bool(omit)
    for name in ("minutes", "five_minutes", "hourly", "daily", "families"):
        table = read(tmp_path, name)
        assert table["chaos_high_min"].sum() == pytest.approx(high_min), name
        assert table["tv_min"].sum() == pytest.approx(19 - 2 * bool(omit)), name
        assert table["recorded_min"].sum() == pytest.approx(100 + 418.5 / 60), name
        parts = pl.sum_horizontal("^(excluded|overlap|outside_daytime|left_out_days|omitted|counted)_min$")
        assert table.select(parts).to_series().to_list() == pytest.approx(
            table["recorded_min"].to_list(), abs=1e-4
        )
    for name in ("segments", "joined"):
        rows = read(tmp_path, name).filter(
            ~pl.col("excluded"), ~pl.col("overlap"), ~(pl.col("infant_cry") & bool(omit)), chaos_level=3
        )
        assert (rows["offset_s"] - rows["onset_s"]).sum() / 60 == pytest.approx(high_min), name


def test_segments_and_tags_have_the_fixed_columns_and_both_clocks(study, sessions, tmp_path):
    export(study, tmp_path)
    segments, tags = read(tmp_path, "segments"), read(tmp_path, "tags")
    assert ",".join(segments.columns[:12]) == (
        "onset_s,offset_s,chaos_level,model_level,p0,p1,p2,p3,level_dbfs,peak_dbfs,candidate,infant_cry"
    )
    assert ",".join(tags.columns[:10]) == (
        "onset_s,offset_s,tag,child_voice,adult_speech,tv,percussive,white_noise,music,appliance"
    )
    assert (len(segments), len(tags)) == (960 + 240 + 84, 1200 + 300 + 105)
    clocks = segments.filter(session_id=sessions[0].id).rows_by_key("onset_s", named=True, unique=True)
    assert [(clocks[at]["utc_time"], clocks[at]["local_time"]) for at in (0, 2400, 3005)] == [
        ("2026-03-08T07:20:07.000+00:00", "2026-03-08T01:20:07.000-06:00"),
        ("2026-03-08T08:00:07.000+00:00", "2026-03-08T03:00:07.000-05:00"),
        ("2026-03-08T08:20:10.000+00:00", "2026-03-08T03:20:10.000-05:00"),
    ]
    last = segments.row(-1, named=True)
    assert (last["family"], last["file"], last["offset_s"], last["utc_time"], last["local_time"]) == (
        "B",
        "day.wav",
        418.5,
        None,
        None,
    )


def test_the_joined_table_tiles_recorded_time(study, sessions, tmp_path):
    export(study, tmp_path, ["joined"], "parquet", sessions=sessions[:1])
    rows = pl.read_parquet(tmp_path / "joined.parquet")
    assert rows["onset_s"][:6].to_list() == [0, 4, 5, 8, 10, 12]
    gaps = (rows["utc_time"].shift(-1) - rows["utc_end"]).dt.total_seconds()
    assert gaps.filter(gaps != 0).to_list() == [598]


def test_the_daily_table_says_what_it_leaves_out(study, sessions, tmp_path):
    export(study, tmp_path)
    night, undated = read(tmp_path, "daily").rows(named=True)
    assert (night["outside_daytime_min"], night["counted_min"], night["chaos_high_min"]) == (78, 0, None)
    assert (night["included"], night["session"], night["session_visit"], night["family_age_months"]) == (
        False,
        "day; copy",
        "1; 2",
        4,
    )
    assert (undated["date"], undated["daytime"], undated["chaos_high_share"]) == (None, "whole session", 1)
    assert len(read(tmp_path, "left_out")) == 3
    assert read(tmp_path, "hourly")["hour"].to_list() == [1, 1, 3, 3, None]


def test_no_withdrawn_score_or_server_path_leaves(study, sessions, tmp_path):
    export(study, out := tmp_path / "out", [*TABLES, *ANNOTATIONS])
    for name in ("segments", "tags", "joined"):
        rows = read(out, name).filter(pl.col("onset_s").is_between(2700, 2759), session_id=sessions[0].id)
        scores = rows.select("^(chaos_level|p\\d|.*_dbfs|infant_cry|candidate|tag|tv|has_tv)$")
        assert len(rows) > 10
        assert rows["excluded"].all()
        assert scores.count().sum_horizontal().item() == 0
    for path in out.rglob("*.*"):
        assert "server-folder" not in path.read_text("utf-8")
        assert str(tmp_path) not in path.read_text("utf-8")


def test_the_dictionary_and_the_docs_define_every_column(study, sessions, tmp_path):
    export(study, tmp_path, list(TABLES))
    defined = read(tmp_path, "data_dictionary")
    for name in TABLES:
        assert defined.filter(table=name)["column"].to_list() == read(tmp_path, name).columns
    assert DICTIONARY.keys() <= set(defined["column"])
    docs = (REPOSITORY / "docs/researchers.md").read_text("utf-8")
    assert [name for name in (*TABLES, *ANNOTATIONS) if f"`{name}`" not in docs] == []


def test_each_format_holds_the_same_table_and_what_made_it(library, tmp_path):
    study = library.create_study("trial", simulated=True)
    add_scored(study, runs((1, 200), (3, 50)), about={"id": "007", "score": "-1.5"})
    for file_format in table_writers.WRITERS:
        export(study, tmp_path / file_format, ["daily"], file_format)
    [stored] = pl.read_parquet(parquet := tmp_path / "parquet/daily.parquet").rows(named=True)
    assert (stored["chaos_high_share"], stored["family_id"], stored["family_score"], stored["simulated"]) == (
        0.2,
        "007",
        -1.5,
        True,
    )
    book = openpyxl.load_workbook(tmp_path / "xlsx/daily.xlsx")
    assert dict(zip(*book["data"].values, strict=True)) == stored | {"date": datetime(2026, 3, 2)}
    assert pl.read_csv(tmp_path / "csv/daily.csv", schema=pl.read_parquet_schema(parquet)).rows(
        named=True
    ) == [stored]
    about = json.loads(pyarrow.parquet.read_schema(parquet).metadata[b"hubbub"])
    assert about["models"]["chaos"]["sha256"] == study.models.chaos.card.weights
    assert about["settings"]["daytime_start_hour"] == 7
    assert about["methods"] == dict(book["about"].values)["methods"]
    assert about["methods"].startswith("Simulated homes")
    assert "Khante et al. (2023)" in about["methods"]


@pytest.mark.parametrize("name", ["=1+1", "<b>x</b>", "{=1+1}", "@cmd", '../"王", y'])
def test_names_stay_text(study, tmp_path, name):
    add_scored(study, runs((1, 1)), family=name, name="-day", about={"=x": "+1+1", "x": "1"}, notes="=2")
    export(study, out := tmp_path / "out", ["sessions", "textgrid"])
    export(study, tmp_path / "excel", ["daily"], "xlsx")
    [row] = csv.DictReader((out / "sessions.csv").read_text("utf-8").splitlines())
    assert row["family"] == ("'" + name if name[0] in "=@" else name)
    assert (row["session"], row["notes"], row["family_x"], row["family_x_2"]) == (
        "'-day",
        "'=2",
        "'+1+1",
        "1",
    )
    sheet = openpyxl.load_workbook(tmp_path / "excel/daily.xlsx")["data"]
    assert sheet["A2"].value == name
    assert "f" not in {cell.data_type for cell in sheet[2]}
    assert [path.parent.parent for path in tmp_path.rglob("*.TextGrid")] == [out / "textgrid"]


def test_exporting_needs_permission_and_is_logged(library, study, sessions, tmp_path):
    library.accounts().add("boss", "a long password", runs_library=True)
    user = library.accounts().add("cleo", "a long password")
    study.members.set("cleo", Role.CLINICIAN, families=["A"])
    with pytest.raises(AccessError):
        export(library.study(user=user), tmp_path / "out")
    with pytest.raises(HubbubError, match="'weekly' cannot be exported"):
        export(study, tmp_path / "out", ["weekly"])
    assert not (tmp_path / "out").exists()
    export(study, tmp_path / "out", ["daily"])
    assert study.activity().select("action", "subject").row(0) == ("exported", "daily of 3 sessions: A, B")


def test_the_command(study, sessions, tmp_path):
    common = "export", "--library", library_of(study).folders.root, "--out", tmp_path / "out"
    done = run_hubbub(*common, "--family", "A", "--without", "Crying,steady-noise", "--all-hours")
    assert done.returncode == 0, done.stderr
    assert read(tmp_path / "out", "daily").select("family", "chaos_high_min").rows() == [("A", 7)]
    assert {"segments", "tags", "hourly", "data_dictionary"} < {
        path.stem for path in (tmp_path / "out").iterdir()
    }
    refused = run_hubbub(*common, "--without", "naps")
    assert (refused.returncode, refused.stderr[:26]) == (1, "'naps' cannot be left out.")
