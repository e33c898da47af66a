"""The hours of a goal: named routines, and times as people type them."""

import re
from datetime import date, datetime, time
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

from core.analysis.summaries.measures import measure
from core.analysis.summaries.selection import Scope, Selection
from core.data.goals import DAY_MIN, ClockHours
from core.data.records import Family
from core.errors import HubbubError
from core.formats.clock import stretch_until
from core.formats.spellings import parse_moment
from core.library.study import Study

MOST_STRETCHES = 6
_ANY_MIDNIGHT = datetime.combine(date(2001, 1, 1), time())


class Routine(NamedTuple):
    usual_hours: str  # until a family has its own
    phrases: dict[str, str]  # by language


ROUTINES = {
    "breakfast": Routine("07:30 to 08:15", {"en": "at breakfast", "es": "en el desayuno"}),
    "lunch": Routine("12:00 to 13:00", {"en": "at lunch", "es": "en el almuerzo"}),
    "dinner": Routine("17:30 to 18:30", {"en": "at dinner", "es": "en la cena"}),
    "meals": Routine("12:00 to 13:00, 17:30 to 18:30", {"en": "at meals", "es": "en las comidas"}),
    "playtime": Routine("10:00 to 11:00", {"en": "at playtime", "es": "a la hora de jugar"}),
    "nap": Routine("13:00 to 14:30", {"en": "at nap time", "es": "en la siesta"}),
    "bedtime": Routine("19:00 to 20:00", {"en": "at bedtime", "es": "a la hora de dormir"}),
    "night": Routine("20:00 to 06:00", {"en": "at night", "es": "por la noche"}),
}


def routine_named(name: str) -> str:
    """One of ROUTINES however it is capitalised, or else the family's own word."""
    name = " ".join(name.split())
    return name.lower() if name.lower() in ROUTINES else name


def usual_hours(study: Study, family: Family, routine: str) -> ClockHours | None:
    """Those of the family's latest goal for this routine. Without a routine, the daytime that it records."""
    if not routine:
        return _recorded_daytime(study, family)
    own = [goal for goal in study.goals.all(family) if goal.routine.casefold() == routine.casefold()]
    if own:
        return max(own, key=lambda goal: goal.id).hours
    return parse_hours(ROUTINES[routine].usual_hours) if routine in ROUTINES else None


def parse_hours(text: str, routine: str = "") -> ClockHours:
    """Such as "17:30 to 18:30", "7-8, 12-13" or "8 pm to 6 am"."""
    entries = [entry.strip() for entry in re.split(r"[,;\n]|\band\b", text) if entry.strip()]
    if not 0 < len(entries) <= MOST_STRETCHES:
        raise HubbubError(f"Give the hours as 1 to {MOST_STRETCHES} stretches, like 17:30 to 18:30.")
    hours = ClockHours(tuple(sorted(_stretch(entry, routine) for entry in entries)))
    if any(after[0] < before[1] for before, after in pairwise(sorted(hours.pieces))):
        raise HubbubError(f'The stretches in "{text}" overlap. Give each time once.')
    return hours


def _stretch(entry: str, routine: str) -> tuple[int, int]:
    try:
        first_text, last_text = map(str.strip, re.split(r"(?i)\bto\b|[-–—]", entry))
        start, end = datetime.combine(_ANY_MIDNIGHT, _time(first_text)), _time(last_text)
    except ValueError:
        raise HubbubError(f'"{entry}" is not a stretch of time. Write it like 17:30 to 18:30.') from None
    first = start.hour * 60 + start.minute
    if end == time():
        return first, DAY_MIN
    last = (
        stretch_until(start, end, ZoneInfo("UTC"), first_text, last_text)[1] - _ANY_MIDNIGHT
    ).total_seconds()
    if last // 60 == first:
        raise HubbubError(f'"{entry}" ends when it starts. Check both times.')
    is_evening = routine in ROUTINES and ROUTINES[routine].usual_hours >= "13"
    if is_evening and 0 < start.hour < 12 and re.fullmatch(r"[1-9]\d?([:.]\d\d)?", first_text):
        raise HubbubError(
            f'"{entry}" would put {routine} in the morning. Use the 24-hour clock, or add am or pm.'
        )
    return first, int(last // 60)


def _time(text: str) -> time:
    if digits := re.fullmatch(r"(\d\d?)(?:[:.h](\d\d))?", text):
        hour, minute = int(digits[1]), int(digits[2] or 0)
        return time() if (hour, minute) == (24, 0) else time(hour, minute)
    moment = parse_moment(text)
    if not isinstance(moment, time) or moment.tzinfo:
        raise ValueError(text)
    return moment


def _recorded_daytime(study: Study, family: Family) -> ClockHours:
    """From the first to the last hour that most of its days have nearly whole."""
    scope = Scope.of(study)
    counted = Selection.of(study, study.sessions.all(family), scope).counted.drop_nulls("date")
    whole = measure(counted, ["date", "hour"]).filter(pl.col("counted_min") >= 45)
    hours = whole.filter(pl.len().over("hour") > counted["date"].n_unique() / 2)["hour"].sort()
    first, last = (hours[0], hours[-1] + 1) if len(hours) else (scope.start_hour, scope.end_hour)
    return ClockHours(((first * 60, last * 60),))
