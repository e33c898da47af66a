"""How a simulated scene is labelled, after Table 1 and section 3.3 of Khante et al.

A segment takes the highest level among the sounds heard in it. Three different medium sounds at once
are cacophony, which is high. Tags follow Khan et al.; a sound outside their seven classes has none.
"""

from collections.abc import Iterable
from typing import NamedTuple

CACOPHONY_SOUNDS = 3


class Kind(NamedTuple):
    tag: str | None
    level: int
    louder_from_dbfs: float | None = None  # from here the sound counts one level higher
    steady: bool = False  # a background, which any foreground sound outranks as the top tag

    def level_at(self, level_dbfs: float) -> int:
        return self.level + (self.louder_from_dbfs is not None and level_dbfs >= self.louder_from_dbfs)


# Only a TV's level depends on its volume, as in Table 1. Any other sound may be loud just because it is near.
# fmt: off
KINDS = {
    #                         tag            level
    "room_tone":        Kind("white_noise",  0, steady=True),
    "breathing":        Kind("white_noise",  0, steady=True),
    "sleep_machine":    Kind("white_noise",  1, steady=True),
    "weather":          Kind("white_noise",  1, steady=True),

    "babble":           Kind("child_voice",  1),
    "fussing":          Kind("child_voice",  2),
    "baby_laugh":       Kind("child_voice",  2),
    "child_speech":     Kind("child_voice",  2),
    "cry":              Kind("child_voice",  3),
    "child_scream":     Kind("child_voice",  3),
    "children_playing": Kind("child_voice",  3),

    "speech":           Kind("adult_speech", 1),
    "raised_voice":     Kind("adult_speech", 2),
    "laughter":         Kind("adult_speech", 2),
    "shouting":         Kind("adult_speech", 3),
    "crowd":            Kind("adult_speech", 3),

    "tv":               Kind("tv",           2, louder_from_dbfs=-21),

    "calm_music":       Kind("music",        1),
    "chimes":           Kind("music",        1),
    "singing":          Kind("music",        1),
    "instrument":       Kind("music",        2),
    "pop_music":        Kind("music",        2),
    "toy_music":        Kind("music",        2),
    "intense_music":    Kind("music",        3),
    "electronic_music": Kind("music",        3),
    "drums":            Kind("music",        3),
    "brass":            Kind("music",        3),

    "soft_taps":        Kind("percussive",   1),
    "knock":            Kind("percussive",   2),
    "dishes":           Kind("percussive",   2),
    "rattle":           Kind("percussive",   2),
    "dog":              Kind("percussive",   3),
    "crash":            Kind("percussive",   3),
    "applause":         Kind("percussive",   3),

    "hum":              Kind("appliance",    1, steady=True),
    "washer":           Kind("appliance",    1, steady=True),
    "cooking":          Kind("appliance",    1, steady=True),
    "pouring":          Kind("appliance",    1),
    "running_water":    Kind("appliance",    2, steady=True),
    "vacuum":           Kind("appliance",    2, steady=True),
    "doorbell":         Kind("appliance",    2),
    "alarm":            Kind("appliance",    2),
    "fire_alarm":       Kind("appliance",    3),
    "blender":          Kind("appliance",    3, steady=True),
    "power_tool":       Kind("appliance",    3, steady=True),

    "rustle":           Kind(None,           1),
    "snoring":          Kind(None,           1),
    "cough":            Kind(None,           1),
    "birds":            Kind(None,           1),
    "animal":           Kind(None,           2),
    "engine":           Kind(None,           2, steady=True),
    "traffic":          Kind(None,           3, steady=True),
    "crow":             Kind(None,           3),
    "siren":            Kind(None,           3),
}
# fmt: on

# High chaos that no single kind explains: a loud TV, or cacophony.
UPROAR = "uproar"
EVENTS = (*(name for name in KINDS if name != "room_tone"), UPROAR)


def chaos_level(simultaneous: Iterable[tuple[str, float]]) -> int:
    """The level of sounds heard at the same time, each given as (kind, level_dbfs)."""
    levels = [(kind, KINDS[kind].level_at(level_dbfs)) for kind, level_dbfs in simultaneous]
    if len({kind for kind, level in levels if level == 2}) >= CACOPHONY_SOUNDS:
        return 3
    return max((level for _, level in levels), default=0)
