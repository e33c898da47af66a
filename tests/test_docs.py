import re
import shlex
from datetime import datetime

import polars as pl
import pytest
from typer.testing import CliRunner

from dashboard.cli import app
from tests.recordings import write_recording
from tests.scores import add_scored
from tests.serving import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def test_the_python_page_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recording(tmp_path / "day.wav", 60)
    text = (REPOSITORY / "docs" / "python.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    alone, exported = (pl.read_csv(tmp_path / folder / "segments.csv") for folder in ("scores", "tables"))
    assert exported["chaos_level"].to_list() == alone["chaos_level"].to_list()
    assert exported["local_time"][0].startswith("2026-03-07T09:00:00")
    assert pl.read_parquet(tmp_path / "awake" / "daily.parquet")["family"].to_list() == ["007"]


def test_the_coordinators_page_runs_as_written(library, study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HUBBUB_LIBRARY", str(library.folders.root))
    text = (REPOSITORY / "docs" / "coordinators.md").read_text("utf-8")
    (tmp_path / "roster.csv").write_text(re.findall(r"```csv\n(.*?)```", text, re.DOTALL)[0])
    study.set_daytime(7, 19, 0)
    add_scored(study, [1] * 12, family="007")
    for line in re.findall(r"(?m)^hubbub (.*)", text):
        assert CliRunner().invoke(app, shlex.split(line), catch_exceptions=False).exit_code == 0, line
    flow = pl.read_csv(tmp_path / "flow" / "flow.csv").filter(pl.col("arm") != "all")
    assert flow.filter(done=1).select("arm", "visit").rows() == [("coached", "6 months")]
    assert flow.filter(arm="control")["missed"][0] == 1


def test_the_example_of_tracks_runs_as_written(library, study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HUBBUB_LIBRARY", str(library.folders.root))
    text = (REPOSITORY / "docs" / "researchers.md").read_text("utf-8").partition("## Tracks")[2]
    (tmp_path / "heart.csv").write_text(re.findall(r"```csv\n(.*?)```", text, re.DOTALL)[0])
    add_scored(study, [1] * 12, datetime(2026, 3, 7, 9), family="007")
    lines = re.findall(r"(?m)^hubbub (tracks .*)", text)
    results = [CliRunner().invoke(app, shlex.split(line), catch_exceptions=False) for line in lines]
    assert [result.exit_code for result in results] == [0] * 4
    assert "shifted by -2.50 s" in results[2].output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}
