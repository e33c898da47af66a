"""Trainings under way, and the models that came of them."""

import polars as pl
import streamlit as st

from core.analysis.evaluation.evaluation import POOLED
from core.library.access.permissions import Permission
from core.library.jobs import UNFINISHED, State
from core.library.study import Study
from core.models.card import Model
from core.training.lab.jobs import KIND, adopt
from core.training.lab.report import Report
from core.wording import date_text
from dashboard.accuracy.training_files import ablation_figure, comparison_table
from dashboard.accuracy.widgets import show_table
from dashboard.components.chart import show_chart
from dashboard.context import current_study
from dashboard.models.switch_text import switch_in_words
from dashboard.navigation import offer_pages
from dashboard.widgets.feedback import done
from dashboard.widgets.text import plain


def show_jobs(study: Study) -> None:
    under_way = [job.id for job in study.jobs.all(*UNFINISHED, kind=KIND)]

    @st.fragment(run_every=1 if under_way else None)
    def show_progress() -> None:
        jobs = current_study().jobs
        unfinished = jobs.all(*UNFINISHED, kind=KIND)
        if [job.id for job in unfinished] != under_way:
            st.rerun()
        for job in unfinished:
            doing = f"Training, {job.progress:.0%}" if job.state == State.RUNNING else "Waiting"
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.progress(
                    min(job.progress, 1.0), f"**{plain(job.title)}** · {doing}. You can close this page."
                )
                st.button("Cancel", key=f"cancel_{job.id}", on_click=jobs.cancel, args=[job.id])

    show_progress()
    for job in study.jobs.all(State.FAILED, kind=KIND):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":red-badge[Failed] **{plain(job.title)}**  \n{plain(job.message)}", width="stretch")
            st.button("Retry", key=f"retry_{job.id}", on_click=study.jobs.retry, args=[job.id])
            st.button(
                "Dismiss",
                key=f"dismiss_{job.id}",
                on_click=study.jobs.dismiss,
                args=[job.id],
                type="tertiary",
            )


def show_result(study: Study, model: Model, report: Report) -> None:
    in_use = study.settings.model_names[model.card.task] == model.name
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            about = plain(f"{model.card.title} · {date_text(report.finished_at)}")
            badge = " :green-badge[In use]" if in_use else ""
            st.markdown(
                f"**{plain(model.name)}**{badge} · {about}  \n{plain(report.verdict())}", width="stretch"
            )
            if not in_use and model.name in study.settings.chosen_model_names.values():
                offer_pages(study, models="The study is switching to it")
            elif not in_use:
                _offer_adoption(study, model)
        details = st.expander("Details", key=f"details_{model.name}", on_change="rerun")
        if details.open:
            with details:
                _show_details(study, model, report)


def _offer_adoption(study: Study, model: Model) -> None:
    may_adopt = study.can(Permission.ADMINISTER)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Use this model", key=f"adopt_{model.name}", disabled=not may_adopt):
            adopt(study, model)
            done(f"This study {switch_in_words(study)}")
        st.caption(
            "The study switches once every session is scored again. Switching back is instant."
            if may_adopt
            else "An admin of the study can do this."
        )


def _show_details(study: Study, model: Model, report: Report) -> None:
    if comparison := report.comparison():
        table = comparison_table(study, model, report, comparison)
        ours, theirs = table.partition_by("model")
        table = ours.with_columns(
            pl.col("family").replace(POOLED, "All families"),
            before=theirs["weighted_f1"],
            macro_before=theirs["macro_f1"],
        )
        headings = {
            "family": "Family left out",
            "n": "Labels",
            "weighted_f1": "Weighted F1",
            "before": report.baseline,
        }
        show_table(table, headings | {"macro_f1": "Macro F1", "macro_before": f"Macro F1, {report.baseline}"})
        st.caption(
            "Each family was tested on a model that never heard it. The saved model then learnt from them "
            "all."
        )
    if report.ablation:
        st.markdown("**Would more labels help?** They would if the lines still rise at the right.")
        key = f"ablation-{model.name.encode().hex()}"
        show_chart(
            ablation_figure(report), key=key, alt="F1 on unseen families, by the number of clips trained on"
        )
    st.caption("  \n".join(map(plain, (model.card.training_data, *report.notes, *model.card.limits))))
