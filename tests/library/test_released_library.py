"""A library that Hubbub 0.1.0 really wrote: see tests/released/make_library.py."""

import csv
import json
import shutil
import sys

import pytest

from core.analysis.export.folder import export
from core.errors import AccessError
from core.library.jobs import UNFINISHED
from core.library.library import Library
from core.library.upkeep.check import check, repair
from core.library.upkeep.worker import work
from tests.damage import cut_short, flip_bit, run_read_only, run_without_room
from tests.serving import REPOSITORY

RELEASED = REPOSITORY / "tests" / "released"
FIGURES = json.loads((RELEASED / "figures.json").read_text("utf-8"))


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(RELEASED / "library.zip", tmp_path / "released")
    return tmp_path / "released"


def value(text):
    try:
        return float(text)
    except ValueError:
        return text.lower()  # truth values may be spelt either way


def assert_released_figures(study, out):
    export(study, out, list(FIGURES["exports"]))
    for name, lines in FIGURES["exports"].items():
        rows = csv.DictReader((out / f"{name}.csv").read_text("utf-8-sig").splitlines())
        for row, released in zip(rows, csv.DictReader(lines), strict=True):
            expected = {column: value(text) for column, text in released.items()}
            if expected.get("models") == "builtin":  # the same set, now named with its generation
                expected["models"] = "builtin-1"
            assert {column: value(row[column]) for column in released} == pytest.approx(expected, abs=1e-5)


def test_it_opens_whole(folder):
    library = Library(folder)
    study = library.study()
    assert [list(row) for row in study.activity().select("user", "action").rows()] == FIGURES["log"]
    morning, queued, joined, undated = sessions = study.sessions.all()
    assert [[part.recording.name for part in one.parts] for one in sessions] == [
        ["morning.ogg"],
        ["queued.ogg"],
        ["REC001.ogg", "REC002.ogg"],
        ["undated.ogg"],
    ]
    assert [(span.kind, span.onset_s, span.offset_s, span.note) for span in study.spans.of(morning)] == [
        ("sleep", 0, 10, "A nap"),
        ("excluded", 60, 65, "Off the child"),
        ("withdrawn", 70, 80, ""),
    ]
    assert study.labels.table()["label"].to_list() == list("0123" * 6)
    assert [job.session for job in study.jobs.all(*UNFINISHED)] == [queued]
    assert len(study.audio.listen(joined, 8, 12)[0]) == 4 * 8000
    forest = library.registry.model_set("builtin-1", chaos="our-forest")
    levels = [
        study.results.timeline(one, forest).segments["model_level"] for one in (morning, joined, undated)
    ]
    assert list(map(list, levels)) == FIGURES["forest_levels"]
    assert library.sign_ins.check_password("ada", "a long password").runs_library
    clinician = library.study(user=library.sign_ins.check_password("cy", "a long password"))
    assert [family.name for family in clinician.families.all()] == ["007"]
    with pytest.raises(AccessError):
        clinician.hourly_sums.of([joined])
    assert [one.text for one in check(library) if one.is_damage] == []


@pytest.mark.parametrize("without", [None, "audio"])
def test_it_gives_the_released_figures_before_and_after_it_is_sealed(folder, tmp_path, without):
    if without:
        shutil.rmtree(folder / without)
    assert_released_figures(Library(folder).study(), tmp_path / "before")
    repair(Library(folder), [])
    shutil.rmtree(folder / "derived")
    assert_released_figures(Library(folder).study(), tmp_path / "after")


def test_its_queued_job_is_done_and_later_damage_is_seen(folder):
    library = Library(folder)
    study = library.study()
    assert work(library).problems == []
    assert all(map(study.results.is_scored, study.sessions.all()))
    morning, *_, undated = (library.scores[one.recordings[0].content_hash] for one in study.sessions.all())
    flip_bit(morning.path("signals-1"))
    cut_short(undated.path("signals-1"))
    assert sum("cannot be made again" in one.text for one in check(library)) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs util-linux")
@pytest.mark.slow
def test_it_is_listed_and_backed_up_where_it_cannot_be_migrated(folder, tmp_path):
    before = (folder / "catalog.sqlite").read_bytes()
    for run, words in (run_read_only, "is read-only"), (run_without_room, "disk is full"):
        listed = run(folder, "sessions", "list")
        assert (listed.returncode, "undated" in listed.stdout) == (0, True), listed.stderr
        refused = run(folder, "sessions", "accept", "1")  # a deletion would erase files to make room
        assert (refused.returncode, words in refused.stderr) == (1, True), refused.stderr
    copied = run_read_only(folder, "backup", tmp_path / "copy")
    assert copied.returncode == 0, copied.stderr
    assert (folder / "catalog.sqlite").read_bytes() == before
    assert_released_figures(Library(tmp_path / "copy").study(), tmp_path / "out")
