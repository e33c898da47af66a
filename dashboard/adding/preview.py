"""Shows what would be added, and adds it."""

import re
from collections.abc import Iterable
from pathlib import Path

import streamlit as st

from core.data.attributes import attribute_title
from core.data.names import printable
from core.library.intake.adding import Intake, Preview
from core.library.intake.plan import Plan
from core.library.intake.request import Batch
from core.library.study import Study
from core.wording import count_text
from dashboard.adding.forms import Recipe
from dashboard.adding.session_text import files_text, session_row
from dashboard.adding.sources import Choice
from dashboard.widgets.text import plain

_MOST_LINES = 200


def confirm_and_queue(study: Study, recipe: Recipe, choice: Choice) -> bool:
    """True once the sessions are in the queue. The preview is kept until `recipe` or `choice` change."""
    intake = study.confined_intake
    inputs = (study.id, study.user, study.families.all(), recipe.func, recipe.keywords, choice)
    if st.session_state.get("preview", [None])[0] != inputs:
        with st.spinner("Reading the files…"):
            batch = recipe(intake)
            st.session_state["preview"] = (inputs, batch, intake.preview(batch))
    _, batch, preview = st.session_state["preview"]
    left_out = hide_upload_folders(study, preview.problems)
    if preview.plans and recipe.func is Intake.from_spreadsheet:
        left_out += _unlisted(preview, choice)
    must_mend = recipe.func is Intake.from_files and _drops_what_was_typed(batch, preview)
    if must_mend:  # close to the fields, which the table would push off the screen
        st.error(f"**Mend this first**\n\n{bullets(left_out)}")
    if preview.plans:
        rows = [_row(plan, choice) for plan in preview.plans]
        columns = {name: None for row in rows for name in row}
        st.dataframe(
            {name: [row.get(name, "") for row in rows] for name in columns},
            hide_index=True,
            column_config={"Start": st.column_config.TextColumn(width=205)},
        )
    several = len(preview.plans) > 1
    notes = [*preview.notes, *(remark for plan in preview.plans for remark in plan.remarks)]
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
    if left_out and not must_mend:
        st.error(f"**These will be left out**\n\n{bullets(left_out)}")
    # By its key, a click counts only for the sessions that were on the screen.
    shown = hash(tuple(tuple(file.location for file in plan.request.files) for plan in preview.plans))
    label = f"Add {count_text(len(preview.plans), 'session')}"
    if not st.button(label, type="primary", disabled=must_mend or not preview.plans, key=f"add_{shown}"):
        return False
    intake.queue(preview.plans)
    del st.session_state["preview"]
    return True


def _drops_what_was_typed(batch: Batch, preview: Preview) -> bool:
    """Adding the other sessions would empty the form, and with it the start and the naps."""
    planned = {plan.request.files[0].path for plan in preview.plans}
    failed = [request for request in batch.requests if request.files[0].path not in planned]
    return any(request.naps or request.off_child or request.files[0].start for request in failed)


def _row(plan: Plan, choice: Choice) -> dict[str, str]:
    """Files are shown with their folders, since every family's may be called day1.wav."""
    names = [choice.files.get(Path(one.location), one.name) for one in plan.session.recordings]
    row = session_row(plan.session) | {"Files": files_text(names)}
    return row | {attribute_title(name): text for name, text in plan.request.attributes.items()} | row


def _unlisted(preview: Preview, choice: Choice) -> list[str]:
    planned = {file.path for plan in preview.plans for file in plan.request.files}
    return [
        f"{name} is in none of the sessions above."
        for path, name in choice.files.items()
        if path not in planned
    ]


def bullets(lines: Iterable[str]) -> str:
    distinct = [plain(printable(line)) for line in dict.fromkeys(lines)]
    if len(distinct) > _MOST_LINES:
        distinct[_MOST_LINES:] = [f"and {len(distinct) - _MOST_LINES:,} more"]
    return distinct[0] if len(distinct) == 1 else "\n".join(f"- {line}" for line in distinct)


def hide_upload_folders(study: Study, messages: list[str]) -> list[str]:
    """Uploaders know their files by name, not by where the server keeps them."""
    place = re.compile(re.escape(str(study.uploads.folder.parent)) + r"[/\\]\d+[/\\]\d+[/\\]")
    return [place.sub("", message) for message in messages]
