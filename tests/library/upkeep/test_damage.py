import sqlite3
import sys
from contextlib import closing
from datetime import datetime

import polars as pl
import pytest

from core.analysis.export.folder import export
from core.errors import HubbubError
from core.library.library import Library
from core.library.upkeep.backup import back_up
from core.library.upkeep.check import check, repair
from core.library.upkeep.worker import work
from core.models.install import install
from tests.damage import cut_short, flip_bit, run_read_only, run_without_room
from tests.models.test_install import copy_of
from tests.owner import library_of
from tests.page_runner import run_page
from tests.recordings import write_recording
from tests.scores import add_scored, runs
from tests.serving import run_hubbub

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs util-linux")


@pytest.fixture
def sessions(study, library):
    family = study.families.create("007", "UTC")
    for day, name in enumerate(("first", "second"), start=1):
        path = write_recording(library.folders.audio / f"{name}.wav", seed=day)
        study.sessions.add(path, family, datetime(2026, 3, day, 9))
    study.set_daytime(7, 19, 0)
    work(library)
    return study.sessions.all()


def chaos_file(study, session):
    return library_of(study).scores[session.recordings[0].content_hash].path(study.models.chaos.cache_key)


def damage_in(library):
    return [finding.text for finding in check(library) if finding.is_damage]


def overwrite_page_of(table, catalog):
    with closing(sqlite3.connect(catalog)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()
    with catalog.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    "damage", [lambda path: path.write_bytes(b""), lambda path: path.unlink(), cut_short]
)
def test_a_lost_catalog_is_not_taken_for_a_new_library(library, sessions, damage):
    damage(library.folders.catalog)
    for _ in range(2):
        with pytest.raises(HubbubError, match=r"catalog\.sqlite .* Restore the library"):
            Library(library.folders.root)


def test_the_cache_of_one_off_scoring_may_become_a_library(tmp_path):
    (tmp_path / "scores" / "abc").mkdir(parents=True)
    assert Library(tmp_path).study().sessions.all() == []
    (tmp_path / "catalog.sqlite").write_bytes(b"")
    with pytest.raises(HubbubError, match="is empty"):
        Library(tmp_path)


def test_a_corrupt_catalog_is_named_and_never_backed_up(library, sessions, tmp_path):
    overwrite_page_of("parts", library.folders.catalog)
    for command in ["backup", tmp_path / "copy"], ["check"], ["sessions", "list"]:
        ran = run_hubbub(*command, "--library", library.folders.root)
        assert (ran.returncode, "Restore the library" in ran.stderr, "Traceback" in ran.stderr) == (
            1,
            True,
            False,
        )
    assert not list(tmp_path.glob("copy*"))


def test_a_value_that_cannot_be_decoded_is_found(library, sessions):
    with closing(sqlite3.connect(library.folders.catalog)) as connection, connection:
        connection.execute("UPDATE families SET attributes = '{]'")
    with pytest.raises(HubbubError, match="makes no sense"):
        check(library)


@pytest.mark.parametrize("damage", [flip_bit, cut_short])
def test_damaged_scores_are_left_out_of_an_export_by_name_and_made_again(study, sessions, tmp_path, damage):
    export(study, tmp_path / "before")
    damage(chaos_file(study, sessions[0]))
    assert list(export(study, tmp_path / "during").damaged) == sessions[:1]
    for name in "segments", "tags", "hourly", "daily":
        assert set(pl.read_csv(tmp_path / "during" / f"{name}.csv")["session"]) == {"second"}
    left_out = pl.read_csv(tmp_path / "during" / "left_out.csv").select("session", "left_out_because")
    assert left_out.rows() == [("first", "stored scores are damaged")]
    assert work(library_of(study)).done == 1
    export(study, tmp_path / "after")
    for name in "segments.csv", "daily.csv":
        assert (tmp_path / "after" / name).read_bytes() == (tmp_path / "before" / name).read_bytes()


