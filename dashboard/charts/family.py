"""One family over time."""

from collections.abc import Sequence
from datetime import date

from core.analysis.family.days import FamilyDay
from core.wording import date_text, minutes_text, share_text
from dashboard.charts.palette import LEVEL_COLOURS, SOUND_COLOURS, Figure, faded, margin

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


def _date_axis(dates: Sequence[date], most: int) -> Figure:
    """x is a date's ordinal."""
    first, last = dates[0].toordinal(), dates[-1].toordinal()
    ticks = sorted({round(first + (last - first) * step / (most - 1)) for step in range(most)})
    texts = [date_text(date.fromordinal(tick), year=last - first > 300)[4:] for tick in ticks]
    return {"tickvals": ticks, "ticktext": texts}
