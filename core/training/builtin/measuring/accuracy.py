"""The measured figures on the built-in cards, each with its method."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from core.data.vocabulary import LEVEL_NAMES, LEVELS, TAGS, Task
from core.models.card import Figure, Model, ModelSet
from core.simulation.composer import Composer
from core.simulation.rubric import KINDS
from core.simulation.sounds import Sound
from core.training.builtin.calibration import ORDINARY_DAY, day_weights
from core.training.builtin.measuring.checks import (
    CASES,
    detector_on_a_day,
    labelled,
    share_right,
    shares_unchanged,
)
from core.training.builtin.measuring.television import LivingRoom, tagged
from core.training.builtin.teachers import LEVEL_OF_KIND, TAG_OF_KIND, Floats
from core.training.builtin.trials import (
    NO_TAG,
    Trial,
    as_recorded,
    balanced_f1,
    calm_called_high,
    scores_of,
)

CASE_SCENES = 300
STORED_SCENES = 600
DAY_SEGMENTS = 8640  # 12 hours
DAY_MINUTES, HIGH_SHARES = 720, (0.02, 0.08, 0.15)
STRETCHES = 12
VOICE_TRIALS = {
    "A mother talking to her infant": ("manybabies/infant-directed speech", "adult_speech"),
    "Adults, calm or lively": ("nemo/speech", "adult_speech"),
    "Children reading": ("speechocean762/child speech", "child_voice"),
    "Babble": ("babblecor/babble", "child_voice"),
}

SINGLE = "Single real sounds over a room floor, labelled by rule, classes balanced."
NEW_GROUPS = f"{SINGLE} Speakers and recordings left out of training; there is no real TV."
NEW_SOURCES = f"{SINGLE} Whole collections that were set aside before training."
WHOLE_SCENES = (
    "Simulated homes with overlap, noise and TV, from groups left out of training; classes balanced."
)

Measured = Iterator[tuple[Task, Figure]]


def on_trial(models: ModelSet, trial: Trial, name: str, method: str) -> Measured:
    levels, tags = labelled(models, trial.samples)
    true, scenes = trial.labels("chaos"), len(trial.samples)
    yield "chaos", _figure(f"Macro F1, {name}", trial.macro_f1("chaos", levels), method, scenes)
    yield "chaos", _figure(f"High found, {name}", np.mean(levels[true == 3] == 3), method, scenes)
    yield (
        "chaos",
        _figure(f"None and Low called High, {name}", calm_called_high(true, levels), method, scenes),
    )
    yield "tags", _figure(f"Macro F1, {name}", trial.macro_f1("tags", tags), method, scenes)


def minutes(chaos: Model, scenes: Trial) -> Measured:
    levels, predicted = scenes.labels("chaos"), scores_of(chaos, scenes.samples).argmax(axis=1)
    confusion = confusion_matrix(levels, predicted, labels=LEVELS, normalize="true")
    for high_share in HIGH_SHARES:
        day = DAY_MINUTES * np.append(
            (1 - high_share) * ORDINARY_DAY[:3] / ORDINARY_DAY[:3].sum(), high_share
        )
        for name, true, error in zip(LEVEL_NAMES, day, day @ confusion - day, strict=True):
            method = (
                f"Scored less true minutes, of {true:.0f} in 12 hours. Held-out scenes, weighted to that day."
            )
            yield (
                "chaos",
                _figure(f"Minutes of {name}, at {high_share:.0%} High", round(error), method, len(levels)),
            )


def voices(models: ModelSet, sounds: Sequence[Sound]) -> Measured:
    for name, (origin, tag) in VOICE_TRIALS.items():
        if chosen := [sound for sound in sounds if sound.origin == origin]:
            right = labelled(models, as_recorded(chosen))[1] == TAGS.index(tag)
            method = f"Share of held-out clips of {origin}, as recorded."
            yield "tags", _figure(f"{name}: {tag}", np.mean(right), method, len(chosen))


def television(tags: Model, room: LivingRoom, name: str) -> Measured:
    method = f"Share of 4 s windows in simulated living rooms, with real broadcasts and voices from {name}."

    def share(what: str, windows: pl.Series) -> tuple[Task, Figure]:
        return "tags", _figure(f"{what}, {name}", windows.to_numpy().mean(), method, len(windows))

    for speaker, full_range in ("small", False), ("full-range", True):
        alone = tagged(tags, [room.tv(full_range=full_range) for _ in range(STRETCHES)])
        yield share(f"TV with a {speaker} loudspeaker tagged TV", alone["tagged_tv"])
        yield share(f"TV with a {speaker} loudspeaker counted as a voice", alone["voice"])
    yield share("Live talk counted as TV", tagged(tags, [room.talk() for _ in range(2 * STRETCHES)])["tv"])
    stretches, speaks = zip(*(room.talk_over_tv() for _ in range(STRETCHES)), strict=True)
    yield share(
        "An adult over TV heard", tagged(tags, stretches)["adult_speech"].filter(np.concatenate(speaks))
    )


def beside_teachers(models: ModelSet, sounds: Sequence[Sound], opinions: Floats) -> Measured:
    """`opinions` are the teachers', of the same `sounds` as recorded."""
    kinds = [KINDS[sound.kind] for sound in sounds]
    truths = [kind.level for kind in kinds], [TAGS.index(kind.tag) if kind.tag else NO_TAG for kind in kinds]
    taught = ((opinions @ classes).argmax(axis=1) for classes in (LEVEL_OF_KIND, TAG_OF_KIND))
    method = "Clips of the collections set aside, as recorded, classes balanced. There is no None and no TV."
    for model, true, own, theirs in zip(
        models.models, truths, labelled(models, as_recorded(sounds)), taught, strict=False
    ):
        for who, predicted in ("Macro F1", own), ("The teachers' macro F1", theirs):
            f1 = balanced_f1(np.array(true), predicted)
            yield model.card.task, _figure(f"{who}, new sources as recorded", f1, method, len(sounds))


def hard_cases(models: ModelSet, composer: Composer) -> Measured:
    for name, case in CASES.items():
        level, tag = share_right(models, composer, case, CASE_SCENES)
        method = f"Share of simulated scenes at {case.level_dbfs[0]} to {case.level_dbfs[1]} dBFS."
        yield "chaos", _figure(f"{name}: level {case.level}", level, method, CASE_SCENES)
        yield "tags", _figure(f"{name}: {case.tag}", tag, method, CASE_SCENES)


def in_homes(models: ModelSet, scenes: Trial) -> Measured:
    yield from on_trial(models, scenes, "whole scenes", WHOLE_SCENES)
    yield from minutes(models.chaos, scenes)
    for name, (level, tag) in shares_unchanged(models, scenes.samples[:STORED_SCENES]).items():
        method = "Share of held-out simulated scenes whose label stays the same."
        yield "chaos", _figure(f"Unchanged at {name}", level, method, STORED_SCENES)
        yield "tags", _figure(f"Unchanged at {name}", tag, method, STORED_SCENES)

    yield "chaos", _calibration_error(models.chaos, scenes)
    yield from _cry(models.events, scenes)


def detector(models: ModelSet, composer: Composer) -> Measured:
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


def _figure(name: str, value: float | np.floating, method: str, scenes: int) -> Figure:
    return Figure(name, round(float(value), 3), f"{method} n = {scenes:,}.")
