"""What made a result, and how far to trust it: the same words on pages, reports and exports."""

from collections.abc import Sequence

from core.analysis.estimates.trust import LEVELS_AND_CRYING, trust_line
from core.data.records import Freeze
from core.library.study import Study
from core.models.card import LEARNT_WITHDRAWN
from core.models.registry import set_title
from core.wording import count_text, short_date_text

SIMULATED = "Simulated homes, not real families"


def provenance_line(study: Study, measures: Sequence[str] = LEVELS_AND_CRYING) -> str:
    """`measures` are those on screen, by their names in daily.csv."""
    settings = study.settings
    line = f"Models: {set_title(settings.model_names)}. {trust_line(study, measures)}".rstrip()
    for name in study.withdrawn_models(study.models.models):
        line += f" {name} {LEARNT_WITHDRAWN}."
    return f"{SIMULATED}. {line}" if settings.simulated else line


def freeze_in_words(freeze: Freeze) -> str:
    unscored = f" Not scored then, and so left out of it: {count_text(freeze.unscored, 'recording')}."
    return (
        f"Freeze '{freeze.name}': {count_text(freeze.sessions, 'session')}, fixed by {freeze.created_by} on "
        f"{short_date_text(freeze.created_at.astimezone())}. Models: {set_title(freeze.model_names)}."
        f"{unscored if freeze.unscored else ''}"
    )
