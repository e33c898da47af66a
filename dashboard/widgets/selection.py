"""The family and session being looked at. They live in the URL, and follow the user from page to page."""

from collections import Counter
from collections.abc import Mapping

import streamlit as st

from core.data.records import Family, Session
from core.library.study import Study
from core.wording import spoken_duration


def choose(
    label: str,
    parameter: str,
    titles: Mapping[str, str],
    usual: str | None = None,
    width: int = 160,
    resets: str = "",
) -> str:
    """One of the keys of `titles`, kept in the URL. At first it is `usual`, or else the first."""
    key, wanted = f"choose_{parameter}", st.query_params.get(parameter, "")
    st.session_state[key] = wanted if wanted in titles else usual or next(iter(titles))

    def changed() -> None:
        st.query_params[parameter] = st.session_state[key]
        st.query_params.pop(resets, None)

    # The browser tells options apart by their titles, so equal ones get their key.
    counts = Counter(titles.values())
    shown = {value: title if counts[title] == 1 else f"{title} ({value})" for value, title in titles.items()}
    return st.selectbox(
        label, list(titles), format_func=shown.__getitem__, key=key, on_change=changed, width=width
    )


def choose_family(study: Study, width: int = 220) -> Family | None:
    """None when the study has no family for this user. One in the URL that is not theirs is refused."""
    if "family" in st.query_params:
        study.families.get(st.query_params["family"])
    elif session := _session_in_url(study):
        st.query_params["family"] = session.family.name
    names = {family.name: family.name for family in study.families.all()}
    return (
        study.families.get(_choose_and_remember("family", study, names, None, width, "session"))
        if names
        else None
    )


def choose_session(study: Study, family: Family, width: int = 340) -> Session | None:
    """The family's latest scored session at first. None when it has no session."""
    in_url = _session_in_url(study)
    if in_url and in_url.family.id != family.id:  # it has been moved since the link was made
        st.query_params["family"] = in_url.family.name
        st.rerun()
    sessions = study.sessions.all(family)[::-1]
    if not sessions:
        return None
    titles = {str(session.id): session_title(session) for session in sessions}
    usual = next((session for session in sessions if study.results.is_scored(session)), sessions[0])
    return study.sessions.get(int(_choose_and_remember("session", study, titles, str(usual.id), width)))


def session_title(session: Session) -> str:
    start = session.local_start
    when = f"{start:%a} {start.day} {start:%b %Y, %H:%M}" if start else f"{session.name} (start unknown)"
    return f"{when} · {spoken_duration(session.recorded_s)}"


def _session_in_url(study: Study) -> Session | None:
    wanted = st.query_params.get("session")
    return (
        study.sessions.get(int(wanted) if wanted.isdecimal() and len(wanted) < 19 else 0) if wanted else None
    )


def _choose_and_remember(
    parameter: str, study: Study, titles: Mapping[str, str], usual: str | None, width: int, resets: str = ""
) -> str:
    memory = f"last_{parameter}_{study.id}"
    last = st.session_state.get(memory)
    chosen = choose(
        parameter.capitalize(), parameter, titles, last if last in titles else usual, width, resets
    )
    st.session_state[memory] = chosen
    if st.query_params.get(parameter) != chosen:  # so that a copied link shows the same
        st.query_params[parameter] = chosen
    return chosen
