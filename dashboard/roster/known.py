"""What a study knows about its families, and the forms that change it."""

import streamlit as st

from core.data.attributes import (
    BIRTH_DATE,
    ENROLLED,
    LEFT_STUDY,
    MISSED,
    attribute_title,
    attributes_text,
    meaning_of,
)
from core.data.records import Family, Session
from core.data.visits import NO_VISIT
from core.library.access.permissions import Permission
from core.library.roster.attributes import HIDDEN
from core.library.study import Study
from dashboard.adding.editing_forms import attempt
from dashboard.widgets.text import plain

_BY_DATE = ""


def show_attributes(study: Study) -> None:
    if not (uses := {use.name: use for use in study.attributes.uses()}):
        return
    st.subheader("What the study knows", anchor=False)
    st.caption(
        "Private attributes are kept off every page, report and export. Those that look as if they identify "
        "people start out private. A birth date always is: sessions get the age."
    )
    rows = [
        {
            "Attribute": attribute_title(use.name),
            "Column": use.name,
            "Of": use.of.capitalize(),
            "Families": use.families,
            "Private": use.private,
        }
        for use in uses.values()
    ]
    st.dataframe(rows, hide_index=True, width=760)
    if not study.can(Permission.ADMINISTER):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Change an attribute", uses, None, width=280, key="attribute_to_change")
        if name is None:
            return
        is_private, title = uses[name].private, attribute_title(name)
        # By name and state, so that a second click cannot undo the first.
        if meaning_of(name) != BIRTH_DATE and st.button(
            "Show it on pages and in exports" if is_private else "Make it private",
            key=f"privacy_{name}_{is_private}",
        ):
            attempt(
                lambda: study.attributes.set_private(name, not is_private),
                f"{title} is {'no longer' if is_private else 'now'} private.",
            )
        if st.popover("Remove it…").button(
            f"Erase every value of {plain(title)}", key=f"erase_{name}", type="primary"
        ):
            attempt(lambda: study.attributes.remove(name), f"{title} was removed.")


def mend_visit(study: Study, session: Session) -> None:
    timetable = study.settings.timetable
    if not timetable.visits:
        return
    choices = {
        _BY_DATE: "Whichever its date falls in",
        **{name: name for name in timetable.names},
        NO_VISIT: "No visit",
    }
    now = NO_VISIT if session.is_kept_from_visits else timetable.named(session.own_visit or "") or _BY_DATE
    with (
        st.form(f"visit_{session.id}_{now}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        chosen = st.selectbox("Visit", choices, list(choices).index(now), choices.__getitem__, width=290)
        if st.form_submit_button("Save the visit"):
            attempt(
                lambda: None if chosen == now else study.visits.move(session, chosen or None),
                "The visit was saved.",
            )


def mend_course(study: Study, family: Family) -> None:
    """Its dates in the study, and the visits that it will not make up."""
    if not study.can(Permission.EDIT):
        return
    course, visits = study.visits.courses()[family.id], study.settings.timetable.names
    left = str(course.left_on or "yes") if course.has_left else ""
    is_admin = study.can(Permission.ADMINISTER)
    birth = "" if course.birth is None else str(course.birth) if is_admin else HIDDEN
    now = {BIRTH_DATE: birth, ENROLLED: str(course.enrolled or ""), LEFT_STUDY: left}
    with st.form(f"course_{family.id}_{course}", border=False):
        with st.container(horizontal=True):
            typed = {
                name: st.text_input(
                    attribute_title(name), text, placeholder="such as 2026-03-07", width=170
                ).strip()
                for name, text in now.items()
            }
            missed = visits and st.multiselect(
                "Visits given up",
                visits,
                sorted(course.given_up),
                placeholder="None",
                width=290,
                help="They count as missed, and are no longer overdue.",
            )

        def save() -> bool:
            changed = {name: text for name, text in typed.items() if text != now[name]}
            if changed:
                study.attributes.set(family, changed)
            for visit in (toggled := course.given_up ^ set(missed)):
                study.attributes.set(family, {MISSED: "yes" if visit in missed else ""}, visit)
            return bool(changed or toggled)

        if st.form_submit_button("Save the dates"):
            attempt(save, "The family's dates were saved.")
    if is_admin:
        private = {
            name: text for name, text in study.attributes.private_of(family).items() if name != BIRTH_DATE
        }
        if private and st.toggle("Show its private attributes", key=f"private_{family.id}"):
            st.text(attributes_text(private))
