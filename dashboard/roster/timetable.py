"""The forms that plan a study's visits."""

import re
from collections.abc import Callable
from dataclasses import astuple

import polars as pl
import streamlit as st

from core.data.visits import Basis, Timetable, Unit, Visit
from core.errors import HubbubError
from core.library.study import Study
from core.wording import count_text
from dashboard.widgets.feedback import done, showing_problems

_BASES = {Basis.AGE: "The child's birth", Basis.ENROLMENT: "Enrolment"}
_COLUMNS = {
    "Name": pl.String,
    "At": pl.Float64,
    "Unit": pl.String,
    "Days early": pl.Int64,
    "Days late": pl.Int64,
}


def plan_visits(study: Study) -> None:
    timetable = study.settings.timetable
    st.subheader("Visits", anchor=False)
    st.caption(
        "A session belongs to the visit whose window holds its date, and the Overview shows who is due. "
        "Birth and enrolment dates come from the roster."
    )
    with st.form(f"visits_{study.id}_{timetable}"), showing_problems():
        basis = st.radio(
            "Visits count from",
            _BASES,
            list(_BASES).index(timetable.basis),
            _BASES.__getitem__,
            horizontal=True,
        )
        read = _ask_each(timetable) if timetable.visits else _ask_at_once()
        if st.form_submit_button("Save the visits"):
            study.visits.set(Timetable(basis, read()))
            sessions, names = study.sessions.all(), study.settings.timetable.names
            held = sum(session.visit in names for session in sessions)
            placed = f"They hold {held:,} of {count_text(len(sessions), 'session')}."
            done(f"Saved {count_text(len(names), 'visit')}. {placed if names and sessions else ''}")


def _ask_at_once() -> Callable[[], tuple[Visit, ...]]:
    with st.container(horizontal=True):
        times = st.text_input("Visits at", placeholder="such as 3, 6, 9")
        unit = st.selectbox("Unit", Unit, width=120)
        early = st.number_input(
            "Days early", 0, 999, 14, width=120, help="How long before its time a visit may be."
        )
        late = st.number_input("Days late", 0, 999, 14, width=120)

    def read() -> tuple[Visit, ...]:
        parts = re.split(r"(?:[,;\s]|\band\b)+", times.strip(" ,;"))
        if not all(re.fullmatch(r"\d{1,4}(\.\d+)?", part) for part in parts):
            raise HubbubError("Type each visit's time as a number, such as 3, 6, 9.")
        return tuple(Visit("", float(part), unit, early, late) for part in parts)

    return read


def _ask_each(timetable: Timetable) -> Callable[[], tuple[Visit, ...]]:
    days = st.column_config.NumberColumn(min_value=0, step=1, default=14, required=True)
    edited = st.data_editor(
        pl.DataFrame([astuple(visit) for visit in timetable.visits], _COLUMNS, orient="row"),
        column_config={
            "At": st.column_config.NumberColumn(min_value=0, required=True),
            "Unit": st.column_config.SelectboxColumn(
                options=list(map(str, Unit)), default=str(timetable.visits[-1].unit), required=True
            ),
            "Days early": days,
            "Days late": days,
        },
        num_rows="dynamic",
        hide_index=True,
        key=f"visit_rows_{timetable}",
    )

    def read() -> tuple[Visit, ...]:
        # A name that only states the time would be wrong once that is changed.
        plain_names = {visit.name for visit in timetable.visits if visit.name == visit.time_text}
        return tuple(
            Visit(
                "" if name is None or name in plain_names else name, after, Unit(unit), int(early), int(late)
            )
            for name, after, unit, early, late in pl.DataFrame(edited).rows()
        )

    return read
