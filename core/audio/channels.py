"""Makes one channel of several so that nothing audible is lost.

A plain mean cancels channels of opposite phase, and halves a live channel beside a dead one. So each
second of the file gets its own weights: a channel that opposes the loudest is inverted, and the sum is
scaled to the loudest channel's level. Identical channels give exactly their mean.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from core.audio.chunk import Samples
from core.audio.info import Frames

_OPPOSED_BELOW_CORRELATION = -0.3
_OFFSET_ABOVE_SHARE = 0.01  # of a channel's power
_FADE_S = 0.01  # from the last second's weights, so that a change does not click


def mix_seconds(seconds: Iterable[Frames], rate_hz: int, *, minds_offsets: bool) -> Iterator[Samples]:
    """Each result depends on its own second and the one before, and on nothing else.

    With `minds_offsets`, a constant that the recorder adds to a channel has no say in the weights.
    """
    fade_out = np.linspace(1, 0, round(_FADE_S * rate_hz), dtype=np.float32)
    previous = None
    for frames in seconds:
        products, missing = _products(frames), None
        if np.isnan(products).any():
            missing, frames = np.isnan(frames).all(axis=0), np.nan_to_num(frames)
            products = _products(frames)
        offsets = _offsets(frames, products) if minds_offsets and missing is None else None
        if offsets is not None:
            frames = frames - offsets
            products = _products(frames)
        weights = _weights(products)
        mixed = weights @ frames
        if previous is not None:
            head = frames[:, : len(fade_out)]
            mixed[: head.shape[1]] += (previous - weights) @ head * fade_out[: head.shape[1]]
        if offsets is not None:
            mixed += offsets.mean()  # as in the louder seconds around it, so that there is no step
        if missing is not None:
            mixed[missing] = np.nan
        previous = weights
        yield mixed


def _products(frames: Frames) -> np.ndarray:
    if len(frames) == 2:  # several times quicker than the matrix product
        left, right = frames
        cross = left @ right
        return np.array([[left @ left, cross], [cross, right @ right]], np.float64)
    return (frames @ frames.T).astype(np.float64)


def _offsets(frames: Frames, products: np.ndarray) -> Frames | None:
    """Each channel's mean, or None if all are too small to matter."""
    sums, count = np.einsum("ij->i", frames), frames.shape[1]
    pairs = zip(sums.tolist(), products.diagonal().tolist(), strict=True)
    matters = any(total**2 / count > _OFFSET_ABOVE_SHARE * power for total, power in pairs)
    return sums[:, None] / np.float32(count) if matters else None


def _weights(products: np.ndarray) -> Samples:
    power = products.diagonal()
    loudest = power.argmax()
    opposed = products[loudest] < _OPPOSED_BELOW_CORRELATION * np.sqrt(power * power[loudest])
    signs = np.where(opposed == opposed[0], 1.0, -1.0)
    summed_power = signs @ products @ signs
    gain = min(1.0, np.sqrt(power[loudest] / summed_power)) if summed_power > 0 else 1 / len(power)
    return (signs * gain).astype(np.float32)
