"""The list of families: how much each has recorded, and how its days look."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl
import streamlit as st

from core.analysis.summaries.measures import LEVEL_MINUTES, LEVEL_SHARES, measure
from core.analysis.summaries.selection import Selection
from core.data.records import Family, Session
from core.data.vocabulary import LEVEL_NAMES
from core.library.study import Study
from core.wording import count_text, minutes_text, share_text
from dashboard.charts.palette import LEVEL_COLOURS
from dashboard.components.mount import mount
from dashboard.navigation import link, shipped

PAGES = ("day", "summary")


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
        _recordings(family, sessions[family.name], unscored)
        | _levels(totals.get(family.name))
        | {"hours": hours.get(family.name, [])}
        | {"links": {page: link(page, study, family=family.name) for page in PAGES}}
        for family in families
    ]
    data = {"families": rows, "colours": LEVEL_COLOURS}
    wanted = mount("families", data, "families", on_open_change=lambda: None).get("open")
    if wanted and wanted["page"] in PAGES:
        query = {"study": study.name, "family": wanted["family"]}
        st.switch_page(shipped("pages") / f"{wanted['page']}.py", query_params=query)


def _recordings(family: Family, sessions: list[Session], unscored: set[int]) -> dict[str, Any]:
    latest = max((session.local_start for session in sessions if session.local_start), default=None)
    recorded_s = sum(session.recorded_s for session in sessions)
    waiting = sum(session.id in unscored for session in sessions)
    return {
        "name": family.name,
        "about": " · ".join(f"{name}: {value}" for name, value in family.attributes.items()),
        "sessions": len(sessions),
        "waiting": f"{waiting} not scored" if waiting else None,
        "recorded": recorded_s,
        "recorded_text": minutes_text(recorded_s / 60),
        "latest": latest and latest.timestamp(),
        "latest_text": f"{latest.day} {latest:%b %Y}" if latest else "Unknown" if sessions else "",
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
        "high": total["chaos_high_share"],
        "high_text": share_text(total["chaos_high_share"]),
        "high_minutes_text": minutes_text(total["chaos_high_min"]),
    }
