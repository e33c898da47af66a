"""Where the Family page leads: to the Day (its summary, for those who may not browse), and to the sheet."""

import streamlit as st

from core.analysis.family.days import FamilyDay
from core.analysis.family.parent_words import LANGUAGES
from core.data.records import Session
from core.library.access.permissions import Permission
from core.library.study import Study
from dashboard.navigation import link

AROUND_S = 1800


def day_link(study: Study, day: FamilyDay, minute: float | None = None) -> str:
    """With a `minute` of the clock, the Day opens on the hour around it."""
    session = day.main_session
    if not study.can(Permission.BROWSE):
        return link("summary", study, family=session.family.name, day=day.date or session.id)
    if minute is not None and (moment := day.moment(minute)):
        return stretch_link(study, moment[0], moment[1] - AROUND_S, moment[1] + AROUND_S)
    return session_link(study, session)


def session_link(study: Study, session: Session) -> str:
    page = "day" if study.can(Permission.BROWSE) else "summary"
    return link(page, study, family=session.family.name, session=session.id)


def offer_parent_sheet(study: Study, **query: object) -> None:
    """`query` is that of the daily summary's PDF."""
    with st.popover("Parent's sheet", icon=":material/print:"):
        st.caption("One page in plain words, to print and hand over.")
        for language, name in LANGUAGES.items():
            address = link("api/report.pdf", study, **query, parent=language)
            st.link_button(name, address, icon=":material/download:", width="stretch")


def stretch_link(study: Study, session: Session, onset_s: float, offset_s: float) -> str:
    view = f"{session.id}_{max(onset_s, 0):.0f}_{offset_s:.0f}"
    return link("day", study, family=session.family.name, session=session.id, view=view)
