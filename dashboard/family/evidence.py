"""What lies behind a family's figures: its most chaotic episodes, and how well the models hear this home."""

from typing import Any

import polars as pl
import streamlit as st

from core.analysis.evaluation.caveats import SUBSET_NAMES
from core.analysis.evaluation.evaluation import POOLED, Evaluation
from core.analysis.evaluation.judging import ENOUGH_PER_ROW, judge
from core.analysis.evaluation.metrics import METRIC_NAMES
from core.analysis.evaluation.windows import first_opinions, study_windows
from core.analysis.summaries.moments import main_sounds
from core.analysis.summaries.selection import Selection
from core.data.records import Family, Session
from core.data.tasks import TASKS
from core.data.vocabulary import SOURCE_NAMES
from core.formats.clock import local_time, time_in
from core.library.access.permissions import Permission
from core.library.study import Study
from core.wording import date_text, minutes_text
from dashboard.accuracy.widgets import show_table
from dashboard.charts.palette import SOUND_COLOURS
from dashboard.components.mount import mount
from dashboard.family.links import stretch_link
from dashboard.navigation import follow, link, offer_pages
from dashboard.server.routes.clips import clip_url
from dashboard.widgets.browsing import reading_scores

CLIP_S, MARGIN_S = 30, 60


def show_episodes(study: Study, selection: Selection) -> None:
    st.subheader("Most chaotic episodes", anchor=False, help="Of all hours, with nothing left out.")
    scored = [session for session in selection.sessions if session not in selection.unscored]
    with reading_scores() as progress:
        found = study.episodes.greatest(scored, progress)
    if not found:
        st.caption("No high chaos was heard.")
        return
    rows = [_episode(study, session, row) for session, row in found]
    wanted = mount("episodes", {"episodes": rows}, "episodes", on_open_change=lambda: None).get("open")
    if wanted in [row["link"] for row in rows]:
        follow(wanted)


def show_accuracy(study: Study, family: Family) -> None:
    st.subheader("How well the models hear this home", anchor=False)
    tables = []
    for task in ("chaos", "tags"):
        if len(windows := study_windows(study, task).filter(family=family.name)):
            judged = judge(study, task, getattr(study.models, task), first_opinions(windows))
            tables.append(Evaluation(task, "chaos_level", windows, (judged,), crying=pl.DataFrame()).metrics)
    if not any(map(len, tables)):
        st.caption("This family has no labels that the models can be judged on.")
    else:
        own = pl.concat(tables).filter(
            pl.col("family") != POOLED, pl.col("subset").is_in(["unfiltered", "all"])
        )
        table = own.unique(["task", "n"], keep="last", maintain_order=True).with_columns(
            pl.col("task").replace({task: kind.labels_title for task, kind in TASKS.items() if kind.labels}),
            pl.col("subset").replace(SUBSET_NAMES),
        )
        figures = {name: METRIC_NAMES[name] for name in ("weighted_f1", "macro_f1", "accuracy", "kappa")}
        show_table(table, {"task": "Task", "subset": "Which labels", "n": "Labels", **figures})
        if table["too_few_labels"].any():
            st.caption(f"Under {ENOUGH_PER_ROW} labels are too few to go by.")
    offer_pages(study, evaluation="The whole study's evaluation", review="Label clips")


def _episode(study: Study, session: Session, row: dict[str, Any]) -> dict[str, Any]:
    onset_s, end_s = row["elapsed_s"], row["end_s"]
    moment = local_time(session, onset_s)
    address = link("summary", study, family=session.family.name, day=moment.date() if moment else session.id)
    if study.can(Permission.BROWSE):
        address = stretch_link(study, session, onset_s - MARGIN_S, end_s + MARGIN_S)
    may_listen = study.can(Permission.LISTEN)
    return {
        "when": f"{date_text(moment) if moment else session.name}, {time_in(session, onset_s)}",
        "link": address,
        "clip": clip_url(study, session, onset_s, min(end_s, onset_s + CLIP_S)) if may_listen else None,
        "length": minutes_text(row["duration_s"] / 60),
        "sounds": [(SOURCE_NAMES[sound], SOUND_COLOURS[sound]) for sound in main_sounds(row)],
    }
