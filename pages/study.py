import streamlit as st

from core.errors import HubbubError
from core.models.registry import MODEL_SETS
from dashboard.adding.session_text import remains_lines
from dashboard.context import current_study, served_library
from dashboard.roster.timetable import plan_visits
from dashboard.widgets.feedback import done, showing_problems
from dashboard.widgets.provenance import point_to_models
from dashboard.widgets.text import plain

study = current_study()
settings = study.settings
st.title("How is this study set up?", anchor=False)
point_to_models(study)

with st.container(width=680):
    plan_visits(study)

    st.subheader("Daytime", anchor=False)
    st.caption(
        "Summaries and comparisons use these hours, so that a 24-hour recording does not look calmer "
        "than a 10-hour one. Days with less recorded time in them are left out, and listed."
    )
    with st.form(f"daytime_{study.id}"), showing_problems():
        hours = (settings.daytime_start_hour, settings.daytime_end_hour)
        start_hour, end_hour = st.slider("Hours of the day", 0, 24, hours, format="%d:00")
        minimum_hours = st.number_input("Minimum hours recorded", 0.0, 24.0, settings.minimum_hours, 0.5)
        if st.form_submit_button("Save"):
            with st.spinner("Looking at each session's flags again"):
                study.set_daytime(start_hour, end_hour, minimum_hours)
            done("Saved the daytime hours.")

    if study.user.runs_library:
        st.subheader("Start another study", anchor=False)
        st.caption("Comparisons, exports and training never mix studies.")
        with st.form(f"new_study_{study.id}"), showing_problems():
            name = st.text_input("Name")
            models = st.radio(
                "Models",
                list(MODEL_SETS),
                format_func={"builtin": "Built in", "published": "Published"}.__getitem__,
                captions=[
                    "Fast, and ready now. Trained on simulated homes.",
                    "Khante's CNN, AST and YAMNet, to cite. Get them on the Models page first. Much slower.",
                ],
            )
            if st.form_submit_button("Create study"):
                created = served_library().create_study(name, study.user, models=models)
                st.query_params.from_dict({"study": created.name})
                done(f"Created the study {created.name}.")

    st.subheader("Remove the demo study" if settings.simulated else "Delete this study", anchor=False)
    st.caption("Its families, uploads, scores and labels are erased for good. Server files are left alone.")
    with st.form(f"delete_study_{study.id}"), showing_problems():
        typed = st.text_input(f"Type {plain(study.name)} to confirm", autocomplete="off")
        if st.form_submit_button("Delete study"):
            if typed.strip() != study.name:
                raise HubbubError("That is not the study's name, so nothing was deleted.")
            remains = study.removal.delete_study()
            st.query_params.clear()
            done("\n\n".join([f"Deleted the study {study.name}.", *remains_lines(remains)]))
