"""An invented trial of coaching: four families, their routines, and the days on which they were recorded."""

from datetime import date, datetime
from typing import NamedTuple

from core.data.visits import Timetable, Visit

SEED = 2026


class Household(NamedTuple):
    name: str
    timezone: str
    floor_dbfs: float
    routine: str  # "HH:MM activity" from which each activity runs; "+" joins two at once
    wears_sensors: bool = False


class Wearing(NamedTuple):
    family: Household
    start: datetime  # on the family's clock
    minutes: int
    notes: str
    changes: str = ""  # entries that this day adds to the routine, or replaces in it
    live_minutes: int | None = None  # after which the microphone is dead

    @property
    def routine(self) -> dict[str, list[str]]:
        """The activities, by the time at which they begin."""
        entries = f"{self.family.routine}, {self.changes}".strip(", ").split(", ")
        return {begins: names.split("+") for begins, names in map(str.split, entries)}


TIMETABLE = Timetable(visits=tuple(Visit(f"{months} months", months) for months in (3, 6, 9)))
ROSTER = """family,timezone,birth_date,arm,home,siblings
Alder,America/Chicago,2025-06-05,control,calm,0
Birch,America/New_York,2025-06-02,coached,TV on most of the day,0
Cedar,America/Chicago,2025-05-27,control,"busy, with a dog",2
Dogwood,Europe/London,2025-06-09,coached,sleep machine at every nap,0
"""
QUESTIONNAIRE = """family,visit,parent_stress,night_wakings
Alder,3 months,14,3
Alder,6 months,11,2
Alder,9 months,12,1
Birch,3 months,21,3
Birch,6 months,22,3
Birch,9 months,15,1
Cedar,3 months,27,4
Cedar,9 months,25,2
Dogwood,3 months,18,4
Dogwood,6 months,16,2
Dogwood,9 months,13,2
"""

ALDER = Household(
    "Alder",
    "America/Chicago",
    -61,
    "10:00 play, 10:50 story, 11:05 settling, 11:10 nap, 12:05 waking, 12:09 feed, 12:25 cooking, "
    "12:40 meal, 13:05 play, 13:25 waking, 13:28 feed, 13:40 pottering+laundry, 14:05 settling, 14:12 nap, "
    "15:30 waking, 15:33 feed, 15:50 visitor, 15:54 play, 16:20 play+dancing, 16:24 pottering, "
    "16:45 settling, 16:49 nap, 17:38 waking, 17:40 feed, 17:50 play, 18:02 pottering, 18:11 story, "
    "18:20 lullaby, 18:26 nap",
    wears_sensors=True,
)
BIRCH = Household(
    "Birch",
    "America/New_York",
    -59,
    "10:00 play+tv, 10:55 resting+tv, 11:20 settling, 11:25 nap, 12:15 waking, 12:18 feed+tv, 12:40 meal+tv, "
    "13:05 resting+loud_tv, 13:20 play+tv, 13:55 story, 14:10 settling, 14:16 nap, 15:25 waking, "
    "15:29 feed+tv, 15:50 pottering+tv, 16:30 vacuuming, 16:38 play, 17:00 resting+tv, 17:28 cooking, "
    "17:42 meal+tv, 18:04 resting+loud_tv, 18:11 play+tv, 18:22 story",
)
CEDAR = Household(
    "Cedar",
    "America/Chicago",
    -58,
    "10:00 play+siblings, 10:50 squabble, 10:55 feed, 11:10 settling, 11:16 nap, 11:55 waking, "
    "12:00 cooking+siblings, 12:20 meal+siblings, 12:45 play+dancing, 12:55 pottering+laundry, "
    "13:30 settling, 13:38 nap, 14:45 waking, 14:50 feed, 15:05 resting+tv, 15:35 play+siblings, "
    "16:05 squabble, 16:11 story, 16:30 visitor+siblings, 16:36 pottering, 17:05 play+siblings, "
    "17:34 squabble, 17:38 cooking+siblings, 17:50 meal+siblings, 18:04 bath, 18:12 story, 18:20 settling, "
    "18:23 nap",
)
DOGWOOD = Household(
    "Dogwood",
    "Europe/London",
    -60,
    "10:00 play, 10:40 settling+sleep_machine, 10:47 nap+sleep_machine, 11:35 waking+sleep_machine, "
    "11:40 feed, 11:52 vacuuming, 12:02 cooking+radio, 12:22 meal, 12:50 story, "
    "13:02 settling+sleep_machine, 13:10 nap+sleep_machine, 14:40 waking+sleep_machine, 14:44 feed, "
    "15:00 pottering, 15:20 cafe, 15:45 pottering+laundry, 16:05 visitor, 16:08 play, "
    "16:55 nap+sleep_machine, 17:42 waking+sleep_machine, 17:46 play, 17:56 cooking, 18:06 meal, "
    "18:20 resting+tv, 18:28 bath",
)

GOAL_FAMILY, GOAL_START = BIRCH, date(2025, 12, 15)
_NO_TV = "17:42 meal, 18:04 resting, 18:11 play"
_FRETFUL = "17:52 waking, 17:55 feed, 18:14 waking, 18:17 feed"


def _evening(
    family: Household, day: str, notes: str, changes: str = "", live_minutes: int | None = None
) -> Wearing:
    return Wearing(family, datetime.fromisoformat(f"{day} 17:30"), 60, notes, changes, live_minutes)


def _whole_day(family: Household, day: str, notes: str, changes: str = "") -> Wearing:
    return Wearing(family, datetime.fromisoformat(f"{day} 10:30"), 485, notes, changes)


# In the order of writing: a short one to look at first, then the whole days. Pages open on a family's
# latest session, so that is its whole day.
WEARINGS = (
    _evening(ALDER, "2025-09-03", "A short first visit.", "17:52 waking, 17:54 play")._replace(minutes=35),
    _whole_day(ALDER, "2026-03-03", "One parent at home."),
    _whole_day(BIRCH, "2026-03-06", "The TV stayed off at dinner.", f"{_NO_TV}, 18:19 play+tv"),
    _whole_day(CEDAR, "2026-03-02", "Both siblings at home."),
    _whole_day(DOGWOOD, "2026-03-04", "A trip to a cafe."),
    _evening(ALDER, "2025-12-09", "The washing machine ran.", "18:02 pottering+laundry"),
    _evening(BIRCH, "2025-08-29", "A fretful evening.", "17:34 waking, 17:38 cooking"),
    _evening(BIRCH, "2025-09-04", "A match was on TV.", "17:58 meal+loud_tv, 18:22 resting+tv, 18:25 story"),
    _evening(BIRCH, "2025-12-01", "A neighbour called.", "17:39 visitor+tv"),
    _evening(BIRCH, "2025-12-08", "An ordinary evening.", "18:18 story"),
    _evening(BIRCH, "2026-02-24", "The TV stayed off at dinner.", f"{_NO_TV}, 18:20 play+tv"),
    _evening(BIRCH, "2026-03-01", "The TV stayed off at dinner.", _NO_TV),
    _evening(CEDAR, "2025-08-30", "A birthday.", "17:41 play+dancing, 17:46 cooking+siblings"),
    _evening(DOGWOOD, "2025-09-10", "A fretful evening.", _FRETFUL),
    _evening(DOGWOOD, "2025-12-04", "The recorder was dropped.", live_minutes=8),
    _evening(DOGWOOD, "2025-12-11", "Recorded again, with another recorder.", "18:14 waking, 18:16 meal"),
)
