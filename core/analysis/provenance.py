"""What made a result, and how far to trust it: the same words on pages, reports and exports."""

from collections.abc import Sequence

from core.analysis.estimates.trust import LEVELS_AND_CRYING, trust_line
from core.library.study import Study
from core.models.card import LEARNT_WITHDRAWN
from core.models.registry import set_title

SIMULATED = "Simulated homes, not real families"


def provenance_line(study: Study, measures: Sequence[str] = LEVELS_AND_CRYING) -> str:
    """`measures` are those on screen, by their names in daily.csv."""
    settings = study.settings
    line = f"Models: {set_title(settings.model_names)}. {trust_line(study, measures)}".rstrip()
    for name in study.withdrawn_models(study.models.models):
        line += f" {name} {LEARNT_WITHDRAWN}."
    return f"{SIMULATED}. {line}" if settings.simulated else line
