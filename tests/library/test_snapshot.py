from datetime import datetime, timedelta

import numpy as np
import pytest
import soundfile

from core.data.records import SpanKind
from core.library.library import Library
from core.library.upkeep.worker import work
from tests.owner import library_of


def add(study, path, family, rng, **details):
    """Flat or clipped, so that scoring flags it."""
    samples = np.zeros(16_000 + rng.integers(8000)) if rng.random() < 0.5 else rng.choice([-1.0, 1.0], 16_000)
    soundfile.write(path, samples, 16_000)
    start = datetime(2026, 3, 2) + timedelta(minutes=int(rng.integers(9999)))
    study.intake.add(study.intake.from_files([path], family, start=start, timezone="UTC", **details))


def in_order(snapshot):
    families, sessions = list(snapshot.families.items()), list(snapshot.sessions.items())
    return snapshot.settings, families, sessions, snapshot.courses


def test_a_snapshot_that_is_kept_up_equals_one_read_afresh(study, tmp_path):
    """The changes come from another Library object, as they do from the worker's process."""
    rng, root = np.random.default_rng(0), library_of(study).folders.root
    other = Library(root).study(study.name)
    for step in range(40):
        sessions, action = (
            other.sessions.all(),
            rng.choice(["add", "add", "add", "work", "mark", "move", "delete"]),
        )
        family = rng.choice(["b", "a", "é", "C"])
        if action == "add" or not sessions:
            news = [
                {},
                {"family_attributes": {f"fact {step}": "x"}},
                {"attributes": {"dob": f"2026-01-{step % 9 + 11}"}},
            ]
            add(other, tmp_path / f"{step}.wav", family, rng, **news[step % 3])
        elif action == "work":
            work(library_of(other))
        elif action == "mark":
            other.spans.mark(sessions[-1], SpanKind.WITHDRAWN, 0, 0.5)
        elif action == "move":
            other.editing.move(sessions[0], family, create=True)
        else:
            other.removal.delete_sessions(sessions[0])
        if rng.random() < 0.7:
            assert in_order(library_of(study).snapshot(study.id)) == in_order(
                Library(root).snapshot(study.id)
            ), step
    assert any(session.flags for session in study.sessions.all())


@pytest.mark.parametrize("family", ["a", "b"])
def test_adding_and_scoring_leave_other_sessions_unread(study, tmp_path, family):
    rng = np.random.default_rng(0)
    add(study, tmp_path / "a.wav", "a", rng)
    work(library_of(study))
    first = study.sessions.all()[0]
    add(study, tmp_path / "b.wav", family, rng)
    work(library_of(study))
    assert study.sessions.get(first.id) is first


def test_a_birth_date_that_comes_with_a_later_session_gives_the_earlier_an_age(study, tmp_path):
    rng = np.random.default_rng(0)
    add(study, tmp_path / "a.wav", "a", rng)
    add(study, tmp_path / "b.wav", "a", rng, attributes={"birth_date": "2025-09-05"})
    assert [round(session.age_months) for session in study.sessions.all()] == [6, 6]
