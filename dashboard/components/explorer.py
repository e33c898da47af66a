"""A session's timeline that zooms, with lists of moments and a player."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import polars as pl
import streamlit as st

from core.analysis.summaries.moments import main_sounds
from core.data.records import Session
from core.data.vocabulary import SOURCE_NAMES
from core.formats.clock import clock_text
from core.library.access.permissions import Permission
from core.library.derived.courses import Course
from core.library.derived.timeline import Timeline
from core.library.study import Study
from core.wording import minutes_text
from dashboard.charts.palette import SOUND_COLOURS
from dashboard.charts.timeline import Stretch, timeline_figure
from dashboard.components.mount import mount
from dashboard.navigation import link

Cells = dict[str, Callable[[dict[str, Any]], str]]


def current_view(session: Session) -> Stretch:
    """It is kept in the URL as session_from_to, so that another session opens whole."""
    with suppress(ValueError):
        session_id, from_s, to_s = map(float, st.query_params.get("view", "").split("_"))
        if session_id == session.id and 0 <= from_s <= min(to_s, session.elapsed_s) - 1:
            return from_s, min(to_s, session.elapsed_s)
    return 0, session.elapsed_s


def moment_list(
    session: Session, title: str, note: str, moments: pl.DataFrame, cells: Cells, sign: str = ""
) -> dict[str, Any]:
    """`moments` come from `core.analysis.summaries.moments`. `cells` gives the text under each heading.

    A `sign` marks the moments on the timeline.
    """
    rows = [
        {
            "onset_s": row["elapsed_s"],
            "offset_s": row["end_s"],
            "when": clock_text(session, row["elapsed_s"]),
            "cells": [text(row) for text in cells.values()],
            "sounds": [(SOURCE_NAMES[sound], SOUND_COLOURS[sound]) for sound in main_sounds(row)],
        }
        for row in moments.iter_rows(named=True)
    ]
    return {
        "sign": sign,
        "title": title,
        "note": note,
        "headings": ["When", *cells, "What was heard"],
        "rows": rows,
    }


def show_explorer(
    study: Study,
    timeline: Timeline,
    lists: Sequence[dict[str, Any]],
    *,
    sounds: bool = True,
    courses: dict[str, Course] | None = None,
) -> None:
    session, may_listen = timeline.session, study.can(Permission.LISTEN)
    key, view = f"explorer_{session.id}", current_view(session)

    def zoomed() -> None:
        if wanted := st.session_state[key].get("view"):
            st.query_params["view"] = f"{session.id}_{wanted[0]:.1f}_{wanted[1] + 0.049:.1f}"

    flags = [
        ((row["onset_s"] + row["offset_s"]) / 2, one["sign"])
        for one in lists
        if one["sign"]
        for row in one["rows"]
    ]
    shown = " to ".join(clock_text(session, at_s, seconds=view[1] - view[0] < 600) for at_s in view)
    spans = [*session.spans, *session.shared_spans]
    data = {
        "figure": timeline_figure(timeline, spans, view, sounds=sounds, flags=flags, courses=courses),
        "alt": f"Chaos, volume{' and sounds' if sounds else ''} from {shown}",
        "hint": f"{shown} ({minutes_text((view[1] - view[0]) / 60)}). Drag to zoom. "
        + ("Click to listen." if may_listen else "Click for the scores."),
        "length_s": session.elapsed_s,
        "lists": lists,
        "mayListen": may_listen,
        "momentUrl": link("api/moment", study, session=session.id),
    }
    mount("explorer", data, key, "plot", "player", on_view_change=zoomed)
