"""A study's planned visits, and a child's age."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from functools import lru_cache

from dateutil.relativedelta import relativedelta

from core.data.attributes import words_of

DAYS_PER_MONTH = 365.25 / 12
NO_VISIT = "none"  # as a session's own `visit`: it belongs to none, whatever its date

_UNIT_SPELLINGS = {"m": "months?|mos?|mths?|mes(?:es)?", "w": "weeks?|wks?", "d": "days?", "y": "years?|yrs?"}


class Basis(StrEnum):
    AGE = "age"
    ENROLMENT = "enrolment"


class Unit(StrEnum):
    MONTHS = "months"
    WEEKS = "weeks"
    DAYS = "days"


@dataclass(frozen=True)
class Visit:
    name: str
    after: float  # birth or enrolment
    unit: Unit = Unit.MONTHS
    days_early: int = 14
    days_late: int = 14

    @property
    def after_days(self) -> float:
        return self.after * {Unit.MONTHS: DAYS_PER_MONTH, Unit.WEEKS: 7, Unit.DAYS: 1}[self.unit]

    @property
    def time_text(self) -> str:
        return f"{self.after:g} {self.unit.removesuffix('s') if self.after == 1 else self.unit}"

    def target(self, origin: date) -> date:
        """Whole months are the calendar's, as families and coordinators count them."""
        return _target(self, origin)

    def window(self, origin: date) -> tuple[date, date]:
        """Its first and its last day."""
        target = self.target(origin)
        return target - timedelta(self.days_early), target + timedelta(self.days_late)


@dataclass(frozen=True)
class Timetable:
    basis: Basis = Basis.AGE
    visits: tuple[Visit, ...] = ()  # in order

    @property
    def names(self) -> list[str]:
        return [visit.name for visit in self.visits]

    def named(self, text: str) -> str | None:
        """The visit that a table or a person means: "6 months" for "6_months_arm_1", "Month 6" or "6"."""
        return same_visit(text, self.names)

    def visit_of(self, own: str | None, origin: date | None, day: date | None) -> str | None:
        """The one that a session names itself, or else the nearest whose window holds its day."""
        if own and own.casefold() == NO_VISIT:
            return None
        if not self.visits:
            return own or None
        if own and (named := self.named(own)):
            return named
        if origin is None or day is None:
            return None
        holding = [one for one in self.visits if (window := one.window(origin))[0] <= day <= window[1]]
        return min(holding, key=lambda one: abs(one.target(origin) - day)).name if holding else None


@dataclass(frozen=True)
class Course:
    """One family's dates in the study."""

    origin: date | None  # the birth or the enrolment, whichever the visits count from
    birth: date | None
    enrolled: date | None
    has_left: bool
    left_on: date | None
    given_up: frozenset[str]  # visits marked as missed


def same_visit(text: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is `text` in another spelling."""
    names, key = list(names), visit_key(text)
    if text in names:
        return text
    alike = [name for name in names if visit_key(name) == key] or [
        name for name in names if key.isdecimal() and re.findall(r"\d+", visit_key(name)) == [key]
    ]
    return alike[0] if len(alike) == 1 else None


@lru_cache(1024)
def visit_key(text: str) -> str:
    """Equal for the spellings of one visit, REDCap's raw and labelled ones among them."""
    words = re.sub(r"(?<=\d)(?=[^\W\d])", " ", words_of(without_arm(text)))
    words = re.sub(r"\b(?:visit|follow ?up|v)\b", "", words).strip() or words
    for letter, spellings in _UNIT_SPELLINGS.items():
        words = re.sub(rf"\b(?:{spellings})\b", letter, words)
    words = re.sub(r"^([mwdy]) (\d+)$", r"\2 \1", words)
    return re.sub(r"\b0+(?=\d)", "", words)


def without_arm(event: str) -> str:
    """REDCap ends an event's name with "_arm_1", and its label with "(Arm 1: Control)"."""
    return re.sub(r"(?i)_arm_\d+[a-z]?$|\s*\(arm \d+:.*\)$", "", event)


def local_today() -> date:
    return datetime.now().astimezone().date()


def age_in_months(birth: date, day: date) -> float | None:
    """Right to a tenth of a month, and no better: it counts from the middle of a fixed run of three days.

    Exact ages, even rounded ones, would give the very day away once a few stood beside their dates.
    """
    if day < birth:
        return None
    return round(max(day.toordinal() - (birth.toordinal() // 3 * 3 + 1), 0) / DAYS_PER_MONTH, 1)


@lru_cache(16384)
def _target(visit: Visit, origin: date) -> date:
    if visit.unit == Unit.MONTHS and visit.after == int(visit.after):
        return origin + relativedelta(months=int(visit.after))
    return origin + timedelta(round(visit.after_days))
