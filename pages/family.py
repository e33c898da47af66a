"""One family over time: its days, its trends, its most chaotic episodes and its notes."""

import streamlit as st

from core.analysis.family.days import family_days
from core.library.access.permissions import Permission
from dashboard.context import current_study
from dashboard.family.days import show_headline, show_strips, show_trends
from dashboard.family.evidence import show_accuracy, show_episodes
from dashboard.navigation import offer_pages
from dashboard.widgets import browsing
from dashboard.widgets.text import plain

study = current_study()
browsing.show_heading(study, "How has this home sounded over time?")
row = browsing.controls()
family = browsing.chosen_family(study, row)
with row:
    scope = browsing.choose_scope(study)
selection = browsing.select(study, study.sessions.all(family), scope)
days = family_days(selection)

st.header(plain(family.name), anchor=False)
if days:
    browsing.warn_of_unscored(selection)
    show_headline(selection, days)
    show_strips(study, selection, days)
    show_trends(study, days)
    if study.can(Permission.BROWSE) or study.can(Permission.LISTEN):
        show_episodes(study, selection)
    if study.can(Permission.BROWSE):
        show_accuracy(study, family)
    browsing.show_left_out(selection)
else:
    browsing.warn_of_damage(selection)
    st.info(
        "This family's recordings are not scored yet. Its days will appear here once they are."
        if selection.sessions
        else "This family has no recordings yet. Its days will appear here.",
        icon=":material/info:",
    )
    offer_pages(study, add_recordings="Add recordings, or see how scoring is going")
    browsing.watch_scoring(study)
