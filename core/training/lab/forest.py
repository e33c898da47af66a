"""Khante's random forests as recipes."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from core.audio.chunk import Chunk
from core.models.card import ModelCard
from core.models.forest_runner import ACOUSTIC, FILE, FRONT_ENDS, RUNTIME, VOLUME, Trees
from core.models.published.chaos_import import CITATION
from core.models.registry import Registry
from core.progress import Progress
from core.training.lab.recipe import Features, Fitted, draft_card
from core.training.lab.request import Request
from core.training.lab.targets import Targets, balanced_levels
from core.training.networks.forests import TREES, fit_forest


class VolumeForest:
    front_end = VOLUME

    def __init__(self, request: Request, registry: Registry, progress: Progress) -> None:
        self.request = request

    def features(self, clip: Chunk) -> Features:
        return FRONT_ENDS[self.front_end](clip.samples, clip.rate_hz)

    def fit(
        self, features: Features, targets: Targets, rng: Generator, share: float, progress: Progress
    ) -> Fitted:
        rows = balanced_levels(targets.truth, rng, share)
        trees = Trees.of(fit_forest(features[rows], targets.truth[rows], TREES, int(rng.integers(2**31))))

        def write(folder: Path) -> ModelCard:
            np.savez_compressed(folder / FILE, **trees._asdict())
            method = f"{TREES:,} trees, grown on {len(rows):,} segments with the levels balanced."
            return draft_card(self.request, RUNTIME, self.front_end, method, citation=CITATION)

        return Fitted(trees.probabilities, write, len(rows))


class AcousticForest(VolumeForest):
    front_end = ACOUSTIC
