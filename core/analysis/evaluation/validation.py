"""The one line that says how far a study's models have been checked on its own recordings."""

import json
from contextlib import suppress

from core.analysis.evaluation.judging import ENOUGH_LABELS, family_confusions, judge
from core.analysis.evaluation.metrics import metrics
from core.analysis.evaluation.windows import first_opinions, study_windows
from core.data.vocabulary import LabelTask
from core.library.study import Study
from core.library.unchecked import with_every_family

NOT_VALIDATED = "Not validated in this study"
CROSS_VALIDATED = "Weighted F1, unfiltered labels of unseen families"
"""The figure on a trained model's card that stands in while it has no fresh labels to be judged on."""
TRAINING_REPORT = "training.json"  # beside the card
POOR_BELOW_F1 = 0.5  # wrong more often than right, roughly
_NAMES: dict[LabelTask, str] = {"chaos": "chaos", "tags": "sounds"}


def validation_status(study: Study) -> str:
    """For any role: it pools every family, and names none."""
    whole = with_every_family(study)
    return whole.labels.cached(
        ("validation status", *whole.settings.model_names.values()), lambda: _status(whole)
    )


def _status(study: Study) -> str:
    found = {name: _figure(study, task) for task, name in _NAMES.items()}
    if not any(found.values()):
        return NOT_VALIDATED
    figures = ", ".join(f"{name} {text or 'not validated'}" for name, text in found.items())
    if study.settings.simulated:
        return f"Not validated in real homes. Simulated weighted F1: {figures}"
    return f"Weighted F1 on this study's unfiltered labels: {figures}"


def _figure(study: Study, task: LabelTask) -> str | None:
    windows = first_opinions(study_windows(study, task)).filter("unfiltered")
    if len(windows) < ENOUGH_LABELS:
        return None
    judged = judge(study, task, getattr(study.models, task), windows)
    if len(rows := judged.subset("unfiltered")) >= ENOUGH_LABELS:
        weighted_f1 = metrics(family_confusions(rows, task)[1].sum(0))["weighted_f1"]
        remarks = {"familiar families": judged.known_families, "some not scored yet": judged.unscored}
        return _text(float(weighted_f1), len(rows), *(text for text, applies in remarks.items() if applies))
    for figure in judged.model.card.accuracy:
        if figure.name == CROSS_VALIDATED and judged.trained_on >= ENOUGH_LABELS:
            with suppress(OSError, ValueError, KeyError):  # a damaged report validates nothing
                results = json.loads((judged.model.folder / TRAINING_REPORT).read_bytes())["results"]
                labels = sum(sum(row) for one in results if one["unfiltered"] for row in one["trained"])
                return _text(figure.value, labels, "cross-validated")
    return None


def _text(weighted_f1: float, labels: int, *remarks: str) -> str:
    verdict = ["poor: do not rely on it"] if weighted_f1 < POOR_BELOW_F1 else []
    return f"{weighted_f1:.2f} ({', '.join([f'n = {labels:,}', *remarks, *verdict])})"
