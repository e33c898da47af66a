"""Triangular filters on the HTK mel scale."""

import numpy as np
from numpy.typing import NDArray

from core.audio.chunk import MODEL_RATE_HZ

KNEE_HZ = 700


def mel_filters(
    fft_samples: int, bands: int, lowest_hz: float, highest_hz: float, *, straight_in_mel: bool = False
) -> NDArray[np.float64]:
    """[bins, bands], each peaking at 1. Their sides are straight in hertz, or as in Kaldi, in mel."""
    bins = np.fft.rfftfreq(fft_samples, 1 / MODEL_RATE_HZ)
    corners = np.linspace(np.log1p(lowest_hz / KNEE_HZ), np.log1p(highest_hz / KNEE_HZ), bands + 2)
    if straight_in_mel:
        bins = np.log1p(bins / KNEE_HZ)
    else:
        corners = KNEE_HZ * np.expm1(corners)
    return np.stack([np.interp(bins, corners[band : band + 3], (0, 1, 0)) for band in range(bands)], axis=1)
