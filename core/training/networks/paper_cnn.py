"""Khante's chaos CNN (after Fonseca et al. 2019), untrained, and the paper's way of training it.

It reads `core.audio.front_ends.khante_features.segment_log_mels`, stacked as [segments, frames, bands].
"""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from core.audio.front_ends.khante_features import BANDS, PATCH_FRAMES, PATCH_HOP, PATCHES
from core.data.vocabulary import LEVELS
from core.training.networks.torch_setup import mixed_precision

BATCH = 64
LEARNING_RATE = 1e-3
PATIENCE = 15

LogMels = NDArray[np.floating]
Labels = NDArray[np.integer]


def _normalised(channels: int) -> list[nn.Module]:
    return [nn.BatchNorm2d(channels, eps=1e-3), nn.ReLU()]


class PaperCnn(nn.Module):
    """[patches, frames, bands] -> logits. The per-band scaler is part of it."""

    band_mean: Tensor
    band_scale: Tensor

    def __init__(self, classes: int = len(LEVELS)) -> None:
        super().__init__()
        self.register_buffer("band_mean", torch.zeros(BANDS))
        self.register_buffer("band_scale", torch.ones(BANDS))
        self.layers = nn.Sequential(
            *(*_normalised(1), nn.Conv2d(1, 24, 5, padding=2), *_normalised(24), nn.MaxPool2d((4, 2))),
            *(*_normalised(24), nn.Conv2d(24, 48, 5, padding=2), *_normalised(48), nn.MaxPool2d((4, 2))),
            *(*_normalised(48), nn.Conv2d(48, 48, 5, padding=2), *_normalised(48), nn.Flatten()),
            *(nn.Dropout(0.5), nn.Linear(6912, 64), nn.ReLU(), nn.Dropout(0.5), nn.Linear(64, classes)),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, patches: Tensor) -> Tensor:
        with mixed_precision():
            return self.layers(((patches - self.band_mean) / self.band_scale)[:, None]).float()

    @torch.no_grad()
    def probabilities(self, log_mels: LogMels) -> NDArray[np.float32]:
        """Per segment, the geometric mean over its four patches, scaled to sum to 1."""
        self.eval()
        logs = [
            self(_patches(batch).flatten(0, 1).float())
            .log_softmax(dim=1)
            .unflatten(0, (-1, PATCHES))
            .mean(dim=1)
            for batch in torch.from_numpy(log_mels).split(BATCH // PATCHES)
        ]
        return torch.cat(logs).softmax(dim=1).numpy()


def fit_paper_cnn(
    log_mels: LogMels,
    labels: Labels,
    validation: tuple[LogMels, Labels],
    *,
    epochs: int = 100,
    classes: int = len(LEVELS),
    seed: int = 0,
    progress: Callable[[int, float], object] = lambda epoch, accuracy: None,
) -> PaperCnn:
    """Keeps the epoch with the best validation accuracy. An epoch shows one random patch of each segment."""
    torch.manual_seed(seed)
    network, segments, targets = (
        PaperCnn(classes),
        torch.from_numpy(log_mels),
        torch.from_numpy(labels).long(),
    )
    frames = segments[:, ::10].flatten(0, 1).float()
    network.band_mean, network.band_scale = frames.mean(dim=0), frames.std(dim=0).clamp(min=1e-6)
    balance = 1 / torch.bincount(targets, minlength=classes).clamp(min=1)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    best, best_accuracy, best_epoch = network, -1.0, 0
    for epoch in range(1, epochs + 1):
        network.train()
        for rows in torch.randperm(len(segments)).split(BATCH):
            patches = _patches(segments)[rows, torch.randint(PATCHES, rows.shape)].float()
            optimiser.zero_grad()
            functional.cross_entropy(network(patches), targets[rows], balance).backward()
            optimiser.step()
        accuracy = float((network.probabilities(validation[0]).argmax(axis=1) == validation[1]).mean())
        progress(epoch, accuracy)
        if accuracy > best_accuracy:
            best, best_accuracy, best_epoch = deepcopy(network), accuracy, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    return best


def _patches(segments: Tensor) -> Tensor:
    """[segments, patches, frames, bands], as a view."""
    return segments.unfold(1, PATCH_FRAMES, PATCH_HOP).transpose(2, 3)
