"""The three built-in models as one network, and what it is taught."""

from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from core.audio.front_ends.log_mel import BANDS, FLOOR_DB
from core.data.vocabulary import LEVELS, SEGMENT_S, TAG_WINDOW_S, TAGS, Task
from core.models.card import ModelSet
from core.simulation.rubric import EVENTS
from core.training.builtin.batches import Batch
from core.training.builtin.examples import TAG_ONSETS_S, UNKNOWN
from core.training.builtin.lessons import LESSON_WIDTH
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
from core.training.weights import load_classifier

MIXERS = 2
SETTLED_LAYERS = 3
LESSON_WEIGHT = 4


class JointNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.segment_head, self.tag_head = Trunk(MIXERS), SegmentHead(), TagHead()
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

    @classmethod
    def continuing(cls, earlier: ModelSet) -> Self:
        """Starts where an earlier generation ended. Events that it did not know start unheard."""
        network = cls()
        for model in earlier.models:
            old, new = load_classifier(model), network.classifiers()[model.card.task]
            new.trunk.load_state_dict(old.trunk.state_dict(), strict=False)
            new.head.load_state_dict(old.head.state_dict())
            names = EVENTS if model.card.task == "events" else model.card.classes
            rows = [names.index(name) for name in model.card.classes]
            with torch.no_grad():
                new.linear.weight[rows], new.linear.bias[rows] = old.linear.weight, old.linear.bias
        # Learning the first layers again would take half of the time, for little.
        network.trunk.convolutions[:SETTLED_LAYERS].requires_grad_(False)
        return network

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self.trunk.convolutions:
            layer.train(mode and next(layer.parameters()).requires_grad)
        return self

    def classifiers(self) -> dict[Task, Classifier]:
        return {
            "chaos": Classifier(self.trunk, self.segment_head, self.chaos),
            "tags": Classifier(self.trunk, self.tag_head, self.tags),
            "events": Classifier(self.trunk, self.segment_head, self.events),
        }

    def loss(self, batch: Batch) -> Tensor:
        device = self.chaos.weight.device
        with device:
            patches = _augmented(torch.from_numpy(batch.scenes.patches).to(device).float())
        levels, events, events_by_second, top_tags, tags = (
            torch.from_numpy(a).to(device) for a in batch.scenes[1:]
        )
        with mixed_precision():
            tokens = self.trunk(patches.flatten(0, 1)).reshape(len(patches), SEGMENT_S, TOKENS_PER_S, WIDTH)
            lesson_loss = self._lesson_loss(tokens.flatten(1, 2), batch.answers)
            tokens = functional.dropout(tokens, 0.1)
            segment = self.segment_head(tokens.flatten(1, 2))
            which = int(torch.randint(len(TAG_ONSETS_S), ()))
            window = self.tag_head(tokens.narrow(1, TAG_ONSETS_S[which], TAG_WINDOW_S).flatten(1, 2))
        segment = functional.dropout(segment.float(), 0.1)
        tag_logits = self.tags(functional.dropout(window.float(), 0.1))
        return (
            functional.cross_entropy(self.chaos(segment), 0.98 * levels + 0.02 * levels.mean(1, True))
            + 0.6 * functional.cross_entropy(tag_logits, top_tags[:, which])
            + 0.5 * _presence_loss(tag_logits, tags[:, which])
            + 0.3 * _presence_loss(self.events(segment), events)
            + 0.3 * _presence_loss(self.events_by_second(tokens.float()).amax(dim=2), events_by_second)
            + LESSON_WEIGHT * lesson_loss
        )

    def _lesson_loss(self, tokens: Tensor, answers: NDArray[np.float16] | None) -> Tensor | float:
        if answers is None:
            return 0.0
        right = torch.from_numpy(answers).to(tokens.device).float()
        given = self.pupil(tokens[: len(right)].transpose(1, 2)).transpose(1, 2).float()
        taught = ~right[:, :, 0].isnan()
        return functional.smooth_l1_loss(given[taught], right[taught])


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
