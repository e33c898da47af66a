"""Fields for a family, a time zone and a start. What is typed in them stays, however the field is left."""

from collections.abc import Callable
from datetime import date, datetime
from difflib import get_close_matches

import streamlit as st

from core.errors import HubbubError
from core.formats.clock import parse_start, zone_names
from core.library.study import Study
from dashboard.widgets.text import plain


def ask_family(study: Study, label: str, key: str) -> str:
    names = [family.name for family in study.families.all()]
    return _typed_or_picked(label, names, f"{key}_family", "Its id, new or known" if names else "such as 007")


def ask_timezone(study: Study, label: str, key: str, current: str | None = None) -> str | None:
    """None until it names one."""
    usual = current or (study.intake.usual_timezone() if study.families.all() else st.context.timezone)
    zones = [
        name
        for name in zone_names().values()
        if name in (usual, "UTC") or ("/" in name and name[:4] != "Etc/")
    ]
    st.session_state.setdefault(f"{key}_zone", usual if usual in zones else "")
    about = "The time zone of the home. All days and hours are shown in it."
    typed = _typed_or_picked(label, zones, f"{key}_zone", "A city, such as Chicago", about)
    wanted = typed.casefold().replace(" ", "_")
    named = [name for name in zones if wanted in (name.casefold(), name.casefold().rpartition("/")[2])]
    if typed and not named:
        st.warning(f"No time zone is named {plain(typed)}. Take the nearest large city from the list.")
    return named[0] if named else None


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
        persist_state="page",
    )
    time = st.text_input(
        "Start time",
        f"{current:%H:%M:%S}" if current else "",
        placeholder="such as 09:00",
        width=150,
        key=f"{key}_time",
        persist_state="page",
    ).strip()

    def read() -> datetime:
        if not (day and time):
            raise HubbubError("Give both the date and the time of the start, or neither.")
        return parse_start(f"{day} {time}")

    return read if day or time else None


def _typed_or_picked(
    label: str, options: list[str], key: str, placeholder: str, about: str | None = None
) -> str:
    """A select box forgets what was typed unless Enter follows, so this is a text field with a menu."""

    def take() -> None:
        st.session_state[key] = st.session_state[f"{key}_menu"]

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xxsmall", width=290):
        typed = st.text_input(
            label, placeholder=placeholder, help=about, key=key, persist_state="page"
        ).strip()
        if options:
            alike = [option for option in options if typed.casefold() in option.casefold()]
            alike = [] if typed in options else alike or get_close_matches(typed, options, 8)
            listed = list(dict.fromkeys([*alike, *options]))
            st.menu_button("List", listed, format_func=plain, key=f"{key}_menu", on_click=take)
    return typed
