"""An endless stream of training batches, from scenes that are composed as they are needed."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, IterableDataset

from core.simulation.composer import Composer
from core.training.builtin.examples import Example, example, recorded_scene, stacked
from core.training.builtin.teacher import Teacher

BATCH = 32
# Composing costs as much as learning, and a lesson several times more, so scenes are used again.
FRESH_PER_BATCH, REMEMBERED = 8, 16_000
TAUGHT_PER_BATCH, REMEMBERED_TAUGHT = 8, 6000  # one of them is fresh
FIRST_SCENES = 300

Item = TypeVar("Item")


class Batch(NamedTuple):
    scenes: Example
    lessons: NDArray[np.float16] | None = None  # for the first few scenes


class SceneStream(IterableDataset[Batch]):
    def __init__(self, composer: Composer, backbone: str, first_scenes: int = FIRST_SCENES) -> None:
        self._composer, self._backbone, self._first_scenes = composer, backbone, first_scenes

    def in_another_process(self) -> Iterable[Batch]:
        """The same batches, made on a second core."""
        return DataLoader(self, batch_size=None, num_workers=1, collate_fn=_unchanged, prefetch_factor=16)

    def __iter__(self) -> Iterator[Batch]:
        with threadpool_limits(1):
            first = [recorded_scene(self._composer) for _ in range(self._first_scenes)]
            teacher = Teacher(self._backbone, [samples for _, samples in first])
            taught = deque(((example(*each), teacher.lesson(each[1])) for each in first), REMEMBERED_TAUGHT)
            plain = deque((known for known, _ in taught), REMEMBERED)
            while True:
                scene, samples = recorded_scene(self._composer)
                taught.append((example(scene, samples), teacher.lesson(samples)))
                scenes, lessons = zip(taught[-1], *self._again(taught, TAUGHT_PER_BATCH - 1), strict=True)
                fresh = [example(*recorded_scene(self._composer)) for _ in range(FRESH_PER_BATCH)]
                again = self._again(plain, BATCH - TAUGHT_PER_BATCH - FRESH_PER_BATCH)
                yield Batch(stacked([*scenes, *fresh, *again]), np.stack(lessons))
                plain += fresh

    def _again(self, remembered: Sequence[Item], count: int) -> list[Item]:
        return [remembered[index] for index in self._composer.rng.integers(len(remembered), size=count)]


def _unchanged(batch: Item) -> Item:
    return batch
