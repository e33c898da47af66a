"""The line under each page's title that names the models and says how far they have been checked."""

from collections.abc import Sequence

import streamlit as st

from core.analysis.estimates.trust import LEVELS_AND_CRYING
from core.analysis.provenance import provenance_line
from core.library.access.permissions import Permission
from core.library.jobs import UNFINISHED
from core.library.study import Study
from core.models.generations import with_newest_builtin
from core.models.registry import set_title
from dashboard.navigation import offer_pages
from dashboard.widgets.text import plain


def show_provenance(study: Study, measures: Sequence[str] = LEVELS_AND_CRYING) -> None:
    line = provenance_line(study, measures)
    if names := study.settings.next_model_names:
        line += (
            f" The study is switching to {set_title(names)}. Until then, all results are those of "
            f"{set_title(study.settings.model_names)}."
        )
    st.caption(plain(line))


def point_to_models(study: Study) -> None:
    """For an admin, when the Models page has something to decide."""
    if not study.can(Permission.ADMINISTER):
        return
    settings = study.settings
    if settings.next_model_names:
        is_scoring = bool(study.jobs.all(*UNFINISHED, kind="score"))
        offer_pages(
            study, models=f"The switch of models {'is under way' if is_scoring else 'needs your decision'}"
        )
    elif with_newest_builtin(settings.model_names) != settings.model_names:
        offer_pages(study, models="Newer built-in models are available")
