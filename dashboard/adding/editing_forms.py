"""The forms that mend a session or a family."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from core.data.records import Family, Session, SpanKind
from core.formats.clock import StartSource, parse_stretches, time_in
from core.library.access.permissions import Permission
from core.library.sessions.removal import Remains
from core.library.sessions.spans import NewSpan
from core.library.study import Study
from core.wording import count_text, spoken_duration
from dashboard.adding.forms import ask_family, ask_start, ask_timezone
from dashboard.adding.session_text import remains_lines, session_line
from dashboard.context import current_study
from dashboard.widgets.feedback import done, showing_problems
from dashboard.widgets.text import plain

_SPAN_WORDS = {SpanKind.SLEEP: "Nap", SpanKind.EXCLUDED: "Left out", SpanKind.WITHDRAWN: "Withdrawn"}


def attempt(change: Callable[[], Any], message: str, forget: tuple[str, ...] = ()) -> None:
    """Makes a change and redraws the page with a confirmation, or shows why not beside the form."""
    with showing_problems():
        result = change()
        for parameter in forget:
            st.query_params.pop(parameter, None)
        if isinstance(result, Family):
            st.query_params["family"] = result.name
        if isinstance(result, Session):
            st.query_params["session"] = str(result.id)
        done("\n\n".join([message, *(remains_lines(result) if isinstance(result, Remains) else [])]))


def mend_start(study: Study, session: Session) -> None:
    with st.form(f"start_{session.id}", border=False):
        with st.container(horizontal=True):
            start = ask_start(f"start_{session.id}_{session.local_start}", session.local_start)
        st.caption(f"In {plain(session.family.timezone)}. Pauses, naps and labels move with the sound.")
        label = "The LENA's clock was wrong: override the .its file"
        overrides = session.start_source == StartSource.ITS and st.checkbox(label)
        if st.form_submit_button("Save the start"):
            attempt(
                lambda: study.editing.set_start(session, start() if start else None, overrides_its=overrides),
                "The start was changed.",
            )


def mend_spans(study: Study, session: Session) -> None:
    changed = "The marked times were changed."
    for number, span in enumerate(study.spans.of(session)):
        with st.container(horizontal=True, vertical_alignment="center"):
            length = spoken_duration(span.offset_s - span.onset_s)
            st.text(
                f"{_SPAN_WORDS[span.kind]} from {time_in(session, span.onset_s)}, for {length}. {span.note}"
            )
            if span.kind is not SpanKind.WITHDRAWN and st.button(
                "Remove", key=f"unmark_{number}", type="tertiary"
            ):
                attempt(partial(study.spans.unmark, session, span), changed)
    with st.form(f"spans_{session.id}", border=False, clear_on_submit=True):
        with st.container(horizontal=True):
            naps = st.text_input("Naps", placeholder="such as 10:00-10:45, 13:00-14:30")
            off = st.text_input("Recorder off the child", placeholder="such as 17:30-17:50")

        def mark() -> None:
            typed = ((SpanKind.SLEEP, naps, ""), (SpanKind.EXCLUDED, off, "Off the child"))
            study.spans.mark_all(
                [
                    NewSpan(session, kind, *one, note)
                    for kind, text, note in typed
                    for one in parse_stretches(text, session)
                ]
            )

        if st.form_submit_button("Mark these times"):
            attempt(mark, changed)


def mend_details(study: Study, session: Session) -> None:
    with st.form(f"details_{session.id}", border=False):
        name = st.text_input("Name", session.name, width=400)
        notes = st.text_area("Notes", session.notes, max_chars=10_000)
        attributes = _ask_attributes(session.attributes, f"session_{session.id}")
        if st.form_submit_button("Save the details"):
            attempt(
                lambda: study.editing.describe(session, name, notes, attributes), "The details were saved."
            )


def move_or_join(study: Study, session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        family = ask_family(study, "Move to family", f"move_{session.id}")
        is_new = bool(family) and not study.families.find(str(family).strip())
        if st.button("Create the family, and move" if is_new else "Move", disabled=not family) and family:
            attempt(lambda: study.editing.move(session, family, create=is_new), f"Moved to family {family}.")
    if is_new:
        st.warning(
            f"There is no family {plain(family)} yet. If it is in the list under another id, choose that."
        )
    others = {
        f"{one.id}. {session_line(one)}": one
        for one in study.sessions.all(session.family)
        if one.id != session.id
    }
    if others:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.selectbox("Join with another part of the same day", others, index=None)
            if st.button("Join", disabled=not chosen) and chosen:
                attempt(lambda: study.editing.join(session, others[chosen]), "The sessions were joined.")


@st.dialog("Delete this session?")
def confirm_deleting_session(session: Session) -> None:
    st.markdown(
        f"**{plain(session.title)}** goes for good, with its uploaded audio, scores, marks and labels."
    )
    if st.button("Delete for good", type="primary"):
        attempt(
            lambda: current_study().removal.delete_sessions(session),
            f"{session.title} was deleted.",
            forget=("session",),
        )


def mend_family(study: Study, family: Family) -> None:
    with st.form(f"family_{family.id}", border=False):
        with st.container(horizontal=True):
            name = st.text_input("Family id", family.name, width=240)
            timezone = ask_timezone(study, "Where they live", f"family_{family.id}", family.timezone)
        attributes = (
            _ask_attributes(family.attributes, f"family_{family.id}") if study.can(Permission.EDIT) else None
        )
        if st.form_submit_button("Save the family"):
            attempt(
                lambda: study.editing.edit_family(
                    family, name=name, timezone=timezone, attributes=attributes
                ),
                "The family was saved.",
            )
    if (study.can(Permission.EDIT) or not study.sessions.all(family)) and st.button("Delete this family…"):
        _confirm_deleting_family(family, len(study.sessions.all(family)))


@st.dialog("Delete this family?")
def _confirm_deleting_family(family: Family, sessions: int) -> None:
    st.markdown(
        f"Its {count_text(sessions, 'session')} go for good, "
        "with all uploaded audio, scores, marks and labels."
    )
    typed = st.text_input(f"Type **{plain(family.name)}** to confirm")
    if st.button("Delete for good", type="primary"):
        if typed.strip() != family.name:
            st.error("That is not the family's id, so nothing was deleted.")
            return
        attempt(
            lambda: current_study().removal.delete_family(family),
            f"Family {family.name} was deleted.",
            forget=("family", "session"),
        )


def _ask_attributes(attributes: dict[str, str], key: str) -> dict[str, str]:
    st.caption("Anything to compare by, such as age, visit or a questionnaire score.")
    table = pl.DataFrame(
        [*attributes.items(), ("", "")], {"Attribute": pl.String, "Value": pl.String}, orient="row"
    )
    edited = st.data_editor(table, num_rows="dynamic", hide_index=True, width=560, key=f"{key}_{attributes}")
    rows = ((name or "", text or "") for name, text in pl.DataFrame(edited).rows())
    return {name.strip(): text.strip() for name, text in rows if name.strip() and text.strip()}
