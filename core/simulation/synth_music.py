"""Synthesised music: a tune over four chords, with or without a band."""

from functools import cache

import numpy as np
from numpy.random import Generator

from core.audio.chunk import Samples
from core.simulation.signals import RATE_HZ, add_at, at_level, count, faded, noise, ringing, times_s, wander

SECONDS = 12
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)


def calm_music(rng: Generator) -> Samples:
    beat_s, key_hz = rng.uniform(0.6, 1), rng.uniform(180, 300)
    return _tune(rng, beat_s, key_hz, decay_s=0.7) + at_level(_chords(rng, beat_s, key_hz / 2, 1.2), -2)


def toy_music(rng: Generator) -> Samples:
    """A bare, bright tune from a chip."""
    return np.tanh(_tune(rng, rng.uniform(0.25, 0.45), rng.uniform(450, 900), 0.15) * rng.uniform(0.5, 4))


def pop_music(rng: Generator) -> Samples:
    return _band(rng, rng.uniform(0.45, 0.65), drums_db=rng.uniform(-7, -1), drive=0.2)


def intense_music(rng: Generator) -> Samples:
    return _band(rng, rng.uniform(0.3, 0.43), drums_db=rng.uniform(3, 12), drive=rng.uniform(1, 5))


def drums(rng: Generator) -> Samples:
    return _drums(rng, rng.uniform(0.25, 0.65))


def brass(rng: Generator) -> Samples:
    """A trumpet: tongued notes that scoop up to pitch, and whose upper harmonics swell with the breath."""
    track, key_hz, start = np.zeros(count(SECONDS), np.float32), rng.uniform(200, 400), 0
    bell_hz, note_s = rng.uniform(1000, 1700), rng.uniform(0.2, 1.2)
    while start < len(track):
        time_s = times_s(note_s * rng.choice([0.5, 1, 1, 2]))
        pitch_hz = key_hz * 2 ** (rng.choice([*MAJOR_SCALE, 12, 16]) / 12)
        bend = 1 - 0.04 * np.exp(-time_s / 0.025) + 0.002 * wander(rng, len(time_s), 9)
        breath = (1 - np.exp(-time_s / 0.02)) * np.exp(0.1 * wander(rng, len(time_s), 3))
        numbers = np.arange(1, int(RATE_HZ / 2.05 / pitch_hz) + 1)[:, None]
        heights = numbers / (1 + (numbers * pitch_hz / bell_hz) ** rng.uniform(2.5, 3.5))
        phase = 2 * np.pi * pitch_hz * np.cumsum(bend) / RATE_HZ
        note = (heights * breath ** np.sqrt(numbers) * np.sin(numbers * phase)).sum(axis=0)
        add_at(track, faded(at_level(note), 0.015), start)
        start += len(note) + count(rng.exponential(0.06))
    return track


def _band(rng: Generator, beat_s: float, drums_db: float, drive: float) -> Samples:
    key_hz = rng.uniform(180, 330)
    parts = _tune(rng, beat_s, key_hz, 0.3) + _chords(rng, beat_s, key_hz / 2, 0.5)
    parts += _chords(rng, beat_s / 2, key_hz / 4, 0.25, notes=1)
    return at_level(np.tanh(parts * drive)) + at_level(_drums(rng, beat_s), drums_db)


class _Instrument:
    def __init__(self, rng: Generator, key_hz: float, decay_s: float) -> None:
        numbers = np.arange(1, 9)
        heights = rng.lognormal(0, 0.5, 8) / numbers ** rng.uniform(0.8, 1.8)

        @cache
        def note(degree: int) -> Samples:
            octave, step = divmod(degree, len(MAJOR_SCALE))
            return faded(
                ringing(key_hz * 2 ** (octave + MAJOR_SCALE[step] / 12) * numbers, heights, decay_s), 0.004
            )

        self.note = note


def _tune(rng: Generator, beat_s: float, key_hz: float, decay_s: float) -> Samples:
    instrument, track = _Instrument(rng, key_hz, decay_s), np.zeros(count(SECONDS), np.float32)
    start_s, degree = 0.0, 4
    while start_s < SECONDS:
        degree = int(np.clip(degree + rng.integers(-2, 3), 0, 9))
        add_at(track, instrument.note(degree) * rng.uniform(0.6, 1), count(start_s))
        start_s += beat_s * rng.choice([0.5, 0.5, 1, 1, 2])
    return at_level(track)


def _chords(rng: Generator, beat_s: float, key_hz: float, decay_s: float, notes: int = 3) -> Samples:
    instrument, track = _Instrument(rng, key_hz, decay_s), np.zeros(count(SECONDS), np.float32)
    roots = rng.permutation([0, 3, 4, 5])
    for beat, start_s in enumerate(np.arange(0, SECONDS, beat_s)):
        for voice in range(notes):
            add_at(
                track, instrument.note(int(roots[beat // 4 % 4]) + 2 * voice), count(start_s + 0.015 * voice)
            )
    return at_level(track)


def _drums(rng: Generator, beat_s: float) -> Samples:
    time_s = times_s(0.3)
    kick = (
        3
        * np.sin(2 * np.pi * np.cumsum(50 + 110 * np.exp(-time_s / 0.02)) / RATE_HZ)
        * np.exp(-time_s / 0.08)
    )
    snare = 1.5 * noise(rng, 0.3, (100, 220, 8000), (-15, 3, -8)) * np.exp(-time_s / rng.uniform(0.04, 0.1))
    hat = 0.5 * noise(rng, 0.3, (2000, 7000), (-30, 0)) * np.exp(-time_s / rng.uniform(0.015, 0.08))
    track = np.zeros(count(SECONDS), np.float32)
    for eighth, start_s in enumerate(np.arange(0, SECONDS, beat_s / 2)):
        extra = kick * (rng.random() < 0.2)
        add_at(track, hat + (kick, extra, snare, extra)[eighth % 4], count(start_s))
    return track
