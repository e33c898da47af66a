"""The taggers' training loop: Khan's schedule, keeping the best epoch. It uses CUDA where present."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from core.errors import HubbubError
from core.models.runtime import Scores
from core.progress import Progress
from core.training.lab.public_sounds import TrainingSet
from core.training.lab.recipe import Features
from core.training.networks.torch_setup import device

BATCH = 12  # the AST authors' own, for fine-tuning
DECAY, DECAY_FROM_EPOCH = 0.85, 5
UNHEARD_BIAS = -30.0  # a sound that had no example is never named

Loss = Callable[[Tensor, Tensor], Tensor]
EACH_SOUND: Loss = functional.binary_cross_entropy_with_logits


def fit_tagger(
    network: nn.Module,
    final: nn.Linear,
    data: TrainingSet,
    *,
    epochs: int,
    learning_rate: float,
    progress: Progress,
    augment: Callable[[Tensor], Tensor] = lambda batch: batch,
    loss: Loss = EACH_SOUND,
    batch: int = BATCH,
) -> None:
    """`network` ends in `final`, and ends on the CPU with its best weights. Seed torch first."""
    features, targets = data.examples
    learning = [parameter for parameter in network.to(device()).parameters() if parameter.requires_grad]
    optimiser = torch.optim.Adam(learning, learning_rate, betas=(0.95, 0.999), weight_decay=5e-7, fused=True)
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, range(DECAY_FROM_EPOCH, epochs), DECAY)
    best_loss, best = np.inf, None
    for epoch in range(epochs):
        network.train()
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):  # batches are too small to estimate its statistics
                module.eval()
        batches = torch.randperm(len(data.rows)).split(batch)
        for done, order in enumerate(batches):
            progress((epoch + done / len(batches)) / epochs)
            rows = data.rows[order.numpy()]
            optimiser.zero_grad()
            loss(network(augment(_tensor(features[rows]))), _tensor(targets.present[rows])).backward()
            optimiser.step()
        schedule.step()
        wanted = torch.tensor(data.validation.targets.present, dtype=torch.float32)
        if (found := float(loss(_logits(network, data.validation.features), wanted))) < best_loss:
            best_loss, best = found, deepcopy(network.state_dict())
    if best is None:
        raise HubbubError("Training broke down, with scores that are not numbers. Lower the learning rate.")
    network.load_state_dict(best)
    network.cpu().eval()
    with torch.no_grad():
        unheard = torch.from_numpy(~targets.present[data.rows].any(axis=0))
        final.weight[unheard], final.bias[unheard] = 0, UNHEARD_BIAS


def tag_scores(network: nn.Module, features: Features) -> Scores:
    scores = _logits(network.to(device()), features).sigmoid().numpy()
    network.cpu()
    return scores


@torch.no_grad()
def _logits(network: nn.Module, features: Features) -> Tensor:
    network.eval()
    return torch.cat(
        [network(_tensor(features[at : at + BATCH])).cpu() for at in range(0, len(features), BATCH)]
    )


def _tensor(array: np.ndarray) -> Tensor:
    return torch.tensor(array, dtype=torch.float32, device=device())
