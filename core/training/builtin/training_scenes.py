"""How training's scenes differ from the tests': more variety, and the levels and turns of real days."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from core.audio.chunk import Samples
from core.simulation.composer import LAYOUTS, LENGTH, SHARES, Composer
from core.simulation.rubric import KINDS
from core.simulation.scene import Scene, Source
from core.simulation.signals import add_at, at_level, count, frame_power, gain, log_uniform, response
from core.simulation.sounds import Sound, SoundBank, excerpt

# Training dwells on what homes are full of, and on the many ways in which a sound is High.
TRAINING_SHARES = SHARES | {"cooking": 0.6, "weather": 1.2, "animal": 0.6, "hum": 6, "running_water": 4.5}
TRAINING_SHARES |= {
    "cry": 7,
    "child_speech": 10,
    "speech": 18,
    "babble": 4,
    "raised_voice": 3,
    "singing": 2.5,
}
TRAINING_SHARES |= {"crowd": 3.5, "children_playing": 3, "shouting": 3.5, "power_tool": 1.6, "siren": 1.6}
TRAINING_SHARES |= {"calm_music": 4.5, "instrument": 1.8, "electronic_music": 2, "drums": 2, "brass": 1.2}
TRAINING_SHARES |= {"crash": 2.5, "fire_alarm": 1.5, "traffic": 2, "tv": 4, "breathing": 0.6, "doorbell": 1}

NURSERY_SHARE, TALK_SHARE, TELEVISION_SHARE = 0.08, 0.08, 0.09
IN_THE_NURSERY = ("cry",) * 7 + ("speech", "speech", "child_speech", "babble", "rustle", "soft_taps")
WEARER = ("babble",) * 6 + ("fussing", "baby_laugh", "child_speech", "child_speech", "cry")
OVER_THE_TV = ("speech",) * 5 + ("babble", "babble", "child_speech", "cry", "dishes", "soft_taps")

# After LENA's levels in public recordings. Nothing is drawn on either side of a border that is volume alone.
WEARER_DBFS, ADULT_DBFS = (-33, -12), (-44, -17)
TV_DBFS, LOUD_TV_DBFS = (-55, -25), (-17, -11)
LOUD_FLOOR_DBFS, FAINTEST_STEADY_DBFS = (-56, -48.5), -45.5

RESONANCES_HZ = np.geomspace(80, 8000, 26)
DRONES = ("hum", "cooking", "vacuum", "room_tone")
DRONE_PEAK_DB = 9  # over its median


def true_to_kind(sounds: Sequence[Sound]) -> list[Sound]:
    """Without the machines that do not drone: Kitchen20's "fridge" is a door, and its "stove" an igniter."""

    def drones(sound: Sound) -> bool:
        power = frame_power(sound.samples)
        return bool(power.max() <= np.median(power) * gain(DRONE_PEAK_DB) ** 2)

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
        chance = self.rng.random()
        if chance < NURSERY_SHARE:
            return self._nursery()
        if chance < NURSERY_SHARE + TALK_SHARE:
            return self._talk()
        if chance < NURSERY_SHARE + TALK_SHARE + TELEVISION_SHARE:
            return self._television()
        return super().scene(layouts)

    def voices(self) -> Scene:
        """Only the hardest question, who speaks: an adult, a child, the TV, or one of them over the TV."""
        rng, chance = self.rng, self.rng.random()
        if chance < 0.45:
            return self._television(over_it=0.9, kinds=("speech",) * 5 + ("child_speech", "babble"))
        if chance < 0.6:
            return self._talk()
        kind = self._one_of(("speech", "child_speech"))
        return Scene((self.floor(), self.source(kind, rng.uniform(-44, -14), far=rng.random() < 0.5)))

    def floor(self, level_dbfs: float | None = None) -> Source:
        if level_dbfs is None and self.rng.random() < 0.18:
            level_dbfs = self.rng.uniform(*LOUD_FLOOR_DBFS)
        return super().floor(level_dbfs)

    def source(self, kind: str, level_dbfs: float, *, far: bool | None = None) -> Source:
        if kind == "tv" and TV_DBFS[1] < level_dbfs < LOUD_TV_DBFS[0]:
            level_dbfs = self.rng.uniform(-40, TV_DBFS[1])
        if KINDS[kind].steady and KINDS[kind].level > 0:
            level_dbfs = max(level_dbfs, FAINTEST_STEADY_DBFS)
        return super().source(kind, level_dbfs, far=far)

    def _one_of(self, kinds: Sequence[str]) -> str:
        return str(self.rng.choice([kind for kind in kinds if kind in self.bank.by_kind]))

    def _nursery(self) -> Scene:
        """A sleep machine runs for half of many days, and fussing is often barely above it."""
        machine_dbfs = self.rng.uniform(-46, -16)
        sound = self.source(self._one_of(IN_THE_NURSERY), min(machine_dbfs + self.rng.uniform(-2, 10), -9))
        return Scene((self.floor(), self.source("sleep_machine", machine_dbfs), sound))

    def _talk(self) -> Scene:
        """Turns of about a second: an adult with the wearer, who is the loudest, or with another adult."""
        rng = self.rng
        kinds = ("speech", self._one_of(WEARER) if rng.random() < 0.65 else "speech")
        sounds = [self.bank.draw(rng, kind) for kind in kinds]
        tracks, start, speaker = (
            np.zeros((2, LENGTH), np.float32),
            count(rng.uniform(0, 1.5)),
            rng.integers(2),
        )
        while start < LENGTH:
            turn = excerpt(rng, sounds[speaker].samples, count(log_uniform(rng, 0.4, 2)))
            add_at(tracks[speaker], at_level(turn, rng.uniform(-6, 0)), start)
            start += len(turn) + count(rng.uniform(-0.1, 0.7))
            speaker = 1 - speaker
        sources = [self.floor()]
        for sound, track in zip(sounds, tracks, strict=True):
            is_adult = sound.kind == "speech"
            level_dbfs = rng.uniform(*(ADULT_DBFS if is_adult else WEARER_DBFS))
            far = is_adult and rng.random() < 0.45
            sources.append(
                Source(sound.kind, self.placed(sound.kind, track, level_dbfs, far=far), sound.levels)
            )
        return Scene(tuple(sources))

    def _television(self, over_it: float = 0.4, kinds: Sequence[str] = OVER_THE_TV) -> Scene:
        """Often barely above the floor, and at times with the family heard over it."""
        rng, floor = self.rng, self.floor()
        tv_dbfs = rng.uniform(max(TV_DBFS[0], floor.level_dbfs + 4), TV_DBFS[1])
        sources = [floor, self.source("tv", tv_dbfs)]
        if rng.random() < over_it:
            level_dbfs = np.clip(tv_dbfs + rng.uniform(4, 20), -42, -12)
            sources.append(self.source(self._one_of(kinds), level_dbfs, far=rng.random() < 0.15))
        return Scene(tuple(sources))

    def _widest_speed(self, kind: str) -> float:
        """Machines and things that knock come in all sizes."""
        is_thing = KINDS[kind].tag in ("appliance", "percussive") and kind != "dog"
        return 1.5 if is_thing else super()._widest_speed(kind)
