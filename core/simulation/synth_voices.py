"""Synthesised cries, babble, laughs, screams and barks: a pulse train through resonances."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from core.audio.chunk import Samples
from core.simulation.signals import (
    RATE_HZ,
    Curve,
    at_level,
    count,
    equalised,
    log_uniform,
    noise,
    wander,
)

GRID_HZ = np.geomspace(100, 8000, 120)


def cry(rng: Generator) -> Samples:
    pitch_hz, size = rng.uniform(370, 560), rng.uniform(0.88, 1.15)

    def wail() -> Samples:
        contour = _contour(rng, rng.uniform(0.45, 1.6), pitch_hz, (0.8, 1.08, 1.12, 1.05, 0.75), 0.05)
        voice = _voice(rng, contour, np.array([1150, 2300, 3400, 5000]) * size, rough=rng.uniform(0, 0.5))
        gasp = noise(rng, rng.uniform(0.1, 0.25), (600, 1800, 3000, 8000), (-30, 0, 0, -25))
        pause = np.zeros(count(rng.uniform(0.05, 0.15)), np.float32)
        return np.concatenate([voice, pause, at_level(gasp * np.hanning(len(gasp)), rng.uniform(-28, -14))])

    return _series(rng, wail, (0.04, 0.3))


def child_scream(rng: Generator) -> Samples:
    pitch_hz = log_uniform(rng, 750, 1700)

    def shriek() -> Samples:
        contour = _contour(rng, rng.uniform(0.5, 1.8), pitch_hz, (0.7, 1.05, 1.05, 1, 0.75), 0.04)
        return _voice(rng, contour, [rng.uniform(1100, 1600), 2800, 4200], rough=rng.uniform(0.2, 0.9))

    return _series(rng, shriek, (0.3, 1.2))


def baby_laugh(rng: Generator) -> Samples:
    pitch_hz = rng.uniform(380, 620)

    def peal() -> Samples:
        def ha() -> Samples:
            contour = _contour(rng, rng.uniform(0.07, 0.15), pitch_hz, (1.05, 1.15, 0.85), 0.1)
            return _voice(rng, contour, [1000, 2400, 3800], rough=0.2, breath_db=-7)

        return _series(rng, ha, (0.06, 0.13), rng.uniform(0.7, 1.6))

    return _series(rng, peal, (0.2, 0.9))


def dog(rng: Generator) -> Samples:
    pitch_hz = log_uniform(rng, 240, 620)
    formants_hz = np.array([1.6, 3.2, 5.5]) * (pitch_hz * 0.5 + 220)

    def bark() -> Samples:
        contour = _contour(rng, rng.uniform(0.14, 0.26), pitch_hz, (0.75, 1.15, 1, 0.6), 0.06)
        voice = _voice(rng, contour, formants_hz, rough=0.7, breath_db=rng.uniform(-8, 0))
        return voice * np.exp(-np.linspace(0, 2.5, len(voice), dtype=np.float32))

    return _series(rng, lambda: _series(rng, bark, (0.12, 0.3), rng.uniform(0.3, 1.4)), (0.3, 1.1))


def _contour(rng: Generator, seconds: float, pitch_hz: float, shape: Sequence[float], spread: float) -> Curve:
    knots = np.array(shape) * np.exp(rng.normal(0, spread, len(shape)) + rng.normal(0, spread))
    curve = np.interp(np.linspace(0, len(shape) - 1, count(seconds)), np.arange(len(shape)), knots)
    return pitch_hz * curve * (1 + 0.02 * wander(rng, len(curve), 18) + 0.01 * wander(rng, len(curve), 150))


def _voice(
    rng: Generator,
    pitch_hz: Curve,
    formants_hz: Sequence[float] | Curve,
    rough: float,
    breath_db: float = -20,
) -> Samples:
    length = len(pitch_hz)
    half_phase = np.pi * np.cumsum(pitch_hz) / RATE_HZ
    harmonics = max(int(RATE_HZ / 2 / pitch_hz.max()), 1)
    pulses = np.sin((2 * harmonics + 1) * half_phase) / np.sin(half_phase) - 1
    source = at_level(pulses * (1 + 0.5 * rough * wander(rng, length, 220)))
    source += at_level(rng.standard_normal(length, np.float32), breath_db + 10 * rough)

    def vowel() -> Samples:
        centres_hz = np.array(formants_hz)[:, None] * np.exp(rng.normal(0, 0.1, (len(formants_hz), 1)))
        heights = 0.6 ** np.arange(len(centres_hz))[:, None]
        peaks = heights / (1 + ((GRID_HZ - centres_hz) / (120 + 0.08 * centres_hz)) ** 2)
        return equalised(source, GRID_HZ, 20 * np.log10(peaks.sum(axis=0)))

    progress = np.linspace(0, 1, length)
    envelope = np.sin(np.pi * progress).clip(0) ** 0.45 * np.exp(0.2 * wander(rng, length, 9))
    return at_level((vowel() * (1 - progress) + vowel() * progress) * envelope, rng.uniform(-4, 0))


def _series(
    rng: Generator, utter: Callable[[], Samples], pause_s: tuple[float, float], seconds: float = 5
) -> Samples:
    parts: list[Samples] = []
    while sum(map(len, parts)) < count(seconds):
        parts += [utter(), np.zeros(count(rng.uniform(*pause_s)), np.float32)]
    return np.concatenate(parts)
