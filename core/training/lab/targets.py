"""What a model should answer for each example, and how examples are split and sampled."""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

VALIDATION_SHARE = 0.15


class Targets(NamedTuple):
    truth: Indices  # the level, or the main sound
    present: Flags  # [examples, classes]: every right answer
    listened: Flags  # [examples, classes]: where not being present means being absent
    family: Indices

    @classmethod
    def single(cls, truth: Indices, classes: int, family: Indices | None = None) -> Self:
        present = np.eye(classes, dtype=bool)[truth]
        return cls(truth, present, np.zeros_like(present), np.zeros_like(truth) if family is None else family)

    def take(self, rows: Indices | Flags) -> Targets:
        return Targets._make(column[rows] for column in self)


def family_folds(family: Indices, folds: int | None = None) -> list[tuple[Indices, Indices]]:
    """(training rows, test rows): a family at a time, or `folds` groups of whole families of like size."""
    families, sizes = np.unique(family, return_counts=True)
    if len(families) < 2:
        return []
    fold_of, totals = np.zeros_like(families), np.zeros(min(folds or len(families), len(families)), int)
    for index in np.argsort(-sizes, kind="stable"):
        fold_of[index] = totals.argmin()
        totals[fold_of[index]] += sizes[index]
    fold = fold_of[np.searchsorted(families, family)]
    return [(np.flatnonzero(fold != one), np.flatnonzero(fold == one)) for one in range(len(totals))]


def validation_split(targets: Targets, rng: Generator) -> tuple[Indices, Indices]:
    """Sets some training rows aside to choose the best epoch: whole families, once there are enough."""
    if len(np.unique(targets.family)) >= 5:
        folds = family_folds(targets.family, round(1 / VALIDATION_SHARE))
        training, validation = folds[rng.integers(len(folds))]
        if len(validation) < len(training) / 2 and set(targets.truth[training]) == set(targets.truth):
            return training, validation
    by_class = [rng.permutation(rows) for rows in rows_by_class(targets.truth).values()]
    validation = np.concatenate(
        [rows[1 : 1 + int(np.ceil(len(rows) * VALIDATION_SHARE))] for rows in by_class]
    )
    training = np.setdiff1d(np.arange(len(targets.truth)), validation)
    return training, validation if len(validation) else training


def rows_by_class(truth: Indices) -> dict[int, Indices]:
    return {int(one): np.flatnonzero(truth == one) for one in np.unique(truth)}


def drawn(rows: Indices, count: int, rng: Generator) -> Indices:
    """A row is repeated only once all have been used."""
    if count <= len(rows):
        return rng.choice(rows, count, replace=False)
    return np.concatenate([rows, rng.choice(rows, count - len(rows))])


def balanced_levels(levels: Indices, rng: Generator, share: float = 1) -> Indices:
    """Khante 5.2.3: as many of each level as the rarest of low, medium and high. Only silence is repeated."""
    by_level = rows_by_class(levels)
    rarest = min((len(rows) for level, rows in by_level.items() if level), default=len(levels))
    return np.concatenate([drawn(rows, max(round(rarest * share), 1), rng) for rows in by_level.values()])


def some(count: int, rng: Generator, share: float) -> Indices:
    return np.sort(drawn(np.arange(count), max(round(count * share), 1), rng))
