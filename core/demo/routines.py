"""Four invented families: what they do through the day, and what each activity sounds like."""

from datetime import datetime
from typing import NamedTuple

NEAR, FAR = False, True


class Layer(NamedTuple):
    """One kind of sound within an activity."""

    kind: str
    chance: float  # that it is heard in any one minute; 1 is without a break
    level_dbfs: float
    far: bool
    pause_s: float = 2  # the mean gap between repeats; 0 runs on


class Household(NamedTuple):
    name: str
    timezone: str
    attributes: dict[str, str]
    floor_dbfs: float
    routine: str  # "HH:MM activity" from which each activity runs; "+" joins two at once


class Visit(NamedTuple):
    family: Household
    start: datetime  # on the family's clock
    minutes: int
    notes: str
    labelled: bool = False
    changes: str = ""  # entries that this day adds to the routine


_BABY = (Layer("babble", 0.45, -25, NEAR, 4), Layer("rustle", 0.25, -38, NEAR, 6))
ACTIVITIES: dict[str, tuple[Layer, ...]] = {
    "nap": (Layer("rustle", 0.04, -42, NEAR, 20), Layer("speech", 0.05, -44, FAR, 5)),
    "sleep_machine": (Layer("sleep_machine", 1, -35, FAR),),
    "waking": (Layer("cry", 0.8, -15, NEAR, 1.5), Layer("speech", 0.6, -27, NEAR, 3)),
    "settling": (Layer("cry", 0.3, -18, NEAR, 3), Layer("speech", 0.5, -30, NEAR, 4)),
    "lullaby": (Layer("calm_music", 1, -33, FAR, 0),),
    "feed": (Layer("speech", 0.45, -30, NEAR, 6), Layer("rustle", 0.3, -40, NEAR, 8)),
    "story": (Layer("speech", 1, -25, NEAR, 0.7), Layer("babble", 0.2, -27, NEAR, 8)),
    "play": (
        *_BABY,
        Layer("speech", 0.85, -28, NEAR, 2),
        Layer("rattle", 0.25, -27, NEAR, 4),
        Layer("baby_laugh", 0.2, -21, NEAR, 5),
        Layer("toy_music", 0.15, -30, NEAR, 0),
        Layer("knock", 0.12, -30, NEAR, 6),
        Layer("cry", 0.03, -17, NEAR),
    ),
    "pottering": (*_BABY, Layer("speech", 0.55, -36, FAR, 3), Layer("soft_taps", 0.4, -38, FAR, 5)),
    "cooking": (
        *_BABY,
        Layer("hum", 1, -42, FAR),
        Layer("speech", 0.6, -30, FAR, 3),
        Layer("dishes", 0.5, -28, FAR, 4),
        Layer("running_water", 0.25, -30, FAR),
        Layer("alarm", 0.05, -28, FAR, 10),
        Layer("blender", 0.05, -20, FAR),
    ),
    "meal": (*_BABY, Layer("speech", 1, -28, NEAR, 2), Layer("dishes", 0.7, -30, NEAR, 5)),
    "bath": (
        Layer("running_water", 0.7, -27, NEAR),
        Layer("speech", 0.8, -24, FAR, 3),
        Layer("baby_laugh", 0.4, -20, NEAR, 4),
    ),
    "laundry": (Layer("washer", 1, -40, FAR),),
    "vacuuming": (Layer("vacuum", 1, -26, FAR), Layer("cry", 0.2, -16, NEAR)),
    "radio": (Layer("pop_music", 1, -33, FAR, 0),),
    "dancing": (Layer("intense_music", 1, -22, FAR, 0),),
    "tv": (Layer("tv", 1, -32, FAR, 0),),
    "loud_tv": (Layer("tv", 1, -18, FAR, 0),),
    "resting": (Layer("speech", 0.25, -30, NEAR, 6), Layer("babble", 0.2, -26, NEAR, 8)),
    "siblings": (
        Layer("child_speech", 0.9, -26, FAR, 2.5),
        Layer("knock", 0.25, -30, FAR, 5),
        Layer("child_scream", 0.1, -22, FAR, 6),
        Layer("dog", 0.06, -23, FAR, 3),
        Layer("crash", 0.06, -22, FAR, 30),
    ),
    "squabble": (
        Layer("children_playing", 0.8, -23, FAR, 0),
        Layer("shouting", 0.5, -19, FAR, 4),
        Layer("cry", 0.5, -15, NEAR),
    ),
    "visitor": (Layer("doorbell", 0.6, -26, FAR, 12), Layer("speech", 1, -30, FAR, 1)),
    "cafe": (Layer("crowd", 1, -27, FAR, 0), Layer("speech", 0.6, -23, NEAR, 4)),
}
ASLEEP = "nap"

