"""The unit of work: about ten minutes of mono audio with a fixed margin on each side."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

GRID_S = 20  # the 5 s and 4 s grids meet here, so a chunk is a multiple of it
CHUNK_S = 600
MARGIN_S = 1  # longer than any resampling filter, so chunk borders leave no trace
MODEL_RATE_HZ = 16_000


@dataclass
class Chunk:
    """A span of a file at its own sample rate, full scale 1.

    `padded` holds MARGIN_S of the neighbouring audio on each side, zeros beyond the file's ends.
    `gaps` are (onset_s, offset_s) from the file's start that could not be decoded; they hold zeros.
    """

    onset_s: int
    rate_hz: int
    padded: Samples
    gaps: tuple[tuple[float, float], ...] = ()
    _shared: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def from_samples(cls, samples: Samples, rate_hz: int) -> Self:
        """A whole short recording as one chunk."""
        return cls(0, rate_hz, np.pad(samples.astype(np.float32, copy=False), MARGIN_S * rate_hz))

    @property
    def samples(self) -> Samples:
        margin = MARGIN_S * self.rate_hz
        return self.padded[margin:-margin]

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate_hz

    def window_count(self, window_s: int) -> int:
        """A shorter last window counts too, even one of a single sample."""
        return math.ceil(len(self.samples) / (window_s * self.rate_hz))

    def resampled(self, rate_hz: int = MODEL_RATE_HZ) -> Samples:
        """The audio without margins at another rate, with the same number of windows."""
        if rate_hz == self.rate_hz:
            return self.samples
        margin, length = MARGIN_S * rate_hz, math.ceil(len(self.samples) * rate_hz / self.rate_hz)
        padded = self.shared(rate_hz, lambda: soxr.resample(self.padded, self.rate_hz, rate_hz))
        return padded[margin : margin + length]

    def centred_windows(
        self, window_s: int, rate_hz: int | None = None, harmless: float = 0
    ) -> Iterator[Samples]:
        """Each window without the constant that many recorders add, which is no sound. Gaps stay silent.

        An offset no larger than `harmless` is left in.
        """
        rate_hz = rate_hz or self.rate_hz
        samples, size = self.resampled(rate_hz), window_s * rate_hz
        gaps = ((np.reshape(self.gaps, (-1, 2)) - self.onset_s) * rate_hz).round().astype(int)
        for start in range(0, len(samples), size):
            window = samples[start : start + size]
            if not self.gaps:
                yield window - _offset(window, harmless)
                continue
            recorded = np.ones(len(window), bool)
            for first, last in (gaps[(gaps[:, 1] > start) & (gaps[:, 0] < start + size)] - start).clip(0):
                recorded[first:last] = False
            yield np.where(recorded, window - _offset(window[recorded], harmless), 0)

    def shared[Shared](self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        """Compute something once for all the models that score this chunk."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]


def _offset(samples: Samples, harmless: float) -> float:
    mean = float(np.einsum("i->", samples)) / max(len(samples), 1)  # twice as quick as `mean`
    return mean if abs(mean) > harmless else 0
