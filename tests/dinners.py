"""A family that turns its TV off at dinner."""

from datetime import date, datetime, time, timedelta

from tests.scores import add_scored, runs

FIRST_DAY = date(2026, 4, 6)
BEFORE, AFTER = (18, 22, 20, 20), (2, 1, 3, 2)
START = FIRST_DAY + timedelta(len(BEFORE))


def add_dinner(study, day, tv_min, minutes=300, **details):
    """From 14:00, with TV and high chaos from 17:40, and TV also before and after 17:30 to 18:30."""
    levels = runs((1, 220), (3, tv_min), (1, 80 - tv_min))[: minutes * 12]
    tv = [(200 * 60, 210 * 60), (220 * 60, (220 + tv_min) * 60), (270 * 60, 290 * 60)]
    start = datetime.combine(FIRST_DAY + timedelta(day), time(14))
    return add_scored(study, levels, start, sounds={"tv": tv}, name=f"day {day}", **details)


def add_dinners(study, tv_minutes=BEFORE + AFTER, **details):
    return [add_dinner(study, day, minutes, **details) for day, minutes in enumerate(tv_minutes)]
