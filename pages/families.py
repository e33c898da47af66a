"""Who has been recorded, how much, and how their days look."""

import streamlit as st

from core.wording import count_text, minutes_text
from dashboard.components.families import show_families
from dashboard.context import current_study
from dashboard.widgets import browsing
from dashboard.widgets.provenance import point_to_models
from dashboard.widgets.text import plain

study = current_study()
browsing.show_heading(study, "Who has been recorded?")
point_to_models(study)
families = study.families.all()
if not families:
    browsing.stop_empty(study, "No family has been recorded in this study yet.")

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
    scope = browsing.choose_scope(study)

families = [
    family
    for family in families
    if all(
        word
        in " ".join(
            (family.name, *(f"{name}: {value}" for name, value in family.attributes.items()))
        ).casefold()
        for word in wanted.casefold().split()
    )
]
if not families:
    st.info(f"No family matches “{plain(wanted)}”.", icon=":material/search_off:")
    st.stop()

shown = {family.id for family in families}
selection = browsing.select(study, [one for one in study.sessions.all() if one.family.id in shown], scope)
recorded = minutes_text(sum(session.recorded_s for session in selection.sessions) / 60)
st.markdown(
    f"**{count_text(len(families), 'family', 'families')}**, "
    f"**{count_text(len(selection.sessions), 'session')}** and **{recorded}** recorded. Levels are for "
    f"{plain(selection.scope)}."
)
browsing.warn_of_damage(selection)
browsing.show_level_key()
show_families(study, families, selection)
browsing.watch_scoring(study)
browsing.show_left_out(selection)
