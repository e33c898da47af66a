"""One session on one time axis: lanes for chaos, volume and sounds.

Everything shares a single pair of axes, so that hovering and clicking work alike anywhere. x is elapsed time
with the family's clock written on it, which keeps it right across clock changes and in any browser's zone.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from core.analysis.summaries.binning import COLUMNS, bin_timeline
from core.data.records import Session, Span, SpanKind
from core.data.track_measures import Form
from core.data.vocabulary import LEVEL_COLUMNS, LEVEL_NAMES, LEVELS, SOUND_NAMES, TAG_NAMES
from core.formats.clock import clock_text, local_time
from core.library.derived.courses import Course
from core.library.derived.timeline import Timeline
from core.wording import date_text, dbfs_text
from dashboard.charts.palette import LEVEL_COLOURS, NEUTRAL, SLEEP, SOUND_COLOURS, Figure, faded, lane_scale
from dashboard.charts.track_lanes import Lane, track_lanes

SOUND_LANES = {
    sound: name for sound, name in (SOUND_NAMES | TAG_NAMES).items() if sound in ("infant_cry", *TAG_NAMES)
}
# y is in pixels, from the bottom.
LEVEL_PX, SOUND_PX, SPACE_PX, MARK_PX = 24, 19, 14, 16
THINNEST_SHARE = 0.3  # of a lane, for a level that occurs at all
VOLUME_RANGE_DBFS = (-75, 0)
TICK_STEPS_S = (1, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)
SPAN_LOOKS = {
    SpanKind.SLEEP: ("Sleep", faded(SLEEP, 0.13), "below"),
    SpanKind.EXCLUDED: ("Excluded", faded(NEUTRAL, 0.45), "above"),
    SpanKind.WITHDRAWN: ("Withdrawn", faded(NEUTRAL, 0.7), "above"),
}

Stretch = tuple[float, float]


def timeline_figure(
    timeline: Timeline,
    spans: Sequence[Span],
    view: Stretch,
    *,
    sounds: bool = True,
    flags: Sequence[tuple[float, str]] = (),
    courses: dict[str, Course] | None = None,
) -> Figure:
    """`flags` puts signs at moments. `layout.meta.lanes` gives each lane's top, and what it is about."""
    bins, session = bin_timeline(timeline, *view), timeline.session
    edges = np.append(bins["from_s"], bins["to_s"][-1]).round(3)
    lanes = list(SOUND_LANES)[::-1] if sounds else []
    tracks = list(track_lanes(courses or {}, np.linspace(*view, COLUMNS + 1)))
    below = [lane for track in tracks for lane in track]
    sounds_y = below[-1].top_y + 2 * SPACE_PX if below else 0
    volume_y, volume_px = (sounds_y + len(lanes) * SOUND_PX + SPACE_PX, 80) if sounds else (sounds_y, 190)
    chaos_y = volume_y + volume_px + SPACE_PX
    top_y = chaos_y + len(LEVELS) * LEVEL_PX

    def height_of(dbfs: Any) -> Any:
        return np.interp(dbfs, VOLUME_RANGE_DBFS, (volume_y, volume_y + volume_px))

    data = [_sound_heatmap(bins, edges, lanes, sounds_y)] if sounds else []
    for column, opacity in (("peak_dbfs", 0.25), ("level_dbfs", 0.85)):
        data.append(_area(edges, volume_y, height_of(bins[column].to_numpy()), faded(NEUTRAL, opacity)))
    for level, column in zip(LEVELS, LEVEL_COLUMNS, strict=True):
        share, base_y = bins[column].fill_null(0).to_numpy(), chaos_y + level * LEVEL_PX
        filled = np.where(share > 0, THINNEST_SHARE + (1 - THINNEST_SHARE) * share, 0)
        data.append(_area(edges, base_y, base_y + filled * (LEVEL_PX - 2), LEVEL_COLOURS[level]))
    data += [_track_trace(lane) for lane in below]
    data.append(_readout(bins, session, top_y, below[::-1]))

    ticks = {
        **{(lane.base_y + lane.top_y) / 2: lane.name for lane in below},
        **{own[-1].top_y + 8: own[-1].heading for own in tracks if own[-1].channel.title},
        **{sounds_y + (index + 0.5) * SOUND_PX: SOUND_LANES[sound] for index, sound in enumerate(lanes)},
        **{float(height_of(dbfs)): dbfs_text(dbfs) for dbfs in (-60, -40, -20)},
        **{chaos_y + (level + 0.45) * LEVEL_PX: f"<b>{LEVEL_NAMES[level]}</b>" for level in LEVELS},
    }
    rules = [volume_y, *(chaos_y + level * LEVEL_PX for level in LEVELS)]
    rules += [sounds_y + index * SOUND_PX for index in range(len(lanes))] + [lane.base_y for lane in below]
    titles = {"Chaos": (chaos_y + top_y) / 2, "Volume": volume_y + volume_px / 2}
    titles |= {"Sounds": (sounds_y + volume_y) / 2} if sounds else {}
    shapes, notes = _marks(session, spans, view, top_y)
    shapes += [_rule(y) for y in rules]
    for at_s, sign in flags:
        if view[0] <= at_s <= view[1]:
            line = {"width": 1, "dash": "dot", "color": NEUTRAL}
            shapes.append({"type": "line", "x0": at_s, "x1": at_s, "y0": 0, "y1": top_y, "line": line})
            notes.append({"text": sign, "x": at_s, "y": chaos_y - SPACE_PX / 2, "font": {"size": 11}})
    left_px = 164 if below else 146 if sounds else 92
    notes += [
        {
            "text": title,
            "x": 0,
            "xref": "paper",
            "xshift": 8 - left_px,
            "xanchor": "center",
            "y": y,
            "textangle": -90,
        }
        for title, y in titles.items()
    ]
    tops = [(sounds_y, "volume")] if below else []
    tops += [(sounds_y + (index + 1) * SOUND_PX, sound) for index, sound in enumerate(lanes)]
    tops += [(chaos_y, "volume"), *((chaos_y + (level + 1) * LEVEL_PX, str(level)) for level in LEVELS)]
    return {
        "data": data,
        "layout": {
            "height": top_y + MARK_PX + 42,
            "margin": {"l": left_px, "r": 14, "t": 0, "b": 42},
            "showlegend": False,
            "hovermode": "x",
            "hoverdistance": -1,
            "dragmode": "zoom",
            "xaxis": {"range": view, "automargin": False, "showgrid": True, **_clock_ticks(session, view)}
            | {"fixedrange": False, "showspikes": True, "spikemode": "across", "spikesnap": "cursor"}
            | {"spikethickness": -2, "spikedash": "solid", "spikecolor": NEUTRAL, "tickangle": 0},
            "yaxis": {"range": [0, top_y + MARK_PX], "showgrid": False, "automargin": False}
            | {"tickvals": list(ticks), "ticktext": list(ticks.values())},
            "shapes": shapes,
            "annotations": notes,
            "meta": {"lanes": tops, "bins": len(bins), "clock": True},
        },
    }


