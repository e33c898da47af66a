"""Runs real R."""

import os
import shutil
import subprocess

import pytest


def run_r(folder, script):
    if not shutil.which("Rscript"):
        pytest.skip("install R (r-base-core)")
    (folder / "check.R").write_text(script, "utf-8")
    env = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run(["Rscript", "check.R"], cwd=folder, env=env, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def numbers_from_r(folder, script):
    """A list for each call of `say(...)` in the script."""
    lines = run_r(folder, f'say <- function(...) cat(format(c(...), digits = 12), "\\n")\n{script}')
    return [list(map(float, line.split())) for line in lines]
