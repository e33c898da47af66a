import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.recordings import write_recording
from tests.serving import REPOSITORY, newcomers_environment

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
EXTRAS = [lines for name, lines in PROJECT["optional-dependencies"].items() if name != "dev"]
DECLARED = [Requirement(line) for lines in [PROJECT["dependencies"], *EXTRAS] for line in lines]


def imported_modules():
    for folder in "core", "dashboard", "pages":
        for path in (REPOSITORY / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield node.module.partition(".")[0]


def test_every_library_that_is_imported_is_declared():
    makers, declared = packages_distributions(), {canonicalize_name(one.name) for one in DECLARED}
    libraries = set(imported_modules()) - sys.stdlib_module_names - {"core", "dashboard"}
    assert {name for name in libraries if declared.isdisjoint(map(canonicalize_name, makers[name]))} == set()


def test_only_the_time_zones_may_be_of_any_later_release():
    assert [one.name for one in DECLARED if "<" not in str(one.specifier)] == ["tzdata"]


@pytest.mark.parametrize(
    ("platform", "wanted"),
    [
        ("aarch64-apple-darwin", "pyproject.toml"),
        ("x86_64-pc-windows-msvc", "pyproject.toml"),
        ("x86_64-manylinux_2_28", "requirements.txt"),
    ],
)
def test_the_pins_install_on_other_systems_with_no_compiler(platform, wanted, monkeypatch):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")
    command = [sys.executable, "-m", "uv", "pip", "compile", wanted, "--constraints", "requirements.txt"]
    command += ["--only-binary=:all:", "--python-platform", platform]
    finished = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_scoring_from_python_leaves_nothing_in_the_home_folder(tmp_path):
    """ONNX Runtime's telemetry would leave a device id and a queue of events there."""
    script = f"import hubbub; hubbub.score({str(write_recording(tmp_path / 'a.wav'))!r})"
    subprocess.run([sys.executable, "-c", script], env=newcomers_environment(tmp_path / "home"), check=True)
    assert list((tmp_path / "home").iterdir()) == []
