"""Add recordings: choose files, say whose they are, check, and watch them being scored."""

import streamlit as st

from core.library.library import DEFAULT_STUDY
from dashboard.adding import forms, sources
from dashboard.adding.preview import confirm_and_queue
from dashboard.adding.queue import show_queue
from dashboard.context import current_study
from dashboard.widgets.feedback import showing_problems

study = current_study()
st.title("Which recordings are new?", anchor=False)
if study.settings.simulated:
    st.info("This study is simulated, and real recordings must not mix with it. Add them to another study.")
    if study.user.runs_library and st.button(
        f"Add recordings to the study “{DEFAULT_STUDY}”", type="primary"
    ):
        st.query_params.from_dict({"study": DEFAULT_STUDY})
        st.rerun()
    show_queue(study)
    st.stop()
form_key = f"add_{study.id}_{st.session_state.get('batches_added', 0)}"  # a new one empties the form


def choose_recordings() -> sources.Choice | None:
    st.subheader("1. Choose recordings", anchor=False)
    places = ["On this computer", "In a server folder"]
    place = st.segmented_control(
        "Where", places, default=places[0], required=True, label_visibility="collapsed"
    )
    if place == places[0]:
        return sources.choose_uploads(study)
    if study.user.runs_library:
        sources.show_allowed_folders(study)
    return sources.choose_server_files(study, "add")


def ask_whose(choice: sources.Choice) -> forms.Recipe | None:
    st.subheader("2. Say whose they are", anchor=False)
    if choice.is_childproject:
        return forms.ask_about_childproject(study, choice, form_key)
    ways = {"One family": forms.ask_about_one_family, "Many, from a spreadsheet": forms.ask_for_spreadsheet}
    way = st.segmented_control(
        "Whose", ways, default="One family", required=True, label_visibility="collapsed"
    )
    return ways[way](study, choice, form_key)


with st.container(), showing_problems():  # a container keeps the queue in place as steps come and go
    if (choice := choose_recordings()) and (recipe := ask_whose(choice)):
        st.subheader("3. Check, and add", anchor=False)
        if confirm_and_queue(study, recipe, choice):
            st.session_state["batches_added"] = st.session_state.get("batches_added", 0) + 1
            sources.forget_server_folder(study, "add")
            st.rerun()
show_queue(study)
