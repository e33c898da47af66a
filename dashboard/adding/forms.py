"""What the uploader is asked about the chosen recordings. Each form gives a way to make their batch."""

from collections.abc import Callable
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from core.data.names import printable
from core.errors import HubbubError
from core.formats.clock import parse_start, zone_names
from core.formats.file_names import start_in_name
from core.formats.its import its_files_in
from core.formats.spellings import DateOrder
from core.library.intake.adding import Intake
from core.library.intake.request import Batch
from core.library.study import Study
from dashboard.adding.sources import Choice
from dashboard.widgets.text import plain

Recipe = partial[Batch]  # its arguments tell whether an earlier preview still holds
_JOINS = {"Join files that look split": None, "All are one session": True, "Each is its own session": False}
_DATE_ORDERS: dict[str, DateOrder | None] = {
    "Work it out": None,
    "7 March": "day-first",
    "July 3": "month-first",
}


def ask_about_one_family(study: Study, choice: Choice, key: str) -> Recipe | None:
    with st.container(horizontal=True):
        family = ask_family(study, "Family", key)
        timezone = (
            ask_timezone(study, "Where they live", key)
            if family and not study.families.find(family.strip())
            else ""
        )
        typed_start = ask_start(key)
    st.caption("Leave the start empty if an .its file or the recorder's clock gives it, or if nobody knows.")
    details: dict[str, Any] = {"trusts_file_names": _ask_about_file_names(choice, key)}
    if typed_start and (choice.its_files or any(map(its_files_in, {path.parent for path in choice.files}))):
        label = "The LENA's clock was wrong: use my start instead of the .its file's, and keep its pauses"
        details["overrides_its"] = st.checkbox(label, key=f"{key}_override")
    if len(choice.files) > 1:
        about = "Files are joined in the order of their names. With a start above, they are one session."
        details["join"] = _JOINS[
            st.radio("Several files", _JOINS, horizontal=True, help=about, key=f"{key}_join")
        ]
    with st.expander("Naps, times off the child, and notes"):
        with st.container(horizontal=True):
            details["naps"] = st.text_input(
                "Naps", placeholder="such as 10:00-10:45, 13:00-14:30", key=f"{key}_naps"
            )
            details["off_child"] = st.text_input(
                "Recorder off the child",
                placeholder="such as 17:30-17:50",
                help="Left out of summaries.",
                key=f"{key}_off",
            )
        details["notes"] = st.text_area("Notes", max_chars=10_000, height=80, key=f"{key}_notes")
    if not family or timezone is None:
        return None
    start = typed_start() if typed_start else None
    return partial(
        Intake.from_files,
        paths=(*choice.files, *choice.its_files),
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
    )


def ask_about_childproject(study: Study, choice: Choice, key: str) -> Recipe | None:
    timezone = ask_timezone(study, "Where the families live", key)
    return partial(Intake.from_childproject, folder=choice.folder, timezone=timezone) if timezone else None


def _ask_about_file_names(choice: Choice, key: str) -> bool:
    for path in choice.files:
        if start := start_in_name(path):
            example = f"{plain(printable(path.name))} began on {start:%d %B %Y at %H:%M}"
            return st.checkbox(f"The file names give the start: {example}", key=f"{key}_names")
    return False


def ask_family(study: Study, label: str, key: str) -> str | None:
    return st.selectbox(
        label,
        [family.name for family in study.families.all()],
        index=None,
        accept_new_options=True,
        placeholder="Choose, or type a new id",
        width=240,
        key=f"{key}_family",
    )


def ask_timezone(study: Study, label: str, key: str, current: str | None = None) -> str | None:
    usual = current or (study.intake.usual_timezone() if study.families.all() else st.context.timezone)
    zones = [
        name
        for name in zone_names().values()
        if name in (usual, "UTC") or ("/" in name and name[:4] != "Etc/")
    ]
    return st.selectbox(
        label,
        zones,
        index=zones.index(usual) if usual in zones else None,
        placeholder="Type a city, such as Chicago",
        help="The time zone of the home. All days and hours are shown in it.",
        width=260,
        key=f"{key}_zone",
    )


def ask_start(key: str, current: datetime | None = None) -> Callable[[], datetime] | None:
    """None if it was left empty. It is read later, so that a mistake does not hide the rest of a form."""
    day = st.date_input(
        "Start date",
        current and current.date(),
        date(2005, 1, 1),
        date(2099, 1, 1),
        format="YYYY-MM-DD",
        width=170,
        key=f"{key}_day",
    )
    time = st.text_input(
        "Start time",
        f"{current:%H:%M:%S}" if current else "",
        placeholder="such as 09:00",
        width=150,
        key=f"{key}_time",
    ).strip()

    def read() -> datetime:
        if not (day and time):
            raise HubbubError("Give both the date and the time of the start, or neither.")
        return parse_start(f"{day} {time}")

    return read if day or time else None
