"""Two models on one session."""

from collections.abc import Mapping
from dataclasses import replace

import streamlit as st

from core.analysis.evaluation.model_agreement import Agreement, agreement
from core.data.records import Session
from core.data.tasks import TASKS
from core.library.jobs import UNFINISHED, State
from core.library.study import Study
from core.models.card import Model, ModelSet
from dashboard.context import current_study
from dashboard.models.model_text import scoring_outlook
from dashboard.widgets.selection import choose_family, choose_session
from dashboard.widgets.text import plain

POLL_S = 2


def compare_models(study: Study, installed: Mapping[str, Model]) -> None:
    rivals = {
        name: [
            other for other, one in installed.items() if one.card.task == model.card.task and other != name
        ]
        for name, model in installed.items()
    }
    if not any(rivals.values()):
        st.info("Each task has only one model so far. Get a published one, or train your own, to compare.")
        return
    with st.container(horizontal=True):
        family = choose_family(study, width=160)
        session = family and choose_session(study, family, width=290)
        if not session:
            st.info("Add a recording first, to compare models on it.")
            return
        first = st.selectbox(
            "First model",
            [name for name in rivals if rivals[name]],
            key="first",
            bind="query-params",
            width=200,
        )
        second = st.selectbox("Second model", rivals[first], key="second", bind="query-params", width=200)

    task = installed[first].card.task
    sets = [replace(study.models, **{task: installed[name]}) for name in (first, second)]
    if unscored := [models for models in sets if not study.results.is_scored(session, models)]:
        _offer_scoring(session, unscored)
        return
    timelines = [study.results.timeline(session, models) for models in sets]
    _show(agreement(timelines[0], timelines[1], task), first, second, TASKS[task].title)


@st.fragment(run_every=POLL_S)
def _offer_scoring(session: Session, sets: list[ModelSet]) -> None:
    study = current_study()
    if all(study.results.is_scored(session, models) for models in sets):
        st.rerun()
    jobs = [job for job in study.jobs.all(*UNFINISHED, State.FAILED, kind="score") if job.session == session]
    if running := [job for job in jobs if job.state in UNFINISHED]:
        waits = running[0].state is State.WAITING
        st.progress(running[0].progress, "Waiting for its turn" if waits else "Scoring this session")
        return
    for job in jobs:
        st.error(plain(job.message))
    outlook = scoring_outlook(sum(study.results.time_to_score_s([session], models) for models in sets))
    st.info(f"This session has not been scored by both. {outlook} The study keeps its own models.")
    if st.button("Score and compare", type="primary"):
        for models in sets:
            study.jobs.queue_scoring([session], models)
        st.rerun()


def _show(result: Agreement, first: str, second: str, task_title: str) -> None:
    with st.container(horizontal=True):
        st.metric(
            f"{task_title}: same answer", f"{result.share:.1%}", help="Of the time that is not excluded."
        )
        st.metric(
            "Cohen's kappa",
            "Not defined" if result.kappa is None else f"{result.kappa:.2f}",
            help="1 is full agreement, and 0 is what chance gives.",
        )
        st.metric("Time compared", f"{result.minutes.sum():.0f} min")
    st.markdown(f"Minutes by the answer of **{plain(first)}** (rows) and of **{plain(second)}** (columns)")
    classes, rows = [*result.classes, "Total"], [*result.minutes, result.minutes.sum(axis=0)]
    st.dataframe(
        [
            dict(zip(["", *classes], [name, *row, row.sum()], strict=True))
            for name, row in zip(classes, rows, strict=True)
        ],
        column_config={name: st.column_config.NumberColumn(format="%.1f") for name in classes},
        alt="Minutes for each pair of answers",
    )
    st.caption("Agreement does not say which model is right. The Evaluation page scores them on your labels.")
