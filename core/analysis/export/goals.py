"""The table of goals: a row for each goal and day."""

import polars as pl

from core.analysis.export.tables import Pieces, Tables
from core.analysis.family.progress import ENOUGH_SHARE, GoalProgress, Outcome
from core.analysis.summaries.change import MOST_DAYS

_COLUMNS = {
    "goal_id": (pl.Int64, "The goal's number, unique in its library."),
    "measure": (pl.String, "What the goal is about, by its column in daily.csv."),
    "routine": (pl.String, "The name of the goal's hours, such as dinner."),
    "goal_hours": (
        pl.String,
        "The goal's hours on the family's clock. A night has the date on which it began.",
    ),
    "direction": (pl.String, "Whether the aim is less or more."),
    "target": (pl.Float64, "The most or the least to aim for, in unit. Empty for a direction alone."),
    "goal_start": (pl.Date, f"The goal's first day. Up to {MOST_DAYS} earlier days are its baseline."),
    "goal_end": (pl.Date, "The goal's last day, if it has one."),
    "unit": (pl.String, "Of value, target and the baseline. Minutes are scaled to all of the goal's hours."),
    "trust": (pl.String, "What the study's random labels say of the measure. Values are not corrected."),
    "baseline_mean": (pl.Float64, "The mean of the baseline's days."),
    "usual_low": (pl.Float64, "The lower end of the baseline's 95% prediction interval for one day."),
    "usual_high": (pl.Float64, "Its upper end."),
    "date": (pl.Date, "The day. Empty for a goal that has no day yet."),
    "value": (
        pl.Float64,
        f"The measure over the goal's hours. Empty if under {ENOUGH_SHARE:.0%} of them count.",
    ),
    "outcome": (pl.String, f"One of: {', '.join(Outcome)}."),
}
DEFINITIONS = {name: words for name, (_, words) in _COLUMNS.items()}


def goals(tables: Tables) -> Pieces:
    study, rows = tables.study, list[tuple[object, ...]]()
    names = {session.family.id: session.family.name for session in tables.selection.sessions}
    chosen = [goal for goal in study.goals.all() if goal.family_id in names]
    for index, goal in enumerate(sorted(chosen, key=lambda goal: (names[goal.family_id], goal.id))):
        tables.advance(index / len(chosen))
        terms = goal.id, goal.measure, goal.routine or None, str(goal.hours), str(goal.direction), goal.target
        baseline: tuple[object, ...] = (None,) * 5
        days: list[tuple[object, ...]] = []
        if one := GoalProgress.of(study, goal):
            baseline = one.measure.unit, one.trust.word, one.before, *(one.usual_range or (None, None))
            days = [(day, value, str(one.outcome(day))) for day, value in (one.baseline | one.later).items()]
        shared = names[goal.family_id], *terms, goal.start, goal.end, *baseline
        rows += [(*shared, *day) for day in days or [(None,) * 3]]
    schema = {"family": pl.String} | {name: kind for name, (kind, _) in _COLUMNS.items()}
    yield tables.finished(pl.DataFrame(rows, schema, orient="row"))
