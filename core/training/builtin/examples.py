"""Scenes as the arrays that training reads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.audio.chunk import Samples
from core.audio.log_mel import log_mel_patches
from core.simulation.acoustics import recorded
from core.simulation.composer import Composer
from core.simulation.rubric import EVENTS, KINDS, UPROAR
from core.simulation.scene import Scene, Source, Truth
from core.simulation.signals import count
from core.vocabulary import SEGMENT_S, TAG_WINDOW_S, TAGS

TAG_ONSETS_S = (0, SEGMENT_S - TAG_WINDOW_S)  # the two tag windows within a scene
UNKNOWN = -1  # left out of the loss
BACKGROUND_TARGET = 0.7  # present, yet outranked by the sound in front of it
NOT_VOICES_OR_MUSIC = ("percussive", "white_noise", "appliance")


class Example(NamedTuple):
    """One scene, or with a leading axis, a batch."""

    patches: NDArray[np.float16]  # [seconds, frames, bands]
    level: NDArray[np.int64]
    events: NDArray[np.float32]  # [events]
    events_by_second: NDArray[np.float32]  # [seconds, events]
    top_tag: NDArray[np.int64]  # [tag windows]
    tags: NDArray[np.float32]  # [tag windows, tags]


def recorded_scene(composer: Composer) -> tuple[Scene, Samples]:
    """A random scene and its audio. A few end early in digital silence, as a file's last window does."""
    rng, scene = composer.rng, composer.scene()
    if rng.random() < 0.04:
        running = np.arange(count(SEGMENT_S)) < count(rng.uniform(-0.3, SEGMENT_S))
        scene = Scene(tuple(Source(s.kind, s.samples * running) for s in scene.sources))
    return scene, recorded(rng, scene.mix())


def example(scene: Scene, samples: Samples) -> Example:
    whole = scene.truth(0, SEGMENT_S)
    windows = [scene.truth(onset_s, onset_s + TAG_WINDOW_S) for onset_s in TAG_ONSETS_S]
    return Example(
        log_mel_patches(samples).astype(np.float16),
        np.array(whole.level),
        _event_targets(whole),
        np.stack([_event_targets(scene.truth(second, second + 1)) for second in range(SEGMENT_S)]),
        np.array([TAGS.index(window.tag) if window.tag else UNKNOWN for window in windows]),
        np.stack([_tag_targets(window) for window in windows]),
    )


def stacked(examples: list[Example]) -> Example:
    return Example(*map(np.stack, zip(*examples, strict=True)))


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
