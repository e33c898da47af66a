"""Dry sounds by kind, to be drawn at random."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from core.audio.chunk import Samples
from core.simulation.signals import FRAME, add_at, at_level, faded, frame_power

CROSSFADE = 800


@dataclass(frozen=True)
class Sound:
    kind: str
    origin: str  # the collection and its own label, or how the sound was made
    group: str  # the speaker or recording
    stored: NDArray[np.float16]
    weight: float = 1  # of its origin, beside the kind's other origins
    levels: tuple[float, ...] | None = (
        None  # the chance of each level, where the kind alone does not settle it
    )

    @classmethod
    def of(cls, kind: str, origin: str, group: str, samples: Samples, weight: float = 1) -> Sound:
        """Without the silence that pads many published clips, and at one level."""
        power = frame_power(samples)
        sounding = np.flatnonzero(power >= power.max() * 1e-5)
        trimmed = samples[sounding[0] * FRAME : (sounding[-1] + 1) * FRAME]
        return cls(kind, origin, group, at_level(trimmed - trimmed.mean()).astype(np.float16), weight)

    @property
    def samples(self) -> Samples:
        return self.stored.astype(np.float32)


class SoundBank:
    """Draws so that neither a large collection nor a much-cut recording crowds out the rest."""

    def __init__(self, sounds: Iterable[Sound]) -> None:
        self.by_kind: dict[str, list[Sound]] = defaultdict(list)
        for sound in sounds:
            self.by_kind[sound.kind].append(sound)
        self.by_kind = dict(self.by_kind)
        self._cumulative = {kind: chances(sounds).cumsum() for kind, sounds in self.by_kind.items()}

    def draw(self, rng: Generator, kind: str) -> Sound:
        cumulative = self._cumulative[kind]
        return self.by_kind[kind][np.searchsorted(cumulative, rng.random() * cumulative[-1])]


def looped(rng: Generator, samples: Samples, length: int) -> Samples:
    """`length` samples from a random start, repeating with a crossfade if the sound is too short."""
    if len(samples) >= length:
        start = int(rng.integers(len(samples) - length + 1))
        return samples[start : start + length]
    piece, ramp = samples.copy(), np.sqrt(np.linspace(0, 1, min(CROSSFADE, len(samples) // 2)))
    piece[: len(ramp)] *= ramp
    piece[len(piece) - len(ramp) :] *= ramp[::-1]
    track, step = np.zeros(length, np.float32), len(piece) - len(ramp)
    for start in range(-len(ramp) - int(rng.integers(step)), length, step):
        add_at(track, piece, start)
    return track


def excerpt(rng: Generator, samples: Samples, length: int) -> Samples:
    """At most `length` samples around a moment at which the sound is sounding."""
    if len(samples) > length:
        energy = frame_power(samples).cumsum()
        moment = np.searchsorted(energy, rng.random() * energy[-1]) * FRAME + FRAME // 2
        start = np.clip(moment - int(length * rng.uniform(0.25, 0.75)), 0, len(samples) - length)
        samples = samples[start : start + length]
    return faded(samples, 0.01)


def chances(sounds: list[Sound]) -> NDArray[np.float64]:
    """An origin counts as the square root of its number of groups; its groups count alike."""
    clips = Counter((sound.origin, sound.group) for sound in sounds)
    groups = Counter(origin for origin, _ in clips)
    return np.array([s.weight / groups[s.origin] ** 0.5 / clips[s.origin, s.group] for s in sounds])
