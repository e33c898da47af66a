"""The table of families: by visit, or how much each has recorded and how its days look."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from core.analysis.overview.attention import why_unusable
from core.analysis.overview.standing import Cell, Standing, State
from core.analysis.summaries.measures import LEVEL_MINUTES, LEVEL_SHARES, measure
from core.analysis.summaries.selection import Selection
from core.data.attributes import attributes_text
from core.data.records import Family, Session
from core.data.vocabulary import LEVEL_NAMES
from core.library.study import Study
from core.wording import count_text, minutes_text, share_text, short_date_text
from dashboard.charts.palette import LEVEL_COLOURS
from dashboard.components.mount import mount
from dashboard.navigation import follow, link

LONGEST_ABOUT = 400
_FIGURES = {"high": "chaos_high", "household": "household_high", "crying": "infant_cry"}  # by sort key
# The order in which a visit's column sorts those without a figure.
_BY_URGENCY = (State.OVERDUE, State.REDO, State.DUE, State.MISSED, State.UNUSABLE, State.UNSCORED)


def show_families(study: Study, families: Sequence[Family], selection: Selection) -> None:
    sessions = defaultdict(list)
    for session in selection.sessions:
        sessions[session.family.name].append(session)
    totals = selection.by_family().rows_by_key("family", named=True, unique=True)
    every_hour = selection.hours.drop_nulls("hour").with_columns(in_daytime=True, included=True)
    hours = (
        measure(every_hour, ["family", "hour"])
        .filter(pl.col("counted_min") >= 1)
        .select("family", "hour", pl.col(LEVEL_SHARES).round(3))
        .rows_by_key("family")
    )
    unscored = {session.id for session in selection.unscored}
    rows = [
        _named(study, family)
        | _recordings(sessions[family.name], unscored)
        | _levels(totals.get(family.name))
        | {"hours": hours.get(family.name, []), "summary": link("summary", study, family=family.name)}
        for family in families
    ]
    _show({"families": rows})


def show_visits(study: Study, families: Sequence[Family], selection: Selection, standing: Standing) -> None:
    visits = {session.id: session.visit for session in selection.sessions}
    hours = selection.counted.with_columns(
        visit=pl.col("session_id").replace_strict(visits, return_dtype=pl.String)
    )
    totals = (
        measure(hours, ["family", "visit"])
        .filter(pl.col("counted_min") > 0)
        .select(
            "family",
            "visit",
            "counted_min",
            "household_high_min",
            "infant_cry_min",
            pl.col(LEVEL_SHARES).round(4),
        )
        .rows_by_key(["family", "visit"], unique=True)
    )
    rows = [
        _named(study, family)
        | {
            "visits": [
                _cell(cell, totals.get((family.name, cell.visit)), standing)
                for cell in standing.rows[family.id]
            ]
        }
        for family in families
    ]
    done = [
        sum(row["visits"][index]["state"] == State.DONE for row in rows)
        for index in range(len(rows[0]["visits"]))
    ]
    headings = [
        (name, f"{count:,} of {len(rows):,} done")
        for name, count in zip(standing.timetable.names, done, strict=True)
    ]
    _show({"families": rows, "visits": headings, "day": link("day", study)})


def _show(data: dict[str, Any]) -> None:
    data |= {"colours": LEVEL_COLOURS}
    if address := mount("families", data, "families", on_open_change=lambda: None).get("open"):
        follow(address)


def _named(study: Study, family: Family) -> dict[str, Any]:
    about = attributes_text(family.attributes)[:LONGEST_ABOUT]
    return {"name": family.name, "about": about, "link": link("family", study, family=family.name)}


def _cell(cell: Cell, total: Any, standing: Standing) -> dict[str, Any]:
    shown: dict[str, Any] = {"state": cell.state, "text": cell.state.capitalize()}
    if cell.state in _BY_URGENCY:
        shown["rank"] = 2 + len(_BY_URGENCY) - _BY_URGENCY.index(cell.state)
    if cell.sessions:
        last = next((one for one in cell.sessions[::-1] if not one.is_rejected), cell.sessions[-1])
        shown |= {"session": last.id, "detail": short_date_text(last.local_start) if last.local_start else ""}
        if len(cell.sessions) > 1:
            shown["detail"] += f" and {len(cell.sessions) - 1} more"
        if cell.state in (State.REDO, State.UNUSABLE):
            shown["hint"] = why_unusable(last, standing)
    elif cell.window and cell.state not in (State.LEFT, State.BEFORE_ENROLMENT):
        word = {State.UPCOMING: "from", State.DUE: "by"}.get(cell.state, "was by")
        shown["detail"] = f"{word} {short_date_text(cell.window[cell.state is not State.UPCOMING])}"
    if total and cell.state is State.DONE:
        counted_min, household_min, crying_min, *shares = total
        shown |= {"shares": shares, "rank": shares[-1], "text": f"{share_text(shares[-1])} high"}
        shown["hint"] = (
            f"{minutes_text(shares[-1] * counted_min)} of high chaos in {minutes_text(counted_min)}. "
            f"Household high chaos: {minutes_text(household_min)}. Crying: {minutes_text(crying_min)}."
        )
    return shown


def _recordings(sessions: list[Session], unscored: set[int]) -> dict[str, Any]:
    latest = max((session.local_start for session in sessions if session.local_start), default=None)
    recorded_s = sum(session.recorded_s for session in sessions)
    waiting = sum(session.id in unscored for session in sessions)
    return {
        "sessions": len(sessions),
        "waiting": f"{waiting} not scored" if waiting else None,
        "recorded": recorded_s,
        "recorded_text": minutes_text(recorded_s / 60),
        "latest": latest and latest.timestamp(),
        "latest_text": short_date_text(latest) if latest else "Unknown" if sessions else "",
    }


def _levels(total: dict[str, Any] | None) -> dict[str, Any]:
    if total is None:
        return {"counted_text": "No scores yet"}
    if not total["counted_min"]:
        return {"counted_text": "No day that counts"}
    levels = zip(LEVEL_NAMES, LEVEL_MINUTES, LEVEL_SHARES, strict=True)
    return {
        "shares": [total[column] for column in LEVEL_SHARES],
        "levels_text": "\n".join(
            f"{name}: {minutes_text(total[minutes])} ({share_text(total[share])})"
            for name, minutes, share in levels
        ),
        "counted_text": f"{minutes_text(total['counted_min'])} on {count_text(total['days'], 'day')}",
        "calm": total["calm_share"],
        **{key: total[f"{name}_share"] for key, name in _FIGURES.items()},
        "figures": [
            (share_text(total[f"{name}_share"]), minutes_text(total[f"{name}_min"]))
            for name in _FIGURES.values()
        ],
    }
