"""A scene is sounds as they reach the recorder. It knows its own mix and its own labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.audio.chunk import Samples
from core.simulation.rubric import KINDS, chaos_level
from core.simulation.signals import (
    ACTIVE_RANGE_DB,
    FRAMES_PER_S,
    active_dbfs,
    frame_power,
    gain,
)

MASKED_BELOW_DB = -12  # a sound this far under all the others together is not heard
QUIETEST_DBFS = -58  # nor is one that would vanish in a recorder's own noise


@dataclass(frozen=True)
class Source:
    """One kind of sound, as long as its scene."""

    kind: str
    samples: Samples
    levels: tuple[float, ...] | None = None  # as its sound's

    @cached_property
    def level_dbfs(self) -> float:
        return active_dbfs(self.samples)


class Truth(NamedTuple):
    """The rubric's labels for one window."""

    level: int
    tag: str | None  # the top tag; None when the main sound is outside the seven classes
    kinds: frozenset[str]  # all that is heard


@dataclass(frozen=True)
class Scene:
    sources: tuple[Source, ...]

    def mix(self) -> Samples:
        return sum((source.samples for source in self.sources[1:]), self.sources[0].samples.copy())

    def truth(self, onset_s: int, offset_s: int) -> Truth:
        power = self._heard_power[:, onset_s:offset_s]
        level = max(
            chaos_level(
                (s.kind, s.level_dbfs) for s, heard in zip(self.sources, second, strict=True) if heard
            )
            for second in power.T > 0
        )
        heard = [(s.kind, total) for s, total in zip(self.sources, power.sum(axis=1), strict=True) if total]
        main, _ = max(heard, key=_prominence, default=("room_tone", 0))
        return Truth(level, KINDS[main].tag, frozenset(kind for kind, _ in heard))

    @cached_property
    def _heard_power(self) -> NDArray[np.float32]:
        """[sources, seconds]: each source's power, or 0 where it pauses or is masked."""
        power = np.stack([frame_power(source.samples) for source in self.sources])
        own = np.array(
            [[gain(max(s.level_dbfs - ACTIVE_RANGE_DB, QUIETEST_DBFS)) ** 2] for s in self.sources]
        )
        heard = (power >= own) & (power >= (power.sum(axis=0) - power) * gain(MASKED_BELOW_DB) ** 2)
        return (power * heard).reshape(len(power), -1, FRAMES_PER_S).mean(axis=2)


def _prominence(heard: tuple[str, float]) -> tuple[bool, bool, float]:
    """Any sound before silence and rustle, a foreground before a background, then the louder."""
    kind, power = heard
    return kind not in ("room_tone", "breathing", "rustle"), not KINDS[kind].steady, power
