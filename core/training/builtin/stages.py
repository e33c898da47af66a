"""Keeps each finished stage of a rebuild on disk, so that a stopped run goes on where it was."""

import logging
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from core.files import replacing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stages:
    folder: Path
    seed: int

    def rng(self, purpose: str) -> Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.pickle"

    def kept[Result](self, name: str, make: Callable[[], Result]) -> Result:
        path = self.path(name)
        if path.is_file():
            with path.open("rb") as stored:
                return pickle.load(stored)
        result = make()
        with replacing(path) as file:
            pickle.dump(result, file)
        log.info(f"{name}: done")
        return result
