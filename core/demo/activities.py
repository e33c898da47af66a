"""What each household activity sounds like."""

from typing import NamedTuple

NEAR, FAR = False, True


class Layer(NamedTuple):
    """One kind of sound within an activity."""

    kind: str
    chance: float  # that it is heard in any one minute; 1 is without a break
    level_dbfs: float
    far: bool
    pause_s: float = 2  # the mean gap between repeats; 0 runs on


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
