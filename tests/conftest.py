import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from core.library.library import Library
from tests.serving import serving

NO_TEST_DATA = "set HUBBUB_TEST_DATA to the folder of public test data"


@pytest.fixture(scope="session")
def test_data():
    """The folder of public corpora and sample files, which is not part of the repository."""
    folder = Path(os.environ.get("HUBBUB_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "corpus").is_dir():
        pytest.skip(NO_TEST_DATA)
    return folder.resolve()


@pytest.fixture(scope="session")
def child_project(tmp_path_factory):
    """The command. It pins an older pandas, so it gets its own environment, or HUBBUB_CHILDPROJECT's."""
    environment = Path(
        os.environ.get("HUBBUB_CHILDPROJECT", tmp_path_factory.mktemp("childproject") / "environment")
    )
    if not environment.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        packages = "childproject==0.4.6", "audioop-lts"  # its pydub needs a module that Python dropped
        subprocess.run([environment / "bin/pip", "install", "-q", *packages], check=True)
    return environment / "bin/child-project"


@pytest.fixture(autouse=True)
def private_default_library(tmp_path, monkeypatch):
    """No test may touch the library of whoever runs it."""
    monkeypatch.setenv("HUBBUB_LIBRARY", str(tmp_path / "default-library"))


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "library")


@pytest.fixture
def study(library):
    return library.study()


@pytest.fixture
def serve():
    """Starts `hubbub serve` on a library's folder, and stops it after the test."""
    with ExitStack() as servers:
        yield lambda folder, *options: servers.enter_context(serving(folder, *options))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A clone has no public test data, so only that may be missing in CI."""
    report = yield
    if report.skipped and os.environ.get("CI") and NO_TEST_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"In CI a skip is a failure: {report.longrepr}"
    return report
