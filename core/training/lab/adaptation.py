"""Quick adaptation: correct the recorder's level and treble, then refit the built-in model's final layer."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as with_fields
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, softmax

from core.audio.chunk import Chunk
from core.audio.front_ends.log_mel import Correction
from core.data.tasks import TASKS
from core.data.vocabulary import Task
from core.models.builtin.runner import Floats, Linear, embeddings, probabilities, weight_files
from core.models.card import Model, ModelCard
from core.models.registry import Registry
from core.progress import Progress
from core.scoring.pipeline import usual_threads
from core.training.lab.recipe import Features, Fitted, draft_card
from core.training.lab.request import Request
from core.training.lab.targets import Targets, some

# How far each part is expected to move, as the standard deviation of a normal prior.
WEIGHT_SPREAD = 0.1
BIAS_SPREAD = 0.3
PRESENCE_WEIGHT = 0.2  # of each sound's own yes or no, beside the top tag

CORRECTIONS = (
    *(Correction(gain_db) for gain_db in (0, -6, -12, -18, -24, 6, 12, 18)),
    *(Correction(*both) for both in ((0, 15), (0, -12), (12, 15), (-12, -12))),
)
CORRECTION_COST = 8  # how much likelier, in nats, a correction must make the labels
FEWEST_FOR_A_CORRECTION = 5  # quiet clips, and as many others

Array = NDArray[np.float64]


class Adapted(NamedTuple):
    correction: int  # its index in CORRECTIONS
    linear: Linear

    def logits(self, embedded: Features) -> Floats:
        return self.linear.logits(embedded[:, self.correction].astype(np.float32))


def embedded_each_way(model: Model, clip: Chunk) -> Features:
    """[corrections, embedding] of the clip's first window."""
    corrected = (Model(with_fields(model.card, correction=one), model.folder) for one in CORRECTIONS)
    with ThreadPoolExecutor(usual_threads()) as pool:
        return np.stack(list(pool.map(lambda each: embeddings(each, clip)[0], corrected)))


def adapt(known: Linear, embedded: Features, targets: Targets, task: Task) -> Adapted:
    """`embedded` has a row of `embedded_each_way` for each clip."""
    correction = _best_correction(known, embedded, targets, task)
    return Adapted(correction, refit(known, embedded[:, correction], targets, task))


def _best_correction(known: Linear, embedded: Features, targets: Targets, task: Task) -> int:
    """Without both quiet and sound among the labels, any gain that drowns out the other would look right."""
    quiet = targets.present[:, TASKS[task].quiet_class]
    if min(quiet.sum(), (~quiet).sum()) < FEWEST_FOR_A_CORRECTION:
        return 0
    costs = [
        _top_answer_loss(Adapted(index, known).logits(embedded).astype(np.float64), targets.present)[0]
        + (CORRECTION_COST if index else 0)
        for index in range(len(CORRECTIONS))
    ]
    return int(np.argmin(costs))


def refit(known: Linear, embedded: Features, targets: Targets, task: Task) -> Linear:
    """The most probable layer, given the labels and a prior centred on `known`.

    A few labels move it little. A class without any label is left out of the fit, so it is not forgotten.
    """
    labelled = targets.present.any(axis=0)
    present, listened = targets.present[:, labelled], targets.listened[:, labelled]
    centre = embedded.mean(axis=0, dtype=np.float64)
    inputs = np.column_stack([(embedded - centre) * WEIGHT_SPREAD, np.full(len(embedded), BIAS_SPREAD)])
    before = known.logits(embedded.astype(np.float32))[:, labelled].astype(np.float64)

    def loss(moves: Array) -> tuple[float, Array]:
        logits = before + inputs @ moves.reshape(inputs.shape[1], -1)
        value, slopes = _top_answer_loss(logits, present)
        if TASKS[task].classes_overlap:
            value += PRESENCE_WEIGHT * (listened * (np.logaddexp(0, logits) - present * logits)).sum()
            slopes += PRESENCE_WEIGHT * listened * (expit(logits) - present)
        return float(value + moves @ moves / 2), (inputs.T @ slopes).ravel() + moves

    start = np.zeros(inputs.shape[1] * labelled.sum())
    moves = minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(inputs.shape[1], -1)
    weight, bias = known.weight.copy(), known.bias.copy()
    weight[labelled] += WEIGHT_SPREAD * moves[:-1].T
    bias[labelled] += BIAS_SPREAD * moves[-1] - WEIGHT_SPREAD * centre @ moves[:-1]
    return Linear(weight, bias)


def _top_answer_loss(logits: Array, present: NDArray[np.bool_]) -> tuple[float, Array]:
    """Cross-entropy where any class that is present is a right answer, and its slopes."""
    right = np.where(present, logits, -np.inf)
    value = (np.logaddexp.reduce(logits, axis=1) - np.logaddexp.reduce(right, axis=1)).sum()
    return value, softmax(logits, axis=1) - softmax(right, axis=1)


class QuickAdaptation:
    """It always starts from the built-in model, which has heard none of the study's families."""

    def __init__(self, request: Request, registry: Registry, progress: Progress) -> None:
        self.request = request
        self.base: Model = getattr(registry.model_set(request.generation), request.task)
        self.files = weight_files(self.base)
        self.known = Linear.read(self.base.folder / self.files.linear)

    def features(self, clip: Chunk) -> Features:
        return embedded_each_way(self.base, clip)

    def fit(
        self, features: Features, targets: Targets, rng: Generator, share: float, progress: Progress
    ) -> Fitted:
        rows, base = some(len(features), rng, share), self.base.card
        adapted = adapt(self.known, features[rows], targets.take(rows), base.task)
        correction = CORRECTIONS[adapted.correction]

        def write(folder: Path) -> ModelCard:
            for name in self.files.trunk, self.files.head:
                shutil.copyfile(self.base.folder / name, folder / name)
            adapted.linear.write(folder / self.files.linear)
            method = f"It is {base.name} with a refitted final layer; see that card for the rest."
            method += f" It corrects the recorder by {correction}." if any(correction) else ""
            card = draft_card(self.request, base.runtime, base.front_end, method, base.licence, base.citation)
            card = with_fields(card, tv_context=base.tv_context, quiet_follows_floor=base.quiet_follows_floor)
            return with_fields(card, weights=base.weights, thresholds=base.thresholds, correction=correction)

        return Fitted(lambda tested: probabilities(adapted.logits(tested), base.task), write, len(rows))
