"""Composes random five-second scenes. Every kind of sound meets the same rooms, colours and recorders."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft

from core.audio.chunk import Samples
from core.data.vocabulary import SEGMENT_S
from core.simulation.acoustics import ROOM_S, colouring, room_response
from core.simulation.rubric import KINDS
from core.simulation.scene import Scene, Source
from core.simulation.signals import add_at, at_level, at_speed, count, log_uniform
from core.simulation.sounds import Sound, SoundBank, excerpt, looped

# How often each kind is drawn. The rest of the rubric's kinds count 1.
SHARES = {
    "room_tone": 0,
    "breathing": 0,
    "rustle": 0.7,
    "sleep_machine": 4,
    "weather": 1,
    "cry": 7,
    "child_speech": 9,
    "babble": 1.5,
    "child_scream": 1.5,
    "children_playing": 1.2,
    "speech": 15,
    "raised_voice": 2,
    "shouting": 2.5,
    "laughter": 1.2,
    "crowd": 3,
    "tv": 4,
    "calm_music": 4,
    "pop_music": 5,
    "intense_music": 2,
    "chimes": 0.4,
    "soft_taps": 4,
    "knock": 2.5,
    "dishes": 2.5,
    "crash": 2,
    "dog": 2,
    "rattle": 0.6,
    "hum": 5,
    "washer": 1.5,
    "running_water": 3.5,
    "vacuum": 2.5,
    "blender": 1.5,
    "doorbell": 1.2,
    "alarm": 1.2,
    "pouring": 0.7,
    "cough": 0.6,
    "birds": 0.6,
    "crow": 0.6,
    "traffic": 1.5,
    "fussing": 0.7,
    "snoring": 0.3,
    "engine": 0.5,
}
LAYOUTS = {"empty": 0.09, "single": 0.53, "over_background": 0.21, "overlapping": 0.17}
BACKGROUNDS = ("sleep_machine",) * 5 + ("hum", "hum", "washer", "weather", "running_water", "vacuum")
STIRS = ("soft_taps", "rustle", "knock", "birds")  # too faint to count, they are part of a quiet room
VOICES = ("speech", "raised_voice", "shouting", "laughter", "child_speech", "singing")
CONTINUOUS: tuple[str, ...] = (
    "tv",
    "crowd",
    "children_playing",
    "calm_music",
    "pop_music",
    "intense_music",
    "toy_music",
)
CONTINUOUS += ("electronic_music",)

FLOOR_DBFS = (-74, -52)
SOUND_DBFS = (-48, -12)
PATHS = 96  # rooms at each distance, and twice as many colourings, prepared once
LENGTH = count(ROOM_S + SEGMENT_S)  # the first second is a lead-in for the room's tail


class Composer:
    def __init__(
        self,
        bank: SoundBank,
        rng: Generator,
        rooms: Sequence[Samples] = (),
        shares: Mapping[str, float] = SHARES,
    ) -> None:
        self.bank, self.rng, self._shares = bank, rng, shares
        self._near = [fft.rfft(room_response(rng, rng.uniform(6, 24), rooms), LENGTH) for _ in range(PATHS)]
        self._far = [fft.rfft(room_response(rng, rng.uniform(-10, 4), rooms), LENGTH) for _ in range(PATHS)]
        self._colourings = [colouring(rng, LENGTH) for _ in range(2 * PATHS)]

    def scene(self, layouts: Mapping[str, float] = LAYOUTS) -> Scene:
        rng, floor = self.rng, self.floor()
        layout = rng.choice(list(layouts), p=list(layouts.values()))
        level_dbfs = rng.uniform(max(SOUND_DBFS[0], floor.level_dbfs + 8), SOUND_DBFS[1])
        sources = [floor]
        if layout == "empty" and "breathing" in self.bank.by_kind and rng.random() < 0.2:
            sources.append(self.source("breathing", rng.uniform(-62, -49)))
        elif layout == "single":
            sources.append(self.source(self.kind(), level_dbfs))
        elif layout == "over_background":
            background_dbfs = rng.uniform(-47, -20)
            above_db = rng.triangular(-4, 0, 24)
            sources.append(self.source(self.background(), background_dbfs))
            sources.append(self.source(self.kind(foreground=True), min(background_dbfs + above_db, -9)))
        elif layout == "overlapping":
            overlapping = rng.choice([2, 3, 4], p=[0.65, 0.25, 0.1])
            levels_dbfs = np.maximum(level_dbfs - rng.uniform(0, 10, overlapping), SOUND_DBFS[0])
            sources += [self.source(self.kind(), each_dbfs) for each_dbfs in levels_dbfs]
        if layout != "empty" and "rustle" in self.bank.by_kind and rng.random() < 0.08:
            sources.append(self.source("rustle", max(sources[-1].level_dbfs - rng.uniform(0, 12), -50)))
        return Scene(tuple(sources))

    def kind(self, *, foreground: bool = False) -> str:
        kinds = [kind for kind in self.bank.by_kind if not (foreground and KINDS[kind].steady)]
        shares = np.array([self._shares.get(kind, 1) for kind in kinds])
        return kinds[self.rng.choice(len(kinds), p=shares / shares.sum())]

    def background(self) -> str:
        return str(self.rng.choice([kind for kind in BACKGROUNDS if kind in self.bank.by_kind]))

    def floor(self, level_dbfs: float | None = None) -> Source:
        """A quiet room: the recorder's own noise, or a machine so far off that nobody would notice it."""
        rng = self.rng
        kind = "hum" if "hum" in self.bank.by_kind and rng.random() < 0.12 else "room_tone"
        if level_dbfs is None:
            level_dbfs = rng.uniform(*FLOOR_DBFS) if rng.random() < 0.93 else rng.uniform(-110, FLOOR_DBFS[0])
            level_dbfs -= 4 * (kind == "hum")
        samples = looped(rng, self.bank.draw(rng, kind).samples, count(SEGMENT_S))
        samples = at_level(samples, level_dbfs)
        if rng.random() < 0.15 and (stir := rng.choice(STIRS)) in self.bank.by_kind:
            samples += self.source(stir, min(level_dbfs + rng.uniform(-6, 6), -56)).samples
        return Source("room_tone", samples)

    def source(self, kind: str, level_dbfs: float, *, far: bool | None = None) -> Source:
        sound = self.bank.draw(self.rng, kind)
        return Source(str(kind), self.placed(kind, self._dry(sound), level_dbfs, far=far), sound.levels)

    def placed(self, kind: str, dry: Samples, level_dbfs: float, *, far: bool | None = None) -> Samples:
        """LENGTH samples of a dry sound, as the last five seconds reach the recorder."""
        rng = self.rng
        if far is None:
            far = kind == "tv" or (kind not in ("rustle", "breathing") and rng.random() < 0.3)
        spectrum = fft.rfft(dry)
        if rng.random() < 0.85:
            spectrum *= self._colourings[rng.integers(len(self._colourings))]
        if far or rng.random() < 0.55:
            spectrum *= (self._far if far else self._near)[rng.integers(PATHS)]
        return at_level(fft.irfft(spectrum)[count(ROOM_S) :], level_dbfs)

    def _widest_speed(self, kind: str) -> float:
        """A large change of speed would turn an adult into a child, or the reverse."""
        return 1.07 if kind in VOICES else 1.25

    def _dry(self, sound: Sound) -> Samples:
        rng, kind, samples = self.rng, sound.kind, sound.samples
        widest = self._widest_speed(kind)
        speed = log_uniform(rng, 1 / widest, widest) if rng.random() < 0.7 else 1
        if KINDS[kind].steady or (kind in CONTINUOUS and rng.random() < 0.92):
            samples = looped(rng, samples, int(LENGTH * speed * 1.01))
            return (samples if speed == 1 else at_speed(samples, speed))[:LENGTH]

        seconds = log_uniform(rng, 0.6, 3) if rng.random() < 0.3 else SEGMENT_S
        samples = excerpt(rng, samples, count(seconds * speed))
        samples = samples if speed == 1 else at_speed(samples, speed)
        track = np.zeros(LENGTH, np.float32)
        start = count(ROOM_S) + int(rng.integers(max(count(SEGMENT_S) - len(samples), 1)))
        add_at(track, samples, start)
        if seconds == SEGMENT_S and rng.random() < 0.4:  # a short sound may come again
            side = int(rng.choice([-1, 1]))
            add_at(track, samples, start + side * (len(samples) + count(rng.uniform(0, 0.8))))
        return track
