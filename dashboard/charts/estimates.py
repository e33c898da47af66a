"""Families with what is estimated from them: the model's figure, and beside it the corrected one."""

import numpy as np
import polars as pl

from core.analysis.estimates.estimates import Estimates
from core.analysis.estimates.findings import Finding
from core.analysis.estimates.sentences import amount, subject
from core.analysis.summaries.comparison import Comparison
from core.analysis.summaries.intervals import Interval
from core.data.attributes import AGE_MONTHS, attribute_title
from core.wording import count_text, minutes_text
from dashboard.charts.comparison import band, chart_of, group_colour, short_name
from dashboard.charts.palette import ACCENT, NEUTRAL, Figure, faded, label, margin

MOST_NAMES = 40
MOST_DAY_DOTS = 600
POINTS_OF_A_LINE = 7
MODEL, CORRECTED = "Model", "Corrected"
_SYMBOLS = {MODEL: "square", CORRECTED: "diamond"}


def side_by_side(estimates: Estimates) -> Figure:
    """From the highest family to the lowest, each with its single days."""
    comparison = estimates.comparison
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
            "ticktext": [short_name(name) for name in families["family"]],
        }
    else:
        axis |= {
            "showticklabels": False,
            "title": {"text": "Families, from highest to lowest. Point at one for its name."},
        }
    dots = _family_dots(comparison, families, families["x"].to_numpy(), ACCENT, 13 if named else 6)
    data = [{"type": "scatter", "hoverinfo": "skip", "showlegend": False, **behind, **pale}, dots]
    if len(families) > 1:
        data = _line(estimates, estimates.findings.means * 2, axis["range"], ACCENT, "") + data
    return _chart(estimates, data, axis)


def by_group(estimates: Estimates) -> Figure:
    comparison, means, data = estimates.comparison, estimates.findings.means, []
    for at, mean in enumerate(means):
        own, colour = comparison.families.filter(group=mean.group), group_colour(at)
        spread = 0.2 * ((np.arange(len(own)) * 0.618 + 0.5) % 1 - 0.5)
        data.append(_family_dots(comparison, own, at - 0.12 + spread, faded(colour, 0.6), 8))
        data.append(_with_bars(_marks(estimates, [mean], [at + 0.08], colour, MODEL), [mean.model]))
        data += _corrected_marks(estimates, [mean], [at + 0.18], colour)
    ticks = [f"{short_name(one.group)}<br>{count_text(one.families, 'family', 'families')}" for one in means]
    axis = {"tickvals": list(range(len(means))), "ticktext": ticks, "range": [-0.6, len(means) - 0.4]}
    return _chart(estimates, data + _key(means), axis | _titled(comparison.attribute))


def by_visit(estimates: Estimates) -> Figure:
    """Thin lines join a family's visits."""
    findings, behind, data = estimates.findings, [], []
    place = {visit: index for index, visit in enumerate(findings.visits)}
    rows = findings.rows.with_columns(x=pl.col("at").replace_strict(place, return_dtype=pl.Float64))
    for at, group in enumerate(findings.groups):
        colour, means = group_colour(at), [one for one in findings.means if one.group == group]
        x = [float(place[one.at or ""]) for one in means]
        behind += _families(estimates, rows.filter(group=group), colour, len(rows))
        behind += _band(x, [one.model for one in means], colour)
        data.append(_marks(estimates, means, x, colour, MODEL) | _named(estimates, group) | _drawn(colour))
        aside = 0.03 * len(place) / len(findings.groups) * (at + 1)
        data += _corrected_marks(estimates, means, [one + aside for one in x], colour)
    axis = {"tickvals": list(place.values()), "ticktext": list(map(short_name, place))}
    return _chart(estimates, behind + data + _key(findings.means), axis | _titled(estimates.comparison.over))


def against(estimates: Estimates) -> Figure:
    findings, behind, data = estimates.findings, [], []
    sloped = {one.group for one in findings.contrasts if not one.against}
    for at, group in enumerate(findings.groups):
        rows, colour = findings.rows.filter(group=group), group_colour(at)
        behind += _families(estimates, rows, colour, len(findings.rows))
        if group in sloped:
            x = np.linspace(rows["x"].to_numpy().min(), rows["x"].to_numpy().max(), POINTS_OF_A_LINE).tolist()
            name = group if estimates.comparison.attribute else ""
            data += _line(estimates, findings.line(group, x), x, colour, name)
    return _chart(estimates, behind + data, _titled(estimates.comparison.over))


