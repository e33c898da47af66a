"""How a trained model did on unseen families. It lies beside the model's card, and names no family."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from core.analysis.evaluation.judging import ENOUGH_LABELS
from core.analysis.evaluation.metrics import Counts, PairedTest, metrics, paired_test
from core.analysis.evaluation.validation import TRAINING_REPORT
from core.library.access.permissions import Permission
from core.library.study import Study
from core.models.card import Model
from core.wording import count_text

CLEAR_BELOW_P = 0.05

Matrix = list[list[int]]


class FamilyResult(msgspec.Struct, frozen=True):
    """Confusion matrices on the labels of a family that was left out of training."""

    family_id: int
    unfiltered: bool
    trained: Matrix
    baseline: Matrix | None  # None if the baseline has heard this family


class AblationPoint(msgspec.Struct, frozen=True):
    share: float
    run: int
    examples: float  # the mean over the folds
    macro_f1: float
    weighted_f1: float


class AgainstBaseline(NamedTuple):
    subset: str
    family_ids: list[int]
    trained: Counts  # a matrix per family
    baseline: Counts

    @property
    def test(self) -> PairedTest:
        return paired_test(self.trained, self.baseline)

    @property
    def weighted_f1s(self) -> tuple[float, float]:
        trained, baseline = (
            float(metrics(one.sum(0))["weighted_f1"]) for one in (self.trained, self.baseline)
        )
        return trained, baseline


class Report(msgspec.Struct, frozen=True, kw_only=True):
    finished_at: datetime
    baseline: str  # the name of the model that it was compared with
    results: list[FamilyResult]
    ablation: list[AblationPoint]
    notes: list[str]

    def write(self, folder: Path) -> None:
        (folder / TRAINING_REPORT).write_bytes(msgspec.json.encode(self))

    def pooled(self, *, unfiltered: bool = False) -> tuple[Counts, int]:
        """The trained model's matrix, and the number of families in it."""
        chosen = [one for one in self.results if one.unfiltered or not unfiltered]
        return np.sum([one.trained for one in chosen], axis=0), len({one.family_id for one in chosen})

    def comparison(self) -> AgainstBaseline | None:
        """On unfiltered labels when there are enough, and otherwise on all."""
        shared = [one for one in self.results if one.baseline]
        unfiltered = [one for one in shared if one.unfiltered]
        only = len(unfiltered) == len(shared) or np.sum([one.trained for one in unfiltered]) >= ENOUGH_LABELS
        chosen = unfiltered if only else shared
        if not (family_ids := sorted({one.family_id for one in chosen})):
            return None
        trained, baseline = (
            np.array(
                [
                    np.sum([getattr(one, side) for one in chosen if one.family_id == each], 0)
                    for each in family_ids
                ]
            )
            for side in ("trained", "baseline")
        )
        return AgainstBaseline("unfiltered" if only else "all", family_ids, trained, baseline)

    def verdict(self) -> str:
        if (comparison := self.comparison()) is None:
            return "It could not be tested, since that takes labels from two families or more."
        (trained, baseline), test, count = (
            comparison.weighted_f1s,
            comparison.test,
            int(comparison.trained.sum()),
        )
        labels = count_text(count, "unfiltered label" if comparison.subset == "unfiltered" else "label")
        families = count_text(len(comparison.family_ids), "unseen family", "unseen families")
        if count < ENOUGH_LABELS:
            judgement = "These are too few labels to tell which is better."
        elif test.p < CLEAR_BELOW_P:
            judgement = f"It is clearly {'better' if test.difference > 0 else 'worse'} (p = {test.p:.2g})."
        else:
            judgement = "The difference may be chance" + (f" (p = {test.p:.2f})." if test.p >= 0 else ".")
        figures = f"Weighted F1 {trained:.2f}, against {baseline:.2f} for {self.baseline}"
        return f"{figures}, on {labels} from {families}. {judgement}"


def trained_models(study: Study) -> list[tuple[Model, Report]]:
    """Those trained in this study, the latest first."""
    study.require(Permission.BROWSE)
    found = [
        (model, msgspec.json.decode((model.folder / TRAINING_REPORT).read_bytes(), type=Report))
        for model in study.registry.installed().values()
        if model.card.study_id == study.id
    ]
    return sorted(found, key=lambda pair: pair[1].finished_at, reverse=True)
