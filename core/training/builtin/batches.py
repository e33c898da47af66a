"""Training batches, drawn from scenes and lessons that were made beforehand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.training.builtin.examples import Example, stacked
from core.training.builtin.lessons import Lesson

LESSON_SHARE = 0.3


class Batch(NamedTuple):
    scenes: Example
    answers: NDArray[np.float16] | None = None  # Whisper's, for the first few scenes


def draw_batch(
    scenes: Sequence[Example], lessons: Sequence[Lesson], size: int, seed: int, step: int
) -> Batch:
    """The same for the same step, so that a resumed run goes on as it would have."""
    rng = np.random.default_rng([seed, step])
    taught = (
        [lessons[row] for row in rng.integers(len(lessons), size=round(LESSON_SHARE * size))]
        if lessons
        else []
    )
    plain = [scenes[row] for row in rng.integers(len(scenes), size=size - len(taught))]
    answers = np.stack([lesson.answers for lesson in taught]) if taught else None
    return Batch(stacked([*(lesson.scene for lesson in taught), *plain]), answers)
