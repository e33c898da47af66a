"""What made a result, and how far to trust it: the same words on pages, reports and exports."""

from core.analysis.evaluation.validation import validation_status
from core.library.study import Study
from core.models.card import LEARNT_WITHDRAWN
from core.models.registry import set_title

SIMULATED = "Simulated homes, not real families"


def provenance_line(study: Study) -> str:
    settings = study.settings
    line = f"Models: {set_title(settings.model_names)}. {validation_status(study)}."
    for name in study.withdrawn_models(study.models.models):
        line += f" {name} {LEARNT_WITHDRAWN}."
    return f"{SIMULATED}. {line}" if settings.simulated else line
