"""Labelled clips as a built-in model hears them, under each correction of the recorder."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from core.audio.chunk import Chunk
from core.audio.front_ends.log_mel import Correction, Patches, corrected, window_patches
from core.data.tasks import TASKS
from core.models.builtin.runner import Floats, embed_windows
from core.models.card import Model
from core.scoring.pipeline import usual_threads
from core.training.lab.recipe import Features

BATCH = 4  # windows; their activations stay in the CPU's cache


class HeardClips:
    """A clip is known by its number, and is embedded only once however many folds ask for it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._patches: list[Features] = []
        self._embedded: dict[Correction, dict[int, Floats]] = {}

    def add(self, clip: Chunk) -> Features:
        patches = window_patches(clip.resampled(), TASKS[self._model.card.task].window_s)
        self._patches.append(patches.astype(np.float16))
        return np.array(len(self._patches) - 1)

    def patches(self, numbers: Features, correction: Correction) -> Patches:
        return corrected(np.array([self._patches[one] for one in numbers], np.float32), correction)

    def embedded(self, numbers: Features, correction: Correction) -> Floats:
        known = self._embedded.setdefault(correction, {})

        def embed(batch: Features) -> None:
            known.update(zip(batch, embed_windows(self._model, self.patches(batch, correction)), strict=True))

        new = np.setdiff1d(numbers, list(known))
        with ThreadPoolExecutor(usual_threads()) as pool:
            list(pool.map(embed, (new[at : at + BATCH] for at in range(0, len(new), BATCH))))
        return np.array([known[one] for one in numbers])
