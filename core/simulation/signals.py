"""Levels, filters and noise at the models' sample rate."""

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from core.audio.chunk import MODEL_RATE_HZ as RATE_HZ
from core.audio.chunk import Samples

FRAMES_PER_S = 10
FRAME = RATE_HZ // FRAMES_PER_S
ACTIVE_RANGE_DB = 15  # frames this close to the loudest are the sound; the rest are its pauses and tail

Curve = NDArray[np.float64]


def gain(db: float) -> np.float32:
    return np.float32(10 ** (db / 20))


def count(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def times_s(seconds: float) -> Curve:
    return np.arange(count(seconds)) / RATE_HZ


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def frame_power(samples: Samples) -> Samples:
    """The mean square of each tenth of a second."""
    frames = np.pad(samples, (0, -len(samples) % FRAME)) if len(samples) % FRAME else samples
    frames = frames.reshape(-1, FRAME)
    return np.einsum("ij,ij->i", frames, frames) / FRAME


def active_dbfs(samples: Samples) -> float:
    """The level while the sound is sounding, whatever its pauses."""
    power = frame_power(samples)
    return float(10 * np.log10(power[power >= power.max() * gain(-ACTIVE_RANGE_DB) ** 2].mean() + 1e-20))


def at_level(samples: NDArray[np.floating], level_dbfs: float = 0) -> Samples:
    single = samples.astype(np.float32, copy=False)
    return single * gain(level_dbfs - active_dbfs(single))


def at_speed(samples: Samples, speed: float) -> Samples:
    """Played faster or slower, which moves pitch and resonances together."""
    return soxr.resample(samples, round(RATE_HZ * speed, -2), RATE_HZ, "LQ")


def add_at(track: NDArray[np.floating], sound: NDArray[np.floating], start: int) -> None:
    """Adds whatever part of the sound falls within the track."""
    first, last = max(start, 0), min(start + len(sound), len(track))
    if first < last:
        track[first:last] += sound[first - start : last - start]


def faded(samples: Samples, fade_s: float = 0.02) -> Samples:
    ramp = np.linspace(0, 1, min(count(fade_s), len(samples) // 2), dtype=np.float32)
    result = samples.copy()
    result[: len(ramp)] *= ramp
    result[len(result) - len(ramp) :] *= ramp[::-1]
    return result


def response(length: int, points_hz: ArrayLike, points_db: ArrayLike) -> Samples:
    """Gains for the real FFT of `length` samples, on straight lines in dB over log frequency."""
    octaves = np.log2(np.maximum(fft.rfftfreq(length, 1 / RATE_HZ), 1))
    curve_db = np.interp(octaves, np.log2(points_hz), np.asarray(points_db, float)).astype(np.float32)
    return np.exp(curve_db * np.float32(np.log(10) / 20))


def equalised(samples: NDArray[np.floating], points_hz: ArrayLike, points_db: ArrayLike) -> Samples:
    length = fft.next_fast_len(len(samples), real=True)
    spectrum = fft.rfft(samples.astype(np.float32), length) * response(length, points_hz, points_db)
    return fft.irfft(spectrum, length)[: len(samples)]


def noise(rng: Generator, seconds: float, points_hz: ArrayLike, points_db: ArrayLike) -> Samples:
    """Noise of a given colour at 0 dBFS."""
    return at_level(equalised(rng.standard_normal(count(seconds), np.float32), points_hz, points_db))


def wander(rng: Generator, length: int, changes_per_s: float) -> Curve:
    """A slow random curve of about unit size."""
    knots = rng.standard_normal(int(length / RATE_HZ * changes_per_s) + 2)
    return np.interp(np.arange(length) * (changes_per_s / RATE_HZ), np.arange(len(knots)), knots)


def ringing(partials_hz: ArrayLike, heights: ArrayLike, decay_s: float) -> Samples:
    """Struck partials that die away, the higher ones sooner."""
    hz, time_s = np.asarray(partials_hz, np.float32)[:, None], times_s(min(6 * decay_s, 3)).astype(np.float32)
    partials = np.sin(2 * np.pi * hz * time_s) * np.exp(-time_s * np.sqrt(hz / hz[0]) / float(decay_s))
    return (np.asarray(heights, np.float32) * (hz[:, 0] < RATE_HZ / 2)) @ partials
