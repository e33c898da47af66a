"""One family over time."""

from collections.abc import Sequence
from datetime import date

from core.analysis.family.days import FamilyDay
from core.analysis.family.progress import GoalProgress, Outcome
from core.wording import date_text, minutes_text, share_text
from dashboard.charts.palette import ACCENT, LEVEL_COLOURS, NEUTRAL, SOUND_COLOURS, Figure, faded, margin

SYMBOLS = {Outcome.BASELINE: "circle", Outcome.MET: "circle", Outcome.MISSING: "x-thin-open"}
MONTH_DAYS = 365.25 / 12
TRENDS = {
    "chaos_high": ("High chaos", LEVEL_COLOURS[-1]),
    "household_high": ("Household high chaos", LEVEL_COLOURS[-1]),
    "infant_cry": ("Infant crying", SOUND_COLOURS["infant_cry"]),
    "tv": ("TV", SOUND_COLOURS["tv"]),
    "adult_speech": ("Adult speech", SOUND_COLOURS["adult_speech"]),
}


def trend(days: Sequence[FamilyDay], name: str, *, by_age: bool) -> Figure:
    """`days` all have a date. A click gives a day's index."""
    dates, colour = [day.date for day in days if day.date], TRENDS[name][1]
    shares = [day.figures[f"{name}_share"] for day in days]
    x: list[float] = [one.toordinal() for one in dates]
    axis = _date_axis(dates, 3)
    if by_age:  # counted on from the first day, since ages are rounded and days must not pile up
        x = [(days[0].main_session.age_months or 0) + (at - x[0]) / MONTH_DAYS for at in x]
        axis = {"title": {"text": "Age (months)", "standoff": 2, "font": {"size": 12}}, "nticks": 5}
    dots = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": x,
        "y": shares,
        "customdata": list(range(len(days))),
        "text": [
            f"{date_text(when)}<br>{minutes_text(day.figures[f'{name}_min'])} ({share_text(share)})"
            for day, when, share in zip(days, dates, shares, strict=True)
        ],
        "hoverinfo": "text",
        "cliponaxis": False,
        "line": {"color": faded(colour, 0.35), "width": 1.5},
        "marker": {"color": colour, "size": 7 if len(days) < 25 else 4},
    }
    return {
        "data": [dots],
        "layout": {
            "height": 165,
            **margin(42, 42 if by_age else 26, right=14),
            "xaxis": axis | {"tickangle": 0},
            "yaxis": {"tickformat": ".1~%", "range": [0, max(*shares, 0.01) * 1.12], "nticks": 4},
        },
    }


def goal_days(progress: GoalProgress) -> Figure:
    """The days, evenly spaced, with the baseline's usual variation behind them. A click gives a date."""
    days, text = progress.baseline | progress.later, progress.measure.text
    low, high = progress.chart_range
    outcomes = [progress.outcome(day) for day in days]
    dots = {
        "type": "scatter",
        "mode": "markers",
        "y": [low if value is None else value for value in days.values()],
        "customdata": list(map(str, days)),
        "text": [
            f"{date_text(day)}<br>{'' if value is None else f'{text(value)}, '}{outcome}"
            for (day, value), outcome in zip(days.items(), outcomes, strict=True)
        ],
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {
            "symbol": [SYMBOLS.get(outcome, "circle-open") for outcome in outcomes],
            "color": [NEUTRAL if one in (Outcome.BASELINE, Outcome.MISSING) else ACCENT for one in outcomes],
            "size": 9 if len(days) < 40 else 5,
            "line": {"width": [0 if one in (Outcome.BASELINE, Outcome.MET) else 1.5 for one in outcomes]},
        },
    }
    across, start = {"xref": "paper", "x0": 0, "x1": 1, "layer": "below"}, len(progress.baseline) - 0.5
    rule = {"type": "line", "line": {"color": NEUTRAL, "width": 1}}
    shapes = [rule | {"x0": start, "x1": start, "yref": "paper", "y0": 0, "y1": 1}]
    key = ["● met", "○ not met"] if progress.is_judged else []
    key += ["× missing"] if progress.missing else []
    if usual := progress.usual_range:
        band = {"type": "rect", "fillcolor": faded(NEUTRAL, 0.16), "line": {"width": 0}}
        shapes.append(band | across | {"y0": usual[0], "y1": usual[1]})
        key.append("band: usual")
    if (target := progress.goal.target) is not None:
        dashes = {"type": "line", "line": {"color": ACCENT, "width": 1.5, "dash": "dash"}}
        shapes.append(dashes | across | {"y0": target, "y1": target})
        key.append("- - target")
    note = {"text": "   ".join(key), "xref": "paper", "yref": "paper", "x": 1, "y": 1, "font": {"size": 11.5}}
    dates = list(days)
    ticks = sorted(
        {0, len(dates) - 1, *([len(progress.baseline)] if 0.25 < start / len(dates) < 0.7 else [])}
    )
    return {
        "data": [dots],
        "layout": {
            "height": 170,
            **margin(54, 28, top=22),
            "xaxis": {
                "range": [-0.6, len(days) - 0.4],
                "tickangle": 0,
                "ticklabelstandoff": 9,
                "tickvals": ticks,
            }
            | {"ticktext": [date_text(dates[at], year=False)[4:] for at in ticks]},
            "yaxis": {
                "range": [low, high],
                "nticks": 5,
                "ticksuffix": " min" if progress.measure.unit == "min" else "",
            },
            "shapes": shapes,
            "annotations": [note | {"xanchor": "right", "yanchor": "bottom"}],
        },
    }


def _date_axis(dates: Sequence[date], most: int) -> Figure:
    """x is a date's ordinal."""
    first, last = dates[0].toordinal(), dates[-1].toordinal()
    ticks = sorted({round(first + (last - first) * step / (most - 1)) for step in range(most)})
    texts = [date_text(date.fromordinal(tick), year=last - first > 300)[4:] for tick in ticks]
    return {"tickvals": ticks, "ticktext": texts}
