import pytest
from typer.testing import CliRunner

from core.errors import HubbubError
from core.library.library import Library
from dashboard.cli import app
from tests.recordings import write_recording
from tests.serving import run_hubbub


@pytest.fixture
def hubbub(library, tmp_path, monkeypatch):
    monkeypatch.setenv("HUBBUB_LIBRARY", str(library.folders.root))
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["stick/rec1.wav", "stick/rec2.flac", "other.wav"]):
        write_recording(tmp_path / name, seed=seed)
    return lambda line, **options: CliRunner().invoke(app, line, catch_exceptions=False, **options)


def test_a_bad_file_is_named_and_the_others_are_added_and_scored(hubbub, study, tmp_path):
    (tmp_path / "stick" / "notes.wav").write_text("not a sound")
    added = run_hubbub(
        "add", "stick", "--family", "007", "--start", "2026-03-07T09:00", "--timezone", "America/Chicago"
    )
    assert (added.returncode, "notes.wav is not audio" in added.stderr) == (1, True)
    assert "007: rec1, starts Sat 2026-03-07 09:00:00 CST (Entered by hand), 24 s" in added.stdout
    assert (hubbub("work").output, hubbub("work").output) == (
        "Scoring: 50%\nFinished 1 job.\n",
        "Nothing is waiting.\n",
    )
    assert study.results.timeline(study.sessions.all()[0]).segments["elapsed_s"].to_list() == [
        0,
        5,
        10,
        12,
        17,
        22,
    ]
    again = hubbub("add stick/rec1.wav --family 007")
    assert (again.exit_code, "already here" in again.output) == (0, True)


def test_a_study_is_added_only_after_its_preview(hubbub, study, tmp_path):
    (tmp_path / "list.csv").write_text("file,family,start,visit\nrec1,NA,07/03/2026 09:00,1\n")
    assert "could be 7 March or 3 July" in hubbub("add-study list.csv").output
    command = "add-study list.csv --dates day-first --timezone UTC"
    assert "Would add NA: rec1, starts Sat 2026-03-07" in hubbub(f"{command} --preview").output
    with pytest.raises(HubbubError, match="--yes"):
        hubbub(command)
    assert study.families.all() == []
    assert hubbub(f"{command} --yes").exit_code == 0
    assert study.sessions.all()[0].attributes == {"visit": "1"}


def test_a_list_without_starts_can_take_them_from_the_names(hubbub, tmp_path):
    write_recording(tmp_path / "20260307_090000.wav")
    (tmp_path / "list.csv").write_text("file,family\n20260307_090000.wav,007\n")
    command = "add-study list.csv --timezone UTC --preview"
    assert "start unknown" in hubbub(command).output
    assert "starts Sat 2026-03-07 09:00:00" in hubbub(f"{command} --start-from-names").output


def test_mending_from_the_command_line(hubbub, study, tmp_path):
    hubbub("add stick other.wav --family 7 --timezone UTC")
    (tmp_path / "stick").rename(tmp_path / "moved")
    assert hubbub("work").exit_code == 1
    for line in [
        "sessions relink moved",
        "work --retry",
        "sessions set-start 2 2026-03-07T09:00",
        "sessions join 2 3",
        "sessions move 1 008 --new",
        "families edit 7 --rename 007 --timezone Europe/Paris",
        "families delete 008 --yes",
        "folders allow moved",
        "backup copy",
    ]:
        assert hubbub(line).exit_code == 0, line
    assert hubbub("sessions delete 2", input="n\n").exit_code == 1
    listed = hubbub("sessions list --library copy").output
    assert listed.startswith(
        "   2  Scored      007: rec1, starts Sat 2026-03-07 09:00:00 CET (Entered by hand), 24 s"
    )
    assert Library(tmp_path / "copy").study().server_folders.allowed() == [tmp_path / "moved"]
