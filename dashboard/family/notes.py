"""What people wrote about a family, and about its sessions."""

import streamlit as st

from core.analysis.family.days import FamilyDay
from core.data.records import Family
from core.library.access.permissions import Permission
from core.library.sessions.goals import LONGEST_NOTES
from core.library.study import Study
from core.wording import date_text
from dashboard.context import current_study
from dashboard.family.links import session_link
from dashboard.widgets.feedback import done, empty_form, form_key, showing_problems
from dashboard.widgets.text import plain


def show_notes(study: Study, family: Family, days: list[FamilyDay]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Notes", anchor=False, width="content")
        notes = study.family_notes.of(family)
        if study.can(Permission.FOLLOW) and st.button(
            "Edit notes" if notes else "Add notes", type="tertiary"
        ):
            empty_form("notes")
            st.session_state["notes_seen"] = notes
            _edit(family)
    if notes:
        st.text(notes)
    lines, shown = [], {session.id for day in days for session in day.sessions}
    for session in study.sessions.all(family)[::-1]:
        rejected = f"Rejected: {session.decision_reason}" if session.is_rejected else ""
        if text := " ".join(filter(None, (rejected, session.notes, *session.flags))):
            when = plain(date_text(session.local_start) if session.local_start else session.name)
            name = f"[{when}]({session_link(study, session)})" if session.id in shown else when
            lines.append(f"{name} · {plain(' '.join(text.split()))}")
    if lines:
        st.container(height=320 if len(lines) > 6 else "content", border=False).markdown("\n\n".join(lines))
    elif not notes:
        st.caption("Nothing is written about this family or its sessions yet.")


@st.dialog("Notes on this family", width="medium")
@showing_problems()
def _edit(family: Family) -> None:
    study, seen = current_study(), st.session_state["notes_seen"]
    with st.form("notes", border=False):
        text = st.text_area(
            "Everyone who may open this family can read them. They are in no export or report.",
            seen,
            240,
            LONGEST_NOTES,
            key=form_key("notes"),
        )
        if not st.form_submit_button("Save", type="primary"):
            return
    if (stored := study.family_notes.of(family)) != seen:
        st.session_state["notes_seen"] = stored
        st.warning("Someone saved these notes meanwhile. Copy what you need, and save again to replace them.")
        st.text(stored)
        return
    study.family_notes.write(family, text, replacing=seen)
    done("The notes are saved.", empties="notes")
