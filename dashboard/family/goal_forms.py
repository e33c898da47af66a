"""Setting, changing, ending and removing a goal."""

from datetime import date
from typing import Any

import streamlit as st

from core.analysis.family.goals import (
    LONGEST_PLAN,
    TRACK_GONE,
    change_goal,
    family_of,
    goal_measures,
    goal_terms,
    set_goal,
    today_of,
)
from core.analysis.family.progress import ENOUGH_SHARE
from core.analysis.family.routines import ROUTINES, routine_named, usual_hours
from core.data.goals import Direction, Goal
from core.data.records import Family
from core.errors import HubbubError
from core.library.study import Study
from core.wording import date_text
from dashboard.context import current_study
from dashboard.widgets.feedback import done, form_key, showing_problems
from dashboard.widgets.text import plain

NO_ROUTINE = "Chosen hours"
EARLIEST = date(2000, 1, 1)


@st.dialog("Set a goal")
@showing_problems()
def add(family: Family) -> None:
    study = current_study()
    fields = _fields(study, family, None)
    if st.button("Set goal", type="primary"):
        set_goal(study, family, **fields)
        done("The goal is set.", empties="goal")


@st.dialog("Edit this goal")
@showing_problems()
def edit(goal: Goal) -> None:
    study = current_study()
    fields = _fields(study, family_of(study, goal), goal)
    if st.button("Save", type="primary"):
        change_goal(study, study.goals.get(goal.id), **fields)
        done("The goal is saved.", empties="goal")


@st.dialog("End this goal")
@showing_problems()
def end(goal: Goal) -> None:
    study = current_study()
    st.write("It keeps its progress up to its last day. Later days are compared with recent ones again.")
    usual = goal.end or max(today_of(family_of(study, goal)), goal.start)
    last = st.date_input("Last day", usual, goal.start, format="YYYY-MM-DD")
    with st.container(horizontal=True):
        if st.button("End goal", type="primary"):
            change_goal(study, study.goals.get(goal.id), end=last)
            done(f"The goal's last day is {date_text(last)}.")
        if goal.end and st.button("Carry on with it"):
            change_goal(study, study.goals.get(goal.id), end=None)
            done("The goal goes on.")


@st.dialog("Remove this goal?")
@showing_problems()
def remove(goal: Goal) -> None:
    st.write(
        f"The goal for {plain(goal_terms(goal))} goes from every page and report. The recordings stay. "
        "To keep its history, end it instead."
    )
    if st.button("Remove goal", type="primary"):
        current_study().goals.remove(goal)
        done("The goal is removed.")


def _fields(study: Study, family: Family, goal: Goal | None) -> dict[str, Any]:
    key, measures = f"{form_key('goal')}_{family.id}_{goal and goal.id}", goal_measures(study, family)
    if goal and goal.measure not in measures:
        raise HubbubError(f"{TRACK_GONE} Import it again, or end this goal.")
    with st.container(horizontal=True):
        direction = st.segmented_control(
            "Aim for",
            list(Direction),
            default=goal.direction if goal else Direction.LESS,
            format_func=str.capitalize,
            required=True,
            key=f"{key}_direction",
        )
        name = st.selectbox(
            "Measure",
            list(measures),
            list(measures).index(goal.measure) if goal else 0,
            lambda name: measures[name].item.title,
            key=f"{key}_measure",
        )

    routines = dict.fromkeys(["", *ROUTINES, *(one.routine for one in study.goals.all(family))])
    titles = [one.capitalize() if one in ROUTINES else one or NO_ROUTINE for one in routines]
    left, right = st.columns(2)
    chosen = left.selectbox(
        "During",
        titles,
        list(routines).index(goal.routine) if goal and goal.routine in routines else 0,
        key=f"{key}_routine",
        accept_new_options=True,
        help="Choose a routine, or type the family's own name for one.",
    )
    routine = "" if chosen in (None, NO_ROUTINE) else routine_named(chosen)
    hours = right.text_input(
        "This family's hours",
        str(goal.hours if goal and goal.routine == routine else usual_hours(study, family, routine) or ""),
        key=f"{key}_hours_{routine}",
        placeholder="17:30 to 18:30",
        help="They may cross midnight. Separate several stretches by commas. A day counts if it recorded "
        f"{ENOUGH_SHARE:.0%} of them.",
    )

    left, right = st.columns(2)
    start = left.date_input(
        "From",
        goal.start if goal else today_of(family),
        EARLIEST,
        key=f"{key}_start",
        format="YYYY-MM-DD",
        help="The days before this one are the baseline. No later day joins it.",
    )
    target = right.number_input(
        f"{'At most' if direction == Direction.LESS else 'At least'} ({plain(measures[name].unit)})",
        value=goal.target if goal and goal.measure == name else None,
        step=1.0,
        format="%g",
        key=f"{key}_target_{name}",
        placeholder="No target",
        help="Without a target, a day meets the goal when it lies beyond the baseline's usual variation.",
    )
    plan = st.text_input(
        "What the family will try",
        goal.plan if goal else "",
        LONGEST_PLAN,
        key=f"{key}_plan",
        placeholder="Optional. It is printed on the parent's sheet.",
    )
    return {
        "measure": name,
        "direction": direction,
        "routine": routine,
        "hours": hours,
        "start": start,
        "target": target,
        "plan": plan,
    }
