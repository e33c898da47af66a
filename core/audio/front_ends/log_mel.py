"""The built-in models' front end: one 64 x 64 log-mel patch per second of 16 kHz audio."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.audio.chunk import MODEL_RATE_HZ, Samples
from core.audio.front_ends.mel_filters import mel_filters

FRONT_END = "log-mel-64x64-v1"
FRAMES = 64
BANDS = 64
FFT_SAMPLES = 512
HOP_SAMPLES = 245  # 64 frames fill one second without reaching into the next
LOWEST_HZ, HIGHEST_HZ = 20, 7600
TREBLE_BANDS = (22, BANDS - 1)
FLOOR_DB = -110.0  # just above 16-bit dither, so that dither and digital silence look alike
_DB_PER_NEPER = 10 / math.log(10)

Patches = NDArray[np.float32]


class Correction(NamedTuple):
    """Makes a recorder sound like the ones that the models know."""

    gain_db: float = 0
    treble_db: float = 0  # more at the top band, and nothing below about 1 kHz

    def __str__(self) -> str:
        parts = zip(("level", "treble"), self, strict=True)
        return " and ".join(f"{name} {change_db:+g} dB" for name, change_db in parts if change_db)

    @property
    def power_by_band(self) -> NDArray[np.float64]:
        return 10 ** ((self.gain_db + np.interp(range(BANDS), TREBLE_BANDS, (0, self.treble_db))) / 10)


UNCORRECTED = Correction()


def log_mel_patches(samples: Samples, correction: Correction = UNCORRECTED) -> Patches:
    """[seconds, frames, bands] in dBFS per band. A patch depends on its own second alone.

    A last, partial second is completed with silence.
    """
    whole, rest = divmod(len(samples), MODEL_RATE_HZ)
    seconds = np.zeros((whole + bool(rest), MODEL_RATE_HZ), np.float32)
    seconds.reshape(-1)[: len(samples)] = samples
    # Cheap recorders add a constant offset, which would leak into the lowest bands.
    seconds[:whole] -= seconds[:whole].mean(axis=1, keepdims=True)
    if rest:
        seconds[whole, :rest] -= seconds[whole, :rest].mean()

    window, filters = _window_and_filters(correction)
    frames = sliding_window_view(seconds, FFT_SAMPLES, axis=1)[:, ::HOP_SAMPLES] * window
    # With the default norm, NumPy transforms float32 in double precision, which is slower.
    squares = np.fft.rfft(frames, norm="forward").view(np.float32)
    np.square(squares, out=squares)
    power = squares @ filters
    power += np.float32(10 ** (FLOOR_DB / 10))
    return 10 * np.log10(power, out=power)


def window_patches(samples: Samples, window_s: int) -> Patches:
    """Of the first window, completed with silence."""
    patches = log_mel_patches(samples[: window_s * MODEL_RATE_HZ])
    return np.pad(patches, ((0, window_s - len(patches)), (0, 0), (0, 0)), constant_values=FLOOR_DB)


def corrected(patches: Patches, correction: Correction) -> Patches:
    """As if they had been made with this correction."""
    if correction == UNCORRECTED:
        return patches
    over_floor = np.expm1((patches - FLOOR_DB) / _DB_PER_NEPER) * correction.power_by_band.astype(np.float32)
    return (FLOOR_DB + _DB_PER_NEPER * np.log1p(over_floor.clip(0))).astype(np.float32, copy=False)


@cache
def _window_and_filters(correction: Correction) -> tuple[Samples, NDArray[np.float32]]:
    """Triangles on the HTK mel scale, each row twice: once for a bin's real part, once for its imaginary."""
    window = np.hanning(FFT_SAMPLES + 1)[:-1]
    triangles = mel_filters(FFT_SAMPLES, BANDS, LOWEST_HZ, HIGHEST_HZ)
    filters = np.repeat(triangles, 2, axis=0) * 2 / np.mean(window**2)  # the bands sum to the mean square
    filters *= correction.power_by_band
    return window.astype(np.float32), filters.astype(np.float32)
