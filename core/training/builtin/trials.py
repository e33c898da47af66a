"""Held-out scenes, and how well a model labels them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.metrics import f1_score
from sklearn.utils.class_weight import compute_sample_weight

from core.audio.chunk import MODEL_RATE_HZ, Chunk, Samples
from core.data.tasks import TASKS
from core.data.vocabulary import LEVELS, SEGMENT_S, TAG_WINDOW_S, TAGS, Task
from core.models.card import Model
from core.models.runtime import Scores, load_runner
from core.simulation.acoustics import recorded
from core.simulation.composer import LAYOUTS, Composer
from core.simulation.made import PLENTIFUL, synthesised
from core.simulation.scene import Truth
from core.simulation.signals import at_level, count
from core.simulation.sounds import Sound, SoundBank

NO_TAG = -1


class Trial(NamedTuple):
    """Five-second scenes. The tag window is the first four seconds of each."""

    samples: Samples  # [scenes, samples]
    segments: list[Truth]
    tag_windows: list[Truth]

    def labels(self, task: Task) -> NDArray[np.int64]:
        if task == "chaos":
            return np.array([truth.level for truth in self.segments])
        return np.array([TAGS.index(truth.tag) if truth.tag else NO_TAG for truth in self.tag_windows])

    def macro_f1(self, task: Task, predicted: NDArray[np.int64]) -> float:
        return balanced_f1(self.labels(task), predicted)


def balanced_f1(labels: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
    """Over the classes that occur, weighted as if each were equally common."""
    labels, predicted = labels[labels != NO_TAG], predicted[labels != NO_TAG]
    weights = compute_sample_weight("balanced", labels)
    return f1_score(labels, predicted, labels=np.unique(labels), average="macro", sample_weight=weights)


def calm_called_high(levels: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
    """The share of None and Low that is taken for High."""
    return float(np.mean(predicted[levels <= LEVELS[1]] == LEVELS[3]))


def draw_trial(composer: Composer, scenes: int, layouts: dict[str, float] = LAYOUTS) -> Trial:
    trial = Trial(np.empty((scenes, SEGMENT_S * MODEL_RATE_HZ), np.float32), [], [])
    for index in range(scenes):
        scene = composer.scene(layouts)
        trial.samples[index] = recorded(composer.rng, scene.mix())
        trial.segments.append(scene.truth(0, SEGMENT_S))
        trial.tag_windows.append(scene.truth(0, TAG_WINDOW_S))
    return trial


def real_sounds_composer(rng: Generator, sounds: Sequence[Sound], rooms: Sequence[Samples]) -> Composer:
    """Recorded sounds only, but for the room's floor and the sleep machine. There is no TV."""
    live = (sound for sound in sounds if sound.kind != "tv")
    return Composer(SoundBank([*live, *synthesised(rng, PLENTIFUL, 6)]), rng, rooms)


def single_sounds(rng: Generator, sounds: Sequence[Sound], rooms: Sequence[Samples], scenes: int) -> Trial:
    return draw_trial(real_sounds_composer(rng, sounds, rooms), scenes, {"empty": 0.1, "single": 0.9})


def as_recorded(sounds: Sequence[Sound]) -> Samples:
    """The first five seconds of each clip, with no simulated room."""
    return np.stack([at_level(np.resize(sound.samples, count(SEGMENT_S)), -28) for sound in sounds])


def scores_of(model: Model, scenes: Samples, rate_hz: int = MODEL_RATE_HZ) -> Scores:
    """One row for the start of each of `scenes`, through the runtime that users get."""
    windows = scenes[:, : TASKS[model.card.task].window_s * rate_hz]
    return load_runner(model)(Chunk.from_samples(windows.reshape(-1), rate_hz))
