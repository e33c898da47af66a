import streamlit as st

from core.analysis.evaluation.caveats import SUBSET_NAMES, notes
from core.analysis.evaluation.evaluation import evaluate
from core.analysis.evaluation.judging import ENOUGH_LABELS, LevelColumn, with_model
from core.data.tasks import TASKS
from core.library.access.permissions import Permission
from dashboard.accuracy import results
from dashboard.accuracy.checks import show_coders, show_detector
from dashboard.accuracy.widgets import choose_task
from dashboard.context import current_study
from dashboard.navigation import link, offer_pages
from dashboard.widgets.browsing import show_heading
from dashboard.widgets.feedback import done
from dashboard.widgets.text import plain

study = current_study()
show_heading(study, "How far can the models be trusted here?")

controls = st.container(horizontal=True, vertical_alignment="bottom")
with controls:
    task = choose_task()
own = getattr(study.models, task)
others = {
    name: model
    for name, model in study.installed_models.items()
    if model.card.task == task and name != own.name
}
evaluation = evaluate(study, task)
if evaluation.windows.is_empty():
    st.info(
        "Nobody has labelled this study's recordings for this yet, so the model's accuracy in these homes is "
        f"unknown. {ENOUGH_LABELS} random clips take about ten minutes to label, and give a first figure."
    )
    offer_pages(study, review="Label clips", import_labels="Import labels")
    results.show_presence(evaluation, "all")
    st.subheader("What the papers found", anchor=False)
    results.show_references(evaluation)
    st.stop()

with controls:
    subsets = {title: name for name, title in SUBSET_NAMES.items()}
    usual = 0 if evaluation.windows["unfiltered"].any() else 1
    subset = subsets[
        st.selectbox("Labels", list(subsets), usual, key="labels", bind="query-params", width=280)
    ]
    chosen = others and st.multiselect(
        f"Beside {plain(own.name)}",
        list(others),
        placeholder="Other models",
        key=f"{task}_models",
        bind="query-params",
        width=280,
    )
    is_raw = TASKS[task].has_correction and st.toggle(
        "Uncorrected levels",
        key="raw",
        bind="query-params",
        help="Score the model's own answer (model_level), before the rules for digital silence and steady "
        "noise.",
    )
level: LevelColumn = "model_level" if is_raw else "chaos_level"
if chosen or is_raw:
    evaluation = evaluate(study, task, [own, *(others[name] for name in chosen or ())], level)

results.show_headline(evaluation, subset)
if subset != "unfiltered":
    st.caption("Only random and continuous labels estimate accuracy on an ordinary day.")
for note in notes(evaluation):
    st.info(plain(note))
unscored = [judged for judged in evaluation.judged if judged.unscored]
if unscored and study.can(Permission.ADD) and st.button("Score the labelled sessions"):
    for judged in unscored:
        study.jobs.queue_scoring(judged.unscored, with_model(study.models, judged.model))
    done("They are in the queue; Add recordings shows the progress. Reload this page afterwards.")

titles = ["Families", "Classes and mistakes", "Error in minutes", "Coders and detector", "The papers"]
families, classes, minutes, checks, papers = st.tabs(
    titles, key="tab", bind="query-params", on_change="rerun"
)
if families.open:
    with families:
        results.show_families(evaluation, subset)
if classes.open:
    with classes:
        results.show_classes(study, evaluation, subset)
if minutes.open:
    with minutes:
        results.show_trust(study, evaluation)
        results.show_minutes(evaluation)
if checks.open:
    with checks:
        show_coders(evaluation)
        if TASKS[task].checks_detector:
            show_detector(evaluation)
if papers.open:
    with papers:
        results.show_references(evaluation)

if study.can(Permission.EXPORT):
    tables = link("api/evaluation.zip", study, model=list(chosen or ()), level=level)
    st.link_button("Download every table", tables, icon=":material/download:")
