"""Every figure from confusion matrices, as scikit-learn defines it.

A matrix has the true classes as rows. Leading axes are kept, so a whole bootstrap is one call.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

METRIC_NAMES = {
    "macro_f1": "Macro F1",
    "weighted_f1": "Weighted F1",
    "accuracy": "Accuracy",
    "kappa": "Kappa",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
    "weighted_precision": "Weighted precision",
    "weighted_recall": "Weighted recall",
}
RESAMPLES = 2000
CONFIDENCE = 0.95


class PerClass(NamedTuple):
    precision: Floats
    recall: Floats
    f1: Floats


class PairedTest(NamedTuple):
    difference: float
    t: float
    p: float


def confusion(true: ArrayLike, predicted: ArrayLike, classes: int) -> Counts:
    return confusions(np.zeros(len(np.asarray(true)), int), true, predicted, 1, classes)[0]


def confusions(group: ArrayLike, true: ArrayLike, predicted: ArrayLike, groups: int, classes: int) -> Counts:
    """[groups, classes, classes], from indices."""
    shape = (groups, classes, classes)
    cells = np.ravel_multi_index(tuple(np.asarray(one, np.int64) for one in (group, true, predicted)), shape)
    return np.bincount(cells, minlength=groups * classes**2).reshape(shape)


def per_class(matrix: ArrayLike) -> PerClass:
    """A figure with nothing to divide by is 0."""
    right, true, predicted = _margins(matrix)
    return PerClass(_ratio(right, predicted), _ratio(right, true), _ratio(2 * right, true + predicted))


def metrics(matrix: ArrayLike) -> dict[str, Floats]:
    """By METRIC_NAMES. Macro figures average the classes that are labelled or predicted at least once."""
    right, true, predicted = _margins(matrix)
    total, occurs = true.sum(-1), true + predicted > 0
    found = {"accuracy": _ratio(right.sum(-1), total), "kappa": kappa(matrix)}
    for name, values in per_class(matrix)._asdict().items():
        found[f"macro_{name}"] = _ratio(values.sum(-1), occurs.sum(-1))
        found[f"weighted_{name}"] = _ratio((values * true).sum(-1), total)
    return {name: found[name] for name in METRIC_NAMES}


def kappa(matrix: ArrayLike) -> Floats:
    """Cohen's. NaN when both sides give one and the same answer throughout."""
    right, true, predicted = _margins(matrix)
    total, by_chance = true.sum(-1), (true * predicted).sum(-1)
    return _ratio(total * right.sum(-1) - by_chance, total**2 - by_chance, np.nan)


def family_intervals(by_family: Counts, resamples: int = RESAMPLES) -> dict[str, tuple[float, float]]:
    """Percentile intervals of the pooled figures, drawing whole families again. None for a lone family."""
    families = len(by_family)
    if families < 2:
        return {}
    draws = np.random.default_rng(0).multinomial(families, np.full(families, 1 / families), resamples)
    pooled = np.tensordot(draws.astype(float), by_family.astype(float), axes=1)
    intervals = {}
    for name, values in metrics(pooled).items():
        if len(defined := values[~np.isnan(values)]):
            low, high = np.quantile(defined, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
            intervals[name] = float(low), float(high)
    return intervals


def paired_test(first: Counts, second: Counts) -> PairedTest:
    """Khante's test: each family's weighted F1, the first model's less the second's.

    `t` and `p` are NaN for a lone family, and when every family differs by the same amount.
    """
    from scipy.special import stdtr  # scipy.stats takes a second to import

    gaps = metrics(first)["weighted_f1"] - metrics(second)["weighted_f1"]
    if len(gaps) < 2 or np.ptp(gaps) < 1e-12:
        return PairedTest(float(gaps.mean()), np.nan, np.nan)
    t = gaps.mean() / (gaps.std(ddof=1) / np.sqrt(len(gaps)))
    return PairedTest(float(gaps.mean()), float(t), float(2 * stdtr(len(gaps) - 1, -abs(t))))


def _margins(matrix: ArrayLike) -> tuple[Floats, Floats, Floats]:
    cells = np.asarray(matrix, np.float64)
    return np.diagonal(cells, axis1=-2, axis2=-1), cells.sum(-1), cells.sum(-2)


def _ratio(above: Floats, below: NDArray[np.number], otherwise: float = 0.0) -> Floats:
    return np.divide(above, below, out=np.full(np.shape(above), otherwise), where=below != 0)
