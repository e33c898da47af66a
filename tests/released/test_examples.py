"""Programs that follow the released docs keep working: their examples run here as they were printed."""

import ast
import re
import shlex
import shutil
from datetime import datetime
from inspect import signature
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from pypdf import PdfReader
from typer.main import get_command
from typer.testing import CliRunner

import hubbub
from core.formats.annotation_writers import Tiers, textgrid
from dashboard.cli import app
from tests.labelling import PASSWORD, label_truly, scored_families
from tests.models.published.stand_ins import write_ast_files, write_chaos_files
from tests.recordings import write_its, write_recording
from tests.scores import add_scored, runs

_, *_SECTIONS = re.split(r"(?m)^## (.*)\n", Path(__file__).with_name("examples.txt").read_text("utf-8"))
PAGES = dict(zip(_SECTIONS[::2], _SECTIONS[1::2], strict=True))
# These need a server, the internet, a cluster or long training. Their own tests run them.
ONLY_PARSED = re.compile(r"hubbub (serve|models fetch|work --scheduler|train --recipe)")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page):
    return re.findall(r"(?m)^hubbub .*", "".join(blocks(page, "sh")).replace("\\\n", ""))


def run(page):
    """Each command's output, by the command."""
    printed = {}
    for line in commands(page):
        if not ONLY_PARSED.match(line):
            typed = PASSWORD if " users " in line else "y"
            done = CliRunner().invoke(app, arguments(line), input=f"{typed}\n", catch_exceptions=False)
            assert done.exit_code == 0, (line, done.output)
            printed[line] = done.output
    return printed


def arguments(line):
    return shlex.split(line, comments=True)[1:]


@pytest.fixture(autouse=True)
def in_a_working_folder(library, tmp_path, monkeypatch):
    monkeypatch.setenv("HUBBUB_LIBRARY", str(library.folders.root))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.mark.parametrize("line", [one for page in PAGES for one in commands(page) if ONLY_PARSED.match(one)])
def test_the_options_of_long_commands_are_still_accepted(line):
    command, words = get_command(app), arguments(line)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    for name in (word for word in words if word.endswith(".pem")):
        Path(name).touch()
    assert command.make_context("hubbub", words).args == []


def test_the_readme():
    write_recording(Path("day.wav"), 20)
    run("README")
    alone, exported = (pl.read_csv(f"{folder}/segments.csv") for folder in ("scores/day", "tables"))
    assert exported.select("chaos_level", "candidate").equals(alone.select("chaos_level", "candidate"))
    assert (exported["candidate"].dtype, exported["local_time"][3]) == (
        pl.Boolean,
        "2026-03-07T09:00:15.000-06:00",
    )
    assert "007" in PdfReader("summary.pdf").pages[0].extract_text()


def test_python():
    write_recording(Path("day.wav"), 60)
    exec("\n".join(blocks("python", "python")), {})
    alone, exported = (pl.read_csv(f"{folder}/segments.csv") for folder in ("scores", "tables"))
    assert exported["chaos_level"].to_list() == alone["chaos_level"].to_list()
    assert pl.read_parquet("awake/daily.parquet").select("family", "omitted_min").rows() == [("007", 0.5)]


def test_the_cluster_script_calls_functions_that_take_its_arguments():
    calls = [
        node
        for node in ast.walk(ast.parse(blocks("cluster", "python")[0]))
        if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("hubbub.")
    ]
    assert len(calls) == 3
    for call in calls:
        signature(getattr(hubbub, call.func.attr)).bind(*call.args)


def test_adding_recordings(study):
    names = [
        "new-folder/first.wav",
        "stick/rec1.wav",
        "visit.wav",
        "childproject-set/recordings/raw/paris.wav",
    ]
    for seed, name in enumerate(names):
        write_recording(Path(name), seed=seed)
    # A pause lets 12 s of audio reach the nap.
    write_its(Path("stick/rec1.its"), [("2026-03-07T15:00:00", 0, 6), ("2026-03-07T19:00:00", 6, 12)])
    study.sessions.add("new-folder/first.wav", study.families.create("006", "America/Chicago"))
    Path("visits.csv").write_text("file,family,start\nvisit.wav,008,2026-03-08 09:00\n")
    (metadata := Path("childproject-set/metadata")).mkdir()
    (metadata / "children.csv").write_text("child_id,child_dob\nP1,2025-11-01\n")
    (metadata / "recordings.csv").write_text(
        "child_id,date_iso,start_time,recording_filename\nP1,2026-03-02,09:00,paris.wav\n"
    )
    printed = run("adding-recordings")
    assert re.findall(r"Scored +(\w+):", printed["hubbub sessions list"]) == ["006", "007", "008", "P1"]
    in_backup = printed["hubbub sessions list --library backup-march/"]
    assert re.findall(r"Scored +(\w+):", in_backup) == ["007", "008", "P1"]


def test_accounts(library, study):
    study.families.create("007", "UTC")
    assert run("deployment")["hubbub users list"] == "ada (runs the library)\n  main: admin, may listen\n"


def test_reports_and_exports(library):
    demo = library.create_study("demo", simulated=True)
    for family in ("Cedar", "Dogwood"):
        add_scored(demo, runs((1, 5), (3, 1)), datetime(2026, 3, 4, 9), family)
    run("clinicians")
    run("researchers")
    for path, family in ("dogwood.pdf", "Dogwood"), ("reports/Cedar-2026-03-04.pdf", "Cedar"):
        assert family in PdfReader(path).pages[0].extract_text()
    assert pl.read_csv("tables/daily.csv")["chaos_high_min"].to_list() == [1, 1]
    assert openpyxl.load_workbook("awake/daily.xlsx")["data"]["A3"].value == "Dogwood"
    assert set(pl.read_csv("cedar/joined.csv")["family"]) == {"Cedar"}
    assert Path("cedar/textgrid/Cedar/day.TextGrid").is_file()


def test_labels_and_evaluation(study):
    add_scored(study, runs((1, 20)), name="day1")
    Path("labels.csv").write_text(blocks("validation", "csv")[0])
    Path("clip.TextGrid").write_bytes(textgrid(Tiers("", 600, {"speaker": [(3, 9, "FAN")]}, "")))
    assert "clip.TextGrid" in run("validation")["hubbub labels list"]
    pooled = pl.read_csv("results/metrics.csv").filter(task="chaos", family="all", subset="unfiltered")
    assert pooled.select("n", "accuracy").rows() == [(4, 0.25)]


def test_training(library, study, tmp_path):
    label_truly(study, scored_families(study, tmp_path, count=2))
    run("training")
    assert CliRunner().invoke(app, ["work"]).exit_code == 0
    assert library.study().models.chaos.name == "main-chaos-quick-1"
    assert pl.read_csv("results/main-chaos-quick-2-ablation.csv")["share"].min() == 1 / 8


def test_published_models(library, test_data):
    write_recording(Path("day.wav"), 5)
    for made, name in zip(write_chaos_files(Path()), ("Final_Chaos_Model.h5", "scaler.pkl"), strict=True):
        made.rename(name)
    write_ast_files(Path("ast-files"), test_data)
    shutil.copy(test_data / "published/yamnet.tflite", ".")
    run("published-models")
    assert list(library.study().models.names.values()) == ["chaos-cnn", "builtin-2-tags", "builtin-2-events"]
    assert '"ast-fast"' in Path("scores/day/summary.json").read_text()
