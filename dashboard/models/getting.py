"""Downloading the published models, and importing them from files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from core.data.tasks import TASKS
from core.errors import HubbubError
from core.library.upkeep.model_store import ModelStore
from core.models.card import Model
from core.models.published.catalog import PUBLISHED
from core.progress import StepProgress
from dashboard.widgets.feedback import done, showing_problems
from dashboard.widgets.text import plain

WEIGHTS_HINTS = {
    "chaos": "Final_Chaos_Model.h5",
    "events": "yamnet.tflite",
    "tags": "the folder of model.safetensors",
}


def offer_downloads(store: ModelStore, installed: Mapping[str, Model]) -> None:
    st.caption("Hubbub contacts their makers only when you ask here. No recording or result is sent.")
    for name, published in PUBLISHED.items():
        with st.container(border=True), showing_problems():
            text, action = st.columns([3, 1], vertical_alignment="center")
            text.markdown(
                f"**{name}** · {published.title} · {TASKS[published.task].title}  \n{published.summary}"
            )
            action = action.container(horizontal_alignment="right")
            if name in installed:
                action.badge("Installed", color="green")
                continue
            if action.button("See size and licence", key=f"offer_{name}"):
                st.session_state["offer"] = store.offer(name)
            offer = st.session_state.get("offer")
            if offer and offer.name == name:
                st.info(plain(offer.terms))
                if st.button("Download", type="primary", key=f"fetch_{name}"):
                    with _progress() as progress:
                        store.fetch(offer, progress=progress)
                    done(f"Installed {name}. Choose it above to score with it.")


def offer_import(store: ModelStore) -> None:
    st.subheader("Import from files", anchor=False)
    st.caption("For a computer without internet. Give paths on the computer that runs Hubbub.")
    with st.container(width=560), showing_problems():
        kind = st.selectbox("Model", list(PUBLISHED), format_func=lambda kind: PUBLISHED[kind].title)
        with st.form("import", border=False):
            weights = st.text_input("Weights", placeholder=f"Path of {WEIGHTS_HINTS[PUBLISHED[kind].task]}")
            scaler = (
                st.text_input("Scaler", placeholder="Path of scaler.pkl, zipped or not")
                if kind == "chaos-cnn"
                else None
            )
            name = st.text_input("Name", placeholder=kind)
            submitted = st.form_submit_button("Import")
        if submitted:
            paths = _path(weights, "weights"), None if scaler is None else _path(scaler, "scaler")
            with _progress() as progress:
                model = store.import_files(kind, *paths, name.strip(), progress=progress)
            done(f"Installed {model.name}. Choose it above to score with it.")


def _path(typed: str, what: str) -> Path:
    if not (text := typed.strip().strip('"')):  # Windows copies a path with quotes
        raise HubbubError(f"Give the path of the {what}.")
    return Path(text).expanduser()


@contextmanager
def _progress() -> Iterator[StepProgress]:
    bar, shown = st.empty(), None

    def report(step: str, finished: int, total: int | None) -> None:
        nonlocal shown
        percent = 100 * finished // total if total else 0
        if shown != (step, percent):
            shown = step, percent
            bar.progress(percent, f"{plain(step)}. Stay on this page until it is done.")

    try:
        yield report
    finally:
        bar.empty()
