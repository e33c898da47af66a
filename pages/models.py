import streamlit as st

from core.library.upkeep.model_store import ModelStore
from dashboard.context import current_study, served_library
from dashboard.models.choosing import by_task, choose_models, show_cards
from dashboard.models.comparing import COMPARING_TAB, compare_models, compare_on_study
from dashboard.models.getting import offer_downloads, offer_import
from dashboard.models.model_text import demo_sounds
from dashboard.widgets.provenance import show_provenance

study = current_study()
installed, store = by_task(study), ModelStore(served_library(), demo_sounds, study.user)

st.title("Which models score this study?", anchor=False)
show_provenance(study)
candidate = choose_models(study, installed)

cards, comparing, getting = st.tabs(
    ["Model cards", COMPARING_TAB, "Get published models"],
    key="part",
    bind="query-params",
    on_change="rerun",
)
if cards.open:
    with cards:
        show_cards(study, installed, store)
if comparing.open:
    with comparing:
        if candidate:
            compare_on_study(study, candidate)
        compare_models(study, installed)
if getting.open:
    with getting:
        if study.user.runs_library:
            offer_downloads(store, installed)
            offer_import(store)
        else:
            st.info("Models serve every study, so only someone who runs this library can add them.")
