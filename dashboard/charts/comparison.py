"""Families side by side. A dot is a family, and a bar or a band is a 95% interval across families."""

import numpy as np
import polars as pl

from core.analysis.summaries.comparison import Comparison
from core.wording import count_text, minutes_text
from dashboard.charts.palette import ACCENT, GROUP_COLOURS, NEUTRAL, Figure, faded, label, margin

MOST_NAMES = 40
MOST_DAY_DOTS = 600


def side_by_side(comparison: Comparison) -> Figure:
    """From the highest family to the lowest, each with its single days."""
    families = comparison.families.sort("value", "family", descending=[True, False]).with_row_index("x")
    days = comparison.days.join(families.select("family", "x"), on="family")
    behind: Figure
    if len(days) <= MOST_DAY_DOTS:
        behind = {"mode": "markers", "x": days["x"].to_list(), "y": days["value"].to_list()}
    else:  # a line from each family's lowest day to its highest
        ends = days.group_by("x").agg(low=pl.min("value"), high=pl.max("value")).with_columns(gap=np.nan)
        behind = {
            "mode": "lines",
            "x": np.repeat(ends["x"].to_numpy(), 3),
            "y": ends.drop("x").to_numpy().ravel(),
        }
    pale = {
        "marker": {"size": 6, "color": faded(NEUTRAL, 0.55)},
        "line": {"width": 1, "color": faded(NEUTRAL, 0.45)},
    }
    named = len(families) <= MOST_NAMES
    axis: Figure = {"range": [-0.7, len(families) - 0.3]}
    if named:
        axis |= {
            "tickvals": families["x"].to_list(),
            "ticktext": [_short(name) for name in families["family"]],
        }
    else:
        axis |= {
            "showticklabels": False,
            "title": {"text": "Families, from highest to lowest. Point at one for its name."},
        }
    dots = _family_dots(comparison, families, families["x"].to_numpy(), ACCENT, 13 if named else 6)
    return _figure(comparison, [{"type": "scatter", "hoverinfo": "skip", **behind, **pale}, dots], axis)


def by_group(comparison: Comparison) -> Figure:
    means, names, data = (
        comparison.groups.rows_by_key("group", named=True, unique=True),
        comparison.group_names,
        [],
    )
    for at, name in enumerate(names):
        own, mean, colour = comparison.families.filter(group=name), means[name], _colour(at)
        spread = 0.2 * ((np.arange(len(own)) * 0.618 + 0.5) % 1 - 0.5)
        data.append(_family_dots(comparison, own, at - 0.12 + spread, faded(colour, 0.6), 8))
        summary: Figure = {
            "type": "scatter",
            "mode": "markers",
            "x": [at + 0.12],
            "y": [mean["mean"]],
            "hoverinfo": "text",
        }
        summary |= {
            "text": [_estimate(comparison, mean)],
            "marker": {"size": 11, "color": colour, "symbol": "diamond"},
        }
        if mean["low"] is not None:
            reach = {"array": [mean["high"] - mean["mean"]], "arrayminus": [mean["mean"] - mean["low"]]}
            summary["error_y"] = reach | {"color": colour, "thickness": 2, "width": 5}
        data.append(summary)
    ticks = [
        f"{_short(name)}<br>{count_text(means[name]['families'], 'family', 'families')}" for name in names
    ]
    axis = {"tickvals": list(range(len(names))), "ticktext": ticks, "range": [-0.6, len(names) - 0.4]}
    return _figure(comparison, data, axis | {"title": {"text": label(comparison.attribute)}})


def against(comparison: Comparison) -> Figure:
    x = np.array([comparison.numbers[name] for name in comparison.families["group"]])
    data = [_family_dots(comparison, comparison.families, x, faded(ACCENT, 0.7), 9 if len(x) < 300 else 5)]
    if line := comparison.line:
        ends = np.array([x.min(), x.max()])
        fit = {
            "x": ends,
            "y": line.intercept + line.slope * ends,
            "line": {"color": GROUP_COLOURS[1], "width": 2},
        }
        data.append({"type": "scatter", "mode": "lines", "hoverinfo": "skip", **fit})
    return _figure(comparison, data, {"title": {"text": label(comparison.attribute)}})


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
        if len(band := rows.drop_nulls("low")):
            x, y = [*band["x"], *band["x"][::-1]], [*band["low"], *band["high"][::-1]]
            shade = {
                "fill": "toself",
                "fillcolor": faded(_colour(at), 0.2),
                "line": {"width": int(len(band) == 1), "color": _colour(at)},
            }
            data.append(
                {"type": "scatter", "mode": "lines", "x": x, "y": y, "hoverinfo": "skip", "showlegend": False}
                | shade
            )
        data.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": _short(name),
                "legendrank": at,
                "showlegend": run == 0,
                "x": rows["x"].to_list(),
                "y": rows["mean"].to_list(),
                "text": [
                    f"{label(name)}<br>{_estimate(comparison, row)}" for row in rows.iter_rows(named=True)
                ],
                "hoverinfo": "text",
                "line": {"color": _colour(at), "width": 2},
            }
        )
    figure = _figure(comparison, data, axis)
    title = comparison.attribute if comparison.attribute and table["group"][0] in own_names else ""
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


def _family_dots(
    comparison: Comparison, families: pl.DataFrame, x: np.ndarray, colour: str, size: int
) -> Figure:
    rows = families.select("family", "value", "counted_min").rows()
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": families["value"].to_list(),
        "text": [
            f"{label(name)}: {comparison.measure.text(value)}<br>over {minutes_text(minutes)}"
            for name, value, minutes in rows
        ],
        "hoverinfo": "text",
        "marker": {"size": size, "color": colour},
    }


def _figure(comparison: Comparison, data: list[Figure], xaxis: Figure) -> Figure:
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


def _colour(index: int) -> str:
    return GROUP_COLOURS[index % len(GROUP_COLOURS)]


def _short(name: str) -> str:
    return label(name if len(name) <= 28 else f"{name[:27]}…")
