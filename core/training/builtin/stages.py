"""Keeps each finished stage of a rebuild on disk, so that a stopped run goes on where it was."""

import logging
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from core.files import replacing

Result = TypeVar("Result")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stages:
    folder: Path
    seed: int

    def rng(self, purpose: str) -> Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])

    def kept(self, name: str, make: Callable[[], Result]) -> Result:
        path = self.folder / f"{name}.pickle"
        if path.is_file():
            with path.open("rb") as stored:
                return pickle.load(stored)
        result = make()
        with replacing(path) as file:
            pickle.dump(result, file)
        log.info(f"{name}: done at {time.process_time():.0f} CPU-s")
        return result
