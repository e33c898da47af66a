"""The stages that make the built-in models.

Whisper listens to the training clips. Teachers built on it weed them and soften their labels. Scenes are
composed from what is left, and the student learns from those and from the clips, starting from the first
generation. It is calibrated on validation groups, and measured on test groups and the collections set aside.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

import torch
from msgspec.structs import replace

from core.data.vocabulary import Task
from core.models.card import Figure, ModelSet
from core.models.registry import Registry
from core.simulation.made import complete_bank
from core.simulation.published_labels import UNLABELLED
from core.simulation.sounds import Sound, SoundBank
from core.training.builtin.batches import draw_batch
from core.training.builtin.calibration import calibrate
from core.training.builtin.cards import write_models
from core.training.builtin.examples import Example, example, recorded_scene, stacked
from core.training.builtin.fit import fit
from core.training.builtin.lessons import Lesson, lessons, main_components
from core.training.builtin.listening import Impression, Window, listen, windows_of
from core.training.builtin.material import Material
from core.training.builtin.measuring import accuracy
from core.training.builtin.measuring.comparison import Row, compare
from core.training.builtin.stages import Stages
from core.training.builtin.student import JointNetwork
from core.training.builtin.teachers import Floats, Teachers, reviewed, train_teachers, views_of
from core.training.builtin.training_scenes import TrainingComposer, true_to_kind
from core.training.builtin.trials import (
    Trial,
    as_recorded,
    draw_trial,
    real_sounds_composer,
    single_sounds,
)

STEPS = 7500
BACKBONE = "whisper-base"
MADE_EXAMPLES = 60
SCENE_SHARDS, VOICE_SHARDS, SHARD_SCENES = 11, 2, 5000
LESSON_ROUNDS = 2
CALIBRATION_SCENES = 4000
TEST_SCENES = 3000
RECORDED_CLIPS = 500

log = logging.getLogger(__name__)


class Rebuild:
    def __init__(self, corpora: Sequence[Path], work: Path, seed: int = 0, steps: int = STEPS) -> None:
        self.stages, self.steps = Stages(work, seed), steps
        self.material = Material(corpora, self.stages)
        self.earlier = Registry(work / "none").model_set("builtin-1")

    @cached_property
    def sounds(self) -> list[Sound]:
        return self.material.sounds("train")

    @cached_property
    def windows(self) -> list[Window]:
        return windows_of(self.sounds)

    def impressions(self) -> list[Impression]:
        return self.stages.kept("impressions", lambda: listen(BACKBONE, self._waves()))

    @cached_property
    def taught(self) -> tuple[Teachers, Floats]:
        def teach() -> tuple[Teachers, Floats]:
            views = views_of(self._waves(), self.impressions(), self.earlier)
            return train_teachers(self.sounds, self.windows, views, self.stages.seed)

        return self.stages.kept("teachers", teach)

    @cached_property
    def weeded(self) -> list[Sound]:
        sounds = reviewed(self.sounds, self.windows, self.taught[1])
        doubted = Counter(
            old.origin for old, new in zip(self.sounds, sounds, strict=True) if old.kind != new.kind
        )
        log.info(f"the teachers took the label from {doubted.total()} clips: {dict(doubted)}")
        return sounds

    @cached_property
    def bank(self) -> SoundBank:
        def make() -> SoundBank:
            sounds = true_to_kind([sound for sound in self.weeded if sound.kind != UNLABELLED])
            return complete_bank(
                self.stages.rng("bank"), sounds, MADE_EXAMPLES, self.material.loudspeakers("train")
            )

        return self.stages.kept("train-bank", make)

    def composer(self, purpose: str) -> TrainingComposer:
        return TrainingComposer(self.bank, self.stages.rng(purpose), self.material.rooms("train"))

    def scenes(self) -> list[Example]:
        def compose(name: str) -> list[Example]:
            composer = self.composer(name)
            draw = composer.voices if name.startswith("voices") else composer.scene
            return [example(*recorded_scene(composer, draw())) for _ in range(SHARD_SCENES)]

        names = [f"scenes-{shard}" for shard in range(SCENE_SHARDS)]
        names += [f"voices-{shard}" for shard in range(VOICE_SHARDS)]
        return [scene for name in names for scene in self.stages.kept(name, partial(compose, name))]

    def lessons(self) -> list[Lesson]:
        def prepare() -> list[Lesson]:
            given = self.composer("lessons"), self.weeded, self.windows, main_components(self.impressions())
            return [lesson for _ in range(LESSON_ROUNDS) for lesson in lessons(*given, self.taught[1])]

        return self.stages.kept("lessons", prepare)

    def student(self) -> JointNetwork:
        def train() -> JointNetwork:
            batch_at = partial(
                draw_batch, lessons=self.lessons(), scenes=self.scenes(), seed=self.stages.seed
            )
            for name in "sounds", "weeded", "bank":  # gigabytes that are no longer needed
                vars(self).pop(name, None)
            torch.manual_seed(self.stages.seed)
            checkpoint = self.stages.folder / f"checkpoint-{self.steps}.pt"
            return fit(
                JointNetwork.continuing(self.earlier),
                lambda step: batch_at(step=step),
                self.steps,
                checkpoint,
            )

        return self.stages.kept(f"student-{self.steps}", train)

    def calibration_scenes(self) -> Example:
        def compose() -> Example:
            composer = self.material.composer("validation", "calibration")
            return stacked([example(*recorded_scene(composer)) for _ in range(CALIBRATION_SCENES)])

        return self.stages.kept("calibration-scenes", compose)

    def build(self, folder: Path) -> ModelSet:
        network = self.student()
        thresholds = calibrate(network, self.calibration_scenes())
        models = write_models(network, thresholds, {}, self.stages.folder / "unmeasured")
        earlier = {(task, figure.name): figure.value for task, figure in self.measured(self.earlier)}
        figures: dict[Task, list[Figure]] = defaultdict(list)
        for task, figure in self.measured(models):
            before = earlier[task, figure.name]
            log.info(f"{task}: {figure.name}: {figure.value:g} (generation 1: {before:g})")
            figures[task].append(replace(figure, method=f"{figure.method} Generation 1: {before:g}."))
        return write_models(network, thresholds, figures, folder)

    def measured(self, models: ModelSet) -> accuracy.Measured:
        """Any model set meets the very same sounds here."""
        for name, (trial, method) in self.trials.items():
            yield from accuracy.on_trial(models, trial, name, method)
        homes, aside = self.trials["whole scenes"][0], self.material.sounds("set aside")
        if aside:
            yield from accuracy.beside_teachers(models, *self._teachers_on_new_sources)
        yield from accuracy.minutes(models.chaos, homes)
        yield from accuracy.voices(models, [*self.material.sounds("test"), *aside])
        rooms = {
            "new groups": self.material.living_room("test"),
            "new sources": self.material.living_room("set aside"),
        }
        for name, room in rooms.items():
            if room:
                yield from accuracy.television(models.tags, room, name)
        yield from accuracy.behaviour(models, self.material.composer("test", "behaviour"), homes)

    @cached_property
    def trials(self) -> dict[str, tuple[Trial, str]]:
        """Each with its method. A corpus with no collection set aside has no new sources."""
        rooms, rng, trials = self.material.rooms("test"), self.stages.rng, {}
        if aside := self.material.sounds("set aside"):
            trials["new sources"] = (
                single_sounds(rng("sources"), aside, rooms, TEST_SCENES),
                accuracy.NEW_SOURCES,
            )
        groups = single_sounds(rng("groups"), self.material.sounds("test"), rooms, TEST_SCENES)
        homes = draw_trial(self.material.composer("test", "homes"), TEST_SCENES)
        return trials | {
            "new groups": (groups, accuracy.NEW_GROUPS),
            "whole scenes": (homes, accuracy.WHOLE_SCENES),
        }

    def comparison(self) -> Iterator[Row]:
        trials = {name: trial for name, (trial, _) in self.trials.items() if name != "whole scenes"}
        return compare(self.composer("comparison"), trials, self.stages.seed)

    @cached_property
    def _teachers_on_new_sources(self) -> tuple[list[Sound], Floats]:
        composer = real_sounds_composer(self.stages.rng("as recorded"), self.material.sounds("set aside"), ())
        sounds = [composer.bank.draw(composer.rng, composer.kind()) for _ in range(RECORDED_CLIPS)]
        waves = list(as_recorded(sounds))
        return sounds, self.taught[0].opinions(views_of(waves, listen(BACKBONE, waves), self.earlier))

    def _waves(self) -> list[Floats]:
        return [window.samples(self.sounds) for window in self.windows]
