"""The front end of Khante et al.'s chaos CNN: 96 log-mel bands of each 5 s segment at 44.1 kHz."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.audio.chunk import Chunk, Samples
from core.audio.front_ends.kaiser_resampler import KaiserResampler, Wave
from core.data.vocabulary import SEGMENT_S

FRONT_END = "khante-log-mel-1"
RATE_HZ = 44_100
FFT_SIZE, WINDOW_SIZE, HOP_SIZE = 2048, 1764, 882
FRAMES, BANDS = 251, 96
PATCH_FRAMES, PATCH_HOP, PATCHES = 100, 50, 4

_LENGTH = SEGMENT_S * RATE_HZ
_WINDOW = np.hamming(WINDOW_SIZE + 1)[:-1]
_POWER_FLOOR = float(np.finfo(np.float64).eps)
_PEAK_FLOOR = 0.005
_SINGLE_PRECISION_RANGE = 1e-11  # a band this far below its frame's power is near the rounding noise
_resampler = lru_cache(maxsize=8)(KaiserResampler)


def segment_log_mels(chunk: Chunk) -> Iterator[NDArray[np.float32]]:
    """Features shaped (FRAMES, BANDS) for each segment in turn, before any scaler.

    Single precision serves for sound. Segments with all but empty bands, such as a muted recorder's
    constant offset, are done again in the authors' double precision.
    """
    single, double = _BandPower(np.dtype(np.float32)), _BandPower(np.dtype(np.float64))
    size = SEGMENT_S * chunk.rate_hz
    for start in range(0, len(chunk.samples), size):
        segment = chunk.samples[start : start + size]
        power, removed = single(segment, chunk.rate_hz)
        if (power.min(axis=1) < _SINGLE_PRECISION_RANGE * (power.sum(axis=1) + removed)).any():
            power, _ = double(segment, chunk.rate_hz)
        yield np.log10(power, dtype=np.float32)


def patches(log_mel: NDArray[np.float32]) -> NDArray[np.float32]:
    """One segment as the network takes it: (patch, channel, time, band)."""
    starts = range(0, PATCHES * PATCH_HOP, PATCH_HOP)
    return np.stack([log_mel[None, start : start + PATCH_FRAMES] for start in starts])


class _BandPower:
    """Keeps its buffers, since allocating megabytes afresh costs as much as filling them."""

    def __init__(self, precision: np.dtype[np.floating]) -> None:
        self._precision = precision
        self._wave = np.empty(_LENGTH + WINDOW_SIZE, precision)
        self._windows = sliding_window_view(self._wave, WINDOW_SIZE)[::HOP_SIZE]
        self._frames = np.zeros((FRAMES, FFT_SIZE), precision)
        self._spectrum = np.empty((FRAMES, FFT_SIZE // 2 + 1), np.result_type(precision, np.complex64))

    def __call__(self, segment: Samples, rate_hz: int) -> tuple[Wave, float]:
        """Power by frame and band, and the power that the segment's mean would have added to a frame."""
        wave = segment if rate_hz == RATE_HZ else _resampler(rate_hz, RATE_HZ, self._precision)(segment)
        edge, count = WINDOW_SIZE // 2, min(len(wave), _LENGTH)
        inner, mean = self._wave[edge:-edge], float(wave.mean(dtype=np.float64))
        np.subtract(wave[:count], mean, out=inner[:count], dtype=self._precision)
        if count < _LENGTH:
            inner[:] = np.resize(inner[:count], _LENGTH)
        self._wave[:edge], self._wave[-edge:] = inner[edge:0:-1], inner[-2 : -edge - 2 : -1]
        gain = 1 / (float(max(inner.max(), -inner.min())) + _PEAK_FLOOR)

        window = (_WINDOW * gain).astype(self._precision)
        np.einsum("fs,s->fs", self._windows, window, out=self._frames[:, :WINDOW_SIZE])
        np.fft.rfft(self._frames, norm="forward", out=self._spectrum)  # no norm means double precision
        parts = self._spectrum.view(self._precision)
        np.square(parts, out=parts)
        power = np.hstack([parts[:, bins] @ filters for bins, filters in _filter_groups()])
        return power + _POWER_FLOOR, (mean * float(window.sum())) ** 2


@lru_cache(maxsize=1)
def _filter_groups() -> list[tuple[slice, NDArray[np.float32]]]:
    """Unnormalised Slaney mel filters over squared real and imaginary parts, without their runs of zeros."""
    mels_per_log = 27 / np.log(6.4)
    mels = np.linspace(0, 15 + mels_per_log * np.log(RATE_HZ / 2000), BANDS + 2)
    corners_hz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) / mels_per_log))
    bins_hz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE_HZ).repeat(2)
    filters = np.stack([np.interp(bins_hz, corners_hz[band : band + 3], (0, 1, 0)) for band in range(BANDS)])
    groups = []
    for group in np.split(filters * FFT_SIZE**2, BANDS // 8):
        used = np.flatnonzero(group.any(axis=0))
        bins = slice(used[0], used[-1] + 1)
        groups.append((bins, np.ascontiguousarray(group[:, bins].T, np.float32)))
    return groups
