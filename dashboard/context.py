"""Who is looking, and at which study. Pages ask on every run, fragments included."""

import hashlib
from functools import cache
from pathlib import Path

import streamlit as st

from core.errors import AccessError
from core.library.access.permissions import User
from core.library.folders import Folders
from core.library.library import DEFAULT_STUDY, Library
from core.library.study import Study

_DRAWN_WITH = "drawn_with"


def served_library() -> Library:
    return _library(Folders.at().root)


def cookie_name(library: Library) -> str:
    """Browsers share cookies between ports, so two libraries on one machine need different names."""
    return f"hubbub-{hashlib.sha256(bytes(library.folders.root)).hexdigest()[:8]}"


def current_user() -> User:
    library = served_library()
    user = library.sign_ins.user_of(st.context.cookies.get(cookie_name(library)))
    if user is None:
        raise AccessError("You are signed out. Reload the page to sign in again.")
    return user


def current_study() -> Study:
    """The study in the URL, else the one last looked at, else the user's usual one."""
    library, user = served_library(), current_user()
    name = st.query_params.get("study")
    if name is None:
        names, last = library.study_names(user), st.session_state.get("last_study")
        name = last if last in names else usual_study(library, user, names)
        st.query_params["study"] = name
    study = library.study(name, user)
    st.session_state["last_study"] = name
    drawn_with = st.session_state.setdefault(_DRAWN_WITH, {})
    return study.holding_models(drawn_with.setdefault(study.id, study.settings))


def begin_page() -> None:
    """From here on the page and its fragments keep to one set of models, even if the study switches."""
    st.session_state.pop(_DRAWN_WITH, None)


def usual_study(library: Library, user: User, names: list[str]) -> str:
    """The first that has anything in it, real ones before simulated ones."""
    if not names and not user.runs_library:
        raise AccessError("You have no role in any study yet. Ask an admin to give you one.")
    studies = [library.study(name, user) for name in names]
    studies.sort(key=lambda one: (not one.families.all(), one.settings.simulated, one.name != DEFAULT_STUDY))
    return studies[0].name if studies else DEFAULT_STUDY


@cache
def _library(folder: Path) -> Library:
    return Library(folder)
