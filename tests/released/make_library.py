"""Writes `library.zip` and `figures.json` with Hubbub 0.1.0, whose libraries have format 1.

Later code must not run this: the files are what the release stored and said. To make them again:

    mkdir release && git archive 3cd6c6f | tar -x -C release
    PYTHONPATH=release python tests/released/make_library.py

It needs to write in SERVER, whose path the catalog keeps. The audio and the labels are made up here.
"""

import json
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
import soundfile

from core.analysis.export.folder import export
from core.data.records import SpanKind
from core.library.access.permissions import Role
from core.library.catalog.format_version import FORMAT_VERSION
from core.library.intake.uploads import Upload
from core.library.library import Library
from core.library.sessions.labels import Label, Queue
from core.library.upkeep.worker import work
from core.training.lab.experiment import train
from core.training.lab.request import Request

HERE, SERVER = Path(__file__).parent, Path("/srv/recordings")
RATE_HZ, PASSWORD = 8000, "a long password"


def write_sound(path, segments, seed):
    """Tones and noise, at four volumes in turn."""
    random, time_s = np.random.default_rng(seed), np.arange(5 * RATE_HZ) / RATE_HZ
    pieces = [
        (np.sin(2 * np.pi * random.uniform(200, 900) * time_s) + random.normal(0, 0.2, len(time_s)))
        * 0.003
        * 5 ** (index % 4)
        for index in range(segments)
    ]
    soundfile.write(path, np.concatenate(pieces), RATE_HZ, compression_level=1)
    return path


def upload(study, path):
    content = path.read_bytes()
    study.uploads.receive(Upload(path.name, len(content), "0"), 0, content)
    return next(arrived for arrived in study.uploads.waiting() if arrived.name == path.name)


def fill(library, scratch):
    study = library.study()
    study.set_daytime(8, 20, 0)
    first = study.families.create("007", "America/Chicago", {"site": "north"})
    second = study.families.create("B", "Europe/Berlin")
    gone = [
        study.sessions.add(write_sound(SERVER / f"{name}.ogg", 16, seed), family, start)
        for seed, (name, family, start) in enumerate(
            [("morning", first, datetime(2026, 3, 7, 8, 59, 30)), ("undated", second, None)]
        )
    ]
    parts = [upload(study, write_sound(scratch / f"REC00{number}.ogg", 2, 9 + number)) for number in (1, 2)]
    study.intake.add(study.intake.from_files(parts, "B", start=datetime(2026, 3, 8, 10), join=True))
    assert not work(library).problems
    study.spans.mark(gone[0], SpanKind.SLEEP, 0, 10, "A nap")
    study.spans.mark(gone[0], SpanKind.EXCLUDED, 60, 65, "Off the child")
    study.spans.mark(gone[0], SpanKind.WITHDRAWN, 70, 80)
    study.labels.add(
        Label(
            session.recordings[0].id, "chaos", str(index % 4), 5 * index, 5 * index + 5, "rule", Queue.RANDOM
        )
        for session in gone
        for index in range(12)
    )
    train(study, Request(task="chaos", recipe="rf-3f", name="our-forest"), lambda *_: None)
    study.jobs.queue_scoring(study.sessions.all(), library.registry.model_set(chaos="our-forest"))
    assert not work(library).problems
    study.sessions.add(
        upload(study, write_sound(scratch / "queued.ogg", 1, 20)), first, datetime(2026, 3, 9, 9)
    )
    library.accounts().add("ada", PASSWORD)
    library.accounts().add("cy", PASSWORD)
    study.members.set("cy", Role.CLINICIAN, families=["007"])
    for session in gone:
        session.recordings[0].path.unlink()
    return study


def figures(study, scratch):
    tables = ("segments", "tags", "hourly", "daily", "sessions")
    export(study, scratch / "export", tables)
    forest = study.library.registry.model_set(chaos="our-forest")
    scored = [session for session in study.sessions.all() if study.results.is_scored(session)]
    return {
        "exports": {
            name: (scratch / "export" / f"{name}.csv").read_text("utf-8-sig").splitlines() for name in tables
        },
        "forest_levels": [
            study.results.timeline(one, forest).segments["model_level"].to_list() for one in scored
        ],
        "log": study.activity().select("user", "action").rows(),
    }


if __name__ == "__main__":
    assert FORMAT_VERSION == 1
    SERVER.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        try:
            study = fill(Library(scratch / "library"), scratch)
        finally:
            shutil.rmtree(SERVER)
        (HERE / "figures.json").write_text(json.dumps(figures(study, scratch), indent=1) + "\n")
        shutil.make_archive(str(HERE / "library"), "zip", scratch / "library")
