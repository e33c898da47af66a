"""A TV is a programme of speech, music and effects, played through a small loudspeaker."""

import numpy as np
from numpy.random import Generator

from core.audio.chunk import Samples
from core.simulation.acoustics import through_loudspeaker
from core.simulation.signals import add_at, at_level, count, faded
from core.simulation.sounds import SoundBank, excerpt, looped

VOICES = ("speech", "speech", "speech", "speech", "raised_voice", "child_speech")
BEDS = ("pop_music", "pop_music", "calm_music", "calm_music", "intense_music", "toy_music", "crowd")
EFFECTS = ("applause", "laughter", "crash", "siren", "traffic", "dog", "doorbell", "knock")


def programme(rng: Generator, bank: SoundBank, seconds: float) -> Samples:
    def draw(kinds: tuple[str, ...]) -> Samples:
        return bank.draw(rng, rng.choice([kind for kind in kinds if kind in bank.by_kind])).samples

    track, start = np.zeros(count(seconds), np.float32), 0
    while start < len(track):
        line = excerpt(rng, draw(VOICES), count(rng.uniform(1.5, 5)))
        add_at(track, at_level(line), start)
        start += len(line) + count(rng.uniform(-0.1, 0.25))
    if rng.random() < 0.9:
        track += at_level(looped(rng, draw(BEDS), len(track)), rng.uniform(-14, -3))
    for _ in range(rng.poisson(seconds / 8)):
        effect = faded(excerpt(rng, draw(EFFECTS), count(rng.uniform(0.5, 2))), 0.1)
        add_at(track, at_level(effect, rng.uniform(-10, -2)), int(rng.integers(len(track))))
    return through_loudspeaker(rng, track)
