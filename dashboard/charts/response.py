"""A measure around the onsets of an event."""

import numpy as np

from core.analysis.tracks.response import Response
from core.data.measures import SHARE
from core.data.vocabulary import SEGMENT_S
from dashboard.charts.palette import ACCENT, NEUTRAL, Figure, faded, label, margin


def beside_controls(response: Response) -> Figure:
    unit = "% of time" if response.measure.unit == SHARE else response.measure.unit
    lines = [
        _line(response, "at_controls", "Control moments", NEUTRAL),
        _line(response, "at_onsets", "Onsets", ACCENT),
    ]
    return _figure(lines, unit, {"showlegend": True, "legend": {"orientation": "h", "y": 1.12, "x": 0}})


def difference(response: Response) -> Figure:
    """With the 95% interval across families at each lag."""
    known = response.course.drop_nulls("low")
    minutes = _minutes(known["lag_s"].to_numpy())
    band = {
        "type": "scatter",
        "mode": "lines",
        "x": np.concatenate([minutes, minutes[::-1]]),
        "y": np.concatenate([known["low"], known["high"][::-1]]),
        "fill": "toself",
        "fillcolor": faded(ACCENT, 0.18),
        "line": {"width": 0},
        "hoverinfo": "skip",
    }
    figure = _figure([band, _line(response, "difference", "Difference", ACCENT)], response.unit, {})
    zero = {"xref": "paper", "x0": 0, "x1": 1, "y0": 0, "y1": 0, "line": {"width": 1, "color": NEUTRAL}}
    figure["layout"]["shapes"].append({"type": "line", **zero})
    return figure


def _minutes(lag_s: np.ndarray) -> np.ndarray:
    return ((lag_s + SEGMENT_S / 2) / 60).round(3)


def _line(response: Response, column: str, name: str, colour: str) -> Figure:
    course = response.course
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": _minutes(course["lag_s"].to_numpy()),
        "y": course[column].to_list(),
        "line": {"color": colour, "width": 2},
        "text": [
            f"{name}, {lag_s:+} s: {response.number(y)}" for lag_s, y in course.select("lag_s", column).rows()
        ],
        "hoverinfo": "text",
    }


def _figure(data: list[Figure], unit: str, more: Figure) -> Figure:
    line = {"width": 1, "dash": "dot", "color": NEUTRAL}
    layout = {
        "height": 320,
        "showlegend": False,
        "hovermode": "x",
        "xaxis": {"title": {"text": "Minutes from the onset"}, "dtick": 1},
        "yaxis": {"title": {"text": label(unit)}},
        "shapes": [{"type": "line", "yref": "paper", "x0": 0, "x1": 0, "y0": 0, "y1": 1, "line": line}],
    }
    return {"data": data, "layout": layout | margin(64, 48, 34) | more}
