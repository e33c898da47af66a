"""How training's scenes differ from the test's, which stay as they were fixed before any tuning."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from core.audio.chunk import Samples
from core.simulation.composer import LAYOUTS, LENGTH, SHARES, Composer
from core.simulation.rubric import KINDS
from core.simulation.scene import Scene
from core.simulation.signals import frame_power, gain, response
from core.simulation.sounds import Sound, SoundBank

# Training dwells on what homes are full of, and less on outdoor sounds that pass for a fan or a tap.
TRAINING_SHARES = SHARES | {"traffic": 0.6, "cooking": 0.5, "weather": 0.7, "animal": 0.6, "power_tool": 0.7}
TRAINING_SHARES |= {"hum": 7, "running_water": 4.5, "crowd": 3.5, "doorbell": 1.5, "calm_music": 4.5}
TRAINING_SHARES |= {"cry": 7, "child_speech": 12, "speech": 18}

NURSERY_SHARE = 0.09
IN_THE_NURSERY = ("cry",) * 7 + ("speech", "speech", "child_speech", "rustle", "soft_taps")
RESONANCES_HZ = np.geomspace(80, 8000, 26)
DRONES = ("hum", "cooking", "vacuum")
DRONE_PEAK_DB = 9  # over its median


def true_to_kind(sounds: Sequence[Sound]) -> list[Sound]:
    """Without the machines that do not drone: Kitchen20's "fridge" is a door, and its "stove" an igniter."""

    def drones(sound: Sound) -> bool:
        power = frame_power(sound.samples)
        return power.max() <= np.median(power) * gain(DRONE_PEAK_DB) ** 2

    return [sound for sound in sounds if sound.kind not in DRONES or drones(sound)]


class TrainingComposer(Composer):
    """Varies each recording further, since there are only a few dozen of most kinds."""

    def __init__(self, bank: SoundBank, rng: Generator, rooms: Sequence[Samples]) -> None:
        super().__init__(bank, rng, rooms, TRAINING_SHARES)
        self._colourings += [
            plain * response(LENGTH, RESONANCES_HZ, rng.normal(0, rng.uniform(1, 5), len(RESONANCES_HZ)))
            for plain in self._colourings
        ]

    def scene(self, layouts: Mapping[str, float] = LAYOUTS) -> Scene:
        return self._nursery() if self.rng.random() < NURSERY_SHARE else super().scene(layouts)

    def _nursery(self) -> Scene:
        """A sleep machine runs for half of many days, and fussing is often barely above it."""
        rng = self.rng
        kind = rng.choice([kind for kind in IN_THE_NURSERY if kind in self.bank.by_kind])
        machine_dbfs = rng.uniform(-46, -16)
        sound = self.source(kind, min(machine_dbfs + rng.uniform(-2, 10), -9))
        return Scene((self.floor(), self.source("sleep_machine", machine_dbfs), sound))

    def _widest_speed(self, kind: str) -> float:
        """Machines and things that knock come in all sizes."""
        is_thing = KINDS[kind].tag in ("appliance", "percussive") and kind != "dog"
        return 1.5 if is_thing else super()._widest_speed(kind)
