"""A family's day in plain words, for a clinician with two minutes."""

from datetime import date

import streamlit as st

from core.analysis.summaries.summary import Day, Summary, day_named, latest_day, recorded_days
from core.wording import date_text
from dashboard.charts.summary import earlier_days, hourly_bars, source_bars
from dashboard.components.chart import show_chart
from dashboard.context import current_study
from dashboard.family.goals import show_goals_of
from dashboard.family.links import offer_parent_sheet
from dashboard.navigation import link
from dashboard.widgets import browsing
from dashboard.widgets.browsing import scope_parameters
from dashboard.widgets.selection import choose, choose_day
from dashboard.widgets.text import plain

study = current_study()
browsing.show_heading(study, "What did the day sound like?")
row = browsing.controls()
family = browsing.chosen_family(study, row)
days_place = row.container(horizontal=True, width="content", gap="small")
with row:
    scope = browsing.choose_scope(study)
selection = browsing.select(study, study.sessions.all(family), scope)
browsing.stop_if_all_damaged(study, selection)
if selection.hours.is_empty():
    browsing.stop_empty(
        study,
        "This family has no scored recordings yet."
        if not selection.sessions
        else "This family's recordings are not scored yet. This page will show them once they are.",
    )


def title(day: Day) -> str:
    return (
        date_text(day) if isinstance(day, date) else f"{study.sessions.get(day).name} (start unknown, {day})"
    )


with days_place:
    days = recorded_days(selection)
    day = day_named(
        choose_day(study, family, {str(one): title(one) for one in days}, str(latest_day(selection)))
    )
    earlier = {
        str(one): title(one) for one in days if isinstance(one, date) and isinstance(day, date) and one < day
    }
    since = choose(
        "Back to",
        "since",
        {"": "That day only"} | earlier,
        missing="This family has no scored recording on {} to go back to.",
    )
first = date.fromisoformat(since) if since else None
summary = Summary(family, selection, day, first, study.goals.all(family))

with st.container(horizontal=True, vertical_alignment="center"):
    st.header(plain(f"{family.name} · {summary.period}"), anchor=False)
    query = {"family": family.name, "day": day, "since": since, **scope_parameters(study, scope)}
    st.link_button("Download PDF", link("api/report.pdf", study, **query), icon=":material/download:")
    offer_parent_sheet(study, **query)
if summary.warnings:
    st.warning(plain(" ".join(summary.warnings)), icon=":material/warning:")
if summary.total["counted_min"]:
    st.markdown("\n".join(f"- {plain(sentence)}" for sentence in summary.sentences))
    st.caption(summary.caveat)
show_goals_of(study, summary)
if summary.total["counted_min"]:
    browsing.show_levels(summary.total)
    st.subheader(summary.hours_title, anchor=False, help="A bar is as tall as the time recorded in its hour.")
    show_chart(hourly_bars(summary), key="hours", alt="Minutes at each level of chaos in each hour")
    left, right = st.columns(2, gap="large")
    if summary.sources:
        with left:
            st.subheader("Heard during high chaos", anchor=False)
            show_chart(source_bars(summary), key="sources", alt="The sounds heard during high chaos")
            st.caption("Sounds overlap, so the shares need not add up.")
    if summary.changes:
        with right if summary.sources else left:
            st.subheader("High chaos beside earlier days", anchor=False)
            show_chart(earlier_days(summary), key="earlier", alt="High chaos now and on earlier days")
            st.caption(plain(summary.matching_note))
if summary.notes:
    st.subheader("Notes", anchor=False)
    st.text("\n".join(summary.notes))
