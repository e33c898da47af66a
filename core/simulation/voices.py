"""Turns one voice into another: a lively parent, a younger child, a shout.

Pitch, resonances and pace change independently, by pitch-synchronous overlap-add. Adults and children
both go through it, so that its artefacts mark neither.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import median_filter

from core.audio.chunk import Samples
from core.simulation.signals import RATE_HZ, Curve, add_at, at_level, at_speed, equalised, wander

HOP, WINDOW = 160, 640
LOWEST_HZ, HIGHEST_HZ = 70, 600
UNVOICED_STEP = 80
WOMAN_FROM_HZ = 170


class Manner(NamedTuple):
    """Ranges to draw from."""

    pitch_hz: tuple[float, float]  # the new median
    resonance: tuple[float, float]  # formant frequencies, as a factor
    duration: tuple[float, float]  # as a factor
    melody_octaves: tuple[float, float]  # added sing-song
    strain: bool = False


# fmt: off
MANNERS = {
    "lively woman":      Manner((210, 360), (0.95, 1.05), (0.85, 1.35), (0.10, 0.35)),
    "lively man":        Manner((120, 230), (0.95, 1.06), (0.85, 1.35), (0.10, 0.35)),
    "younger child":     Manner((240, 400), (1.02, 1.18), (0.65, 1.10), (0.00, 0.25)),
    "low child":         Manner((200, 270), (0.98, 1.08), (0.65, 1.00), (0.00, 0.15)),
    "woman as child":    Manner((240, 380), (1.26, 1.44), (0.95, 1.35), (0.00, 0.20)),
    "child as infant":   Manner((320, 460), (1.26, 1.46), (1.20, 2.00), (0.05, 0.20)),
    "woman as infant":   Manner((320, 460), (1.55, 1.75), (1.40, 2.20), (0.05, 0.20)),
    "woman shouting":    Manner((340, 620), (1.00, 1.10), (1.00, 1.70), (0.00, 0.08), strain=True),
    "man shouting":      Manner((230, 400), (1.00, 1.10), (1.00, 1.70), (0.00, 0.08), strain=True),
    "child screaming":   Manner((550, 1100), (1.05, 1.30), (1.20, 2.20), (0.00, 0.12), strain=True),
}
# fmt: on


def pitch_track_hz(samples: Samples) -> Curve:
    """The pitch every 10 ms, by autocorrelation, and 0 where there is none."""
    window = np.hanning(WINDOW).astype(np.float32)
    frames = sliding_window_view(np.pad(samples, WINDOW // 2), WINDOW)[::HOP] * window
    below_1500_hz = np.abs(fft.rfft(frames, 1024)[:, :96]) ** 1.2
    correlation = fft.irfft(below_1500_hz, 1024)
    lags = np.arange(RATE_HZ // HIGHEST_HZ, RATE_HZ // LOWEST_HZ)
    past_first_dip = np.minimum.accumulate(correlation, axis=1)[:, lags] < 0
    strength = correlation[:, lags] * past_first_dip / (correlation[:, :1] + 1e-12)
    voiced = (strength.max(axis=1) > 0.3) & (correlation[:, 0] > correlation[:, 0].max() * 0.03)
    return median_filter(np.where(voiced, RATE_HZ / lags[strength.argmax(axis=1)], 0), 5)


def median_pitch_hz(samples: Samples) -> float:
    return _median_voiced(pitch_track_hz(samples))


def revoiced(rng: Generator, samples: Samples, manner: Manner) -> Samples:
    resonance = rng.uniform(*manner.resonance)
    track_hz = pitch_track_hz(samples) * resonance
    samples = at_speed(samples, resonance)
    stretch = rng.uniform(*manner.duration) * resonance
    ratio = rng.uniform(*manner.pitch_hz) / _median_voiced(track_hz)

    marks, periods = _pitch_marks(samples, track_hz, resonance)
    result = np.zeros(int(len(samples) * stretch), np.float32)
    melody = ratio * 2 ** (wander(rng, len(result), 3) * rng.uniform(*manner.melody_octaves))
    position = 0.0
    while position < len(result):
        index = min(int(np.searchsorted(marks, position / stretch)), len(marks) - 1)
        if period := periods[index]:
            step = max(period / melody[int(position)], 8) * (
                1 + rng.normal(0, 0.02 if manner.strain else 0.005)
            )
            centre, reach = marks[index], int(min(period, 1.6 * step))
        else:  # a jittered centre keeps a stretched hiss from buzzing
            centre, reach, step = (
                int(position / stretch) + rng.integers(-40, 40),
                UNVOICED_STEP,
                UNVOICED_STEP,
            )
        if reach <= centre < len(samples) - reach:
            grain = samples[centre - reach : centre + reach + 1] * _grain_window(reach)
            add_at(result, grain, round(position) - reach)
        position += step
    return _strained(rng, result) if manner.strain else result


@cache
def _grain_window(reach: int) -> Samples:
    return np.hanning(2 * reach + 1).astype(np.float32)


def _median_voiced(track_hz: Curve) -> float:
    return float(np.median(track_hz[track_hz > 0])) if track_hz.any() else WOMAN_FROM_HZ


def _pitch_marks(samples: Samples, track_hz: Curve, speed: float) -> tuple[np.ndarray, list[float]]:
    """One mark on each period's peak, with that period in samples (0 where unvoiced)."""
    marks, periods, position = [], [], 0
    while position < len(samples):
        pitch_hz = track_hz[min(round(position * speed / HOP), len(track_hz) - 1)]
        period = RATE_HZ / pitch_hz if pitch_hz else 0
        if period:
            first = max(position - int(period / 5), 0)
            position = first + int(samples[first : position + int(period / 5) + 1].argmax())
        marks.append(position)
        periods.append(period)
        position += round(period) or UNVOICED_STEP
    return np.array(marks), periods


def _strained(rng: Generator, samples: Samples) -> Samples:
    """Vocal effort moves energy up from the fundamental, and flattens the loudness."""
    bright = equalised(samples, (300, 1000, 3000, 8000), (-rng.uniform(6, 14), 0, rng.uniform(0, 6), -6))
    return np.tanh(at_level(bright) * rng.uniform(0.3, 1))
