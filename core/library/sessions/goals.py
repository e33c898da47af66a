"""What those who follow a family keep about it: its goals and its notes."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import sqlalchemy as sa

from core.data.goals import ClockHours, Direction, Goal
from core.data.records import Family
from core.errors import AccessError, HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.intake.families import Families

LONGEST_NOTES = 20_000

_goals, _families = schema.goals.c, schema.families.c


@dataclass
class Goals:
    """`core.analysis.family.goals` checks what a person types, and measures progress."""

    _gate: Gate

    def all(self, family: Family | None = None) -> list[Goal]:
        """Those that this user may see, by start."""
        self._gate.require(Permission.SUMMARIES)
        ids = [family.id] if family else list(self._gate.snapshot.families)
        query = schema.goals.select().join(schema.families)
        query = query.where(_families.study_id == self._gate.id, _goals.family_id.in_(ids))
        rows = self._gate.store.database.rows(query.order_by(_goals.start, _goals.id))
        return [_goal(row) for row in rows if self._gate.grant.sees_family(row.family_id)]

    def get(self, goal_id: int) -> Goal:
        for goal in self.all():
            if goal.id == goal_id:
                return goal
        raise AccessError(f"There is no goal {goal_id} for you in this study. It may have been removed.")

    def save(self, goal: Goal) -> Goal:
        """Changes the goal with its id, or without one adds it. Adding the same again changes nothing."""
        self._gate.require(Permission.FOLLOW)
        known = self.get(goal.id) if goal.id else None
        family = _family(self._gate, known.family_id if known else goal.family_id)
        goal = replace(goal, family_id=family.id)
        if goal.end and goal.end < goal.start:
            raise HubbubError(
                f"A goal that starts on {goal.start} cannot end on {goal.end}. Check both dates."
            )
        for other in self.all(family):
            if replace(other, id=goal.id) == goal and (not known or other.id == known.id):
                return other
        values = asdict(goal) | {"hours": goal.hours.stretches}
        del values["id"]
        if not known:
            action = "set a goal"
        else:
            action = "ended a goal" if goal.end and replace(known, end=goal.end) == goal else "changed a goal"
        with self._gate.write(action, _subject(family, goal), revise=False) as connection:
            if known:
                connection.execute(schema.goals.update().where(_goals.id == goal.id).values(values))
            else:
                goal = replace(goal, id=connection.execute(schema.goals.insert(), values).lastrowid)
        return goal

    def remove(self, goal: Goal) -> None:
        self._gate.require(Permission.FOLLOW)
        goal = self.get(goal.id)
        subject = _subject(_family(self._gate, goal.family_id), goal)
        with self._gate.write("removed a goal", subject, revise=False) as connection:
            connection.execute(schema.goals.delete().where(_goals.id == goal.id))


@dataclass
class FamilyNotes:
    """They are in no record, export or report."""

    _gate: Gate

    def of(self, family: Family) -> str:
        self._gate.require(Permission.SUMMARIES)
        family = _family(self._gate, family.id)
        return self._gate.store.database.scalar(sa.select(_families.notes).where(_families.id == family.id))

    def write(self, family: Family, notes: str, *, replacing: str | None = None) -> None:
        """With `replacing`, it refuses to write over what someone else has saved since that was read."""
        self._gate.require(Permission.FOLLOW)
        family, notes = _family(self._gate, family.id), notes.strip()
        if len(notes) > LONGEST_NOTES:
            raise HubbubError(f"A family's notes hold up to {LONGEST_NOTES:,} characters. Shorten them.")
        if notes == self.of(family):
            return
        own = schema.families.update().where(_families.id == family.id).values(notes=notes)
        own = own if replacing is None else own.where(_families.notes == replacing)
        with self._gate.write("edited a family's notes", family.name, revise=False) as connection:
            if not connection.execute(own).rowcount:
                raise HubbubError("Someone has changed these notes meanwhile, so yours are not saved yet.")


def is_followed(gate: Gate, family: Family) -> bool:
    """Whether deleting the family would lose goals or notes."""
    has_goal = sa.exists().where(_goals.family_id == family.id)
    query = sa.select((_families.notes != "") | has_goal).where(_families.id == family.id)
    return bool(gate.store.database.scalar(query))


def _family(gate: Gate, family_id: int) -> Family:
    for family in Families(gate).all():
        if family.id == family_id:
            return family
    raise AccessError("There is no such family for you in this study.")


def _goal(row: sa.Row[Any]) -> Goal:
    hours = ClockHours(tuple((first, last) for first, last in row.hours))
    parsed: dict[str, Any] = {"hours": hours, "direction": Direction(row.direction)}
    return Goal(**row._asdict() | parsed)


def _subject(family: Family, goal: Goal) -> str:
    target = "" if goal.target is None else f" (target {goal.target:g})"
    until = f" until {goal.end}" if goal.end else ""
    return f"{family.name}: {goal.direction} {goal.measure}{target} at {goal.hours} from {goal.start}{until}"
