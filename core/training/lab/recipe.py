"""What every recipe offers to the experiment that runs it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from core.audio.chunk import Chunk
from core.data.tasks import TASKS
from core.models.card import ModelCard
from core.models.runtime import Scores
from core.progress import Progress
from core.training.lab.request import Request
from core.training.lab.targets import Targets

KHAN = "Khan, Li, McElwain, Hasegawa-Johnson and Islam. Sound Tagging in Infant-centric Home Soundscapes."

Features = NDArray[np.floating]


class Fitted(NamedTuple):
    scores: Callable[[Features], Scores]
    write: Callable[[Path], ModelCard]  # its files, into an empty folder
    examples: int  # that it was trained on, repeats included


class Recipe(Protocol):
    """Made from a Request, the Registry and a Progress for any preparation."""

    def features(self, clip: Chunk) -> Features:
        """Of one window. They are kept in memory for this training alone."""

    def fit(
        self, features: Features, targets: Targets, rng: Generator, share: float, progress: Progress
    ) -> Fitted:
        """With `share` under 1, it uses that part of its usual training set."""


def draft_card(
    request: Request, runtime: str, front_end: str, method: str, licence: str = "", citation: str = ""
) -> ModelCard:
    """The experiment adds the labels, the figures and the limits, and installing adds the checksums."""
    return ModelCard(
        name=request.name,
        title=request.entry.title,
        task=request.task,
        runtime=runtime,
        front_end=front_end,
        classes=TASKS[request.task].outputs,
        weights={},
        training_data=method,
        licence=" ".join(filter(None, ["As the study's consent allows.", licence])),
        citation=citation,
    )
