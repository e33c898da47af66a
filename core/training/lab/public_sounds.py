"""Sounds from outside the study, and Khan's three ways of making a balanced training set."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from core.audio.chunk import Chunk
from core.audio.clips import read_clip
from core.audio.discover import find_audio
from core.data.vocabulary import TAG_WINDOW_S, TAGS
from core.errors import HubbubError
from core.formats.label_names import standard_meaning
from core.progress import Progress
from core.simulation.corpus import list_clips
from core.simulation.rubric import KINDS
from core.training.lab.recipe import Features
from core.training.lab.request import Request
from core.training.lab.targets import Indices, Targets, drawn, rows_by_class, some, validation_split

MOST_PER_CLASS = 800  # as in Khan's Table I
SCHEME_WORDS = {
    "resampled": "Rarer sounds were repeated to balance the classes.",
    "mixed": "Public sounds were added to balance the classes.",
    "public": "Public sounds alone, and none of the study's.",
}


class Labelled(NamedTuple):
    features: Features
    targets: Targets

    def take(self, rows: Indices) -> Labelled:
        return Labelled(self.features[rows], self.targets.take(rows))


class TrainingSet(NamedTuple):
    """`rows` may repeat, so that no example is held twice."""

    examples: Labelled
    rows: Indices
    validation: Labelled


def read_public(
    request: Request, features_of: Callable[[Chunk], Features], progress: Progress
) -> Labelled | None:
    """The first 4 s of each clip, from a corpus with its clips.csv or from a subfolder for each class."""
    if not request.public_folder:
        return None
    folder = Path(request.public_folder)
    if (folder / "clips.csv").is_file():
        found = [(KINDS[clip.kind].tag, clip.path) for clip in list_clips(folder)]
    else:
        found = [(standard_meaning(path.parent.name), path) for path in find_audio([folder])]
    rng, chosen = np.random.default_rng(request.seed), []
    for index, tag in enumerate(TAGS):
        paths = [path for name, path in found if name == tag]
        chosen += [(index, paths[row]) for row in rng.permutation(len(paths))[:MOST_PER_CLASS]]
    if len({index for index, _ in chosen}) < (2 if request.scheme == "public" else 1):
        raise HubbubError(
            f"{folder} has too few kinds of sound. Put clips in subfolders named {', '.join(TAGS)}."
        )
    features = []
    for done, (_, path) in enumerate(chosen):
        features.append(features_of(Chunk.from_samples(*read_clip(path, 0, TAG_WINDOW_S))))
        progress(done / len(chosen))
    return Labelled(np.stack(features), Targets.single(np.array([index for index, _ in chosen]), len(TAGS)))


def training_set(
    own: Labelled, public: Labelled | None, request: Request, rng: Generator, share: float
) -> TrainingSet:
    """Khan V-B. Each class is brought up to the largest: from public sounds first, then by repeating."""
    if public and request.scheme == "public":
        own, public = public, None
    training, validation = validation_split(own.targets, rng)
    training = training[some(len(training), rng, share)]
    by_class = {tag: training[rows] for tag, rows in rows_by_class(own.targets.truth[training]).items()}
    size, examples = max(map(len, by_class.values())), own
    if public:
        for tag, rows in rows_by_class(public.targets.truth).items():
            ours = by_class.get(tag, rows[:0])
            by_class[tag] = np.concatenate(
                [ours, len(own.features) + rng.permutation(rows)[: size - len(ours)]]
            )
        targets = Targets._make(
            np.concatenate(pair) for pair in zip(own.targets, public.targets, strict=True)
        )
        examples = Labelled(np.concatenate([own.features, public.features]), targets)
    rows = np.concatenate([drawn(rows, size, rng) for rows in by_class.values()])
    return TrainingSet(examples, rows, own.take(validation))
