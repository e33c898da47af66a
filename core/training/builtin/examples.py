"""Scenes as the arrays that training reads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.audio.chunk import Samples
from core.audio.front_ends.log_mel import log_mel_patches
from core.data.vocabulary import LEVELS, SEGMENT_S, TAG_WINDOW_S, TAGS
from core.simulation.acoustics import recorded
from core.simulation.composer import Composer
from core.simulation.rubric import EVENTS, KINDS, UPROAR
from core.simulation.scene import Scene, Source, Truth
from core.simulation.signals import count

TAG_ONSETS_S = (0, SEGMENT_S - TAG_WINDOW_S)  # the two tag windows within a scene
UNKNOWN = -1  # left out of the loss
BACKGROUND_TARGET = 0.7  # present, yet outranked by the sound in front of it
NOT_VOICES_OR_MUSIC = ("percussive", "white_noise", "appliance")


class Example(NamedTuple):
    """One scene, or with a leading axis, a batch."""

    patches: NDArray[np.float16]  # [seconds, frames, bands]
    levels: NDArray[np.float32]  # the chance of each level; all 0 where that is unknown
    events: NDArray[np.float32]  # [events]
    events_by_second: NDArray[np.float32]  # [seconds, events]
    top_tags: NDArray[np.float32]  # [tag windows, tags], likewise
    tags: NDArray[np.float32]  # [tag windows, tags]

    @property
    def level(self) -> NDArray[np.int64]:
        return self.levels.argmax(axis=-1)


def recorded_scene(composer: Composer, scene: Scene | None = None) -> tuple[Scene, Samples]:
    """A scene, random unless given, and its audio. A few end in digital silence, as a file does."""
    rng, scene = composer.rng, scene or composer.scene()
    if rng.random() < 0.04:
        running = np.arange(count(SEGMENT_S)) < count(rng.uniform(-0.3, SEGMENT_S))
        scene = Scene(tuple(Source(s.kind, s.samples * running, s.levels) for s in scene.sources))
    return scene, recorded(rng, scene.mix())


def example(scene: Scene, samples: Samples) -> Example:
    whole = scene.truth(0, SEGMENT_S)
    windows = [scene.truth(onset_s, onset_s + TAG_WINDOW_S) for onset_s in TAG_ONSETS_S]
    return Example(
        log_mel_patches(samples).astype(np.float16),
        _level_targets(scene, whole),
        _event_targets(whole),
        np.stack([_event_targets(scene.truth(second, second + 1)) for second in range(SEGMENT_S)]),
        np.array([[tag == window.tag for tag in TAGS] for window in windows], np.float32),
        np.stack([_tag_targets(window) for window in windows]),
    )


def stacked(examples: list[Example]) -> Example:
    return Example(*map(np.stack, zip(*examples, strict=True)))


def _level_targets(scene: Scene, truth: Truth) -> NDArray[np.float32]:
    """The chance of each level being the highest among the sounds heard."""
    certain, heard = (
        np.eye(len(LEVELS), dtype=np.float32),
        [s for s in scene.sources if s.kind in truth.kinds],
    )
    if not heard or truth.level > max(KINDS[source.kind].level for source in heard):
        return certain[truth.level]
    chances = [source.levels or certain[KINDS[source.kind].level] for source in heard]
    return np.diff(np.cumsum(chances, axis=1).prod(axis=0), prepend=0).astype(np.float32)


def _event_targets(truth: Truth) -> NDArray[np.float32]:
    return np.array(
        [truth.level == 3 if name == UPROAR else name in truth.kinds for name in EVENTS], np.float32
    )


def _tag_targets(truth: Truth) -> NDArray[np.float32]:
    targets = dict.fromkeys(TAGS, 0.0)
    kinds = [KINDS[name] for name in truth.kinds - {"room_tone", "breathing"}]
    if any(kind.tag is None for kind in kinds):
        targets |= dict.fromkeys(NOT_VOICES_OR_MUSIC, UNKNOWN)
    for kind in kinds:
        if kind.tag:
            targets[kind.tag] = max(targets[kind.tag], BACKGROUND_TARGET if kind.steady else 1)
    if truth.tag:
        targets[truth.tag] = 1
    return np.array(list(targets.values()), np.float32)
