import os
import subprocess
import sys
import time

import polars as pl
import pytest

from core.analysis.export.annotations import ANNOTATIONS
from core.analysis.export.contents import TABLES
from core.analysis.export.folder import export
from core.errors import HubbubError
from core.formats.output_folder import replacing_files
from tests.scores import add_scored, runs
from tests.serving import environment

EVERYTHING = [*TABLES, *ANNOTATIONS]
DAILY = {"README.txt", "about.json", "daily.csv", "data_dictionary.csv", "left_out.csv", "load_tables.R"}


def contents(folder):
    """What a user sees: each file's bytes, and None for each folder."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name: path.read_bytes() if path.is_file() else None for name, path in paths.items() if name[0] != "."
    }


def drop_manifest(folder):
    for path in folder.glob(".hubbub*"):
        path.unlink()


@pytest.fixture
def kept(study):
    add_scored(study, runs((3, 2)), family="Gone")
    return [add_scored(study, runs((1, 2)), family="Kept")]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("file_format", ["csv", "parquet", "xlsx"])
def test_an_export_replaces_the_last_and_nothing_else(study, kept, out, file_format, has_manifest):
    export(study, out, EVERYTHING, file_format)
    if not has_manifest:
        drop_manifest(out)
    mine = {"analysis.R": b"1", "textgrid/Kept/mine.TextGrid": b"2"}
    mine |= {"sessions.csv" if file_format == "xlsx" else "sessions.xlsx": b"3"}
    for name, content in mine.items():
        (out / name).write_bytes(content)
    export(study, out, ["daily"], sessions=kept)
    found = contents(out)
    assert found.keys() == {*DAILY, *mine, "textgrid", "textgrid/Kept"}
    assert mine.items() <= found.items()
    assert not [path for path in out.rglob("*") if path.is_file() and b"Gone" in path.read_bytes()]


def test_leftovers_that_no_readme_lists_go_too(study, kept, out, tmp_path):
    export(study, out, EVERYTHING)
    export(study, tmp_path / "later", ["daily"])
    (tmp_path / "later/README.txt").replace(out / "README.txt")
    drop_manifest(out)
    export(study, out, ["daily"], sessions=kept)
    assert contents(out).keys() == DAILY


def test_a_users_own_file_is_never_overwritten(study, kept, out):
    out.mkdir()
    (out / "README.txt").write_text("My thesis")
    with pytest.raises(HubbubError, match=r"README\.txt is in the way"):
        export(study, out)
    assert contents(out) == {"README.txt": b"My thesis"}
    assert not [path for path in out.iterdir() if path.is_dir()]


@pytest.mark.parametrize("has_manifest", [True, False])
def test_corrections_are_never_overwritten(study, kept, out, has_manifest):
    export(study, out, ["audacity"])
    if not has_manifest:
        drop_manifest(out)
    labels = out / "audacity/Kept/day.txt"
    labels.write_bytes(labels.read_bytes().replace(b"Low", b"High"))
    os.utime(labels, (time.time() + 600,) * 2)
    before = contents(out)
    with pytest.raises(HubbubError, match=r"day\.txt"):
        export(study, out, ["audacity"])
    assert contents(out) == before


def test_an_export_that_fails_leaves_the_last_one_whole(study, kept, out):
    def interrupt(share):
        if share > 0.6:
            raise KeyboardInterrupt

    export(study, out)
    before = contents(out)
    with pytest.raises(KeyboardInterrupt):
        export(study, out, ["segments", "tags", "joined"], sessions=kept, progress=interrupt)
    assert contents(out) == before
    export(study, out, sessions=kept)
    assert set(pl.read_csv(out / "segments.csv")["family"]) == {"Kept"}


KILLED = """
import os, sys
from pathlib import Path
from core.formats.output_folder import replacing_files

steps = iter(range(int(sys.argv[2])))
def die(event, arguments):
    if event in ("os.rename", "os.remove") and next(steps, None) is None:
        os._exit(9)
sys.addaudithook(die)
with replacing_files(Path(sys.argv[1]), "test", lambda folder: []) as create:
    for name in ("both", "new/only", "last"):
        with create(name) as file:
            file.write(b"new")
"""


def test_a_kill_at_any_step_never_mixes_old_and_new(out):
    def write(*names):
        with replacing_files(out, "test", lambda folder: []) as create:
            for name in names:
                with create(name) as file:
                    file.write(b"old")

    for steps in range(100):
        write("both", "old/only", "last")
        assert contents(out).keys() == {"both", "old", "old/only", "last"} | contents(out).keys() & {"new"}
        assert not (out / ".hubbub-test.drafts").exists()
        run = subprocess.run([sys.executable, "-c", KILLED, out, str(steps)], env=environment())
        files = {name: content for name, content in contents(out).items() if content}
        assert len(set(files.values())) <= 1
        assert "last" not in files or len(files) == 3
        if run.returncode != 9:
            break
    assert (run.returncode, steps > 10) == (0, True)
    assert files == dict.fromkeys(("both", "new/only", "last"), b"new")
