"""Quick adaptation: correct the recorder's level and treble, then refit the built-in model's final layer."""

import shutil
from pathlib import Path

import numpy as np
from msgspec.structs import replace as with_fields
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, softmax

from core.audio.chunk import Chunk
from core.audio.front_ends.log_mel import UNCORRECTED, Correction
from core.checksum import sha256_of
from core.data.tasks import TASKS
from core.data.vocabulary import Task
from core.models.builtin.runner import Linear, probabilities, weight_files
from core.models.card import Model, ModelCard
from core.models.registry import Registry
from core.models.runtime import Scores
from core.progress import Progress
from core.training.lab.heard_clips import HeardClips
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
CLIPS_FOR_A_CORRECTION = 300
GOLDEN_RATIO = (1 + 5**0.5) / 2

Array = NDArray[np.float64]


def best_correction(
    clips: HeardClips, known: Linear, numbers: Features, targets: Targets, task: Task
) -> Correction:
    """Without both quiet and sound among the labels, any gain that drowns out the other would look right."""
    # Evenly spread, and much the same clips in every fold.
    sample = np.argsort(numbers * GOLDEN_RATIO % 1)[:CLIPS_FOR_A_CORRECTION]
    present = targets.present[sample]
    quiet = present[:, TASKS[task].quiet_class]
    if min(quiet.sum(), (~quiet).sum()) < FEWEST_FOR_A_CORRECTION:
        return UNCORRECTED

    def cost(correction: Correction) -> float:
        logits = known.logits(clips.embedded(numbers[sample], correction)).astype(np.float64)
        return _top_answer_loss(logits, present)[0] + (CORRECTION_COST if any(correction) else 0)

    return min(CORRECTIONS, key=cost)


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
        self.clips = HeardClips(self.base)

    def features(self, clip: Chunk) -> Features:
        return self.clips.add(clip)

    def fit(
        self, features: Features, targets: Targets, rng: Generator, share: float, progress: Progress
    ) -> Fitted:
        rows = some(len(features), rng, share)
        numbers, targets = features[rows], targets.take(rows)
        correction = best_correction(self.clips, self.known, numbers, targets, self.request.task)
        return self.fit_corrected(numbers, targets, correction, rng, progress)

    def fit_corrected(
        self, numbers: Features, targets: Targets, correction: Correction, rng: Generator, progress: Progress
    ) -> Fitted:
        linear = refit(self.known, self.clips.embedded(numbers, correction), targets, self.request.task)

        def scores(tested: Features) -> Scores:
            return probabilities(linear.logits(self.clips.embedded(tested, correction)), self.request.task)

        def write(folder: Path) -> ModelCard:
            for name in self.files.trunk, self.files.head:
                shutil.copyfile(self.base.folder / name, folder / name)
            linear.write(folder / self.files.linear)
            return self.card("with a refitted final layer", correction, folder)

        return Fitted(scores, write, len(numbers))

    def card(self, change: str, correction: Correction, folder: Path) -> ModelCard:
        base = self.base.card
        method = f"It is {base.name} {change}; see that card for the rest."
        method += f" It corrects the recorder by {correction}." if any(correction) else ""
        card = draft_card(self.request, base.runtime, base.front_end, method, base.licence, base.citation)
        card = with_fields(card, tv_context=base.tv_context, quiet_follows_floor=base.quiet_follows_floor)
        weights = {name: sha256_of(folder / name) for name in self.files}
        return with_fields(card, weights=weights, thresholds=base.thresholds, correction=correction)
