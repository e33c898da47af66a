import random
import shutil
import subprocess
import sys
from datetime import datetime

import numpy as np

from core.library.derived.flags import refresh_flags
from core.library.derived.predictions import store_predictions
from core.library.library import Library
from core.library.upkeep.worker import work
from tests.damage import flip_bit
from tests.owner import library_of
from tests.scores import add_scored, runs
from tests.serving import REPOSITORY

READ_TABLES = """
import sys
from core.library.library import Library
study = Library(sys.argv[1]).study()
sessions = study.sessions.all()
print(study.hourly_sums.of(sessions)["level3_s"].sum())
print(study.predictions.of(sessions[0], study.models, "chaos")["predicted"].max())
"""


def tables(study):
    study = Library(library_of(study).folders.root).study()  # with nothing in memory
    sessions = study.sessions.all()
    brief = [study.predictions.of(sessions[0], study.models, task).rows() for task in ("chaos", "tags")]
    return study.hourly_sums.of(sessions).rows(), brief


def test_tables_follow_a_change_of_the_code(study, tmp_path):
    add_scored(study, runs((3, 10)))
    tables(study)
    later = shutil.copytree(REPOSITORY / "core", tmp_path / "later" / "core")
    rules = later / "scoring" / "derive.py"
    rules.write_text(rules.read_text().replace('pl.when("digital_silence")', "pl.when(True)"))
    command = [sys.executable, "-c", READ_TABLES, library_of(study).folders.root]
    assert subprocess.check_output(command, cwd=later.parent, text=True).split() == ["0.0", "0"]


def test_no_flipped_bit_in_a_table_changes_a_result(study):
    session, choice = add_scored(study, runs((3, 2), (1, 2))), random.Random(0)
    store_predictions(library_of(study), session, study.models)
    expected = tables(study)
    for _ in range(8):
        for path in library_of(study).folders.derived(session.id).iterdir():
            flip_bit(path, choice.randrange(path.stat().st_size * 8))
        assert tables(study) == expected


def still_from_eight_at_night(study):
    levels = runs((0, 150))
    return add_scored(study, levels, datetime(2026, 3, 2, 20), dbfs=np.full(len(levels), -55))


def test_flags_follow_the_daytime(study):
    session = still_from_eight_at_night(study)
    refresh_flags(library_of(study).gate("main"), session.id)
    assert study.sessions.get(session.id).flags == ()
    study.set_daytime(7, 24, 0)
    assert [flag[:22] for flag in study.sessions.get(session.id).flags] == ["May not have been worn"]
    study.set_daytime(7, 19, 0)
    assert study.sessions.get(session.id).flags == ()


def test_flags_follow_a_change_of_the_code_once_a_worker_has_run(study, monkeypatch):
    session = still_from_eight_at_night(study)
    study.set_daytime(7, 24, 0)
    monkeypatch.setattr("core.library.derived.flags.UNWORN_MINUTES", 200)
    monkeypatch.setattr("core.library.derived.tables.CODE_VERSION", "later")
    work(library_of(study))
    assert study.sessions.get(session.id).flags == ()
    assert {path.name[:5] for path in library_of(study).folders.derived(session.id).iterdir()} == {"later"}
