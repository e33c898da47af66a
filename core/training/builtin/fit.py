"""The training loop, which can be stopped and resumed."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from core.files import replacing
from core.training.builtin.batches import Batch
from core.training.builtin.student import JointNetwork
from core.training.networks.torch_setup import device

LEARNING_RATE = 1.5e-3
WEIGHT_DECAY = 0.1
WARM_UP_STEPS = 100
MOMENTUM = 0.95
SAVE_EVERY = 250

log = logging.getLogger(__name__)


def fit(
    network: JointNetwork, batch_at: Callable[[int], Batch], steps: int, checkpoint: Path | None = None
) -> JointNetwork:
    """Returns the running average of the weights, which holds up better on new sounds than the last step."""
    network.to(device()).trunk.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = deepcopy(network).eval()
    hidden = [
        parameter
        for part in (network.trunk, network.segment_head, network.tag_head, network.pupil)
        for name, parameter in part.named_parameters()
        if parameter.ndim > 1 and name != "positions" and parameter.requires_grad
    ]
    others = [one for one in network.parameters() if all(one is not each for each in hidden)]
    muon, adam = Muon(hidden), torch.optim.AdamW(others, weight_decay=0.01, fused=True)
    parts: list[Any] = [network, average, muon, adam]
    done, losses = 0, []
    if checkpoint and checkpoint.is_file():
        done, states, random_state = torch.load(checkpoint)
        torch.set_rng_state(random_state)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    means, current = (
        [each for each in one.state_dict().values() if each.is_floating_point()] for one in (average, network)
    )
    network.train()
    for step in range(done + 1, steps + 1):
        network.zero_grad()
        loss = network.loss(batch_at(step))
        loss.backward()
        losses.append(loss.detach())
        share = min(step / WARM_UP_STEPS, 1, 0.05 + 1.3 * (1 - step / steps))
        for optimiser in muon, adam:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
            optimiser.step()
        torch._foreach_lerp_(means, current, min(1, 10 / step))
        if checkpoint and (step % SAVE_EVERY == 0 or step == steps):
            recent = torch.stack(losses[-SAVE_EVERY:]).mean()
            log.info(f"step {step}/{steps}: loss {recent:.3f}")
            with replacing(checkpoint) as file:
                torch.save((step, [part.state_dict() for part in parts], torch.get_rng_state()), file)
    return average.cpu()


class Muon(torch.optim.Optimizer):
    """Learns much faster per step than Adam. torch's own needs bfloat16, which is slow on most CPUs."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        super().__init__(weights, {"lr": LEARNING_RATE})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)  # a GPU's time goes on the number of operations, not their size
        for weight in (each for each in group["params"] if each.grad is not None):
            by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            slopes = torch.stack([weight.grad for weight in weights])
            momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(slopes))
            momentum.lerp_(slopes, 1 - MOMENTUM)
            updates = _orthogonalised(slopes.lerp(momentum, MOMENTUM).flatten(2))
            as_large_as_adams = 0.2 * max(updates.shape[1:]) ** 0.5
            torch._foreach_mul_(weights, 1 - group["lr"] * WEIGHT_DECAY)
            torch._foreach_sub_(
                weights, updates.reshape(slopes.shape).unbind(), alpha=group["lr"] * as_large_as_adams
            )


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps with Jordan's coefficients, taken on the small Gram matrix of each."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    gram, identity = matrices @ matrices.mT, torch.eye(matrices.shape[1], device=matrices.device)
    product = identity
    for _ in range(4):
        factor = 3.4445 * identity + torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        product, gram = factor @ product, factor @ gram @ factor
    return product @ matrices
