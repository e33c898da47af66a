"""Shows what would be added, and adds it."""

import re
from collections.abc import Iterable

import streamlit as st

from core.library.intake.adding import Intake, Preview
from core.library.names import printable
from core.library.study import Study
from core.wording import count_text
from dashboard.adding.forms import Recipe
from dashboard.adding.words import session_row
from dashboard.text import plain

_MOST_LINES = 200


def confirm_and_queue(study: Study, recipe: Recipe, files: object) -> bool:
    """True once the sessions are in the queue. The preview is kept until `recipe` or `files` change."""
    intake = Intake(study, confined=True)
    inputs = (study.id, study.user, study.families.all(), recipe.func, recipe.keywords, files)
    if st.session_state.get("preview", [None])[0] != inputs:
        with st.spinner("Reading the files…"):
            st.session_state["preview"] = (inputs, intake.preview(recipe(intake)))
    preview: Preview = st.session_state["preview"][1]
    if preview.plans:
        rows = [session_row(plan.session) for plan in preview.plans]
        rows = [row | plan.request.attributes | row for row, plan in zip(rows, preview.plans, strict=True)]
        columns = {name: None for row in rows for name in row}
        st.dataframe(
            {name: [row.get(name, "") for row in rows] for name in columns},
            hide_index=True,
            column_config={"Start": st.column_config.TextColumn(width=205)},
        )
    several = len(preview.plans) > 1
    notes = [remark for plan in preview.plans for remark in plan.remarks]
    notes += [
        f"{recording.name}: {note}"
        for plan in preview.plans
        for recording in plan.session.recordings
        for note in recording.notes
    ]
    if unknown := sum(plan.session.start is None for plan in preview.plans):
        subject = f"{count_text(unknown, 'session has', 'sessions have')}" if several else "This session has"
        notes.append(
            f"{subject} no start, so elapsed time is shown instead of clock time. You can add it later."
        )
    if notes:
        st.info(bullets(notes))
    if preview.problems:
        st.error("**These will be left out**\n\n" + bullets(hide_upload_folders(study, preview.problems)))
    if not st.button(
        f"Add {count_text(len(preview.plans), 'session')}", type="primary", disabled=not preview.plans
    ):
        return False
    intake.queue(preview.plans)
    del st.session_state["preview"]
    return True


def bullets(lines: Iterable[str]) -> str:
    distinct = [plain(printable(line)) for line in dict.fromkeys(lines)]
    if len(distinct) > _MOST_LINES:
        distinct[_MOST_LINES:] = [f"and {len(distinct) - _MOST_LINES:,} more"]
    return distinct[0] if len(distinct) == 1 else "\n".join(f"- {line}" for line in distinct)


def hide_upload_folders(study: Study, messages: list[str]) -> list[str]:
    """Uploaders know their files by name, not by where the server keeps them."""
    place = re.compile(re.escape(str(study.uploads.folder.parent)) + r"[/\\]\d+[/\\]\d+[/\\]")
    return [place.sub("", message) for message in messages]
