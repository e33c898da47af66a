"""A family's days: as strips on one clock, and as a trend."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from core.analysis.family.days import COLUMN_MIN, EPOCHS_A_COLUMN, FamilyDay, recorded_hours
from core.analysis.summaries.selection import Selection
from core.library.access.permissions import Permission
from core.library.study import Study
from core.wording import count_text, date_text, minutes_text, share_text
from dashboard.charts.family import TRENDS, trend
from dashboard.charts.palette import LEVEL_COLOURS
from dashboard.components.chart import show_chart
from dashboard.components.mount import mount
from dashboard.family.links import day_link
from dashboard.navigation import follow, offer_pages
from dashboard.widgets import browsing
from dashboard.widgets.text import plain


def show_headline(selection: Selection, days: Sequence[FamilyDay]) -> None:
    if not (counted := _counted(days)):
        st.markdown(f"No day has enough to count yet: {plain(selection.scope)}.")
        return
    total = selection.by_family().row(0, named=True)
    text = (
        f"On {count_text(len(counted), 'day')}, chaos was high for "
        f"**{share_text(total['chaos_high_share'])}** of {minutes_text(total['counted_min'])}"
    )
    worst = max(counted, key=lambda day: day.figures["chaos_high_share"])
    if len(counted) > 1 and total["chaos_high_min"]:
        text += (
            f", most of all on **{plain(_title(worst))}** ({share_text(worst.figures['chaos_high_share'])})"
        )
    text += (
        f". Without crying, household chaos was high for **{share_text(total['household_high_share'])}**, "
        f"and the infant cried for **{share_text(total['infant_cry_share'])}**"
    )
    st.markdown(f"{text}. Figures are for {plain(selection.scope)}.")


def show_no_days(study: Study, selection: Selection) -> None:
    browsing.warn_of_damage(selection)
    why = "This family has no recordings yet."
    if selection.sessions:
        why = (
            "This family's recordings are not scored yet."
            if selection.unscored
            else "This family's recordings were rejected."
        )
    st.info(f"{why} Its days will appear here.", icon=":material/info:")
    offer_pages(study, add_recordings="Add recordings, or see how scoring is going")
    browsing.watch_scoring(study)


def show_strips(study: Study, selection: Selection, days: Sequence[FamilyDay]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Days", anchor=False)
        with st.container(width="content"):
            browsing.show_level_key()
    axis = recorded_hours(selection.hours)
    data = {
        "days": [_row(study, day, axis) for day in days],
        "hours": (axis.start, axis.stop),
        "colours": LEVEL_COLOURS,
        "full": EPOCHS_A_COLUMN,
    }
    if wanted := mount("days", data, "days", on_open_change=lambda: None).get("open"):
        for day in days:
            if _key(day) == wanted["day"]:
                follow(day_link(study, day, wanted["minute"]))
    target = "that time of the Day" if study.can(Permission.BROWSE) else "its summary"
    st.caption(
        f"A column is {COLUMN_MIN} minutes. An empty space was not recorded, and a hatched one is not "
        f"counted. Click a day to open {target}."
    )


def show_trends(study: Study, days: Sequence[FamilyDay]) -> None:
    counted = [day for day in _counted(days) if day.date]
    if len(counted) < 2:
        return
    by_age = all(day.main_session.age_months is not None for day in counted)
    st.subheader("As the child grows" if by_age else "Over time", anchor=False)
    with st.container(horizontal=True, gap="small", key="trends"):
        for name, (title, _) in TRENDS.items():
            with st.container(gap=None):
                st.markdown(f"**{title}**")
                figure = trend(counted, name, by_age=by_age)
                clicked = show_chart(figure, key=f"trend_{name}", alt=f"{title} on each day", clickable=True)
            if clicked is not None:
                follow(day_link(study, counted[clicked]))
    st.caption("Each dot is a day's share of the counted time. Click one to open that day.")


def _counted(days: Sequence[FamilyDay]) -> list[FamilyDay]:
    return [day for day in days if day.figures["included"] and day.figures["counted_min"]]


def _key(day: FamilyDay) -> str:
    return str(day.date or day.main_session.id)


def _title(day: FamilyDay) -> str:
    return date_text(day.date) if day.date else day.main_session.name


def _row(study: Study, day: FamilyDay, axis: range) -> dict[str, Any]:
    figures, session, is_counted = day.figures, day.main_session, bool(_counted([day]))
    age = None if session.age_months is None else f"{session.age_months:.1f} months old"
    columns = day.strip[axis.start * 60 // COLUMN_MIN : axis.stop * 60 // COLUMN_MIN]
    return {
        "key": _key(day),
        "title": _title(day),
        "about": " · ".join(filter(None, (session.visit, age))),
        "link": day_link(study, day),
        "strip": (columns + ord("A")).astype(np.uint8).tobytes().decode(),  # a letter for each count
        "high": figures["chaos_high_share"] if is_counted else None,
        "high_text": share_text(figures["chaos_high_share"]) if is_counted else "Left out",
        "high_detail": minutes_text(figures["chaos_high_min"]) if is_counted else "",
        "why": figures["left_out_because"] or "",
    }
