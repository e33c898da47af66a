"""The recipe of the built-in models.

Training has two stages. The first never hears some whole collections, so it can be measured on new
sources. The second goes on with all collections, and is what ships. Neither hears a held-out group.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from core.audio.chunk import Samples
from core.models.card import ModelSet
from core.simulation.composer import Composer
from core.simulation.corpus import CorpusClip, Split, list_clips, measured_rooms
from core.simulation.made import complete_bank
from core.simulation.sounds import Sound
from core.training.builtin.batches import SceneStream
from core.training.builtin.calibration import Thresholds, calibrate
from core.training.builtin.cards import write_models
from core.training.builtin.examples import example, recorded_scene, stacked
from core.training.builtin.fit import JointNetwork, fit
from core.training.builtin.measuring import accuracy
from core.training.builtin.measuring.comparison import Row, compare
from core.training.builtin.measuring.trials import Trial, draw_trial, single_sounds
from core.training.builtin.training_scenes import TrainingComposer, true_to_kind

STAGE_STEPS = (14_000, 12_000)
TEACHER = "whisper-base"
MADE_EXAMPLES = 90
HELD_OUT_EXAMPLES = 20
CALIBRATION_SCENES = 4000
TEST_SCENES = 3000
REPORT_EVERY = 100

log = logging.getLogger(__name__)


@dataclass
class Rebuild:
    corpus: Path
    work: Path  # finished stages are kept here, and not repeated
    seed: int = 0

    @cached_property
    def clips(self) -> dict[CorpusClip, Sound]:
        return {clip: clip.sound() for clip in list_clips(self.corpus)}

    def rng(self, purpose: str) -> Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])

    def sounds(self, split: Split, stage: int = 2) -> list[Sound]:
        return [s for c, s in self.clips.items() if c.split == split and (stage == 2 or not c.is_new_source)]

    def composer(self, split: Split, stage: int, examples: int) -> Composer:
        rng = self.rng(f"{split} {stage}")
        sounds, rooms = self.sounds(split, stage), measured_rooms(self.corpus, held_out=split == "test")
        if split == "train":
            return TrainingComposer(complete_bank(rng, true_to_kind(sounds), examples), rng, rooms)
        return Composer(complete_bank(rng, sounds, examples), rng, rooms)

    def trained(self, stage: int) -> JointNetwork:
        finished = self.work / f"stage-{stage}.pt"
        torch.manual_seed(self.seed)
        network = JointNetwork()
        if finished.is_file():
            network.load_state_dict(torch.load(finished))
            return network
        if stage > 1:
            network = self.trained(stage - 1)
        self.work.mkdir(parents=True, exist_ok=True)
        steps, losses = STAGE_STEPS[stage - 1], []

        def report(step: int, loss: float, average: JointNetwork) -> None:
            losses.append(loss)
            if step % REPORT_EVERY == 0:
                recent = np.mean(losses[-REPORT_EVERY:])
                log.info(
                    f"stage {stage}, step {step}/{steps}: loss {recent:.3f}, {time.process_time():.0f} CPU-s"
                )
                torch.save(average.state_dict(), self.work / "latest.pt")

        stream = SceneStream(self.composer("train", stage, MADE_EXAMPLES), TEACHER)
        torch.manual_seed(self.seed + stage)
        network = fit(network, stream.in_another_process(), steps, report)
        torch.save(network.state_dict(), finished)
        return network

    def new_groups(self, stage: int) -> Trial:
        return single_sounds(self.rng("groups"), self.sounds("test", stage), self._test_rooms(), TEST_SCENES)

    def new_sources(self) -> Trial:
        heard = {sound.group for sound in self.sounds("train", stage=1)}
        sounds = [s for clip, s in self.clips.items() if clip.is_new_source and clip.group not in heard]
        return single_sounds(self.rng("sources"), sounds, self._test_rooms(), TEST_SCENES)

    def calibrated(self, stage: int) -> tuple[JointNetwork, Thresholds]:
        network, composer = self.trained(stage), self.composer("validation", stage, HELD_OUT_EXAMPLES)
        scenes = stacked([example(*recorded_scene(composer)) for _ in range(CALIBRATION_SCENES)])
        return network, calibrate(network, scenes)

    def build(self, folder: Path) -> ModelSet:
        first = write_models(*self.calibrated(1), {}, self.work / "stage-1")
        network, thresholds = self.calibrated(2)
        models = write_models(network, thresholds, {}, self.work / "stage-2")
        composer = self.composer("test", 2, HELD_OUT_EXAMPLES)
        homes, by_task = draw_trial(composer, TEST_SCENES), defaultdict(list)
        for task, figure in chain(
            accuracy.macro_f1(models, self.new_groups(2), "new groups", accuracy.NEW_GROUPS),
            accuracy.macro_f1(first, self.new_sources(), "new sources", accuracy.NEW_SOURCES),
            accuracy.macro_f1(models, homes, "whole scenes", accuracy.WHOLE_SCENES),
            accuracy.behaviour(models, composer, homes),
        ):
            log.info(f"{task}: {figure.name}: {figure.value}")
            by_task[task].append(figure)
        return write_models(network, thresholds, by_task, folder)

    def comparison(self) -> Iterator[Row]:
        trials = {"new groups": self.new_groups(1), "new sources": self.new_sources()}
        return compare(self.composer("train", 1, HELD_OUT_EXAMPLES), trials, self.seed)

    def _test_rooms(self) -> list[Samples]:
        return measured_rooms(self.corpus, held_out=True)
