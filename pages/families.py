"""The overview: what needs attention, then each family, by visit where the study has visits."""

import streamlit as st

from core.analysis.overview.attention import concerns
from core.analysis.overview.standing import Standing
from core.analysis.summaries.selection import Scope
from core.data.attributes import attributes_text
from core.wording import count_text, minutes_text
from dashboard.components.attention import show_attention
from dashboard.components.families import show_families, show_visits
from dashboard.context import current_study
from dashboard.navigation import offer_pages
from dashboard.widgets import browsing
from dashboard.widgets.provenance import point_to_models
from dashboard.widgets.selection import in_address
from dashboard.widgets.text import plain

study = current_study()
browsing.show_heading(study, "Where does the study stand?")
point_to_models(study)
if not study.families.all():
    st.info("No family has been recorded in this study yet.", icon=":material/info:")
    offer_pages(
        study,
        add_recordings="Add recordings, or see how scoring is going",
        roster="Enrol families from a roster",
    )
    browsing.watch_scoring(study)
    st.stop()

standing = Standing.of(study, browsing.select(study, None, Scope.of(study)))
has_visits = bool(standing.timetable.visits)
with st.container():  # it keeps what follows in place as concerns come and go
    if found := concerns(study, standing):
        show_attention(study, found)
    else:
        st.caption(":material/check_circle: Nothing needs attention.")

with browsing.controls():
    wanted = st.text_input(
        "Search",
        placeholder="Family or attribute",
        icon=":material/search:",
        key="search",
        bind="query-params",
        live=True,
        width=240,
    )
    views = ("Visits", "Totals")
    view = has_visits and in_address(st.segmented_control, "Show", "show", views, views[0], required=True)
    scope = browsing.choose_scope(study)

words = wanted.casefold().split()
families = [
    family
    for family in standing.families
    if all(word in f"{family.name} {attributes_text(family.attributes)}".casefold() for word in words)
]
if not families:
    st.info(f"No family matches “{plain(wanted)}”.", icon=":material/search_off:")
    st.stop()

shown, selection = {family.id for family in families}, standing.selection
if words or scope != selection.scope:
    selection = browsing.select(study, [one for one in selection.sessions if one.family.id in shown], scope)
recorded = minutes_text(sum(session.recorded_s for session in selection.sessions) / 60)
st.markdown(
    f"**{count_text(len(families), 'family', 'families')}**, "
    f"**{count_text(len(selection.sessions), 'session')}** and **{recorded}** recorded. Levels are for "
    f"{plain(selection.scope)}."
)
browsing.warn_of_damage(selection)
browsing.show_level_key()
if view == "Visits":
    show_visits(study, families, selection, standing)
    if standing.selection.sessions:
        browsing.offer_download(
            study, standing.selection.scope, ["flow"], "Download the counts for a flow diagram"
        )
else:
    show_families(study, families, selection)
if not has_visits:
    offer_pages(study, study="Plan visits, to see who is due")
browsing.watch_scoring(study)
browsing.show_left_out(selection)
