"""What `pip install .` gives a user today: the wheel with the newest libraries allowed, and no extras."""

import subprocess
import sys

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.recordings import write_recording
from tests.serving import REPOSITORY, newcomers_environment, serving

SUFFIXES = ("wav", "flac", "mp3", "m4a", "ogg", "wma")


def install(folder):
    """Returns the folder of its commands."""

    def tool(*arguments):
        subprocess.run([sys.executable, "-m", *arguments], cwd=REPOSITORY, check=True)

    tool("hatchling", "build", "-t", "wheel", "-d", folder)
    tool("uv", "venv", "--quiet", "--python", sys.executable, folder / "venv")
    tool("uv", "pip", "install", "--quiet", "--python", folder / "venv", *folder.glob("*.whl"))
    return folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin")


@pytest.mark.slow
def test_a_fresh_install_scores_every_format_and_serves_and_leaves_no_trace(tmp_path, page):
    commands, env = install(tmp_path), newcomers_environment(tmp_path / "home")
    del env["PYTHONPATH"]

    def run(name, *arguments):
        subprocess.run([commands / name, *arguments], cwd=tmp_path, env=env, check=True)

    for suffix in SUFFIXES:
        write_recording(tmp_path / "audio" / f"{suffix}.{suffix}", 58)
    run("hubbub", "score", "audio", "--out", "scores")
    levels = {
        name: pl.read_csv(tmp_path / "scores" / name / "segments.csv")["level_dbfs"] for name in SUFFIXES
    }
    for suffix in SUFFIXES:
        assert levels[suffix].to_list() == pytest.approx(levels["wav"].to_list(), abs=0.5)
    assert len(levels["wav"]) == 12
    run("python", "-c", "import hubbub; hubbub.score('audio/mp3.mp3', library='another')")
    run("hubbub", "add", "audio/m4a.m4a", "--family", "007", "--timezone", "UTC", "--library", "library")

    hosts = set()
    page.on("request", lambda request: hosts.add(request.url.removeprefix("blob:").split("/")[2]))
    with serving(tmp_path / "library", env=env, command=[commands / "hubbub"]) as server:
        page.goto(f"{server.link}&next=/day")
        expect(page.locator(".js-plotly-plot .hm image").first).to_be_visible()
        expect(page.get_by_role("link", name="Daily summary")).to_be_visible()
        expect(page.get_by_role("button", name="Deploy")).to_have_count(0)  # the shipped settings apply
    assert hosts == {server.url.split("/")[2]}
    assert list((tmp_path / "home").iterdir()) == []