def _line(
    estimates: Estimates, points: list[Finding], x: list[float], colour: str, name: str
) -> list[Figure]:
    """Solid for the model and dashed when corrected, each with its band."""
    data = []
    for source, dash in (MODEL, "solid"), (CORRECTED, "dash"):
        if len(known := _intervals(points, source)) == len(points):
            title = f"{short_name(name)}, {source.lower()}" if name else source
            line = {"mode": "lines", "name": title, "showlegend": True}
            line |= {"line": {"color": colour, "width": 2, "dash": dash}}
            data += [*_band(x, known, colour, 0.14), _marks(estimates, points, x, colour, source) | line]
    return data


def _intervals(findings: list[Finding], source: str) -> list[Interval]:
    return [known for one in findings if (known := one.model if source == MODEL else one.corrected)]


def _band(x: list[float], intervals: list[Interval], colour: str, opacity: float = 0.2) -> list[Figure]:
    known = [(at, one.low, one.high) for at, one in zip(x, intervals, strict=True) if one.has_ends]
    x, low, high = ([point[index] for point in known] for index in range(3))
    return [band(x, low, high, colour, opacity)] if known else []


def _marks(estimates: Estimates, findings: list[Finding], x: list[float], colour: str, source: str) -> Figure:
    intervals = _intervals(findings, source)
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": [one.value for one in intervals],
        "text": [
            f"{label(subject(estimates, one))}<br>{source}: {amount(estimates, one, interval)}"
            for one, interval in zip(findings, intervals, strict=True)
        ],
        "hoverinfo": "text",
        "showlegend": False,
        "marker": {"size": 10, "color": colour, "symbol": _SYMBOLS[source]},
    }


def _corrected_marks(estimates: Estimates, means: list[Finding], x: list[float], colour: str) -> list[Figure]:
    known = [one for one in means if one.corrected]
    x = [at for at, one in zip(x, means, strict=True) if one.corrected]
    marks = _marks(estimates, known, x, colour, CORRECTED)
    return [_with_bars(marks, _intervals(known, CORRECTED))] if known else []


def _with_bars(marks: Figure, intervals: list[Interval]) -> Figure:
    if not any(one.has_ends for one in intervals):
        return marks
    reach = {
        "array": [one.high - one.value if one.has_ends else 0 for one in intervals],
        "arrayminus": [one.value - one.low if one.has_ends else 0 for one in intervals],
    }
    return marks | {"error_y": reach | {"color": marks["marker"]["color"], "thickness": 2, "width": 4}}


def _named(estimates: Estimates, group: str) -> Figure:
    return {"name": short_name(group), "showlegend": bool(estimates.comparison.attribute)}


def _drawn(colour: str) -> Figure:
    return {"mode": "lines+markers", "line": {"color": colour, "width": 3}}


def _key(means: list[Finding]) -> list[Figure]:
    return [
        {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "name": source}
        | {"marker": {"size": 10, "color": NEUTRAL, "symbol": symbol}}
        for source, symbol in _SYMBOLS.items()
        if any(one.corrected for one in means)
    ]


def _families(estimates: Estimates, rows: pl.DataFrame, colour: str, count: int) -> list[Figure]:
    """Their dots, joined where `x` is time. `count` is the number of dots in the whole chart."""
    rows, is_crowded = rows.sort("family", "x"), count >= 300
    x, y = rows["x"].to_numpy(), rows["value"].to_numpy()
    dots = _family_dots(
        estimates.comparison, rows, x, faded(colour, 0.3 if is_crowded else 0.55), 3 if is_crowded else 6
    )
    if estimates.as_line and estimates.comparison.over != AGE_MONTHS:
        return [dots]
    gaps = np.flatnonzero(rows["family"].is_first_distinct())[1:]
    lines = {
        "type": "scatter",
        "mode": "lines",
        "x": np.insert(x, gaps, np.nan),
        "y": np.insert(y, gaps, np.nan),
    }
    looks = {"line": {"width": 1, "color": faded(colour, 0.08 if is_crowded else 0.25)}}
    return [lines | looks | {"hoverinfo": "skip", "showlegend": False}, dots]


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
        "showlegend": False,
        "marker": {"size": size, "color": colour},
    }


def _titled(attribute: str | None) -> Figure:
    return {"title": {"text": label(attribute_title(attribute or ""))}}


def _chart(estimates: Estimates, data: list[Figure], axis: Figure) -> Figure:
    figure = chart_of(estimates.comparison, data, axis)
    legend = {"showlegend": True, "legend": {"itemclick": False, "itemdoubleclick": False}}
    figure["layout"] |= {"height": 340, **margin(62, 50, top=36), **legend}
    return figure
