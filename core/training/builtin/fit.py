"""Trains the three built-in models together, on a stream of fresh scenes."""

from collections.abc import Callable, Iterable
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from core.audio.log_mel import BANDS, FLOOR_DB
from core.simulation.rubric import EVENTS
from core.training.builtin.batches import Batch
from core.training.builtin.examples import TAG_ONSETS_S, UNKNOWN
from core.training.builtin.teacher import LESSON_WIDTH
from core.training.networks.compact import (
    EMBEDDING,
    TOKENS_PER_S,
    WIDTH,
    Classifier,
    SegmentHead,
    TagHead,
    Trunk,
)
from core.training.networks.torch_setup import mixed_precision
from core.vocabulary import LEVELS, SEGMENT_S, TAG_WINDOW_S, TAGS, Task

LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.1
WARM_UP_STEPS = 60
LESSON_WEIGHT = 3


class JointNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.segment_head, self.tag_head = Trunk(), SegmentHead(), TagHead()
        self.chaos = nn.Linear(EMBEDDING, len(LEVELS))
        self.tags = nn.Linear(EMBEDDING, len(TAGS))
        self.events = nn.Linear(EMBEDDING, len(EVENTS))
        # These two only teach the trunk, and are not shipped.
        self.events_by_second = nn.Linear(WIDTH, len(EVENTS))
        self.pupil = nn.Sequential(
            nn.Conv1d(WIDTH, 2 * WIDTH, 3, padding=1), nn.ReLU(), nn.Conv1d(2 * WIDTH, LESSON_WIDTH, 1)
        )
        for layer in (self.events, self.events_by_second):
            nn.init.constant_(layer.bias, -4)

    def classifiers(self) -> dict[Task, Classifier]:
        return {
            "chaos": Classifier(self.trunk, self.segment_head, self.chaos),
            "tags": Classifier(self.trunk, self.tag_head, self.tags),
            "events": Classifier(self.trunk, self.segment_head, self.events),
        }

    def loss(self, batch: Batch) -> Tensor:
        patches, level, events, events_by_second, top_tag, tags = map(torch.from_numpy, batch.scenes)
        patches = _augmented(patches.float())
        with mixed_precision():
            tokens = self.trunk(patches.flatten(0, 1)).reshape(len(patches), SEGMENT_S, TOKENS_PER_S, WIDTH)
            lesson_loss = self._lesson_loss(tokens.flatten(1, 2), batch.lessons)
            tokens = functional.dropout(tokens, 0.1)
            segment = self.segment_head(tokens.flatten(1, 2))
            which = int(torch.randint(len(TAG_ONSETS_S), ()))
            window = self.tag_head(tokens.narrow(1, TAG_ONSETS_S[which], TAG_WINDOW_S).flatten(1, 2))
        segment = functional.dropout(segment.float(), 0.1)
        tag_logits = self.tags(functional.dropout(window.float(), 0.1))
        return (
            functional.cross_entropy(self.chaos(segment), level, label_smoothing=0.03)
            + 0.6 * functional.cross_entropy(tag_logits, top_tag[:, which], ignore_index=UNKNOWN)
            + 0.5 * _presence_loss(tag_logits, tags[:, which])
            + 0.3 * _presence_loss(self.events(segment), events)
            + 0.3 * _presence_loss(self.events_by_second(tokens.float()).amax(dim=2), events_by_second)
            + LESSON_WEIGHT * lesson_loss
        )

    def _lesson_loss(self, tokens: Tensor, lessons: NDArray[np.float16] | None) -> Tensor | float:
        if lessons is None:
            return 0.0
        answers = self.pupil(tokens[: len(lessons)].transpose(1, 2)).transpose(1, 2)
        return functional.smooth_l1_loss(answers.float(), torch.from_numpy(lessons).float())


def fit(
    network: JointNetwork,
    batches: Iterable[Batch],
    steps: int,
    report: Callable[[int, float, JointNetwork], None] = lambda step, loss, average: None,
) -> JointNetwork:
    """Returns the running average of the weights, which holds up better on new sounds than the last step."""
    network.trunk.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = deepcopy(network).eval()
    hidden = [
        parameter
        for part in (network.trunk, network.segment_head, network.tag_head)
        for name, parameter in part.named_parameters()
        if parameter.ndim > 1 and name != "positions"
    ]
    # Muon learns much faster per step than Adam, but takes only matrices: it gets views of the kernels.
    matrices = [_as_matrix(parameter.detach()) for parameter in hidden]
    others = [
        parameter for parameter in network.parameters() if all(parameter is not each for each in hidden)
    ]
    optimisers = (
        torch.optim.Muon(matrices, LEARNING_RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=0.01, fused=True),
    )
    network.train()
    for step, batch in zip(range(steps), batches, strict=False):
        network.zero_grad()
        loss = network.loss(batch)
        loss.backward()
        for matrix, parameter in zip(matrices, hidden, strict=True):
            assert parameter.grad is not None
            matrix.grad = _as_matrix(parameter.grad)
        for optimiser in optimisers:
            share = min((step + 1) / WARM_UP_STEPS, 1, 0.03 + 1.5 * (1 - step / steps))
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
            optimiser.step()
        for mean, current in zip(average.state_dict().values(), network.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(current, min(1, 15 / (step + 1)))
        report(step + 1, loss.item(), average)
    return average


def _as_matrix(weight: Tensor) -> Tensor:
    return (weight.permute(0, 2, 3, 1) if weight.ndim == 4 else weight).flatten(1)


def _presence_loss(logits: Tensor, targets: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, targets.clamp(min=0), reduction="none")
    return (losses * (targets != UNKNOWN)).sum(dim=-1).mean()


def _augmented(patches: Tensor) -> Tensor:
    """Another microphone each time: a smooth change of colour and gain, and at times a notch."""
    size = len(patches)
    colour_db = functional.interpolate(
        2.5 * torch.randn(size, 1, 7), BANDS, mode="linear", align_corners=True
    )
    colour_db = colour_db[:, 0] - colour_db.mean(dim=2) + 1.5 * torch.randn(size, 1)
    distance = (torch.arange(BANDS) - BANDS * torch.rand(size, 1)) / (1 + 3 * torch.rand(size, 1))
    colour_db -= 20 * torch.exp(-(distance**2)) * (torch.rand(size, 1) < 0.3)
    silent = patches <= FLOOR_DB + 0.1
    return torch.where(silent, patches, (patches + colour_db[:, None, None]).clamp(min=FLOOR_DB))
