"""A family's goals, each with its progress."""

from datetime import date

import streamlit as st

from core.analysis.family.days import FamilyDay
from core.analysis.family.goals import TRACK_GONE, goal_terms, today_of
from core.analysis.family.progress import GoalProgress, progress_in
from core.analysis.summaries.summary import Summary
from core.data.goals import Goal
from core.data.records import Family
from core.library.access.permissions import Permission
from core.library.study import Study
from dashboard.charts.family import goal_days
from dashboard.components.chart import show_chart
from dashboard.family import goal_forms
from dashboard.family.links import day_link
from dashboard.navigation import follow
from dashboard.widgets.browsing import reading_scores
from dashboard.widgets.text import plain


def show_goals(study: Study, family: Family, days: list[FamilyDay]) -> None:
    goals = study.goals.all(family)
    ended = [goal for goal in goals if goal.end and goal.end <= today_of(family)]
    for goal in goals:
        if goal not in ended:
            _show_goal(study, goal, days)
    if ended:
        past = st.expander(f"Ended goals ({len(ended)})", key=f"ended_{family.id}", on_change="rerun")
        with past:
            for goal in ended if past.open else ():
                _show_goal(study, goal, days)


def show_goals_of(study: Study, summary: Summary) -> None:
    with reading_scores() as advance:
        found = progress_in(study, summary, advance)
    for progress in found:
        with st.container(border=True):
            _show_progress(study, progress, summary.only_date, clickable=False)


def _show_progress(
    study: Study, progress: GoalProgress, day: date | None = None, *, clickable: bool = True
) -> date | None:
    """Returns the day that has just been clicked. With `day`, it says how that day went."""
    goal = progress.goal
    with st.container(horizontal=True, gap="medium", key=f"goal_card_{goal.id}"):
        with st.container(gap="xxsmall"):
            st.markdown(f"**{plain(progress.title)}**")
            st.caption(plain(" · ".join(filter(None, (goal_terms(goal), goal.plan)))))
            with st.container(horizontal=True, vertical_alignment="center"):
                st.header(plain(progress.headline), anchor=False, width="content")
                is_all_met = progress.counted and progress.met == len(progress.counted)
                st.badge(progress.tally, color="green" if is_all_met else "gray")
            if day and day >= goal.start:
                st.markdown(plain(progress.day_sentence(day)))
            st.caption(plain(" ".join(progress.sentences)))
        if not (progress.baseline or progress.later):
            return None
        with st.container():
            alt = f"{progress.title}, on each day before and since"
            clicked = show_chart(goal_days(progress), key=f"goal_{goal.id}", alt=alt, clickable=clickable)
    return date.fromisoformat(clicked) if clicked else None


def _show_goal(study: Study, goal: Goal, days: list[FamilyDay]) -> None:
    with reading_scores() as advance:
        progress = GoalProgress.of(study, goal, progress=advance)
    with st.container(border=True, gap="xxsmall"):
        if progress is None:
            st.markdown(plain(f"{goal.measure}, {goal_terms(goal)}. {TRACK_GONE}"))
        elif clicked := _show_progress(study, progress):
            first, last = goal.hours.stretches[0]
            for day in days:
                if day.date == clicked:
                    follow(day_link(study, day, (first + last) / 2 if last - first <= 60 else None))
        if study.can(Permission.FOLLOW):
            with st.container(horizontal=True, gap="medium"):
                actions = {"Edit": goal_forms.edit, "End": goal_forms.end, "Remove": goal_forms.remove}
                for name, dialog in actions.items():
                    if st.button(name, key=f"{name}_goal_{goal.id}", type="tertiary"):
                        dialog(goal)
