"""resampy's `kaiser_best` resampler, which Khante's features depend on, as matrix products.

The filter's weights repeat with the ratio of the rates, so each run of neighbouring outputs is one small
dense matrix applied to the same place in every period.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Wave = NDArray[np.floating]

ZERO_CROSSINGS = 50
TABLE_STEPS = 2**13  # per zero crossing
KAISER_BETA = 12.984585247040012
ROLL_OFF = 0.9173473712608761
RUN_LENGTH = 64  # outputs per matrix: longer runs multiply more zeros, shorter ones starve the processor


@lru_cache(maxsize=1)
def _filter_table() -> NDArray[np.float64]:
    position = np.linspace(0, 1, ZERO_CROSSINGS * TABLE_STEPS + 1)
    taper = np.i0(KAISER_BETA * np.sqrt(1 - position**2)) / np.i0(KAISER_BETA)
    return ROLL_OFF * np.sinc(ROLL_OFF * ZERO_CROSSINGS * position) * taper


class KaiserResampler:
    """Treats audio outside the piece as zeros, and gives as many samples as librosa does."""

    def __init__(self, from_hz: int, to_hz: int, precision: np.dtype[np.floating]) -> None:
        self._from_hz, self._to_hz, self._precision = from_hz, to_hz, precision
        self._scale = min(1.0, to_hz / from_hz)
        self._reach = len(_filter_table()) // int(self._scale * TABLE_STEPS)
        common_hz = math.gcd(from_hz, to_hz)
        # A period no shorter than a run's input lets BLAS read overlapping rows without a copy.
        repeats = math.ceil((2 * self._reach + RUN_LENGTH * from_hz / to_hz + 1) * common_hz / from_hz)
        self._period_in, self._period_out = repeats * from_hz // common_hz, repeats * to_hz // common_hz

        self._runs: list[tuple[int, slice, Wave]] = []
        outputs = np.arange(self._period_out)
        for run in np.array_split(outputs, math.ceil(len(outputs) / RUN_LENGTH)):
            before, remainder = np.divmod(run * from_hz, to_hz)
            rows = (before - before[0])[:, None] + np.arange(2 * self._reach)
            matrix = np.zeros((rows.max() + 1, len(run)), precision)
            matrix[rows, np.arange(len(run))[:, None]] = self._taps(remainder / to_hz)
            self._runs.append((int(before[0]), slice(run[0], run[-1] + 1), matrix))

    def _taps(self, fractions: NDArray[np.float64]) -> NDArray[np.float64]:
        """Weights of the inputs around outputs that lie these fractions of a sample after an input."""
        table, step = _filter_table(), int(self._scale * TABLE_STEPS)  # resampy rounds the step down
        wings = []
        for distance in fractions, 1 - fractions:
            start = (self._scale * distance * TABLE_STEPS)[:, None]
            position = start + step * np.arange(self._reach)
            index = np.minimum(position.astype(int), len(table) - 2)
            weights = table[index] + (position - index) * (table[index + 1] - table[index])
            wings.append(weights * (np.arange(self._reach) < (len(table) - start.astype(int)) // step))
        return self._scale * np.hstack([wings[0][:, ::-1], wings[1]])

    def __call__(self, samples: Wave) -> Wave:
        computed = len(samples) * self._to_hz // self._from_hz
        length = math.ceil(len(samples) * (self._to_hz / self._from_hz))
        periods = math.ceil(length / self._period_out)
        padded = np.zeros((periods + 2) * self._period_in, self._precision)
        padded[self._reach - 1 :][: len(samples)] = samples
        result = np.empty((periods, self._period_out), self._precision)
        for first, columns, matrix in self._runs:
            rows = padded[first : first + periods * self._period_in].reshape(periods, -1)
            np.matmul(rows[:, : len(matrix)], matrix, out=result[:, columns])
        result = result.ravel()
        if self._scale < 1:
            self._repeat_clock_rounding(padded, result[:computed])
        result[computed:] = 0
        return result[:length]

    def _repeat_clock_rounding(self, padded: Wave, result: Wave) -> None:
        """resampy's clock can fall just short of an input, where its downsampling filter has a step."""
        outputs = np.arange(0, len(result), self._to_hz // math.gcd(self._from_hz, self._to_hz))
        before = (outputs * (1 / (self._to_hz / self._from_hz))).astype(int)
        early = before < outputs * self._from_hz // self._to_hz
        inputs = sliding_window_view(padded, 2 * self._reach)[before[early]]
        result[outputs[early]] = inputs @ self._taps(np.ones(1))[0]
