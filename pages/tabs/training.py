import streamlit as st

from core.training.lab.examples import Examples
from core.training.lab.jobs import FEWEST_LABELS, class_counts
from core.training.lab.report import trained_models
from core.wording import count_text
from dashboard.accuracy.training_form import choose_request, start_training
from dashboard.accuracy.training_results import show_jobs, show_result
from dashboard.accuracy.widgets import choose_task
from dashboard.context import current_study
from dashboard.navigation import offer_pages
from dashboard.widgets.browsing import show_heading
from dashboard.widgets.feedback import showing_problems

study = current_study()
show_heading(study, "Can your labels make the model better?")
task = choose_task()

examples = Examples.of(study, task)
families = examples.rows["family_id"].n_unique()
if len(examples.rows) < FEWEST_LABELS:
    st.info(
        f"Training learns from clips that people labelled, and this study has {len(examples.rows) or 'none'} "
        "for this. About 300, from several families, take half an hour to label and are enough to adapt "
        "the built-in model."
    )
    offer_pages(study, review="Label clips", import_labels="Import labels")
else:
    counts = ", ".join(f"{name} {count:,}" for name, count in class_counts(examples).items())
    st.markdown(
        f"**{count_text(len(examples.rows), 'labelled clip')}** from "
        f"**{count_text(families, 'family', 'families')}**: {counts}."
    )
    if families == 1:
        st.warning(
            "With labels from one family, the new model cannot be tested. Label a second family first."
        )
    request = choose_request(study, task)
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.button("Train", type="primary", icon=":material/model_training:")
        st.caption("Nothing changes in the study until an admin chooses to use the new model.")
    if wanted:
        with showing_problems():
            start_training(study, request)

show_jobs(study)
if trained := [pair for pair in trained_models(study) if pair[0].card.task == task]:
    st.subheader("Trained in this study", anchor=False)
    for model, report in trained:
        show_result(study, model, report)