def _area(edges: np.ndarray, base_y: float, top_y: np.ndarray, colour: str) -> Figure:
    """Steps above a base line, with a point only where the height changes."""
    y = np.nan_to_num(top_y, nan=base_y).round(1)
    changes = np.flatnonzero(np.diff(y, prepend=np.nan) != 0)
    return {
        "type": "scatter",
        "mode": "lines",
        "x": np.concatenate([edges[:1], edges[changes], edges[-1:]]),
        "y": np.concatenate([[base_y], y[changes], [base_y]]),
        "line": {"shape": "hv", "width": 0},
        "fill": "toself",
        "fillcolor": colour,
        "hoverinfo": "skip",
    }


def _track_trace(lane: Lane) -> Figure:
    if lane.channel.form is not Form.MEAN:
        return _area(lane.edges, lane.base_y, lane.heights_y, lane.colour)
    line = {"color": lane.colour, "width": 1.3}
    points = {"x": np.repeat(lane.edges.round(2), 2)[1:-1], "y": np.repeat(lane.heights_y.round(1), 2)}
    return {"type": "scatter", "mode": "lines", "line": line, "hoverinfo": "skip", **points}


def _sound_heatmap(bins: pl.DataFrame, edges: np.ndarray, lanes: list[str], base_y: float) -> Figure:
    scores = bins.select(lanes).to_numpy().T
    return {
        "type": "heatmap",
        "x": edges,
        "y": base_y + np.arange(len(lanes) + 1) * SOUND_PX,
        "z": (np.arange(len(lanes))[:, None] + scores.clip(0.01, 0.99).astype(float)).round(2),
        "zmin": 0,
        "zmax": len(lanes),
        "ygap": 2,
        "colorscale": lane_scale([SOUND_COLOURS[sound] for sound in lanes]),
        "showscale": False,
        "hoverinfo": "skip",
    }


