"""Small scored studies whose true labels are known."""

from dataclasses import replace
from functools import cache

import numpy as np

from core.library.access.permissions import OWNER
from core.library.sessions.labels import Label, Queue
from core.library.upkeep.worker import work
from core.simulation.made import SYNTHESISERS
from core.simulation.signals import at_level
from core.simulation.sounds import looped
from tests.owner import library_of
from tests.recordings import RATE_HZ, write_audio

PASSWORD = "a long enough passphrase"
BLOCK_S = 20  # whole segments, and whole tag windows
# By level: (kind, dBFS, tag)
SOUNDS = (
    ("room_tone", -65, "white_noise"),
    ("calm_music", -35, "music"),
    ("vacuum", -25, "appliance"),
    ("cry", -15, "child_voice"),
)


@cache
def block(level, seed):
    rng = np.random.default_rng([level, seed])
    kind, level_dbfs, _ = SOUNDS[level]
    return at_level(looped(rng, SYNTHESISERS[kind](rng), BLOCK_S * RATE_HZ), level_dbfs).clip(-1, 1)


def add_session(study, folder, family, levels=(0, 1, 2, 3), seed=0, name=None, start=None):
    """A block of sound for each level."""
    samples = np.concatenate([block(level, seed) for level in levels])
    path = write_audio(folder / (name or f"{family}.wav"), samples)
    family = study.families.find(family) or study.families.create(family, "America/Chicago")
    return study.sessions.add(path, family, start)


def scored_families(study, folder, count=3, levels=(0, 1, 2, 3)):
    sessions = [add_session(study, folder, f"F{index + 1}", levels, seed=index) for index in range(count)]
    assert not work(library_of(study)).problems
    return sessions


def member(study, name, role, **grant):
    """The study as a new member sees it."""
    accounts = library_of(study).accounts(OWNER)
    user = accounts.add(name, PASSWORD)
    if user.runs_library:  # as a library's first account does, until there is another
        accounts.add("admin", PASSWORD, runs_library=True)
        accounts.set_runs_library(name, False)
        user = replace(user, runs_library=False)
    study.members.set(name, role, **grant)
    return library_of(study).study(study.name, user)


def label(session, text, onset_s, offset_s, coder="Ana", queue=Queue.RANDOM):
    task = "chaos" if str(text).isdigit() else "tags"
    return Label(session.recordings[0].id, task, str(text), onset_s, offset_s, coder, queue)


def label_truly(study, sessions, levels=(0, 1, 2, 3), queue=Queue.CONTINUOUS):
    study.labels.add(
        label(session, text, index * BLOCK_S, (index + 1) * BLOCK_S, queue=queue)
        for session in sessions
        for index, level in enumerate(levels)
        for text in (level, SOUNDS[level][2], "heard")
    )
