import os
from pathlib import Path

import pytest

from core.errors import AccessError, HubbubError
from core.library.intake.uploads import Upload
from core.library.upkeep.worker import work
from tests.library.people import uploader_of
from tests.recordings import write_its, write_recording


def send(study, name, content, token=""):
    return study.uploads.receive(Upload(name, len(content), token), 0, content)


def test_an_upload_resumes_and_ignores_repeated_or_early_slices(study):
    content = os.urandom(3000)
    upload = Upload("stick/a.wav", 3000, "t")
    offsets = [study.uploads.receive(upload, at, content[at : at + 1000]) for at in (0, 0, 2000, 1000)]
    assert (offsets, study.uploads.received_bytes(upload), study.uploads.waiting()) == (
        [1000, 1000, 1000, 2000],
        2000,
        [],
    )
    assert study.uploads.received_bytes(Upload("stick/a.wav", 3000, "another file")) == 0
    study.uploads.receive(upload, 2000, content[2000:])
    assert study.uploads.received_bytes(upload) == 3000
    send(study, "stick/a.wav", b"a namesake")
    assert [path.read_bytes() for path in study.uploads.waiting()] == [content, b"a namesake"]


@pytest.mark.parametrize(
    "name",
    ["../../x.wav", "/etc/x.wav", "C:\\x.wav", "con.wav", "é" * 400 + ".wav", "a\0b?.wav", "[a]*.wav"],
    ids=range(7),
)
def test_any_name_stays_in_the_users_own_folder(study, name):
    send(study, name, b"sound")
    (path,) = study.uploads.waiting()
    assert path.resolve().is_relative_to(study.uploads.folder)
    study.uploads.discard_waiting([path])
    assert [path.name for path in study.uploads.folder.iterdir()] == ["partial"]


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [("a.exe", 5, "not a recording"), ("a.wav", 0, "empty"), ("a.wav", 10**12, "over the limit")],
)
def test_a_hopeless_upload_is_refused_before_it_is_sent(study, name, size, cause):
    with pytest.raises(HubbubError, match=cause):
        study.uploads.received_bytes(Upload(name, size, ""))


def test_uploads_wait_until_added_and_come_back_if_cancelled(study, library, tmp_path):
    audio = write_recording(tmp_path / "a.wav").read_bytes()
    send(study, "a.wav", audio)
    send(study, "a.its", write_its(tmp_path / "a.its", [("2026-03-07T15:00:00", 0, 12)]).read_bytes())
    waiting = study.uploads.waiting()
    assert not any(
        b"2025-11-23" in path.read_bytes() for path in library.folders.root.rglob("*") if path.is_file()
    )

    def queue():
        batch = study.intake.from_files(study.uploads.waiting(), "007", timezone="America/Chicago")
        study.intake.queue(study.intake.preview(batch).plans)
        assert study.uploads.waiting() == []

    queue()
    study.jobs.cancel(study.jobs.all()[0].id)
    assert study.uploads.waiting() == waiting
    queue()
    work(library)
    with pytest.raises(HubbubError, match="already been added"):
        send(study, "a.wav", audio)
    send(study, "copy.wav", audio)
    queue()
    work(library)
    (session,) = study.sessions.all()
    assert (session.start_source, "already here" in study.jobs.all()[-1].message) == ("its", True)
    assert list(library.folders.audio.rglob("*.wav")) == [session.recordings[0].path]
    study.removal.delete_sessions(session)
    assert study.uploads.waiting() == []


@pytest.fixture
def uploader(study, library, tmp_path):
    """May use tmp_path/allowed, from where links lead outside."""
    for name in ("allowed/day.wav", "allowed-not/secret.wav", "outside/secret.wav"):
        write_recording(tmp_path / name, 1)
    (tmp_path / "allowed" / "folder link").symlink_to(tmp_path / "outside")
    (tmp_path / "allowed" / "link.wav").symlink_to(tmp_path / "outside" / "secret.wav")
    (tmp_path / "allowed" / "loop").symlink_to(tmp_path / "allowed" / "loop")
    study.server_folders.allow(tmp_path / "allowed")
    return uploader_of(study)


@pytest.mark.parametrize(
    "way_out", ["..", "../outside", "../allowed-not", "folder link", "folder link/..", "/", "../nowhere"]
)
def test_the_picker_cannot_be_led_outside(study, uploader, tmp_path, way_out):
    allowed = tmp_path / "allowed"
    assert uploader.server_folders.browse(allowed) == ([], [allowed / "day.wav"])
    assert uploader.server_folders.audio_under(allowed) == [allowed / "day.wav"]
    for action in (
        uploader.server_folders.browse,
        uploader.editing.relink,
        uploader.intake.from_childproject,
        uploader.server_folders.allow,
    ):
        with pytest.raises(AccessError):
            action(allowed / way_out)
    sheet = f"file,family\n{allowed / way_out / 'secret.wav'},1\nlink.wav,1\n".encode()
    for intake in (uploader.intake, study.confined_intake):
        assert intake.from_files([allowed / way_out / "secret.wav", allowed / "link.wav"], "1").requests == []
        assert intake.from_spreadsheet(Path("list.csv"), allowed, content=sheet).requests == []


def test_the_library_is_out_of_reach_even_inside_an_allowed_folder(study, library, uploader, tmp_path):
    send(study, "theirs.wav", (tmp_path / "allowed" / "day.wav").read_bytes())
    study.server_folders.allow(tmp_path)
    assert uploader.intake.from_files(study.uploads.waiting(), "1").requests == []
    assert library.folders.root not in uploader.server_folders.browse(tmp_path)[0]
    assert uploader.uploads.waiting() == []


def test_server_files_are_used_in_place_and_never_changed(study, library, tmp_path):
    path = write_recording(tmp_path / "server" / "a.wav")
    before = (path.read_bytes(), path.stat().st_mtime_ns)
    session = study.sessions.add(path, study.families.create("007", "UTC"))
    work(library)
    assert list(library.folders.root.rglob("*.wav")) == []
    study.removal.delete_sessions(session)
    assert (list(path.parent.iterdir()), (path.read_bytes(), path.stat().st_mtime_ns)) == ([path], before)


def test_a_deleted_familys_upload_leaves_no_name_outside_the_log(study, library, tmp_path):
    send(study, "Okafor/Ada.wav", write_recording(tmp_path / "a.wav").read_bytes())
    study.intake.add(study.intake.from_files(study.uploads.waiting(), "007", timezone="UTC"))
    study.removal.delete_family(study.families.get("007"))
    for path in library.folders.audio.rglob("*"):
        assert "Okafor" not in path.name + (path.read_text() if path.is_file() else "")
