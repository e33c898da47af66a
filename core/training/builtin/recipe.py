"""The stages that make the built-in models.

Whisper listens to the training clips. Teachers built on it weed them and soften their labels. Scenes are
composed from what is left, and the student learns from those and from the clips, starting from the first
generation. It is calibrated on validation groups, and measured on test groups and the collections set aside.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from sklearn.utils.parallel import Parallel, delayed

from core.models.card import ModelSet
from core.models.registry import Registry
from core.simulation.made import complete_bank
from core.simulation.published_labels import UNLABELLED
from core.simulation.sounds import Sound, SoundBank
from core.training.builtin.batches import draw_batch
from core.training.builtin.calibration import calibrate
from core.training.builtin.cards import write_models
from core.training.builtin.examples import Example, example, recorded_scene, stacked
from core.training.builtin.fit import fit
from core.training.builtin.lessons import lessons, main_components
from core.training.builtin.listening import Impression, Window, listen, windows_of
from core.training.builtin.material import Material
from core.training.builtin.measuring import accuracy
from core.training.builtin.measuring.comparison import Row, compare
from core.training.builtin.measuring.exam import SPLITS, Exam, Figures, write_figures
from core.training.builtin.stages import Stages
from core.training.builtin.student import JointNetwork
from core.training.builtin.teachers import Floats, Teachers, reviewed, train_teachers, views_of
from core.training.builtin.training_scenes import TrainingComposer, true_to_kind
from core.training.builtin.trials import (
    as_recorded,
    real_sounds_composer,
)

STEPS, BATCH = 7500, 64
BACKBONE = "whisper-base"
MADE_EXAMPLES = 60
SHARDS = {"lessons": 2, "scenes": 11, "voices": 2}  # a shard of lessons has each clip once
SHARD_SCENES = 5000
CALIBRATION_SCENES = 4000
RECORDED_CLIPS = 500

log = logging.getLogger(__name__)


class Rebuild:
    def __init__(self, corpora: Sequence[Path], work: Path, seed: int, steps: int, workers: int = 1) -> None:
        self.stages, self.steps, self.workers = Stages(work, seed), steps, workers
        self.material = Material(corpora, self.stages)
        self.earlier = Registry(work / "none").model_set("builtin-1")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A worker reads the finished stages from disk."""
        return Rebuild, (self.material.corpora, self.stages.folder, self.stages.seed, self.steps)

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

    def components(self) -> list[Floats]:
        return self.stages.kept("components", lambda: main_components(self.impressions()))

    def shard(self, kind: str, number: int) -> list[Any]:
        def compose() -> list[Any]:
            composer = self.composer(f"{kind}-{number}")
            if kind == "lessons":
                return list(lessons(composer, self.weeded, self.windows, self.components(), self.taught[1]))
            draw = composer.voices if kind == "voices" else composer.scene
            return [example(*recorded_scene(composer, draw())) for _ in range(SHARD_SCENES)]

        return self.stages.kept(f"{kind}-{number}", compose)

    def compose_shards(self) -> None:
        """What they all read is made first."""
        shards = [(kind, number) for kind, shards in SHARDS.items() for number in range(shards)]
        if missing := [shard for shard in shards if not self.stages.path("{}-{}".format(*shard)).exists()]:
            self.components()
            self.composer("")
            jobs = [self.calibration_scenes, *(partial(self.shard, *shard) for shard in missing)]
            Parallel(self.workers, batch_size=1)(delayed(_for_the_disk)(job) for job in jobs)
        for name in "sounds", "weeded", "bank":  # gigabytes that are no longer needed
            vars(self).pop(name, None)

    def student(self) -> JointNetwork:
        def rows(*kinds: str) -> list[Any]:
            return [
                row for kind in kinds for number in range(SHARDS[kind]) for row in self.shard(kind, number)
            ]

        def train() -> JointNetwork:
            self.compose_shards()
            batch_at = partial(draw_batch, rows("scenes", "voices"), rows("lessons"), BATCH, self.stages.seed)
            torch.manual_seed(self.stages.seed)
            checkpoint = self.stages.folder / f"checkpoint-{self.steps}.pt"
            return fit(JointNetwork.continuing(self.earlier), batch_at, self.steps, checkpoint)

        return self.stages.kept(f"student-{self.steps}", train)

    def calibration_scenes(self) -> Example:
        def compose() -> Example:
            composer = self.material.composer("validation", "calibration")
            return stacked([example(*recorded_scene(composer)) for _ in range(CALIBRATION_SCENES)])

        return self.stages.kept("calibration-scenes", compose)

    def build(self, folder: Path) -> None:
        network = self.student()
        models = write_models(network, calibrate(network, self.calibration_scenes()), folder)
        self.measure(models, *self._beside_teachers(Exam(self.material, (models, self.earlier))))

    def measure(self, models: ModelSet, *known: Figures) -> None:
        parts = Exam(self.material, (models, self.earlier)).parts()
        write_figures(models, [*Parallel(self.workers)(delayed(part)() for part in parts), *known])

    def comparison(self) -> Iterator[Row]:
        trials = {name: Exam(self.material, ()).trial(name) for name in SPLITS}
        return compare(self.composer("comparison"), trials, self.stages.seed)

    def _beside_teachers(self, exam: Exam) -> Iterator[Figures]:
        if aside := self.material.sounds("set aside"):
            composer = real_sounds_composer(self.stages.rng("as recorded"), aside, ())
            sounds = [composer.bank.draw(composer.rng, composer.kind()) for _ in range(RECORDED_CLIPS)]
            waves = list(as_recorded(sounds))
            opinions = self.taught[0].opinions(views_of(waves, listen(BACKBONE, waves), self.earlier))
            yield exam.each(lambda models: accuracy.beside_teachers(models, sounds, opinions))

    def _waves(self) -> list[Floats]:
        return [window.samples(self.sounds) for window in self.windows]


def _for_the_disk(stage: Callable[[], object]) -> None:
    """Sends nothing back from a worker."""
    stage()
