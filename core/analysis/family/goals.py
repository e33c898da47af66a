"""Setting a family's goals, and putting them in words."""

import math
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

from core.analysis.family.routines import ROUTINES, parse_hours, routine_named, usual_hours
from core.analysis.summaries.comparison import MenuItem, menu
from core.data.goals import ClockHours, Direction, Goal
from core.data.measures import MEASURES
from core.data.records import Family
from core.data.track_measures import channels_in, track_measures
from core.errors import HubbubError
from core.library.study import Study
from core.wording import date_text, minutes_text

LONGEST_ROUTINE, LONGEST_PLAN = 40, 160
COUNTED = "counted_min"
TRACK_GONE = "This family no longer has the track that the goal is about."


@dataclass(frozen=True)
class GoalMeasure:
    """A measure from the menus. A share of time is given as minutes of the goal's hours."""

    item: MenuItem
    is_time: bool
    covered: str  # the column with the minutes that it rests on

    @property
    def name(self) -> str:
        return self.item.name

    @property
    def unit(self) -> str:
        return "min" if self.is_time else self.item.unit.removesuffix(" of time")

    @property
    def words(self) -> str:
        """Its title, within a sentence."""
        track, _, what = self.item.title.rpartition(": ")
        what = what if what[:2].isupper() else what[0].lower() + what[1:]
        return f"{what} by {track}" if track else what

    def scale(self, hours: ClockHours) -> float:
        return hours.minutes / 100 if self.is_time else 1

    def limits(self, hours: ClockHours) -> tuple[float, float]:
        low, high = self.item.limits
        return -math.inf if low is None else low, math.inf if high is None else high * self.scale(hours)

    def text(self, value: float) -> str:
        if self.unit != "min":
            return self.item.text(value)
        return minutes_text(value) if value >= 9.95 else f"{round(value, 1):g} min"


def goal_measures(study: Study, family: Family) -> dict[str, GoalMeasure]:
    """By name, in the menus' order, with those of the family's tracks."""
    sessions = study.sessions.all(family)
    covered = dict.fromkeys((one.name for one in MEASURES), COUNTED) | {
        one.name: f"{channel.prefix}_covered_min"
        for channel in channels_in(sessions)
        for one in track_measures([channel])
    }
    found = {}
    for item in menu(sessions).values():
        name = item.name
        # A share of something else, such as of adult speech, has no minutes beside it.
        is_time = name.endswith("_share") and f"{name.removesuffix('_share')}_min" in covered
        found[name] = GoalMeasure(item, is_time, covered.get(name, COUNTED))
    return found


def measure_named(study: Study, family: Family, text: str) -> GoalMeasure:
    """By its title in the menus, or its column in daily.csv."""
    wanted, known = text.strip().casefold(), goal_measures(study, family)
    for name, one in known.items():
        stem = name.removesuffix("_share")
        if wanted in (one.item.title.casefold(), name, stem, f"{stem}_min"):
            return one
    titles = "; ".join(one.item.title for one in known.values())
    raise HubbubError(f"There is no measure '{text}' for this family. Choose from: {titles}.")


def set_goal(
    study: Study,
    family: Family,
    measure: str,
    *,
    start: date | None = None,
    routine: str = "",
    hours: str = "",
    direction: str = "less",
    target: float | None = None,
    plan: str = "",
) -> Goal:
    """By default from today, over the hours that the family usually has for the routine."""
    blank = Goal(family_id=family.id, measure=measure, hours=ClockHours(()), start=start or today_of(family))
    details = {"routine": routine, "hours": hours, "direction": direction, "target": target, "plan": plan}
    return change_goal(study, blank, **details)


def change_goal(study: Study, goal: Goal, **changes: Any) -> Goal:
    """With any of `set_goal`'s arguments, or `end`. Another routine brings its own hours, unless given."""
    family, text = family_of(study, goal), changes.pop("hours", "")
    before, goal = goal, replace(goal, **changes)
    if goal.direction not in list(Direction):
        raise HubbubError(f"A goal's direction is less or more, not '{goal.direction}'.")
    goal = replace(
        goal,
        direction=Direction(goal.direction),
        routine=routine_named(goal.routine),
        plan=" ".join(goal.plan.split()),
    )
    if text.strip():
        goal = replace(goal, hours=parse_hours(text, goal.routine))
    elif goal.routine != before.routine or not goal.id:
        if (hours := usual_hours(study, family, goal.routine)) is None:
            raise HubbubError(f"Give the hours of '{goal.routine}', like 17:30 to 18:30.")
        goal = replace(goal, hours=hours)
    if not goal.id or changes.keys() - {"end"}:  # a goal can be ended after its track has gone
        measure = measure_named(study, family, goal.measure)
        goal = replace(goal, measure=measure.name)
        _check(goal, measure)
    return study.goals.save(goal)


def family_of(study: Study, goal: Goal) -> Family:
    family = next((one for one in study.families.all() if one.id == goal.family_id), None)
    return family or study.families.get(f"number {goal.family_id}")


def today_of(family: Family) -> date:
    return datetime.now(family.zone).date()


def goal_title(goal: Goal, measure: GoalMeasure) -> str:
    """Such as "Less TV at dinner", or "TV at dinner: at most 5 min"."""
    when = f"from {goal.hours}"
    if goal.routine:
        when = ROUTINES[goal.routine].phrases["en"] if goal.routine in ROUTINES else f"during {goal.routine}"
    if goal.target is not None:
        bound = "at most" if goal.direction is Direction.LESS else "at least"
        return f"{measure.item.title} {when}: {bound} {measure.text(goal.target)}"
    lower, higher = ("Less", "More") if measure.is_time else ("Lower", "Higher")
    if measure.unit == "per hour":
        lower, higher = "Fewer", "More"
    return f"{lower if goal.direction is Direction.LESS else higher} {measure.words} {when}"


def goal_terms(goal: Goal) -> str:
    until = f" until {date_text(goal.end)}" if goal.end else ""
    return f"{goal.hours}, from {date_text(goal.start)}{until}"


def _check(goal: Goal, measure: GoalMeasure) -> None:
    low, high = measure.limits(goal.hours)
    if goal.target is not None and not (math.isfinite(goal.target) and low <= goal.target <= high + 1e-9):
        bounds = [
            f"{word} {at:g}" for word, at in (("at least", low), ("at most", high)) if math.isfinite(at)
        ]
        raise HubbubError(
            f"A target for {measure.words} over these hours is a number, {' and '.join(bounds) or 'finite'} "
            f"({measure.unit})."
        )
    if not 2000 <= goal.start.year <= date.today().year + 5:  # noqa: DTZ011
        raise HubbubError(f"The goal would start in the year {goal.start.year}. Check the date.")
    for what, text, longest in (
        ("routine's name", goal.routine, LONGEST_ROUTINE),
        ("plan", goal.plan, LONGEST_PLAN),
    ):
        if len(text) > longest:
            raise HubbubError(f"A {what} has at most {longest} characters. Shorten it.")
