"""When each sound is heard, and which sounds make up each level of chaos."""

from typing import Any

import numpy as np
import polars as pl

from core.data.measures import LEVEL_WORDS
from core.data.vocabulary import LEVEL_NAMES, LEVELS, SOUND_NAMES, SOURCE_NAMES
from core.wording import date_text, minutes_text, share_text
from dashboard.charts.palette import LEVEL_COLOURS, NEUTRAL, SOUND_COLOURS, Figure, faded, lane_scale, margin

PANELS_ACROSS = 3
NARROWEST_PX = 760  # on a narrower screen the charts scroll sideways
TITLE_PX, HOURS_PX = 26, 26


def sound_heatmaps(hours: pl.DataFrame, days: pl.DataFrame, window: range) -> Figure:
    """A day-by-hour panel for each sound, with each day's minutes beside it. The arguments are `measure`s.

    A click gives the index of a row of `hours`.
    All panels lie on one pair of axes, with y in pixels from the top: separate subplots draw far slower.
    """
    dates, width = days["date"].to_list(), len(window)
    row_px = float(np.clip(150 / len(dates), 2, 22))
    step_x, step_y = width * 1.3, TITLE_PX + len(dates) * row_px + HOURS_PX
    labelled = range(0, len(dates), int(np.ceil(13 / row_px)))
    panels_down = -(-len(SOUND_NAMES) // PANELS_ACROSS)
    z = np.full(
        (panels_down, len(dates) + 1, PANELS_ACROSS, width + 1), np.nan
    )  # one spare cell between panels
    hover = np.full(z.shape, "", dtype=object)
    rows = np.zeros(z.shape, int)
    row = hours["date"].replace_strict(dates, range(len(dates)), return_dtype=pl.Int64).to_numpy()
    column = hours["hour"].to_numpy() - window.start
    places = [
        f"{date_text(day, year=False)}, {hour:02}:00" for day, hour in hours.select("date", "hour").rows()
    ]
    texts: list[tuple[float, float, str, str]] = []
    for index, (sound, name) in enumerate(SOUND_NAMES.items()):
        down, across = divmod(index, PANELS_ACROSS)
        left, top = across * step_x, down * step_y + TITLE_PX
        z[down, row, across, column] = index + 0.1 + 0.8 * hours[f"{sound}_share"].sqrt().to_numpy()
        rows[down, row, across, column] = np.arange(len(hours))
        amounts = zip(places, hours[f"{sound}_min"], hours["counted_min"], strict=True)
        hover[down, row, across, column] = [
            f"{place}<br>{part:.1f} of {whole:.0f} min" for place, part, whole in amounts
        ]
        minutes = days[f"{sound}_min"].to_numpy()
        texts.append((left, top - 12, f"<b>{name}</b>  {minutes_text(minutes.mean())} a day", "middle right"))
        texts += [
            (left + hour - window.start, top + len(dates) * row_px + 9, f"{hour:02}", "middle center")
            for hour in range(window.start, window.stop + 1, 6 if width > 15 else 3)
        ]
        if row_px >= 13:
            texts += [
                (left + width * 1.02, top + (at + 0.5) * row_px, f"{minutes[at]:.0f}", "middle right")
                for at in labelled
            ]

    def edges(panels: int, step: float, first: float, cells: int, size: float) -> list[float]:
        inner = [panel * step + first + cell * size for panel in range(panels) for cell in range(cells + 1)]
        return [*inner, inner[-1] + size]

    shape = panels_down * (len(dates) + 1), -1
    heatmap = {
        "type": "heatmap",
        "x": edges(PANELS_ACROSS, step_x, 0, width, 1),
        "y": edges(panels_down, step_y, TITLE_PX, len(dates), row_px),
        "z": z.reshape(shape).round(3),
        "text": hover.reshape(shape),
        "customdata": rows.reshape(shape),
        "zmin": 0,
        "zmax": len(SOUND_NAMES),
        "colorscale": lane_scale([SOUND_COLOURS[sound] for sound in SOUND_NAMES], faintest=0.16),
        "showscale": False,
        "xgap": 1,
        "ygap": int(row_px > 6),
        "hoverinfo": "text",
        "hoverongaps": False,
    }
    ticks = {
        down * step_y + TITLE_PX + (at + 0.5) * row_px: date_text(dates[at], year=False)
        for down in range(panels_down)
        for at in labelled
    }
    return {
        "data": [heatmap, _texts(texts)],
        "layout": {
            "height": panels_down * step_y + 16,
            **margin(80, 8),
            "meta": {"narrowest": NARROWEST_PX},
            "showlegend": False,
            "xaxis": {"visible": False, "range": [-0.1, PANELS_ACROSS * step_x - width * 0.1]},
            "yaxis": {
                "range": [panels_down * step_y, 0],
                "showgrid": False,
                "tickvals": list(ticks),
                "ticktext": list(ticks.values()),
            },
        },
    }


def level_makeup(total: dict[str, Any]) -> Figure:
    """For each level, the share of its time in which each sound was heard."""
    step, bars, texts, rules = 1.75, [], [], []
    for level, word in zip(LEVELS, LEVEL_WORDS, strict=True):
        whole_min, left = total[f"chaos_{word}_min"], level * step
        texts.append((left, -1.3, f"<b>{LEVEL_NAMES[level]}</b>  {minutes_text(whole_min)}", "middle right"))
        line = {"color": LEVEL_COLOURS[level], "width": 3}
        rules.append(
            {"type": "line", "x0": left, "x1": left + step * 0.92, "y0": -0.7, "y1": -0.7, "line": line}
        )
        for row, sound in enumerate(SOURCE_NAMES):
            if minutes := total[f"{sound}_in_{word}_min"]:
                share = minutes / whole_min
                bars.append((left, share, row, SOUND_COLOURS[sound]))
                texts.append(
                    (
                        left + share + 0.03,
                        row,
                        f"{share_text(share)} · {minutes_text(minutes)}",
                        "middle right",
                    )
                )
    bases, shares, rows, colours = zip(*bars, strict=True) if bars else ((),) * 4
    trace = {
        "type": "bar",
        "orientation": "h",
        "base": bases,
        "x": shares,
        "y": rows,
        "width": 0.62,
        "hoverinfo": "skip",
    }
    return {
        "data": [trace | {"marker": {"color": colours, "line": {"width": 0}}}, _texts(texts)],
        "layout": {
            "height": 270,
            **margin(116, 8),
            "meta": {"narrowest": NARROWEST_PX},
            "showlegend": False,
            "barmode": "overlay",
            "shapes": rules,
            "xaxis": {"visible": False, "range": [0, len(LEVELS) * step]},
            "yaxis": {"range": [len(SOURCE_NAMES) - 0.5, -1.8], "gridcolor": faded(NEUTRAL, 0.07)}
            | {"tickvals": list(range(len(SOURCE_NAMES))), "ticktext": list(SOURCE_NAMES.values())},
        },
    }


def _texts(texts: list[tuple[float, float, str, str]]) -> Figure:
    x, y, text, position = zip(*texts, strict=True)
    sizes = [13.5 if one.startswith("<b>") else 11.5 for one in text]
    placed = {"x": x, "y": y, "text": text, "textposition": position, "textfont": {"size": sizes}}
    return {"type": "scatter", "mode": "text", "hoverinfo": "skip", "cliponaxis": False, **placed}
