"""Turns raw logits into probabilities for an ordinary day, and picks each class's threshold."""

import logging
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from sklearn.metrics import precision_recall_curve

from core.data.vocabulary import LEVELS, TAG_WINDOW_S, TAGS
from core.simulation.rubric import EVENTS
from core.training.builtin.examples import UNKNOWN, Example
from core.training.builtin.student import JointNetwork
from core.training.builtin.trials import balanced_f1, calm_called_high
from core.training.networks.compact import Classifier

ORDINARY_DAY = np.array([0.2, 0.4, 0.3, 0.1])  # the assumed share of each level
FEWEST_POSITIVES = 5
IS_HIGH = np.array(LEVELS) == LEVELS[-1]
LIFTS = np.linspace(0, 2, 21)  # added to High's logit
MOST_CALM_CALLED_HIGH = 0.03

Array = NDArray[np.float64]

log = logging.getLogger(__name__)


class Thresholds(NamedTuple):
    tags: dict[str, float]
    events: dict[str, float]


def calibrate(network: JointNetwork, scenes: Example) -> Thresholds:
    """Folds the calibration into the network's final layers. `scenes` must be new to the network."""
    classifiers = network.eval().classifiers()
    day = day_weights(scenes.level)

    chaos = _logits(classifiers["chaos"], scenes.patches)
    right = np.arange(len(chaos)), scenes.level
    scale, *shifts = minimize(
        lambda x: -day @ log_softmax(x[0] * chaos + x[1:], axis=1)[right], np.array([1.0, 0, 0, 0, 0])
    ).x
    lift = _lift_of_high(scale * chaos + shifts, scenes.level)
    _fold(classifiers["chaos"], scale, np.array(shifts) + lift * IS_HIGH)
    f1 = balanced_f1(scenes.level, (scale * chaos + shifts + lift * IS_HIGH).argmax(axis=1))
    log.info(f"chaos: macro F1 on the validation scenes: {f1:.3f}")

    tags = _calibrate_presence(classifiers["tags"], scenes.patches[:, :TAG_WINDOW_S], scenes.tags[:, 0], day)
    events = _calibrate_presence(classifiers["events"], scenes.patches, scenes.events, day)
    return Thresholds(dict(zip(TAGS, tags, strict=True)), dict(zip(EVENTS, events, strict=True)))


def day_weights(levels: NDArray[np.int64]) -> Array:
    """Weights under which scenes of these levels make an ordinary day."""
    return (ORDINARY_DAY / np.bincount(levels, minlength=len(LEVELS)).clip(1))[levels]


def _lift_of_high(logits: Array, levels: NDArray[np.int64]) -> float:
    """High is rare, so the likeliest level often misses it. Lifts it as far as that pays."""
    predictions = [(logits + lift * IS_HIGH).argmax(axis=1) for lift in LIFTS]
    f1 = np.array([balanced_f1(levels, predicted) for predicted in predictions])
    allowed = np.array([calm_called_high(levels, each) <= MOST_CALM_CALLED_HIGH for each in predictions])
    allowed[0] = True
    return float(LIFTS[np.where(allowed, f1, 0).argmax()])


def _calibrate_presence(
    classifier: Classifier, patches: NDArray[np.float16], targets: NDArray[np.float32], day: Array
) -> list[float]:
    """One scale and shift for all classes, which keeps their order; then each one's threshold for best F1."""
    logits, present, weights = _logits(classifier, patches), targets > 0, day[:, None] * (targets != UNKNOWN)
    signs = np.where(present, -1, 1)
    scale, shift = minimize(
        lambda x: (weights * np.logaddexp(0, signs * (x[0] * logits + x[1]))).sum(), [1, 0]
    ).x
    _fold(classifier, scale, shift)
    scores = expit(scale * logits + shift)
    return [_best_threshold(*columns) for columns in zip(present.T, scores.T, weights.T, strict=True)]


def _best_threshold(present: NDArray[np.bool_], scores: Array, weights: Array) -> float:
    if present.sum() < FEWEST_POSITIVES:
        return 0.5
    precision, recall, thresholds = precision_recall_curve(present, scores, sample_weight=weights)
    f1 = 2 * precision * recall / (precision + recall + 1e-12)
    # The middle of the plateau is steadier than its highest point.
    return round(float(np.median(thresholds[f1[:-1] >= f1.max() - 0.01]).clip(0.2, 0.7)), 2)


@torch.no_grad()
def _logits(classifier: Classifier, patches: NDArray[np.float16]) -> Array:
    return (
        torch.cat([classifier(batch.float()) for batch in torch.from_numpy(patches).split(16)])
        .double()
        .numpy()
    )


@torch.no_grad()
def _fold(classifier: Classifier, scale: float, shift: Array) -> None:
    classifier.linear.weight.mul_(scale)
    classifier.linear.bias.mul_(scale).add_(torch.tensor(shift))
