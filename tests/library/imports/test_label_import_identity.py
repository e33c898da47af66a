"""Imports that share a name, a file or some rows."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from core.errors import AccessError, HubbubError
from core.formats.annotations.reading import read_annotations
from core.library.imports.earlier_labels import EarlierImportError
from core.library.imports.label_options import ImportOptions
from core.library.imports.labels import import_labels
from core.library.library import Library
from dashboard.cli import app
from tests.labelling import label, member
from tests.recordings import write_recording
from tests.serving import REPOSITORY

HEADER = "audio,onset_s,offset_s,label\n"
WEEK_1, WEEK_2 = "a,0,5,1\na,5,9,tv\n", "b,0,5,2\n"


@pytest.fixture(autouse=True)
def sessions(study, tmp_path):
    family = study.families.create("007", "UTC")
    paths = [write_recording(tmp_path / f"{name}.wav", 20, seed) for seed, name in enumerate("ab")]
    return [study.sessions.add(path, family) for path in paths]


def bring(study, rows, name="labels.csv", **options):
    file = read_annotations(Path(name), (HEADER + rows).encode())
    return import_labels(study, file, ImportOptions(**options))


def stored(study):
    return study.labels.table().select("label", "coder").rows()


def test_two_peoples_files_of_one_name_stay_apart(study):
    ana, ben = (member(study, name, "researcher") for name in ("ana", "ben"))
    bring(ana, WEEK_1)
    bring(ben, "a,0,5,3\n")
    anas, bens = study.label_imports.all()
    assert (anas.person, anas.count, list(anas.recordings.values())) == ("ana", 2, ["a.wav"])
    with pytest.raises(AccessError):
        ben.label_imports.remove(anas.id)
    ben.label_imports.remove(bens.id)
    assert stored(study) == [("1", "ana"), ("tv", "ana")]


@pytest.mark.parametrize(("gone", "left"), [("week1.csv", 3), ("all_weeks.csv", 2)])
def test_shared_rows_count_once_and_outlive_either_import(study, gone, left):
    bring(study, WEEK_1, "week1.csv")
    assert bring(study, WEEK_1 + WEEK_2, "all_weeks.csv").added == 1
    assert len(stored(study)) == 3
    study.label_imports.remove(study.label_imports.named(gone).id)
    assert len(stored(study)) == left


def test_one_file_is_never_two_coders_unless_that_is_said(study):
    ana, ben = (member(study, name, "researcher") for name in ("ana", "ben"))
    bring(ana, WEEK_1)
    assert (bring(ben, WEEK_1, "copy.csv").added, len(study.label_imports.all())) == (0, 1)
    bring(ben, WEEK_1 + WEEK_2, "all_weeks.csv")
    assert stored(study) == [("1", "ana"), ("tv", "ana"), ("2", "ben")]
    with pytest.raises(EarlierImportError, match="another coder's name"):
        bring(ben, WEEK_1, coder="Cy")
    assert bring(ben, WEEK_1, coder="Cy", earlier="keep").added == 2


@pytest.mark.parametrize("name", ["labels.csv", "labels_corrected.csv"])
def test_a_corrected_file_is_a_question_and_replaces_only_its_own_recordings(study, name):
    bring(study, WEEK_1 + WEEK_2)
    with pytest.raises(EarlierImportError, match="correction of import 1"):
        bring(study, WEEK_1.replace("tv", "music"), name)
    bring(study, WEEK_1.replace("tv", "music"), name, earlier="replace")
    assert sorted(stored(study)) == [("1", "owner"), ("2", "owner"), ("music", "owner")]


def test_a_file_that_has_grown_is_still_one_import(study):
    bring(study, WEEK_1)
    assert bring(study, WEEK_1 + WEEK_2).added == 1
    assert [one.count for one in study.label_imports.all()] == [3]


def test_the_commands_ask_which_of_two_namesakes_is_meant(study, library, tmp_path):
    def run(*words):
        return CliRunner().invoke(app, ["labels", *map(str, words), "--library", str(library.folders.root)])

    for rows, coder in (WEEK_1, "ana"), (WEEK_2, "ben"):
        (tmp_path / "labels.csv").write_text(HEADER + rows)
        assert run("import", tmp_path / "labels.csv", "--coder", coder).exit_code == 0
    (tmp_path / "labels.csv").write_text(HEADER + "b,0,5,3")
    assert run("import", tmp_path / "labels.csv", "--coder", "ben").exit_code == 1
    assert run("import", tmp_path / "labels.csv", "--coder", "ben", "--replace").exit_code == 0
    assert all(word in run("list").output for word in ("labels.csv", "owner", "ana", "b.wav"))
    assert run("remove", "labels.csv").exit_code == 1
    assert run("remove", 1).exit_code == 0
    assert stored(study) == [("3", "ben")]
    assert run("remove", "labels.csv").exit_code == 0


def test_a_coder_changes_only_their_own_labels(study, sessions):
    ana = member(study, "ana", "researcher")
    ids = ana.labels.add([label(sessions[0], name, 0, 4, "ana") for name in ("tv", "heard")])
    with pytest.raises(HubbubError, match="changed or removed"):
        study.labels.relabel(ids, ["music"])
    ana.labels.relabel(ids, ["music", "heard"])
    assert stored(study) == [("music", "ana"), ("heard", "ana")]


def test_a_released_librarys_imports_are_told_apart_by_its_log(tmp_path):
    shutil.unpack_archive(REPOSITORY / "tests/released/library.zip", folder := tmp_path / "released")
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog, catalog:
        # Imports as format 1 stores them: the labels name the file, and the log entry follows.
        for ids, name, day in ("1, 2", "labels.csv", 1), ("3", "labels.csv", 2), ("4", "unlogged.csv", 3):
            at = f"2026-04-0{day} 09:00:00.000000"
            catalog.execute(f"UPDATE labels SET source = ?, created_at = ? WHERE id IN ({ids})", (name, at))
        catalog.executemany(
            "INSERT INTO activity (at, user, study_id, action, subject) "
            "VALUES (?, ?, 1, 'labelled', 'labels.csv')",
            [("2026-04-01 09:00:00.200000", "ada"), ("2026-04-02 09:00:00.100000", "bo")],
        )
    study = Library(folder).study()
    assert [(one.name, one.person, one.imported_at.day, one.count) for one in study.label_imports.all()] == [
        ("labels.csv", "ada", 1, 2),
        ("labels.csv", "bo", 2, 1),
        ("unlogged.csv", "", 3, 1),
    ]
    assert study.labels.table()["label"].to_list() == list("0123" * 6)
    study.label_imports.remove(1)
    assert len(study.labels.table()) == 22
