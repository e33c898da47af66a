"""A measure by hour and over time. A band is a 95% interval across families."""

import polars as pl

from core.analysis.summaries.comparison import Comparison
from core.data.attributes import attribute_title
from dashboard.charts.palette import GROUP_COLOURS, Figure, faded, label, margin


def by_hour(comparison: Comparison, table: pl.DataFrame) -> Figure:
    scope = comparison.selection.scope
    hours = range(scope.start_hour, scope.end_hour + 1, 4 if scope.end_hour - scope.start_hour > 14 else 2)
    axis = {
        "range": [scope.start_hour, scope.end_hour],
        "tickvals": list(hours),
        "ticktext": [f"{hour:02}:00" for hour in hours],
    }
    # A line stops at an hour that nobody recorded.
    runs = (pl.col("x").diff() > 1).fill_null(False).cum_sum().over("group")
    return _curves(comparison, table.with_columns(pl.col("x") + 0.5, run=runs), axis)


def over_time(comparison: Comparison, table: pl.DataFrame) -> Figure:
    table = table.with_columns(run=0)
    if comparison.has_line_per_family:
        return _curves(comparison, table, {"type": "date", "tickformat": "%-d %b", "nticks": 7})
    step = int(table["x"].to_numpy().max()) // 12 + 1
    title = {"text": f"{comparison.time_unit} since each family's first recording"}
    return _curves(comparison, table, {"title": title, "dtick": step})


def _curves(comparison: Comparison, table: pl.DataFrame, axis: Figure) -> Figure:
    own_names = (
        comparison.families["family"].to_list() if comparison.has_line_per_family else comparison.group_names
    )
    data: list[Figure] = []
    for (name, run), rows in table.group_by("group", "run", maintain_order=True):
        at = own_names.index(name) if name in own_names else 0
        if len(known := rows.drop_nulls("low")):
            data.append(
                band(known["x"].to_list(), known["low"].to_list(), known["high"].to_list(), group_colour(at))
            )
        data.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": short_name(name),
                "legendrank": at,
                "showlegend": run == 0,
                "x": rows["x"].to_list(),
                "y": rows["mean"].to_list(),
                "text": [
                    f"{label(name)}<br>{_estimate(comparison, row)}" for row in rows.iter_rows(named=True)
                ],
                "hoverinfo": "text",
                "line": {"color": group_colour(at), "width": 2},
            }
        )
    figure = chart_of(comparison, data, axis)
    title = (
        attribute_title(comparison.attribute)
        if comparison.attribute and table["group"][0] in own_names
        else ""
    )
    figure["layout"] |= {
        **margin(62, 50, top=46),
        "showlegend": True,
        "legend": {
            "title": {"text": label(title)},
            "itemclick": False,
            "itemdoubleclick": False,
        },
    }
    return figure


def band(x: list[float], low: list[float], high: list[float], colour: str, opacity: float = 0.2) -> Figure:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [*x, *x[::-1]],
        "y": [*low, *high[::-1]],
        "fill": "toself",
        "fillcolor": faded(colour, opacity),
        "line": {"width": int(len(x) == 1), "color": colour},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def chart_of(comparison: Comparison, data: list[Figure], xaxis: Figure) -> Figure:
    measure = comparison.measure
    yaxis = {
        "title": {"text": f"{measure.title} ({measure.unit})"},
        "rangemode": "tozero" if measure.limits[0] == 0 else "normal",
    }
    return {
        "data": data,
        "layout": {"height": 290, **margin(62, 50), "showlegend": False, "xaxis": xaxis, "yaxis": yaxis},
    }


def _estimate(comparison: Comparison, row: dict[str, float]) -> str:
    text = comparison.measure.text
    if row["low"] is None:
        return text(row["mean"])
    return f"{text(row['mean'])} ({text(row['low'])} to {text(row['high'])}), {row['families']} families"


def group_colour(index: int) -> str:
    return GROUP_COLOURS[index % len(GROUP_COLOURS)]


def short_name(name: str) -> str:
    return label(name if len(name) <= 28 else f"{name[:27]}…")
