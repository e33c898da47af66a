"""What every page has beside it: the study, and who is signed in."""

import streamlit as st

from core.library.access.permissions import OWNER
from core.library.study import Study
from dashboard.context import served_library
from dashboard.widgets.text import plain


def own_link(path: str, text: str) -> str:
    """Streamlit's Markdown links open a new tab."""
    return f'<small><a href="{path}" target="_self" style="color: inherit">{text}</a></small>'


def show_study_choice(study: Study) -> None:
    def changed() -> None:
        st.query_params.from_dict({"study": st.session_state["choose_study"]})

    st.session_state["choose_study"] = study.name
    names = study.user_studies()
    st.sidebar.selectbox("Study", names, key="choose_study", on_change=changed)
    if study.settings.simulated:
        st.sidebar.badge("Simulated homes", icon=":material/science:", color="orange")


def show_account(study: Study) -> None:
    if study.user != OWNER:
        st.sidebar.caption(f"Signed in as {plain(study.user.name)} ({study.grant.role})")
        has_password = served_library().sign_ins.takes_passwords
        st.sidebar.html(own_link("/account", "Sign out or change password" if has_password else "Sign out"))
