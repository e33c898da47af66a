"""What the uploader is asked about the chosen recordings. Each form gives a way to make their batch."""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from core.data.names import printable
from core.formats.file_names import start_in_name
from core.formats.its import its_files_in
from core.formats.spellings import DateOrder
from core.library.intake.adding import Intake
from core.library.intake.request import Batch
from core.library.study import Study
from dashboard.adding.fields import ask_family, ask_start, ask_timezone
from dashboard.adding.sources import Choice
from dashboard.widgets.text import plain

Recipe = partial[Batch]  # its arguments tell whether an earlier preview still holds
_JOINS = {"Join files that look split": None, "All are one session": True, "Each is its own session": False}
_BY_HAND = "Let me arrange them"
_DATE_ORDERS: dict[str, DateOrder | None] = {
    "Work it out": None,
    "7 March": "day-first",
    "July 3": "month-first",
}


def ask_about_one_family(study: Study, choice: Choice, key: str) -> Recipe | None:
    with st.container(horizontal=True):
        family = ask_family(study, "Family", key)
        timezone = (
            ask_timezone(study, "Where they live", key) if family and not study.families.find(family) else ""
        )
        typed_start = ask_start(key)
    st.caption("Leave the start empty if an .its file or the recorder's clock gives it, or if nobody knows.")
    details: dict[str, Any] = {"trusts_file_names": _ask_about_file_names(choice, key)}
    if typed_start and (choice.its_files or any(map(its_files_in, {path.parent for path in choice.files}))):
        label = "The LENA's clock was wrong: use my start instead of the .its file's, and keep its pauses"
        details["overrides_its"] = st.checkbox(label, key=f"{key}_override", persist_state="page")
    if len(choice.files) > 1:
        about = "Parts of one recording are joined in the order of their names. The table below shows how."
        way = st.radio(
            "Several files",
            [*_JOINS, _BY_HAND],
            horizontal=True,
            help=about,
            key=f"{key}_join",
            persist_state="page",
        )
        details |= {"arranged": _ask_for_sessions(choice, key)} if way == _BY_HAND else {"join": _JOINS[way]}
    with st.expander("Naps, times off the child, and notes"):
        with st.container(horizontal=True):
            details["naps"] = st.text_input(
                "Naps",
                placeholder="such as 10:00-10:45, 13:00-14:30",
                key=f"{key}_naps",
                persist_state="page",
            )
            details["off_child"] = st.text_input(
                "Recorder off the child",
                placeholder="such as 17:30-17:50",
                help="Left out of summaries.",
                key=f"{key}_off",
                persist_state="page",
            )
        details["notes"] = st.text_area(
            "Notes", max_chars=10_000, height=80, key=f"{key}_notes", persist_state="page"
        )
    if not family or timezone is None:
        st.caption("Say where the family lives, to go on." if family else "Give the family's id, to go on.")
        return None
    start = typed_start() if typed_start else None
    return partial(
        Intake.from_files,
        paths=choice.paths,
        family=family,
        start=start,
        timezone=timezone,
        **details,
    )


def ask_for_spreadsheet(study: Study, choice: Choice, key: str) -> Recipe | None:
    st.caption(
        "One row for each file, under the headings **file**, **family** and **start** (such as "
        "2026-03-07 09:00). Optional: **timezone**, and **session** to join split files. "
        "Any other column is kept with the session."
    )
    sheet = st.file_uploader(
        "Spreadsheet", ["csv", "tsv", "txt", "xlsx"], max_upload_size=20, key=f"{key}_sheet"
    )
    with st.container(horizontal=True):
        timezone = ask_timezone(study, "Where new families live", key)
        order = st.selectbox("07/03/2026 means", _DATE_ORDERS, width=180, key=f"{key}_order")
    trusts_file_names = _ask_about_file_names(choice, key)
    if sheet is None:
        return None
    return partial(
        Intake.from_spreadsheet,
        path=Path(sheet.name),
        audio_folder=choice.folder,
        content=sheet.getvalue(),
        date_order=_DATE_ORDERS[order],
        timezone=timezone or "",
        trusts_file_names=trusts_file_names,
        chosen=None if choice.is_everything else tuple(choice.files),
    )


def ask_about_childproject(study: Study, choice: Choice, key: str) -> Recipe | None:
    timezone = ask_timezone(study, "Where the families live", key)
    return partial(Intake.from_childproject, folder=choice.folder, timezone=timezone) if timezone else None


def _ask_about_file_names(choice: Choice, key: str) -> bool:
    for path in choice.files:
        if start := start_in_name(path):
            example = f"{plain(printable(path.name))} began on {start:%d %B %Y at %H:%M}"
            return st.checkbox(
                f"The file names give the start: {example}", key=f"{key}_names", persist_state="page"
            )
    return False


def _ask_for_sessions(choice: Choice, key: str) -> tuple[tuple[Path, ...], ...]:
    st.caption(
        "Pick each session's files in the order in which they were recorded. The start and the naps go to "
        "session 1. Files that you do not pick are joined if they look split."
    )
    left, sessions = {name: path for path, name in choice.files.items()}, list[tuple[Path, ...]]()
    while left:
        number = len(sessions) + 1
        picked = st.multiselect(
            f"Session {number}", left, key=f"{key}_session_{number}", persist_state="page"
        )
        if not picked:
            break
        sessions.append(tuple(left.pop(name) for name in picked))
    return tuple(sessions)
