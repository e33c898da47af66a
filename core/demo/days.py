"""Writes the demo study's recordings, a minute at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator

from core.audio.chunk import MODEL_RATE_HZ
from core.data.vocabulary import SEGMENT_S, TAG_WINDOW_S
from core.demo.activities import ACTIVITIES, ASLEEP
from core.demo.design import SEED, WEARINGS, Wearing
from core.demo.home import MINUTE_S, Home
from core.demo.sounds import demo_bank
from core.files import replacing
from core.simulation.scene import Scene, Truth

DRIFT_MINUTES = 2  # no two days keep to the routine exactly
CLIPS = 75  # drawn from each session, for each task
STEP = 32  # of 16 bits, 11 are used: FLAC is then as small as ADPCM, and twice as quick to write and read


@dataclass(frozen=True)
class DemoSession:
    """What is known of it comes from the rubric that the scenes were made with, not from a listener."""

    wearing: Wearing
    path: Path
    asleep: list[bool]  # by minute
    segments: dict[int, Truth] = field(default_factory=dict)  # drawn at random, by onset
    tag_windows: dict[int, Truth] = field(default_factory=dict)
    seconds: list[Truth] = field(default_factory=list)  # every one, if the family wears sensors


def write_demo_sessions(folder: Path, sounds: Path | None = None) -> Iterator[DemoSession]:
    """Yields each session once its file is whole. The same sounds always give the same files."""
    bank = demo_bank(np.random.default_rng(SEED), sounds)
    homes: dict[str, Home] = {}
    for index, wearing in enumerate(WEARINGS):
        rng, family = np.random.default_rng([SEED, index]), wearing.family
        if family.name not in homes:
            homes[family.name] = Home(rng, bank, family.floor_dbfs)
        yield _write(rng, homes[family.name], wearing, folder)


def _write(rng: Generator, home: Home, wearing: Wearing, folder: Path) -> DemoSession:
    activities = _activities_by_minute(rng, wearing)[: wearing.live_minutes]
    path = folder / f"{wearing.family.name.lower()}-{wearing.start:%Y-%m-%d}-simulated.flac"
    day = DemoSession(wearing, path, [ASLEEP in names for names in activities])
    segments, tag_windows = (_drawn(rng, wearing, window_s) for window_s in (SEGMENT_S, TAG_WINDOW_S))
    with (
        replacing(path) as file,
        soundfile.SoundFile(
            file.fileno(), "w", MODEL_RATE_HZ, 1, format="FLAC", compression_level=0, closefd=False
        ) as audio,
    ):
        for minute, names in enumerate(activities):
            scene = home.minute(rng, (layer for name in names for layer in ACTIVITIES[name]))
            audio.write(np.rint(scene.mix().clip(-1, 1) * (32767 // STEP)).astype(np.int16) * STEP)
            day.segments.update(_truths(scene, minute, segments, SEGMENT_S))
            day.tag_windows.update(_truths(scene, minute, tag_windows, TAG_WINDOW_S))
            if wearing.family.wears_sensors:
                day.seconds.extend(scene.truth(second, second + 1) for second in range(MINUTE_S))
        audio.write(np.zeros((wearing.minutes - len(activities)) * MINUTE_S * MODEL_RATE_HZ, np.int16))
    return day


def _activities_by_minute(rng: Generator, wearing: Wearing) -> list[list[str]]:
    routine = wearing.routine
    start = wearing.start + timedelta(minutes=int(rng.integers(-DRIFT_MINUTES, DRIFT_MINUTES + 1)))
    clock = (f"{start + timedelta(minutes=minute):%H:%M}" for minute in range(wearing.minutes))
    return [routine[max(begins for begins in routine if begins <= now)] for now in clock]


def _drawn(rng: Generator, wearing: Wearing, window_s: int) -> list[int]:
    """The onsets of some windows, each as likely as any other."""
    onsets_s = range(0, wearing.minutes * MINUTE_S, window_s)
    return sorted(rng.permutation(onsets_s)[:CLIPS].tolist())


def _truths(scene: Scene, minute: int, onsets_s: list[int], window_s: int) -> dict[int, Truth]:
    return {
        onset_s: scene.truth(onset_s % MINUTE_S, onset_s % MINUTE_S + window_s)
        for onset_s in onsets_s
        if onset_s // MINUTE_S == minute
    }
