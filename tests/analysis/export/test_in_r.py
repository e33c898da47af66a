"""Our CSV files in the programs that researchers use. Parquet says what each column should be."""

import re
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest

import hubbub
from core.analysis.evaluation.files import evaluate_study, write_evaluation
from core.analysis.export.contents import TABLES
from core.analysis.export.folder import export
from core.analysis.summaries.selection import Scope
from core.data.records import SpanKind
from core.library.library import Library
from tests.labelling import label
from tests.r import run_r
from tests.recordings import write_recording
from tests.scores import add_scored, runs
from tests.serving import REPOSITORY


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Exported once: the tests only read the tables."""
    tmp_path = tmp_path_factory.mktemp("exported")
    study = Library(tmp_path / "library").study()
    start = datetime(2026, 3, 2, 9, 0)
    day = add_scored(study, runs((1, 230), (3, 30)), start, "007", notes='Zoë\'s "nap",\nthen #2')
    study.spans.mark(day, SpanKind.WITHDRAWN, 60, 120)
    add_scored(study, runs((2, 2)), start, "010", about={"Age (months)": "4"})
    add_scored(study, runs((0, 1)), None, "1e3")
    export(study, tmp_path / "tables", [*TABLES, "childproject"])
    export(study, tmp_path / "typed", list(TABLES), "parquet")
    return tmp_path


@pytest.mark.slow
def test_the_documented_lines_run_in_r(folder):
    [lines] = re.findall(
        r"```r\n(.*?)```", (REPOSITORY / "docs/researchers.md").read_text("utf-8"), re.DOTALL
    )
    shown = "daily$family, days$family, format(as.numeric(hourly$utc_time[1])), sum(is.na(hourly$utc_time))"
    first_hour = f"{datetime(2026, 3, 2, 15, tzinfo=UTC).timestamp():.0f}"
    assert run_r(folder, f"{lines}writeLines(c({shown}))") == ["007", "010", "1e3", "007", first_hour, "1"]


def test_r_reads_every_column_as_what_it_is(folder):
    script = """
    for (name in c(%s)) {
      path <- sprintf("tables/%%s.csv", name)
      has_family <- "family" %%in%% names(read.csv(path, nrows = 1))
      table <- read.csv(path, na.strings = "", colClasses = if (has_family) c(family = "character") else NA)
      for (column in names(table)) {
        values <- table[[column]]
        total <- if (is.character(values)) sum(nchar(values), na.rm = TRUE) else sum(values, na.rm = TRUE)
        cat(name, column, mode(values), sum(is.na(values)), sprintf("%%.6f", total), "\n")
      }
    }"""
    read = [line.split() for line in run_r(folder, script % ", ".join(f'"{name}"' for name in TABLES))]
    typed = [(name, one) for name in TABLES for one in pl.read_parquet(folder / f"typed/{name}.parquet")]
    for (name, column), (*where, mode, missing, total) in zip(typed, read, strict=True):
        assert (where, int(missing)) == ([name, column.name], column.null_count())
        if not column.count() or column.dtype.is_temporal():
            continue
        if column.dtype == pl.String:
            expected = "character", column.str.len_chars().sum()
        else:
            expected = "logical" if column.dtype == pl.Boolean else "numeric", column.sum()
        assert (mode, float(total)) == pytest.approx(expected), where


def test_r_reads_the_childproject_rows(folder):
    path = "tables/childproject/annotations/hubbub_chaos/raw/day.csv"
    assert run_r(folder, f'cat(nrow(subset(read.csv("{path}"), !excluded & !sleep)))') == [str(259 * 12)]


def test_r_reads_one_off_scores_and_evaluations(study, tmp_path):
    scored = hubbub.score(write_recording(tmp_path / "day.wav", 20))
    scored.write(tmp_path)
    session = add_scored(study, runs((1, 1)), family="007")
    study.labels.add([label(session, 1, 0, 45), label(session, 2, 45, 60)])
    write_evaluation(study, evaluate_study(study), tmp_path)
    script = """
    segments <- read.csv("segments.csv")
    metrics <- read.csv("metrics.csv")
    own <- subset(metrics, family == "007" & subset == "all")
    cat(sum(!segments$candidate), mode(segments$infant_cry), mode(read.csv("tags.csv")$tv), own$accuracy)
    """
    assert run_r(tmp_path, script) == [f"{4 - scored.segments['candidate'].sum()} logical numeric 0.75"]


def test_pandas_and_polars_read_booleans_too(folder):
    for name in TABLES:
        for column in pl.read_parquet(folder / f"typed/{name}.parquet").select(pl.col(pl.Boolean)):
            path, expected = folder / f"tables/{name}.csv", column.to_list()
            assert pl.read_csv(path, columns=[column.name])[column.name].to_list() == expected
            in_pandas = pd.read_csv(path, usecols=[column.name])[column.name]
            assert [None if pd.isna(value) else value for value in in_pandas] == expected


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_the_script_loads_every_table_and_fits_a_mixed_model(study, tmp_path, file_format):
    high_minutes = {"007": (3, 6), "-x": (9, 15), "1e3": (18, 21), "NA": (27, 33)}
    for family, days in high_minutes.items():
        for day, high_min in enumerate(days):
            start, about = datetime(2026, 3 + day, 2, 9), {"Größe": "010"}
            levels, age = runs((3, high_min), (1, 60 - high_min)), {"age_months": str(3 + day)}
            session = add_scored(study, levels, start, family, about=about, attributes=age)
    study.labels.add([label(session, 2, 10, 15)])
    out, what = tmp_path / "my tables", ["daily", "hourly", "sessions", "labels", "episodes"]
    export(study, out, what, file_format, scope=Scope())
    shown = """
    invisible(capture.output(source("my tables/load_tables.R", chdir = TRUE)))
    with(tables$daily, cat(unique(family), family_größe[1], class(date), class(included), class(flags), "\n"))
    cat(format(tables$hourly$utc_time[1]), class(tables$labels$label), tables$labels$onset_s, "\n")
    cat(round(nlme::fixef(model)[["age_months"]], 4), model$dims$ngrps[["family"]])
    """
    assert [line.strip() for line in run_r(tmp_path, shown)] == [
        "-x 007 1e3 NA 010 Date logical character",
        "2026-03-02 15:00:00 character 10",
        "7.5 4",  # 4.5 more minutes in 60, on average
    ]


def test_the_script_says_when_there_is_nothing_to_model(study, tmp_path):
    add_scored(study, runs((1, 1)))
    export(study, tmp_path / "no labels", ["labels", "segments", "tags"])
    printed = run_r(tmp_path, 'system2("Rscript", shQuote("no labels/load_tables.R"))')
    assert printed[0].startswith("The tables are loaded")
