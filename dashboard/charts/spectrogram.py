"""A picture of a clip: time across, 0 to 8 kHz upward, and always the same scale of loudness."""

import io

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from core.audio.chunk import Samples

RATE_HZ, FRAME, MOST_COLUMNS = 16_000, 512, 900
RANGE_DB = (-95, -25)
_STOPS = np.array([(13, 21, 38), (32, 64, 118), (42, 140, 160), (170, 208, 130), (255, 246, 200)])
_PALETTE = np.stack(
    [np.interp(np.arange(256), np.linspace(0, 255, len(_STOPS)), hue) for hue in _STOPS.T], axis=1
)


def spectrogram_png(samples: Samples, rate_hz: int) -> bytes:
    wave = np.pad(samples if rate_hz == RATE_HZ else soxr.resample(samples, rate_hz, RATE_HZ), FRAME // 2)
    frames = sliding_window_view(wave, FRAME)[:: max(len(wave) // MOST_COLUMNS, FRAME // 4)]
    amplitude = np.abs(np.fft.rfft(frames * np.hanning(FRAME).astype(np.float32))) / (FRAME / 4)
    shades = np.interp(20 * np.log10(amplitude.T[::-1] + 1e-9), RANGE_DB, (0, 255))
    image, file = Image.fromarray(shades.astype(np.uint8)), io.BytesIO()
    image.putpalette(_PALETTE.astype(np.uint8).tobytes())
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()
