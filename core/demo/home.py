"""Turns a minute's activities into a scene."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from core.audio.chunk import Samples
from core.demo.activities import FAR, NEAR, Layer
from core.simulation.acoustics import room_response
from core.simulation.rubric import KINDS
from core.simulation.scene import Scene, Source
from core.simulation.signals import add_at, at_level, count, faded, gain
from core.simulation.sounds import Sound, SoundBank, looped

MINUTE_S = 60


class Home:
    """A family's room, machines and voices."""

    def __init__(self, rng: Generator, bank: SoundBank, floor_dbfs: float) -> None:
        self._bank, self._floor_dbfs = bank, floor_dbfs
        self._rooms = {NEAR: room_response(rng, 14), FAR: room_response(rng, 0)}
        self._machines = {kind: bank.draw(rng, kind) for kind in bank.by_kind if KINDS[kind].steady}
        self._heard: dict[tuple[int, bool], Samples] = {}

    def minute(self, rng: Generator, layers: Iterable[Layer]) -> Scene:
        sounding = [Layer("room_tone", 1, self._floor_dbfs, NEAR)]
        sounding += [layer for layer in layers if rng.random() < layer.chance]
        return Scene(tuple(Source(layer.kind, self._track(rng, layer)) for layer in sounding))

    def _track(self, rng: Generator, layer: Layer) -> Samples:
        track, steady = np.zeros(count(MINUTE_S), np.float32), KINDS[layer.kind].steady
        length = len(track) if layer.chance == 1 else count(rng.uniform(10, 25 + 35 * layer.chance))
        start = int(rng.integers(len(track) - length + 1))
        end = start + length
        level = gain(layer.level_dbfs + (0 if steady else rng.uniform(-2, 2)))
        if steady:
            samples = looped(rng, self._in_room(self._machines[layer.kind], layer.far) * level, length)
            add_at(track, samples if layer.chance == 1 else faded(samples, 0.3), start)
            return track
        while start < end:
            samples = self._in_room(self._bank.draw(rng, layer.kind), layer.far)
            add_at(track, samples * level, start)
            start += len(samples) + count(rng.exponential(layer.pause_s))
        return track

    def _in_room(self, sound: Sound, far: bool) -> Samples:
        key = id(sound), far
        if key not in self._heard:
            runs_on = KINDS[sound.kind].steady or KINDS[sound.kind].tag in ("tv", "music")
            length = len(sound.stored) + (0 if runs_on else count(0.2))
            self._heard[key] = at_level(fftconvolve(sound.samples, self._rooms[far])[:length])
        return self._heard[key]
