"""95% intervals. The family is the unit: a family with many days still counts once."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

FEWEST_FOR_A_SLOPE = 4


def t_95(degrees: ArrayLike) -> NDArray[np.float64]:
    from scipy.special import stdtrit

    return stdtrit(degrees, 0.975)


def mean_of_families(values: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """`mean`, `low`, `high` and `families`, from a `value` per family. One family has no interval."""
    groups = values.group_by(by).agg(mean=pl.mean("value"), sd=pl.std("value"), families=pl.len()).sort(by)
    reach = (
        pl.lit(pl.Series(t_95(groups["families"].to_numpy() - 1.0)))
        * pl.col("sd")
        / pl.col("families").sqrt()
    )
    return (
        groups.with_columns(low=pl.col("mean") - reach, high=pl.col("mean") + reach).drop("sd").fill_nan(None)
    )


class Line(NamedTuple):
    intercept: float
    slope: float
    low: float
    high: float
    families: int


def fit_line(family: pl.Series, x: NDArray[np.float64], y: NDArray[np.float64]) -> Line | None:
    """Least squares with equal weight for each family. The slope's interval is a jackknife over families."""
    _, index, points = np.unique(family.to_numpy(), return_inverse=True, return_counts=True)
    count = len(points)
    if count < FEWEST_FOR_A_SLOPE:
        return None
    centre = x.mean()
    terms = (np.ones_like(x), x - centre, y, (x - centre) ** 2, (x - centre) * y)
    own = np.array([np.bincount(index, term / points[index]) for term in terms])
    total = own.sum(axis=1, keepdims=True)
    n, sx, sy, sxx, sxy = np.hstack([total, total - own])  # all families, then without each
    spread = sxx - sx**2 / n
    if spread.min() <= 1e-9 * sxx[0]:
        return None
    slopes = (sxy - sx * sy / n) / spread
    reach = t_95(count - 2) * np.sqrt((count - 1) * slopes[1:].var())
    intercept = (sy[0] - slopes[0] * sx[0]) / n[0] - slopes[0] * centre
    return Line(intercept, slopes[0], slopes[0] - reach, slopes[0] + reach, count)
