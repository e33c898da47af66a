"""Telling the user how an action went."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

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
    st.error(plain(words))


def done(message: str) -> NoReturn:
    """Draw the page afresh, with the message on top."""
    st.session_state["done"] = message
    st.rerun()


def show_what_was_done() -> None:
    place = st.empty()  # always there, so that the page below keeps its state
    if message := st.session_state.pop("done", None):
        place.success(plain(message))
