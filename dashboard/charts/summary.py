"""The charts of a daily summary."""

from core.analysis.summaries.measures import LEVEL_MINUTES
from core.analysis.summaries.summary import Summary
from core.data.vocabulary import LEVEL_NAMES, SOURCE_NAMES
from core.wording import date_text, minutes_text, share_text
from dashboard.charts.palette import ACCENT, LEVEL_COLOURS, NEUTRAL, SOUND_COLOURS, Figure, faded, margin


def hourly_bars(summary: Summary) -> Figure:
    """A bar is as tall as the time recorded, so that a partial hour looks partial."""
    hours, axis = summary.by_hour, summary.hour_axis
    markers: list[Figure] = [{"color": colour} for colour in LEVEL_COLOURS]
    hatch = {"shape": "/", "fgcolor": NEUTRAL, "bgcolor": faded(NEUTRAL, 0), "size": 6, "solidity": 0.2}
    layers = zip(
        (*LEVEL_NAMES, "Not counted"),
        (*LEVEL_MINUTES, "not_counted_min"),
        (*markers, {"pattern": hatch}),
        strict=True,
    )
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": (hours["hour"] + 0.5).to_list(),
            "y": hours[column].round(2).to_list(),
            "width": 0.88,
            "marker": marker | {"line": {"width": 0}},
            "hovertemplate": f"{name}: %{{y:.1f}} min<extra></extra>",
            "showlegend": name == "Not counted",
        }
        for name, column, marker in layers
        if hours[column].sum()
    ]
    ticks = range(axis.start, axis.stop + 1, len(axis) // 13 + 1)
    tallest = max(60, *hours.drop("hour").sum_horizontal())
    return {
        "data": bars,
        "layout": {
            "height": 220,
            **margin(52, 26),
            "barmode": "stack",
            "meta": {"clock": True},
            "xaxis": {"range": [axis.start - 0.1, axis.stop + 0.1], "tickvals": list(ticks), "tickangle": 0}
            | {"ticktext": [f"{hour:02}:00" if summary.dates else f"{hour} h" for hour in ticks]},
            "yaxis": {"range": [0, tallest + 1], "dtick": 15 if tallest < 61 else 30, "ticksuffix": " min"},
        },
    }


def source_bars(summary: Summary) -> Figure:
    sounds, minutes, shares = zip(*summary.sources[::-1], strict=True)
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [SOURCE_NAMES[sound] for sound in sounds],
        "x": shares,
        "text": [
            f"{minutes_text(time)} ({share_text(share)})" for time, share in zip(minutes, shares, strict=True)
        ],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": [SOUND_COLOURS[sound] for sound in sounds], "line": {"width": 0}},
        "hoverinfo": "skip",
    }
    axes = {"xaxis": {"visible": False, "range": [0, max(shares)]}, "yaxis": {"showgrid": False}}
    return {
        "data": [bars],
        "layout": {"height": 30 * len(sounds) + 20, **margin(116, 8, right=110), "bargap": 0.4, **axes},
    }


def earlier_days(summary: Summary) -> Figure:
    change = summary.changes[0]
    days = [date_text(day, year=False)[4:] for day in change.earlier] + [f"<b>{summary.short_period}</b>"]
    shares = [*change.earlier.values(), change.now]
    dots = {
        "type": "scatter",
        "mode": "markers",
        "y": shares,
        "text": [f"{day}: {share_text(share)}" for day, share in zip(days, shares, strict=True)],
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {"size": [8] * len(change.earlier) + [13], "opacity": 1, "line": {"width": 0}}
        | {"color": [NEUTRAL] * len(change.earlier) + [LEVEL_COLOURS[-1]]},
    }
    low, high = change.usual_range or (0, 0)
    band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": low, "y1": high, "layer": "below"}
    shown = range(len(days) - 1, -1, -(len(days) // 7 + 1))
    return {
        "data": [dots],
        "layout": {
            "height": 170,
            **margin(46, 26),
            "xaxis": {
                "tickvals": list(shown),
                "ticktext": [days[at] for at in shown],
                "range": [-0.5, len(days) - 0.5],
            },
            "yaxis": {"tickformat": ".1~%", "range": [0, max(*shares, high, 0.01) * 1.12], "nticks": 5},
            "shapes": [band | {"fillcolor": faded(ACCENT, 0.14), "line": {"width": 0}}],
        },
    }
