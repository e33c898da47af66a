"""Telling the user how an action went."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn
from uuid import uuid4

import streamlit as st

from core.library.faults import fault_in_words
from dashboard.widgets.text import plain


@contextmanager
def showing_problems() -> Iterator[None]:
    """Show the problem here, and go on with the rest of the page."""
    try:
        yield
    except Exception as error:
        show_problem(error)


def show_problem(error: Exception) -> None:
    """One that no user can act on is raised again."""
    if not (words := fault_in_words(error)):
        raise error
    st.container(key=_outcome_key()).error(plain(words))


def form_key(form: str) -> str:
    """To key a form's fields with. They keep what was typed, errors or not, until `done` empties them."""
    return f"{form}_{st.session_state.get(f'uses_of_{form}', 0)}"


def empty_form(form: str) -> None:
    st.session_state[f"uses_of_{form}"] = uuid4().hex


def done(message: str, *, empties: str = "") -> NoReturn:
    """Draw the page afresh, with the message on top. `empties` names the form that has been used."""
    if empties:
        empty_form(empties)
    st.session_state["done"] = message
    st.rerun()


def show_what_was_done() -> None:
    place = st.empty()  # always there, so that the page below keeps its state
    if message := st.session_state.pop("done", None):
        place.container(key=_outcome_key()).success(plain(message))


def _outcome_key() -> str:
    """The pages' script scrolls to each new one that follows a click."""
    return f"outcome-{uuid4().hex}"
