"""Fine-tuning: correct the recorder, then train the built-in network itself, held close to what it knew."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from core.audio.front_ends.log_mel import Correction, Patches
from core.models.builtin.runner import probabilities
from core.models.card import ModelCard
from core.models.runtime import Scores
from core.progress import Progress
from core.training.lab.adaptation import PRESENCE_WEIGHT, QuickAdaptation
from core.training.lab.recipe import Features, Fitted
from core.training.lab.targets import Targets
from core.training.networks.compact import Classifier
from core.training.networks.torch_setup import device, mixed_precision
from core.training.weights import load_classifier, save_classifier

BATCH = 16
EPOCHS, MOST_STEPS = 6, 500
LEARNING_RATE = 2e-4
FIXED_BLOCKS = 3  # training the first ones too is slower, and does no better
LEVEL_SPREAD_DB = 1.5
HALF_TRUSTED_LABELS = 200  # with so many, the weights end halfway between the built-in and the trained ones


class FineTuning(QuickAdaptation):
    def fit_corrected(
        self, numbers: Features, targets: Targets, correction: Correction, rng: Generator, progress: Progress
    ) -> Fitted:
        network = load_classifier(self.base).to(device())
        trained = self._trained(deepcopy(network), numbers, targets, correction, rng, progress)
        _move(network, trained, len(numbers) / (len(numbers) + HALF_TRUSTED_LABELS))

        @torch.no_grad()
        def scores(tested: Features) -> Scores:
            batches = np.split(tested, range(BATCH, len(tested), BATCH))
            logits = [_logits(network, self.clips.patches(batch, correction)) for batch in batches]
            return probabilities(torch.cat(logits).numpy(), self.request.task)

        def write(folder: Path) -> ModelCard:
            save_classifier(network, folder, self.files)
            return self.card("after fine-tuning", correction, folder)

        return Fitted(scores, write, len(numbers))

    def _trained(
        self,
        network: Classifier,
        numbers: Features,
        targets: Targets,
        correction: Correction,
        rng: Generator,
        progress: Progress,
    ) -> Classifier:
        """The running average of the weights. Batch statistics stay the built-in model's."""
        average = deepcopy(network)
        network.trunk.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        network.trunk.convolutions[:FIXED_BLOCKS].requires_grad_(False)
        optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
        order = np.concatenate([rng.permutation(len(numbers)) for _ in range(EPOCHS)])
        batches = np.split(order, range(BATCH, len(order), BATCH))[:MOST_STEPS]
        labelled = torch.from_numpy(targets.present.any(axis=0))  # so that the other classes are not unlearnt
        for step, rows in enumerate(batches):
            progress(step / len(batches))
            with mixed_precision():
                logits = _logits(network, _varied(self.clips.patches(numbers[rows], correction), rng))
            present, listened = (
                torch.from_numpy(flags[rows]) for flags in (targets.present, targets.listened)
            )
            optimiser.zero_grad()
            _loss(logits[:, labelled], present[:, labelled], listened[:, labelled]).backward()
            optimiser.step()
            _move(average, network, min(1, 3 / (step + 1)))
        return average


def _logits(network: Classifier, patches: Patches) -> Tensor:
    return network(torch.from_numpy(patches).to(device())).float().cpu()


@torch.no_grad()
def _move(network: Classifier, towards: Classifier, share: float) -> None:
    for weight, goal in zip(network.parameters(), towards.parameters(), strict=True):
        weight.lerp_(goal, share)


def _varied(patches: Patches, rng: Generator) -> Patches:
    """Each clip starts at another moment, wraps around, and is a little louder or softer."""
    frames = patches.reshape(len(patches), -1, patches.shape[-1])
    turned = np.stack([np.roll(one, rng.integers(len(one)), axis=0) for one in frames])
    turned += rng.normal(0, LEVEL_SPREAD_DB, (len(patches), 1, 1)).astype(np.float32)
    return turned.reshape(patches.shape)


def _loss(logits: Tensor, present: Tensor, listened: Tensor) -> Tensor:
    """Quick adaptation's: any class that is present is a right top answer."""
    top = logits.logsumexp(1) - logits.masked_fill(~present, -torch.inf).logsumexp(1)
    each = functional.binary_cross_entropy_with_logits(logits, present.float(), reduction="none")
    return (top + PRESENCE_WEIGHT * (each * listened).sum(1)).mean()
