"""One family over time: its goals, its days, its trends, its most chaotic episodes and its notes."""

import streamlit as st

from core.analysis.family.days import family_days
from core.data.attributes import attributes_text
from core.library.access.permissions import Permission
from dashboard.charts.family import TRENDS
from dashboard.context import current_study
from dashboard.family import goal_forms
from dashboard.family.days import show_headline, show_no_days, show_strips, show_trends
from dashboard.family.evidence import show_accuracy, show_episodes
from dashboard.family.goals import show_goals
from dashboard.family.links import offer_parent_sheet
from dashboard.family.notes import show_notes
from dashboard.widgets import browsing
from dashboard.widgets.text import plain

study = current_study()
browsing.show_heading(study, "How has this home sounded over time?", [f"{name}_share" for name in TRENDS])
row = browsing.controls()
family = browsing.chosen_family(study, row)
with row:
    scope = browsing.choose_scope(study)
selection = browsing.select(study, study.sessions.all(family), scope)
days = family_days(selection)

with st.container(horizontal=True, vertical_alignment="center"):
    with st.container(gap=None):
        st.header(plain(family.name), anchor=False)
        if family.attributes:
            st.caption(plain(attributes_text(family.attributes)))
    if study.can(Permission.FOLLOW) and st.button("Set a goal", icon=":material/flag:"):
        goal_forms.add(family)
    if days:
        offer_parent_sheet(study, family=family.name, **browsing.scope_parameters(study, scope))

if days:
    browsing.warn_of_unscored(selection)
    show_headline(selection, days)
else:
    show_no_days(study, selection)
show_goals(study, family, days)
if days:
    show_strips(study, selection, days)
    show_trends(study, days)
    browsing.show_left_out(selection)

may_hear = bool(days) and (study.can(Permission.BROWSE) or study.can(Permission.LISTEN))
with st.container(horizontal=True, gap="large", key="halves"):
    if may_hear:
        with st.container():
            show_episodes(study, selection)
    with st.container():
        show_notes(study, family, days)
        if days and study.can(Permission.BROWSE):
            show_accuracy(study, family)
