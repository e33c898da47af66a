"""Lets a coder hear, change and remove what they labelled on the Review page."""

from html import escape

import polars as pl
import streamlit as st

from core.data.tasks import TASKS
from core.data.vocabulary import CRY, CRYING, NO_CRY, SOUND_NAMES, LabelTask
from core.formats.clock import clock_text
from core.library.sessions.labels import HEARD
from core.library.study import Study
from dashboard.server.routes.clips import clip_url
from dashboard.widgets.feedback import done, showing_problems

MOST_CLIPS = 500


def show_own_labels(study: Study, task: LabelTask) -> None:
    section = st.expander("Your earlier labels", key="own_labels", on_change="rerun")
    if section.open:
        with section, showing_problems():
            _offer_changes(study, task)


def _offer_changes(study: Study, task: LabelTask) -> None:
    names = dict(zip(TASKS[task].labels, TASKS[task].class_names, strict=True))
    is_own = pl.col("import_id").is_null() & (pl.col("coder") == study.user.name)
    clips = {
        row["id"][0]: row
        for row in study.labels.table(task)
        .filter(is_own)
        .group_by("session_id", "recording_id", "onset_s", "offset_s", maintain_order=True)
        .agg("id", pl.col("label").filter(pl.col("label") != HEARD))
        .reverse()
        .head(MOST_CLIPS)
        .iter_rows(named=True)
    }
    if not clips:
        st.caption("You have labelled no clip for this yet.")
        return
    sessions = {session.id: session for session in study.sessions.all()}
    for clip in clips.values():
        session = sessions[clip["session_id"]]
        parts = [part for part in session.parts if part.recording.id == clip["recording_id"]]
        part = next((one for one in parts if one.onset_s <= clip["onset_s"] < one.offset_s), parts[0])
        clip["elapsed_s"] = clip["onset_s"] + part.shift_s
        heard = ", ".join(names[label] for label in clip["label"]) or "None of these"
        clip["title"] = f"{heard} · {session.title}, {clock_text(session, clip['elapsed_s'])}"
    chosen = st.selectbox("Clip, latest first", list(clips), format_func=lambda key: clips[key]["title"])
    clip, key = clips[chosen], f"own_label_{chosen}"
    end_s = clip["elapsed_s"] + clip["offset_s"] - clip["onset_s"]
    address = clip_url(study, sessions[clip["session_id"]], clip["elapsed_s"], end_s)
    st.html(f'<audio controls preload="none" src="{escape(address)}"></audio>')
    if TASKS[task].classes_overlap:
        labels = st.multiselect(
            "Sounds, the main one first", list(names), clip["label"], format_func=names.__getitem__, key=key
        )
    else:
        index = list(names).index(clip["label"][-1])
        labels = [st.radio("Level", list(names), index, names.__getitem__, key=key, horizontal=True)]
    crying = study.labels.table(CRYING).filter(
        is_own, TASKS[task].asks_crying, recording_id=clip["recording_id"], onset_s=clip["onset_s"]
    )
    cried = CRY in crying["label"]
    cries = bool(len(crying)) and st.checkbox(SOUND_NAMES[CRY], cried, key=f"{key}_crying")
    with st.container(horizontal=True):
        is_same = (labels, cries) == (clip["label"], cried)
        if st.button("Change label", type="primary", disabled=is_same, key=f"{key}_change"):
            if cries != cried:
                study.labels.relabel(crying["id"].to_list(), [CRY if cries else NO_CRY])
            study.labels.relabel(clip["id"], [*labels, HEARD] if TASKS[task].classes_overlap else labels)
            done("Your label was changed.")
        if st.button("Remove label", key=f"{key}_remove"):
            study.labels.undo([*clip["id"], *crying["id"]])
            done("Your label was removed. The clip may be offered again.")