CALM = Household(
    "Alder",
    "America/Chicago",
    {"home": "calm", "child_age_months": "4", "siblings": "0"},
    -61,
    "16:00 nap, 17:08 waking, 17:10 feed, 17:20 play, 17:32 pottering, 17:41 story, 17:50 lullaby, 17:56 nap",
)
TV_HOME = Household(
    "Birch",
    "America/New_York",
    {"home": "TV on most of the day", "child_age_months": "7", "siblings": "0"},
    -59,
    "16:00 resting+tv, 17:12 play+tv, 17:22 cooking, 17:33 meal+tv, 17:45 resting+loud_tv, 17:52 resting+tv",
)
BUSY = Household(
    "Cedar",
    "America/Chicago",
    {"home": "busy, with a dog", "child_age_months": "9", "siblings": "2"},
    -58,
    "16:00 play+siblings, 17:12 squabble, 17:16 cooking+siblings, 17:29 meal+siblings, 17:43 bath, "
    "17:52 story, 17:58 settling",
)
SLEEP_MACHINE = Household(
    "Dogwood",
    "Europe/London",
    {"home": "sleep machine at every nap", "child_age_months": "6", "siblings": "0"},
    -60,
    "09:00 meal, 09:25 play, 09:55 settling+sleep_machine, 10:02 nap+sleep_machine, "
    "11:05 waking+sleep_machine, 11:10 feed, 11:30 pottering+laundry, 11:55 vacuuming, 12:05 cooking+radio, "
    "12:25 meal, 12:50 story, 13:02 settling+sleep_machine, 13:10 nap+sleep_machine, "
    "14:40 waking+sleep_machine, 14:44 feed, 15:00 pottering, 15:20 cafe, 15:45 pottering, 16:05 visitor, "
    "16:08 play, 16:35 nap+sleep_machine, 17:14 waking+sleep_machine, 17:18 play, 17:30 cooking, 17:44 meal, "
    "18:05 resting+tv, 18:30 bath, 18:45 story, 18:55 lullaby, 19:02 settling+sleep_machine, "
    "19:08 nap+sleep_machine",
)

# In the order of writing: a short one to look at first, then a day for each family, the long one early.
VISITS = (
    Visit(BUSY, datetime(2026, 3, 2, 17, 5), 30, "A short first visit.", labelled=True),
    Visit(CALM, datetime(2026, 3, 3, 17, 4), 44, "One parent at home.", labelled=True),
    Visit(TV_HOME, datetime(2026, 3, 3, 17, 0), 55, "A match was on TV.", labelled=True),
    Visit(SLEEP_MACHINE, datetime(2026, 3, 4, 9, 20), 605, "A whole day, with a trip to a cafe."),
    Visit(BUSY, datetime(2026, 3, 9, 17, 0), 58, "Both siblings at home."),
    Visit(
        CALM, datetime(2026, 3, 10, 17, 5), 44, "The washing machine ran.", changes="17:30 pottering+laundry"
    ),
    Visit(TV_HOME, datetime(2026, 3, 10, 17, 4), 54, "A neighbour called.", changes="17:08 visitor+tv"),
    Visit(SLEEP_MACHINE, datetime(2026, 3, 11, 17, 0), 55, "Teething.", True, "17:23 waking, 17:39 settling"),
    Visit(
        BUSY, datetime(2026, 3, 14, 17, 3), 55, "A birthday.", changes="17:04 play+dancing, 17:36 squabble"
    ),
    Visit(CALM, datetime(2026, 3, 17, 17, 5), 44, "Music in the kitchen.", changes="17:31 cooking+radio"),
    Visit(TV_HOME, datetime(2026, 3, 17, 17, 0), 56, "The TV was off for a while.", changes="17:02 story"),
    Visit(SLEEP_MACHINE, datetime(2026, 3, 18, 16, 58), 55, "An ordinary evening."),
    # A fourth day, because a summary needs three earlier ones to call something a change.
    Visit(CALM, datetime(2026, 3, 24, 17, 4), 44, "A fretful evening.", changes="17:21 waking, 17:33 waking"),
)
