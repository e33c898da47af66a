"""The forms that move a session to another family, join it with another, or split it."""

import streamlit as st

from core.data.records import Session
from core.library.sessions.joining import doubts_about_joining, halves, joined
from core.library.study import Study
from dashboard.adding.editing_forms import attempt, still_as_shown
from dashboard.adding.fields import ask_family
from dashboard.adding.preview import bullets
from dashboard.adding.session_text import session_line, start_text
from dashboard.context import current_study
from dashboard.widgets.feedback import showing_problems
from dashboard.widgets.text import plain


def move(study: Study, session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        family = ask_family(study, "Move to family", f"move_{session.id}_{session.family.id}")
        is_new = bool(family) and not study.families.find(family)
        label = "Create the family, and move" if is_new else "Move"
        is_pressed = st.button(
            label, disabled=family in ("", session.family.name), key=f"{label}_{session.id}"
        )
    if is_pressed:
        attempt(lambda: study.editing.move(session, family, create=is_new), f"Moved to family {family}.")
    if is_new:
        st.warning(
            f"There is no family {plain(family)} yet. If it is in the list under another id, choose that."
        )


def join(study: Study, session: Session) -> None:
    others = {
        f"{one.id}. {session_line(one)}": one for one in study.sessions.all(session.family) if one != session
    }
    if not others:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Join with another part of the same day", others, index=None, key=f"join_{session.id}"
        )
        if st.button("Join…", disabled=not chosen, key=f"ask_join_{session.id}") and chosen:
            _confirm_joining(session, others[chosen])


@st.dialog("Join these sessions?")
def _confirm_joining(session: Session, other: Session) -> None:
    with showing_problems():
        st.markdown(f"They become **{plain(session_line(whole := joined(session, other)))}**.")
        last = other if whole.id == session.id else session
        doubts = doubts_about_joining(session, other)
        if whole.start and not last.start:
            doubts.append(f"'{last.name}' has no start, so it is taken to follow with no pause.")
        if doubts:
            st.warning(bullets(doubts))
        if st.button(
            "Join anyway" if doubts else "Join", type="primary", key=f"join_{session.id}_{other.id}"
        ):
            attempt(
                lambda: current_study().editing.join(
                    still_as_shown(session), still_as_shown(other), confirmed=True
                ),
                "The sessions were joined.",
            )


def split(study: Study, session: Session) -> None:
    files = {f"{number}. {one.name}": one.id for number, one in enumerate(session.recordings[1:], start=2)}
    if not files:
        return
    chosen = st.selectbox(
        "Split off a new session from this file on", files, index=None, key=f"split_{session.id}"
    )
    if not chosen:
        return
    key = f"split_{session.id}_{files[chosen]}"
    timed, second = (halves(session, files[chosen], keeps_time=keeps)[1] for keeps in (True, False))
    keeps_time = timed.start != second.start and st.checkbox(
        f"It followed with no pause, so it began on {start_text(timed)}", key=f"{key}_time"
    )
    st.caption(plain(f"The new session will be {session_line(timed if keeps_time else second)}."))
    if st.button("Split", key=key):
        attempt(
            lambda: study.editing.split(session, files[chosen], keeps_time=keeps_time),
            "The session was split. This is the new one.",
        )