def _readout(bins: pl.DataFrame, session: Session, top_y: float, tracks: list[Lane]) -> Figure:
    def text(row: dict[str, Any]) -> str:
        when = f"<b>{clock_text(session, row['from_s'])}</b>"
        if row["level_dbfs"] is None:
            return f"{when}<br>No scores"
        levels = [name for name, column in zip(LEVEL_NAMES, LEVEL_COLUMNS, strict=True) if row[column]]
        heard = [name for sound, name in SOUND_LANES.items() if (row[sound] or 0) > 0.5]
        lines = f"{when} · {dbfs_text(row['level_dbfs'])}", f"Chaos: {', '.join(levels)}", ", ".join(heard)
        return "<br>".join([*lines, *filter(None, (lane.readout(middle_s(row)) for lane in tracks))])

    def middle_s(row: dict[str, Any]) -> float:
        return (row["from_s"] + row["to_s"]) / 2

    return {
        "type": "scatter",
        "mode": "lines",
        "line": {"width": 0},
        "x": ((bins["from_s"] + bins["to_s"]) / 2).round(2).to_list(),
        "y": [top_y - LEVEL_PX] * len(bins),
        "text": [text(row) for row in bins.iter_rows(named=True)],
        "hoverinfo": "text",
    }


def _marks(
    session: Session, spans: Sequence[Span], view: Stretch, top_y: float
) -> tuple[list[Figure], list[Figure]]:
    marks = [(span.onset_s, span.offset_s, *SPAN_LOOKS[span.kind]) for span in spans]
    marks += [
        (before.elapsed_s + before.duration_s, after.elapsed_s, "Not recorded", faded(NEUTRAL, 0), "below")
        for before, after in pairwise(session.parts)
    ]
    marks += [
        (
            max(first_s, part.onset_s) + part.shift_s,
            min(last_s, part.offset_s) + part.shift_s,
            "No signal",
            faded(NEUTRAL, 0.2),
            "below",
        )
        for recording_id, first_s, last_s in session.no_signal
        for part in session.parts
        if part.recording.id == recording_id
    ]
    shapes, notes = [], []
    for onset_s, offset_s, name, colour, layer in marks:
        x0, x1 = max(onset_s, view[0]), min(offset_s, view[1])
        if x1 - x0 > 0.5:
            outline = {"width": int(name == "Not recorded"), "dash": "dot", "color": NEUTRAL}
            where = {"x0": x0, "x1": x1, "y0": 0, "y1": top_y + MARK_PX, "layer": layer}
            shapes.append({"type": "rect", "fillcolor": colour, "line": outline, **where})
            if (x1 - x0) / (view[1] - view[0]) > 0.008 * len(name):
                notes.append(
                    {"text": name, "x": (x0 + x1) / 2, "y": top_y + MARK_PX / 2, "font": {"size": 11}}
                )
    return shapes, notes


def _rule(y: float) -> Figure:
    where = {"xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y, "layer": "below"}
    return {"type": "line", "line": {"width": 1, "color": faded(NEUTRAL, 0.18)}, **where}


def _clock_ticks(session: Session, view: Stretch) -> Figure:
    step_s = next((step for step in TICK_STEPS_S if (view[1] - view[0]) / step <= 11), TICK_STEPS_S[-1])
    first = local_time(session, view[0])
    into_day_s = (
        first.hour * 3600 + first.minute * 60 + first.second + first.microsecond / 1e6 if first else view[0]
    )
    values = np.arange(view[0] + -into_day_s % step_s, view[1] + 1e-6, step_s)
    texts: list[str] = []
    before = None
    for value in values:
        text, moment = clock_text(session, value, seconds=step_s < 60), local_time(session, value + 1e-3)
        if moment and (not before or moment.date() != before.date()):
            text += f"<br>{date_text(moment, year=False)}"
        elif moment and before and moment.utcoffset() != before.utcoffset():
            text += "<br>clocks changed"
        elif not moment and not texts:
            text += "<br>elapsed"
        texts.append(text)
        before = moment
    return {"tickvals": values, "ticktext": texts}
