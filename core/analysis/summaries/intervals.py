"""95% intervals. The family is the unit: a family with many days still counts once."""

import warnings
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

FEWEST_FOR_A_SLOPE = 4
Z_95 = 1.959964

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


class Interval(NamedTuple):
    """One family alone gives no ends."""

    value: float
    low: float = np.nan
    high: float = np.nan

    @property
    def has_ends(self) -> bool:
        return not np.isnan(self.low)

    @property
    def is_clear(self) -> bool:
        """It leaves out zero."""
        return self.low > 0 or self.high < 0


def indices(names: pl.Series) -> Indices:
    """From 0, in sorted order."""
    return names.rank("dense").cast(pl.Int64).to_numpy() - 1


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


class Fit:
    """A linear model with an intercept for each family: `lmer(y ~ design + (1 | family))`.

    It is plain least squares where each family has one row. Every estimate is a weighted sum of the rows, and
    its variance is the sandwich estimate over families, which holds however a family's rows hang together.
    """

    def __init__(self, family: Indices, design: Floats, y: Floats) -> None:
        self.family, self.design = family, design
        rows, ratio = np.bincount(family)[family], _variance_ratio(family, design, y)
        weighted = design - (ratio * rows / (1 + ratio * rows))[:, None] * _family_means(family, design)
        self._solution = np.linalg.solve(weighted.T @ design, weighted.T)
        self._leverage = (design * self._solution.T).sum(1)

    def weights(self, contrast: Floats) -> Floats:
        """Of the rows, for this combination of the design's columns."""
        weights = contrast @ self._solution
        return np.where(np.abs(weights) > 1e-9 * np.abs(weights).max(), weights, 0)

    def spread(self, contrast: Floats, y: Floats) -> tuple[float, float] | None:
        """The variance and its degrees of freedom, which for a plain mean are those of the t interval."""
        weights, free = self.weights(contrast), 1 - self._leverage
        shares = np.bincount(self.family, weights**2)
        if (free[weights != 0] < 1e-6).any() or np.count_nonzero(shares) < 2:
            return None
        residuals = (y - self.design @ (self._solution @ y)) / np.sqrt(free.clip(1e-6))
        used = np.bincount(self.family, weights**2 * self._leverage).sum() / shares.sum()
        degrees = shares.sum() ** 2 / (shares**2).sum() * (1 - used)
        return float((np.bincount(self.family, weights * residuals) ** 2).sum()), max(float(degrees), 1)

    def interval(self, contrast: Floats, y: Floats) -> Interval:
        value = float(self.weights(contrast) @ y)
        if (spread := self.spread(contrast, y)) is None:
            return Interval(value)
        reach = float(t_95(spread[1]) * np.sqrt(spread[0]))
        return Interval(value, value - reach, value + reach)


def _family_means(family: Indices, columns: Floats) -> Floats:
    sums = np.zeros((family.max() + 1, columns.shape[1]))
    np.add.at(sums, family, columns)
    return (sums / np.bincount(family)[:, None])[family]


def _variance_ratio(family: Indices, design: Floats, y: Floats) -> float:
    """The variance between families over that within them, by REML."""
    if len(y) == family.max() + 1 or not y.std():
        return 0
    both = np.column_stack([design, y / y.std()])
    within = both - _family_means(family, both)
    fitted, _, rank, _ = np.linalg.lstsq(within[:, :-1], within[:, -1], rcond=1e-9)
    if len(y) <= family.max() + 1 + rank:
        return 0
    if np.abs(within[:, -1] - within[:, :-1] @ fitted).max() < 1e-5:  # the model holds exactly
        return 1e6
    from statsmodels.regression.mixed_linear_model import MixedLM

    with warnings.catch_warnings(action="ignore"):  # of a ratio at zero, which is an answer too
        try:
            return float(np.asarray(MixedLM(both[:, -1], design, family).fit().cov_re_unscaled).item())
        except np.linalg.LinAlgError:
            return 0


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
