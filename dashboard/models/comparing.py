"""Two sets of models on a sample of the study, and any two models on one session."""

from collections.abc import Mapping
from dataclasses import replace

import streamlit as st

from core.analysis.evaluation.model_agreement import Agreement, agreement, pooled_agreement, sample_sessions
from core.data.records import Session
from core.data.tasks import TASKS
from core.library.jobs import UNFINISHED, State
from core.library.study import Study
from core.models.card import Model, ModelSet
from core.models.registry import set_title
from core.wording import count_text, minutes_text
from dashboard.context import current_study
from dashboard.models.model_text import scoring_outlook
from dashboard.widgets.selection import choose, choose_family, choose_session
from dashboard.widgets.text import plain

POLL_S = 2
COMPARING_TAB = "Compare two models"


def compare_on_study(study: Study, other: ModelSet) -> None:
    titles = set_title(study.settings.model_names), set_title(other.names)
    st.subheader(plain(f"How would this study's results differ with {titles[1]}?"), anchor=False)
    sessions = sample_sessions(study, other)
    jobs = study.jobs.all(State.FAILED, kind="score")
    failed = [job.session for job in jobs if job.model_names == other.names]
    scored = [one for one in sessions if study.results.is_scored(one, other)]
    if not sessions:
        st.info("No session has both results and audio, so there is nothing to compare on.")
    elif unscored := [one for one in sessions if one not in scored and not (scored and one in failed)]:
        _offer_scoring(unscored, [other], f"Score {count_text(len(unscored), 'session')} and compare")
    elif results := pooled_agreement(study, scored, other):
        families = count_text(len({one.family.id for one in scored}), "family", "families")
        st.caption(
            f"A sample: {count_text(len(scored), 'session')} of {families}, "
            f"{minutes_text(results['chaos'].minutes.sum())} outside excluded time. Sounds count by each "
            "window's top tag. The Evaluation page says which models are closer to your labels."
        )
        for column, (task, result) in zip(st.columns(len(results)), results.items(), strict=True):
            column.markdown(f"**{TASKS[task].title}**: {result.share:.0%} the same answer")
            with column:
                _show_minutes(result)
    else:
        st.info("All of the sampled time is excluded, so there is nothing to compare on.")
    st.subheader("Any two models, on one session", anchor=False)


def _show_minutes(result: Agreement) -> None:
    before, after = result.minutes.sum(axis=1), result.minutes.sum(axis=0)
    st.dataframe(
        {"Minutes": result.classes, "Now": before, "After": after, "Change": after - before},
        column_config={
            name: st.column_config.NumberColumn(format=style)
            for name, style in (("Now", "%.1f"), ("After", "%.1f"), ("Change", "%+.1f"))
        },
        alt="Minutes of each answer, with the study's models and with the others",
    )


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
        firsts = {name: name for name in rivals if rivals[name]}
        first = choose("First model", "first", firsts, width=200, resets=["second"])
        second = choose("Second model", "second", {name: name for name in rivals[first]}, width=200)

    task = installed[first].card.task
    sets = [replace(study.models, **{task: installed[name]}) for name in (first, second)]
    if unscored := [models for models in sets if not study.results.is_scored(session, models)]:
        _offer_scoring([session], unscored, "Score and compare")
        return
    timelines = [study.results.timeline(session, models) for models in sets]
    _show(agreement(timelines[0], timelines[1], task), first, second, TASKS[task].title)


@st.fragment(run_every=POLL_S)
def _offer_scoring(sessions: list[Session], sets: list[ModelSet], label: str) -> None:
    study, names = current_study(), [models.names for models in sets]
    if all(study.results.is_scored(session, models) for session in sessions for models in sets):
        st.rerun()
    jobs = [
        job for job in study.jobs.all(kind="score") if job.model_names in names and job.session in sessions
    ]
    if running := [job for job in jobs if job.state in UNFINISHED]:
        waits = all(job.state is State.WAITING for job in running)
        share = 1 - sum(1 - job.progress for job in running) / len(jobs)
        st.progress(share, "Waiting for its turn" if waits else "Scoring, to compare")
        return
    for job in jobs:
        if job.state is State.FAILED:
            st.error(plain(job.message))
    outlook = scoring_outlook(sum(study.results.time_to_score_s(sessions, models) for models in sets))
    st.info(f"Not yet scored by both. {outlook} The study keeps its own models.")
    if st.button(label, type="primary"):
        for models in sets:
            study.jobs.queue_scoring(sessions, models)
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
