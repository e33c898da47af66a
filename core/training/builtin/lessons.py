"""Real clips in a quiet room, with what Whisper heard in each quarter of a second.

Imitating Whisper teaches the trunk more about voices than labels do, and needs no label.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from core.data.vocabulary import SEGMENT_S, TAGS
from core.simulation.acoustics import ROOM_S, recorded
from core.simulation.composer import LENGTH, Composer
from core.simulation.rubric import KINDS
from core.simulation.scene import Scene, Source
from core.simulation.signals import add_at, at_level, count, faded
from core.simulation.sounds import Sound
from core.training.builtin.examples import UNKNOWN, Example, example
from core.training.builtin.listening import Impression, Window
from core.training.builtin.teachers import LEVEL_OF_KIND, NAMED, TAG_OF_KIND, Floats
from core.training.networks.compact import TOKENS_PER_S

LESSON_WIDTH = 128
TOKENS = SEGMENT_S * TOKENS_PER_S
FITTED_WINDOWS = 3000
CLIP_DBFS = (-42, -14)
VOICE_TAGS = [TAGS.index("adult_speech"), TAGS.index("child_voice")]


class Lesson(NamedTuple):
    scene: Example
    answers: NDArray[np.float16]  # [TOKENS, LESSON_WIDTH], and NaN outside the clip


def main_components(impressions: Sequence[Impression]) -> list[Floats]:
    """Half whitened, so that the first few components do not drown out the rest."""
    sample = impressions[:: max(len(impressions) // FITTED_WINDOWS, 1)]
    reducer = make_pipeline(StandardScaler(), PCA(LESSON_WIDTH, random_state=0))
    spread = reducer.fit_transform(np.concatenate([each.tokens for each in sample], dtype=np.float32)).std(
        axis=0
    )
    scale = 1 / np.sqrt(spread * spread.mean())
    return [reducer.transform(each.tokens.astype(np.float32)) * scale for each in impressions]


def lessons(
    composer: Composer,
    sounds: Sequence[Sound],
    windows: Sequence[Window],
    components: Sequence[Floats],
    opinions: Floats,
) -> Iterator[Lesson]:
    """Each window once, as it was recorded or in a room."""
    rng = composer.rng
    for window, tokens, opinion in zip(windows, components, opinions, strict=True):
        sound, first = sounds[window.sound], int(rng.integers(TOKENS - len(tokens) + 1))
        if sound.kind == "room_tone":
            continue
        kind = sound.kind if sound.kind in KINDS else NAMED[opinion.argmax()]
        track, level_dbfs = np.zeros(LENGTH, np.float32), rng.uniform(*CLIP_DBFS)
        add_at(track, faded(window.samples(sounds), 0.01), count(ROOM_S + first / TOKENS_PER_S))
        in_a_room = rng.random() < 0.5
        if in_a_room:
            heard = composer.placed(kind, track, level_dbfs)
        else:
            heard = at_level(track[count(ROOM_S) :], level_dbfs)
        scene = Scene((composer.floor(), Source(kind, heard, sound.levels)))
        known = example(scene, recorded(rng, scene.mix()))
        if sound.kind == "tv" and not in_a_room:
            known = _without_labels(known)
        elif sound.kind not in KINDS:
            known = _labelled_by_teachers(known, opinion)
        answers = np.full((TOKENS, LESSON_WIDTH), np.nan, np.float16)
        answers[first : first + len(tokens)] = tokens
        yield Lesson(known, answers)


def _labelled_by_teachers(known: Example, opinion: Floats) -> Example:
    tags, blank = opinion @ TAG_OF_KIND, _without_labels(known)
    if tags.argmax() in VOICE_TAGS:  # a voice in an unknown home may be its TV
        return blank
    return blank._replace(
        levels=opinion @ LEVEL_OF_KIND, top_tags=known.top_tags.max(axis=1, keepdims=True) * tags
    )


def _without_labels(known: Example) -> Example:
    return known._replace(
        levels=np.zeros_like(known.levels),
        top_tags=np.zeros_like(known.top_tags),
        events=np.full_like(known.events, UNKNOWN),
        events_by_second=np.full_like(known.events_by_second, UNKNOWN),
        tags=np.full_like(known.tags, UNKNOWN),
    )
