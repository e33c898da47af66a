"""The forms that mend a session or a family."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from core.data.records import Family, Session, SpanKind
from core.errors import HubbubError
from core.formats.clock import StartSource, parse_stretches, time_in
from core.library.access.permissions import Permission
from core.library.sessions.removal import Remains
from core.library.sessions.spans import NewSpan
from core.library.study import Study
from core.wording import count_text, spoken_duration
from dashboard.adding.fields import ask_start, ask_timezone
from dashboard.adding.session_text import remains_lines, session_line
from dashboard.context import current_study
from dashboard.widgets.feedback import done, form_key, showing_problems
from dashboard.widgets.text import plain

_SPAN_WORDS = {SpanKind.SLEEP: "Nap", SpanKind.EXCLUDED: "Left out", SpanKind.WITHDRAWN: "Withdrawn"}


def attempt(change: Callable[[], Any], message: str, forget: tuple[str, ...] = (), empties: str = "") -> None:
    """Makes a change and redraws the page with a confirmation, or shows why not beside the form.

    `change` returns False if there was nothing to change.
    """
    with showing_problems():
        if (result := change()) is False:
            st.info("It is like that already, so nothing was changed.")
            return
        for parameter in forget:
            st.query_params.pop(parameter, None)
        if isinstance(result, Family):
            st.query_params["family"] = result.name
        if isinstance(result, Session):
            st.query_params["session"] = str(result.id)
        done(
            "\n\n".join([message, *(remains_lines(result) if isinstance(result, Remains) else [])]),
            empties=empties,
        )


def still_as_shown(session: Session) -> Session:
    """A confirmation holds for what it showed, and another tab may have changed that."""
    now = current_study().sessions.get(session.id)
    if session_line(now) != session_line(session):
        raise HubbubError(
            f"'{session.name}' has been changed meanwhile, so nothing was done. Look at it again."
        )
    return now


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
    for span in study.spans.of(session):
        with st.container(horizontal=True, vertical_alignment="center"):
            length = spoken_duration(span.offset_s - span.onset_s)
            st.text(
                f"{_SPAN_WORDS[span.kind]} from {time_in(session, span.onset_s)}, for {length}. {span.note}"
            )
            if span.kind is not SpanKind.WITHDRAWN and st.button(
                "Remove", key=f"unmark_{span.id}_{span.onset_s}", type="tertiary"
            ):
                attempt(partial(study.spans.unmark, session, span), changed)
    form = f"spans_{session.id}"
    with st.form(form, border=False):
        with st.container(horizontal=True):
            naps = st.text_input(
                "Naps", placeholder="such as 10:00-10:45, 13:00-14:30", key=f"{form_key(form)}_naps"
            )
            off = st.text_input(
                "Recorder off the child", placeholder="such as 17:30-17:50", key=f"{form_key(form)}_off"
            )

        def mark() -> bool:
            typed = ((SpanKind.SLEEP, naps, ""), (SpanKind.EXCLUDED, off, "Off the child"))
            spans = [
                NewSpan(session, kind, *one, note)
                for kind, text, note in typed
                for one in parse_stretches(text, session)
            ]
            if not spans:
                raise HubbubError("Type the times first, such as 13:00-14:30.")
            return bool(study.spans.mark_all(spans))

        if st.form_submit_button("Mark these times"):
            attempt(mark, changed, empties=form)


def mend_details(study: Study, session: Session) -> None:
    with st.form(f"details_{session.id}", border=False):
        name = st.text_input("Name", session.name, width=400)
        notes = st.text_area("Notes", session.notes, max_chars=10_000)
        attributes = _ask_attributes(session.attributes, f"session_{session.id}")

        def save() -> bool:
            if differs := (name, notes, attributes) != (session.name, session.notes, session.attributes):
                study.editing.describe(session, name, notes, attributes)
            return differs

        if st.form_submit_button("Save the details"):
            attempt(save, "The details were saved.")


@st.dialog("Delete this session?")
def confirm_deleting_session(session: Session) -> None:
    st.markdown(
        f"**{plain(session.title)}** goes for good, with its uploaded audio, scores, marks and labels."
    )
    if st.button("Delete for good", type="primary", key=f"delete_session_{session.id}"):
        attempt(
            lambda: current_study().removal.delete_sessions(still_as_shown(session)),
            f"{session.title} was deleted.",
            forget=("session",),
        )


def mend_family(study: Study, family: Family) -> None:
    key = f"family_{family.id}_{family.name}_{family.timezone}"
    with st.container(horizontal=True):
        name = st.text_input("Family id", family.name, width=240, key=f"{key}_name")
        timezone = ask_timezone(study, "Where they live", key, family.timezone)
    attributes = _ask_attributes(family.attributes, key) if study.can(Permission.EDIT) else None

    def save() -> Family | bool:
        if not timezone:
            raise HubbubError("Say where they live. Nothing was saved.")
        if (name, timezone) == (family.name, family.timezone) and attributes in (None, family.attributes):
            return False
        return study.editing.edit_family(family, name=name, timezone=timezone, attributes=attributes)

    if st.button("Save the family", key=f"save_{key}"):
        attempt(save, "The family was saved.")
    sessions = study.sessions.all(family)
    if (study.can(Permission.EDIT) or not sessions) and st.button("Delete this family…", key=f"ask_{key}"):
        _confirm_deleting_family(family, [session.id for session in sessions])


@st.dialog("Delete this family?")
def _confirm_deleting_family(family: Family, session_ids: list[int]) -> None:
    st.markdown(
        f"Its {count_text(len(session_ids), 'session')} go for good, "
        "with all uploaded audio, scores, marks and labels. The family goes from the study's freezes too."
    )
    typed = st.text_input(f"Type **{plain(family.name)}** to confirm", key=f"confirm_family_{family.id}")

    def delete() -> Remains:
        study = current_study()
        if typed.strip() != family.name:
            raise HubbubError("That is not the family's id, so nothing was deleted.")
        now = study.families.get(family.name)
        if now.id != family.id or [session.id for session in study.sessions.all(now)] != session_ids:
            raise HubbubError(
                "The family has been changed meanwhile, so nothing was deleted. Look at it again."
            )
        return study.removal.delete_family(now)

    if st.button("Delete for good", type="primary", key=f"delete_family_{family.id}"):
        attempt(delete, f"Family {family.name} was deleted.", forget=("family", "session"))


def _ask_attributes(attributes: dict[str, str], key: str) -> dict[str, str]:
    st.caption("Anything to compare by, such as a site or a score. Names and the like are kept, but private.")
    table = pl.DataFrame(
        [*attributes.items(), ("", "")], {"Attribute": pl.String, "Value": pl.String}, orient="row"
    )
    edited = st.data_editor(table, num_rows="dynamic", hide_index=True, width=560, key=f"{key}_{attributes}")
    rows = ((name or "", text or "") for name, text in pl.DataFrame(edited).rows())
    return {name.strip(): text.strip() for name, text in rows if name.strip() and text.strip()}
