"""How loud each level of chaos is."""

import polars as pl

from core.data.vocabulary import LEVEL_NAMES
from core.wording import minutes_text
from dashboard.charts.palette import LEVEL_COLOURS, Figure, faded, margin

BOX = {"lowerfence": "p5", "q1": "p25", "median": "p50", "q3": "p75", "upperfence": "p95"}


def volume_by_level(by_level: pl.DataFrame) -> Figure:
    boxes = [
        {
            "type": "box",
            "orientation": "h",
            "y": [f"<b>{LEVEL_NAMES[row['chaos_level']]}</b> · {minutes_text(row['minutes'])}"],
            "line": {"color": LEVEL_COLOURS[row["chaos_level"]], "width": 2},
            "fillcolor": faded(LEVEL_COLOURS[row["chaos_level"]], 0.35),
            "hoverinfo": "x",
            "width": 0.55,
            **{part: [round(row[column], 1)] for part, column in BOX.items()},
        }
        for row in by_level.iter_rows(named=True)
    ]
    axes = {"xaxis": {"title": {"text": "Volume (dBFS)"}, "showgrid": True}, "yaxis": {"showgrid": False}}
    return {"data": boxes, "layout": {"height": 210, **margin(132, 50), "showlegend": False, **axes}}