@pytest.mark.parametrize(("damage", "options"), [(cut_short, []), (flip_bit, ["--retry"])])
def test_work_finds_damaged_scores(study, library, sessions, damage, options):
    damage(chaos_file(study, sessions[0]))
    assert "Finished 1 job" in run_hubbub("work", *options, "--library", library.folders.root).stdout
    assert damage_in(library) == []


def test_check_fails_until_the_damage_is_repaired(study, library, sessions):
    def run(*options):
        ran = run_hubbub("check", *options, "--library", library.folders.root)
        return ran.returncode, ran.stdout.count("'007: first'"), ran.stdout.count("'007: second'")

    expected = study.results.timeline(sessions[0]).segments
    flip_bit(chaos_file(study, sessions[0]))
    chaos_file(study, sessions[1]).unlink()
    cut_short(next(library.folders.derived(sessions[1].id).glob("*hours*")))
    assert (run(), run("--repair")) == ((1, 1, 2), (0, 1, 2))
    assert work(library).done == 2
    assert check(library) == []
    assert study.results.timeline(sessions[0]).segments.equals(expected)


@pytest.mark.parametrize("lose_audio", [flip_bit, lambda path: path.unlink()])
def test_scores_that_cannot_be_made_again_are_named_and_kept(study, library, sessions, tmp_path, lose_audio):
    whole = (path := chaos_file(study, sessions[0])).read_bytes()
    flip_bit(path)
    lose_audio(sessions[0].recordings[0].path)
    remaining = [one.text for one in repair(library, check(library)) if one.is_damage]
    assert ("'007: first'" in remaining[-1], "cannot be made again" in remaining[-1]) == (True, True)
    assert "'007: first' are damaged" in work(library).problems[0]
    assert any("cannot be made again" in text for text in back_up(library, tmp_path / "copy"))
    assert study.results.timeline(sessions[1]).segments.height == 3
    path.write_bytes(whole)
    assert study.results.timeline(sessions[0]).segments.height == 3


def test_pages_name_a_damaged_session_and_show_the_others(study, library):
    damaged, _ = (add_scored(study, runs((1, 250)), family=name) for name in "AB")
    flip_bit(chaos_file(study, damaged))
    for name in "families", "export", "summary", "day":
        page = run_page(library, name, family="A")
        assert not page.exception
        assert any("are damaged" in note.value for note in [*page.error, *page.info]), name
    page = run_page(library, "summary", family="B")
    assert (list(page.exception), list(page.error), list(page.info)) == ([], [], [])


def test_damaged_audio_weights_and_cards_are_named(study, library, sessions, tmp_path):
    weights, card = (install(library.registry, name, copy_of(library.registry)) for name in ("one", "two"))
    server_file = write_recording(tmp_path / "server.wav", seed=7)
    study.sessions.add(server_file, sessions[0].family)
    assert damage_in(library) == []
    paths = [card.folder / "two.card.json", weights.folder / min(weights.card.weights)]
    paths += [sessions[1].recordings[0].path]
    for path in paths:
        flip_bit(path)
    assert work(library).problems == []
    write_recording(server_file, 13)
    for path, text in zip([*paths, server_file], damage_in(library), strict=True):
        assert str(path) in text


@on_linux
@pytest.mark.parametrize(
    ("run", "words"), [(run_read_only, "is read-only"), (run_without_room, "disk is full")]
)
def test_a_library_that_cannot_be_written_says_so_and_is_still_read(library, sessions, run, words):
    refused = run(library.folders.root, "families", "edit", "007", "--rename", "008")
    assert (refused.returncode, words in refused.stderr, "Traceback" in refused.stderr) == (1, True, False)
    assert "second" in run(library.folders.root, "sessions", "list").stdout
    assert run(library.folders.root, "check").stdout == "No damage was found.\n"


@on_linux
def test_a_deletion_spares_a_read_only_library_and_says_what_a_full_one_still_needs(library, sessions):
    delete, audio = (library.folders.root, "sessions", "delete", "1", "--yes"), sessions[0].recordings[0].path
    assert ("is read-only" in run_read_only(*delete).stderr, audio.exists()) == (True, True)
    assert ("and delete again" in run_without_room(*delete).stderr, audio.exists()) == (True, False)
