"""A Plotly chart in Hubbub's look, in light and dark."""

import json
from typing import Any

from dashboard.components.mount import mount


def show_chart(figure: Any, *, key: str, alt: str, clickable: bool = False) -> Any:
    """`figure` is a dictionary or a `plotly.graph_objects.Figure`. `alt` says what it shows.

    One that is `clickable` returns the `customdata` of a point that has just been clicked, or else None.
    """
    if not isinstance(figure, dict):
        figure = json.loads(figure.to_json())
    data = {"figure": figure, "alt": alt, "clickable": clickable}
    return mount("chart", data, f"chart_{key}", "plot", on_clicked_change=lambda: None).get("clicked")
