"""The Audio Spectrogram Transformer's front end: Kaldi's 128-band log filter bank of 16 kHz audio."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.audio.chunk import MODEL_RATE_HZ, Samples
from core.audio.front_ends.mel_filters import mel_filters

FRONT_END = "kaldi-filter-bank-1"
BANDS = 128
WINDOW_SIZE, HOP_SIZE, FFT_SIZE = 400, 160, 512
PRE_EMPHASIS = 0.97
LOWEST_HZ = 20


def filter_bank(samples: Samples, frame_count: int) -> NDArray[np.float32]:
    """Features shaped (frame_count, BANDS), not yet normalised: cut, or completed with rows of zeros."""
    wave = np.pad(samples.astype(np.float64), (0, max(0, WINDOW_SIZE - len(samples))))
    frames = sliding_window_view(wave, WINDOW_SIZE)[::HOP_SIZE][:frame_count]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames -= PRE_EMPHASIS * np.hstack([frames[:, :1], frames[:, :-1]])
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW_SIZE), FFT_SIZE)) ** 2
    features = np.zeros((frame_count, BANDS), np.float32)
    features[: len(frames)] = np.log(np.maximum(power @ _filters(), np.finfo(np.float32).eps))
    return features


@cache
def _filters() -> NDArray[np.float64]:
    return mel_filters(FFT_SIZE, BANDS, LOWEST_HZ, MODEL_RATE_HZ / 2, straight_in_mel=True)
