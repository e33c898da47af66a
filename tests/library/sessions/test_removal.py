"""A deletion ends with nothing left, however it went."""

import errno
import os
import time
from datetime import datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

from core.errors import HubbubError
from core.library.intake.uploads import Upload
from core.library.jobs import State
from core.library.upkeep.worker import work
from tests.labelling import label
from tests.owner import library_of
from tests.recordings import write_recording

GONE = "Okafor"


def upload(study, path, family):
    content = path.read_bytes()
    study.uploads.receive(Upload(path.name, len(content), path.name), 0, content)
    batch = study.intake.from_files(study.uploads.waiting(), family, timezone="America/Denver")
    study.intake.queue(study.intake.preview(batch).plans)
    work(library_of(study))


def stored_files(library):
    folders = library.folders.audio, library.folders.scores, library.folders.root / "derived"
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if path.parent.name != "partial"]


@pytest.fixture
def family(study, tmp_path):
    for seed in range(2):
        upload(study, write_recording(tmp_path / f"visit{seed}.wav", seed=seed), GONE)
    return study.families.get(GONE)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), PermissionError(errno.EACCES, "In use", "a.wav")])
@pytest.mark.parametrize("files_erased", [0, 1])
def test_a_deletion_that_was_cut_off_can_be_repeated(study, family, monkeypatch, failure, files_erased):
    unlink, erased = Path.unlink, []

    def unlink_some(path, **options):
        if len(erased) == files_erased:
            raise failure
        erased.append(unlink(path, **options))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", unlink_some)
        with pytest.raises((KeyboardInterrupt, HubbubError)):
            study.removal.delete_family(family)
    study.removal.delete_family(study.families.get(GONE))

    assert (stored_files(library_of(study)), study.families.all()) == ([], [])


def test_room_is_made_before_the_catalog_is_written(study, library, family):
    left = []

    def note_files(connection, cursor, statement, *details):
        if statement.startswith(("DELETE", "INSERT")):
            left.append(len(stored_files(library)))

    sa.event.listen(library.database._engine, "before_cursor_execute", note_files)
    study.removal.delete_family(family)
    assert (set(left), study.families.all()) == ({0}, [])


def test_no_card_of_the_queue_names_a_deleted_family(study, family, tmp_path):
    upload(study, write_recording(tmp_path / "again.wav", seed=0), GONE)
    upload(study, write_recording(tmp_path / "slip.wav", seed=1), "other")
    assert sum(GONE in job.message for job in study.jobs.all()) == 2

    study.removal.delete_family(study.editing.edit_family(family, name="renamed"))

    assert [(job.title, job.state, job.message) for job in study.jobs.all()] == [
        ("other: slip", State.FAILED, "Some audio was here already.")
    ]


def test_the_log_keeps_only_names_of_what_was_deleted(study, family, tmp_path):
    kept = study.sessions.add(
        write_recording(tmp_path / "kept.wav", seed=5), study.families.create("b", "UTC")
    )
    session = study.sessions.all(family)[0]
    for one, year, source in (session, 2024, "okafor-by-ana.csv"), (kept, 2025, "b.csv"):
        study.editing.set_start(one, datetime(year, 3, 7, 9))
        study.label_imports.add(source, [label(one, 1, 0, 5)])
    study.editing.edit_family(family, timezone="Africa/Lagos")
    session.recordings[0].path.unlink()
    study.editing.relink(tmp_path)

    study.removal.delete_family(family)

    catalog = library_of(study).folders.catalog.read_bytes()
    details = b"2024-03-07", b"Lagos", b"Denver", b"okafor-by-ana", b"visit0.wav"
    assert [detail for detail in details if detail in catalog] == []
    log = " ".join(study.activity()["subject"])
    assert [text for text in (f"{GONE}: visit0", "2025-03-07", "b.csv") if text not in log] == []


def test_an_upload_that_was_never_finished_is_erased_after_a_week(study):
    study.uploads.receive(Upload("half.wav", 1000, "a"), 0, b"0" * 500)
    (half,) = library_of(study).folders.audio.rglob("*.part")
    for days, is_kept in (6, True), (8, False):
        os.utime(half, (0, time.time() - days * 86400))
        work(library_of(study))
        assert half.exists() == is_kept
