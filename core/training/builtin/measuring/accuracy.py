"""The measured figures on the built-in cards, each with its method."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from core.models.card import Figure, Model, ModelSet
from core.simulation.composer import Composer
from core.training.builtin.calibration import day_weights
from core.training.builtin.measuring.checks import (
    CASES,
    detector_on_a_day,
    labelled,
    share_right,
    shares_unchanged,
)
from core.training.builtin.measuring.trials import Trial, scores_of
from core.vocabulary import Task

CASE_SCENES = 300
STORED_SCENES = 600
DAY_SEGMENTS = 8640  # 12 hours

SINGLE = "Single real sounds over a room floor, labelled by rule, classes balanced."
NEW_GROUPS = f"{SINGLE} Speakers and recordings left out of training; there is no real TV."
NEW_SOURCES = (
    f"{SINGLE} Whole collections left out. Measured after the first stage of training, since the shipped "
    "weights went on to hear those collections."
)
WHOLE_SCENES = (
    "Simulated homes with overlap, noise and TV, from groups left out of training; classes balanced."
)

Measured = Iterator[tuple[Task, Figure]]


def macro_f1(models: ModelSet, trial: Trial, name: str, method: str) -> Measured:
    for model, predicted in zip((models.chaos, models.tags), labelled(models, trial.samples), strict=True):
        task = model.card.task
        yield task, _figure(f"Macro F1, {name}", trial.macro_f1(task, predicted), method, len(trial.samples))


def behaviour(models: ModelSet, composer: Composer, scenes: Trial) -> Measured:
    """`composer` and `scenes` draw on held-out groups only."""
    for name, case in CASES.items():
        level, tag = share_right(models, composer, case, CASE_SCENES)
        method = f"Share of simulated scenes at {case.level_dbfs[0]} to {case.level_dbfs[1]} dBFS."
        yield "chaos", _figure(f"{name}: level {case.level}", level, method, CASE_SCENES)
        yield "tags", _figure(f"{name}: {case.tag}", tag, method, CASE_SCENES)

    for name, (level, tag) in shares_unchanged(models, scenes.samples[:STORED_SCENES]).items():
        method = "Share of held-out simulated scenes whose label stays the same."
        yield "chaos", _figure(f"Unchanged at {name}", level, method, STORED_SCENES)
        yield "tags", _figure(f"Unchanged at {name}", tag, method, STORED_SCENES)

    yield "chaos", _calibration_error(models.chaos, scenes)
    yield from _cry(models.events, scenes)
    result = detector_on_a_day(models.events, composer, DAY_SEGMENTS)
    method = (
        "A simulated day of held-out sounds with 2% high chaos, "
        f"{result.too_quiet:.0%} of it too quiet for the loudness rule."
    )
    yield "events", _figure("Detector recall", result.recall, method, DAY_SEGMENTS)
    yield (
        "events",
        _figure("Detector recall of quiet events", result.recall_of_too_quiet, method, DAY_SEGMENTS),
    )
    yield "events", _figure("Share of segments chosen", result.chosen, method, DAY_SEGMENTS)


def _calibration_error(chaos: Model, scenes: Trial) -> Figure:
    scores, levels = scores_of(chaos, scenes.samples), scenes.labels("chaos")
    confidence, weights = scores.max(axis=1), day_weights(levels)
    gaps = np.bincount(
        (confidence * 10).astype(int), weights * (confidence - (scores.argmax(axis=1) == levels))
    )
    method = (
        "Mean gap between the top probability and how often it is right, in ten bins, on an ordinary day."
    )
    return _figure("Calibration error", np.abs(gaps).sum() / weights.sum(), method, len(levels))


def _cry(events: Model, scenes: Trial) -> Measured:
    assert events.card.detector is not None
    heard = scores_of(events, scenes.samples)[:, events.card.classes.index("cry")]
    crying = ["cry" in truth.kinds for truth in scenes.segments]
    precision, recall, *_ = precision_recall_fscore_support(
        crying, heard >= events.card.detector.floors["cry"], average="binary", zero_division=0
    )
    method = "Held-out simulated homes, where other children's voices are more common than cries."
    yield "events", _figure("Cry precision", precision, method, len(crying))
    yield "events", _figure("Cry recall", recall, method, len(crying))


def _figure(name: str, value: float, method: str, scenes: int) -> Figure:
    return Figure(name, round(float(value), 3), f"{method} {scenes:,} scenes.")
