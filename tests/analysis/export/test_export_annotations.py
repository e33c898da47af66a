import shutil
import subprocess
from datetime import timedelta

import polars as pl
import pympi
import pytest
from praatio import textgrid

from core.analysis.export.annotations import ANNOTATIONS
from core.analysis.export.folder import export
from core.data.records import SpanKind
from core.library.upkeep.worker import work
from tests.owner import library_of
from tests.recordings import write_recording
from tests.scores import MORNING, add_scored, runs

CHAOS = [(0, 60, "None"), (60, 90, "High"), (120, 150, "High"), (150, 178.5, "Low")]
NAME = 'día "1"'


@pytest.fixture
def out(study, tmp_path):
    levels = runs((0, 1), (3, 1.5), (1, 0.5))
    session = add_scored(study, levels, name=NAME, sounds={"tv": [(8, 20), (80, 140)]}, duration_s=178.5)
    study.spans.mark(session, SpanKind.WITHDRAWN, 90, 120)
    add_scored(study, levels, MORNING + timedelta(1), name=NAME.upper())
    export(study, tmp_path / "out", list(ANNOTATIONS))
    return tmp_path / "out"


def test_praatio_reads_the_textgrid(out):
    assert sorted(path.name for path in (out / "textgrid/A").iterdir()) == [
        "DÍA _1_-2.TextGrid",
        "día _1_.TextGrid",
    ]
    grid = textgrid.openTextgrid(str(out / "textgrid/A/día _1_.TextGrid"), False, "error")
    assert grid.validate("error")
    assert [tuple(entry) for entry in grid.getTier("chaos").entries] == CHAOS
    assert [entry[:2] for entry in grid.getTier("tv").entries] == [(8, 20), (80, 88), (120, 140)]
    assert [tuple(entry) for entry in grid.getTier("marks").entries] == [(90, 120, "withdrawn")]
    assert "Models: builtin-2. Not validated" in grid.getTier("about").entries[0].label


def test_pympi_reads_the_eaf(out):
    document = pympi.Eaf(str(out / "eaf/A/día _1_.eaf"))
    found = document.get_annotation_data_for_tier("chaos")
    assert [(onset / 1000, offset / 1000, text) for onset, offset, text in found] == CHAOS
    assert document.get_annotation_data_for_tier("music") == []
    assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == './día "1".wav'


def test_audacity_labels(out):
    lines = (out / "audacity/A/día _1_.txt").read_text("utf-8").splitlines()
    assert lines[0].startswith("0.000000\t0.000000\tModel output from Hubbub")
    assert lines[1:3] == ["0.000000\t60.000000\tchaos: None", "8.000000\t20.000000\ttv"]


def test_childproject_ranges_skip_withdrawn_time(out):
    index = pl.read_csv(out / "childproject/hubbub_import.csv").filter(
        recording_filename=f"{NAME}.wav", set="hubbub_chaos"
    )
    assert index.select("range_onset", "range_offset").rows() == [(0, 90_000), (120_000, 178_500)]
    rows = pl.read_csv(out / "childproject/annotations/hubbub_chaos/raw" / index["raw_filename"][0])
    assert (len(rows), rows.row(12)[:3]) == (30, (60_000, 65_000, 3))


@pytest.fixture
def project(study, tmp_path):
    """A data set with subfolders and a duration in whole seconds, and our export copied into it."""
    project = tmp_path / "project"
    for seed, folder in enumerate("AB"):
        write_recording(project / "recordings/raw" / folder / "day.wav", 20.6, seed)
    (project / "metadata").mkdir()
    (project / "metadata/children.csv").write_text("experiment,child_id,child_dob\nhome,A,2025-11-01\n")
    (project / "metadata/recordings.csv").write_text(
        "experiment,child_id,date_iso,start_time,recording_device_type,recording_filename,duration\n"
        "home,A,2026-03-02,09:00,unknown,A/day.wav,20000\nhome,A,2026-03-03,09:00,unknown,B/day.wav,20599\n"
    )
    first, _ = study.intake.add(study.intake.from_childproject(project, timezone="UTC")).sessions
    work(library_of(study))
    study.spans.mark(first, SpanKind.WITHDRAWN, 8, 12)
    export(study, tmp_path / "out", ["childproject"])
    shutil.copytree(tmp_path / "out/childproject", project, dirs_exist_ok=True)
    return project


def test_childproject_ranges_keep_the_data_sets_folders_and_durations(project):
    index = pl.read_csv(project / "hubbub_import.csv").filter(set="hubbub_chaos")
    assert index.select("recording_filename", "range_onset", "range_offset").rows() == [
        ("A/day.wav", 0, 5000),
        ("A/day.wav", 15_000, 20_000),
        ("B/day.wav", 0, 20_599),
    ]


@pytest.mark.slow
def test_childproject_imports_the_sets(project, child_project):
    for command in (
        ["import-annotations", ".", "--annotations", "hubbub_import.csv"],
        ["validate", ".", "--ignore-recordings"],
    ):
        subprocess.run([child_project, *command], cwd=project, check=True)
    index = pl.read_csv(project / "metadata/annotations.csv")
    assert (len(index), index["error"].drop_nulls().to_list()) == (6, [])
    chaos = pl.read_csv(project / "annotations/hubbub_chaos/converted/B/day_0_20599.csv")
    assert chaos["segment_offset"].to_list() == [5000, 10_000, 15_000, 20_000, 20_599]
    assert chaos["chaos_level"].is_between(0, 3).all()
