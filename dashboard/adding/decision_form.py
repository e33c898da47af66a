"""Accepting or rejecting a session, beside its flags."""

import streamlit as st

from core.analysis.summaries.decisions import decision_in_words
from core.data.records import Decision, Session
from core.library.access.permissions import Permission
from core.library.sessions.sessions import LONGEST_REASON
from core.library.study import Study
from dashboard.adding.editing_forms import attempt
from dashboard.widgets.text import plain


def decide(study: Study, session: Session) -> None:
    if words := decision_in_words(session):
        if session.is_rejected:
            st.error(plain(f"{words} It counts in no summary or export."), icon=":material/block:")
        else:
            st.success(plain(words), icon=":material/check:")
    if not study.can(Permission.EDIT):
        return
    if words:
        if st.button(
            "Take the decision back", key=f"undecide_{session.id}", type="tertiary", icon=":material/undo:"
        ):
            attempt(
                lambda: study.sessions.decide([session], Decision.UNDECIDED), "It counts, and is undecided."
            )
        return
    with st.form(f"decide_{session.id}", border=False, enter_to_submit=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            reason = st.text_input(
                "Is it fit to use? Give your reason",
                max_chars=LONGEST_REASON,
                width=420,
                help="It counts unless it is rejected. Rejecting deletes nothing, and can be taken back.",
            )
            is_accepted = st.form_submit_button("Accept", icon=":material/check:")
            is_rejected = st.form_submit_button("Reject", icon=":material/block:")
        if is_accepted or is_rejected:
            decision = Decision.ACCEPTED if is_accepted else Decision.REJECTED
            attempt(lambda: study.sessions.decide([session], decision, reason), f"It is {decision}.")
