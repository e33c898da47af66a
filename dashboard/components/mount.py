"""Puts a component from this folder on the page."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import streamlit as st

from dashboard.server.routes.plotly_script import PLOTLY_URL


def mount(name: str, data: dict[str, Any], key: str, *scripts: str, **callbacks: Callable[[], None]) -> Any:
    """`name`.js gets `data` as JSON text, and can use what common.js and the other `scripts` define."""
    component = st.components.v2.component(
        f"hubbub_{name}",
        js="\n".join(_source(f"{script}.js") for script in ("common", *scripts, name)),
        css=_source("components.css"),
        isolate_styles=False,  # Plotly styles itself through the document's head
    )
    text = msgspec.json.encode(
        data | {"plotlyUrl": PLOTLY_URL}, enc_hook=lambda array: array.tolist()
    ).decode()
    return component(data={"json": text}, key=key, **callbacks)  # type: ignore[arg-type]


@cache
def _source(file: str) -> str:
    return Path(__file__).with_name(file).read_text("utf-8")
