"""The model behind every mean, difference and slope: `lme(y ~ design, random = ~ 1 | family)` in R.

Each estimate is a weighted sum of the rows. Its interval is the CR2 sandwich over families, with
Satterthwaite's degrees of freedom, which holds however a family's rows hang together.
"""

import numpy as np

from core.analysis.summaries.intervals import Floats, Indices, Interval, t_95

HIGHEST_RATIO = 1e4
_TINY = 1e-7


class Fit:
    """Where each family has one row it is least squares, and a mean gets the usual t interval.

    Some of the design's columns must add up to a constant.
    """

    def __init__(self, family: Indices, design: Floats, y: Floats) -> None:
        from scipy.sparse import csr_array

        self.family, self._design = family, design
        self._sum = csr_array((np.ones(len(y)), (family, np.arange(len(y)))))  # over each family
        self._sizes = np.bincount(family)
        self._ratio = self._variance_ratio(y)
        shared = self._ratio / (1 + self._ratio * self._sizes)
        weighted = design - (shared[:, None] * (self._sum @ design))[family]
        self._bread = np.linalg.inv(weighted.T @ design)
        self._weights = weighted @ self._bread
        self._adjusted, self._alone = np.zeros_like(design), np.zeros_like(design)
        order, starts = np.argsort(family, kind="stable"), self._sizes.cumsum() - self._sizes
        for size in np.unique(self._sizes):
            self._adjust(order[starts[self._sizes == size, None] + np.arange(size)])

    def weights(self, contrast: Floats) -> Floats:
        """Of the rows, for this combination of the design's columns."""
        weights = self._weights @ contrast
        return np.where(np.abs(weights) > 1e-9 * np.abs(weights).max(), weights, 0)

    def spread(self, contrast: Floats, y: Floats) -> tuple[float, float] | None:
        """The variance and its degrees of freedom. None when part of the estimate rests on one family."""
        if np.abs(self._alone @ contrast).max() > 1e-6 * np.abs(self._weights @ contrast).max():
            return None
        adjusted = self._adjusted @ contrast
        residuals = y - self._design @ (self._weights.T @ y)
        own = self._sum @ adjusted**2 + self._ratio * (self._sum @ adjusted) ** 2
        loads = self._sum @ (adjusted[:, None] * self._design)
        fitted, across = (loads @ self._bread * loads).sum(1), self._bread @ loads.T @ loads
        degrees = (own - fitted).sum() ** 2 / (own @ own - 2 * own @ fitted + (across * across.T).sum())
        return float(((self._sum @ (adjusted * residuals)) ** 2).sum()), max(float(degrees), 1)

    def interval(self, contrast: Floats, y: Floats) -> Interval:
        value = float(self.weights(contrast) @ y)
        if (spread := self.spread(contrast, y)) is None:
            return Interval(value)
        reach = float(t_95(spread[1]) * np.sqrt(spread[0]))
        return Interval(value, value - reach, value + reach)

    def _adjust(self, rows: Indices) -> None:
        """Pustejovsky and Tipton's matrices, for families of one size. `rows` is [families, size]."""
        size = rows.shape[1]
        root = np.eye(size) + (np.sqrt(1 + self._ratio * size) - 1) / size  # of a family's covariance
        whitened, weights = np.linalg.inv(root) @ self._design[rows], root @ self._weights[rows]
        free, axes = np.linalg.eigh(np.eye(size) - whitened @ self._bread @ whitened.mT)
        is_free = (free > _TINY)[:, None]
        self._alone[rows] = (axes * ~is_free).mT @ weights
        turn, scales, _ = np.linalg.svd(root @ root @ axes * np.sqrt(np.abs(free))[:, None] * is_free)
        inverse = (scales > _TINY) / scales.clip(_TINY)
        self._adjusted[rows] = root @ (turn * inverse[:, None]) @ turn.mT @ weights

    def _variance_ratio(self, y: Floats) -> float:
        """Between families to within them, by REML. statsmodels finds the same, but too slowly for a page."""
        from scipy.optimize import minimize_scalar

        free = len(y) - self._design.shape[1]
        if len(y) == len(self._sizes) or free < 2 or y.std() < _TINY:
            return 0
        both = np.column_stack([self._design, (y - y.mean()) / y.std()])
        means = self._sum @ both / self._sizes[:, None]
        within = both - means[self.family]
        squares = within.T @ within
        squares[-1, -1] += _TINY  # for a model that holds exactly

        def deviance(log_ratio: float) -> float:
            inflation = 1 + np.expm1(log_ratio) * self._sizes
            logs = 2 * np.log(
                np.linalg.cholesky(squares + means.T * self._sizes / inflation @ means).diagonal()
            )
            return np.log(inflation).sum() + logs[:-1].sum() + free * logs[-1] + _TINY * log_ratio

        best = minimize_scalar(deviance, bounds=(0, np.log1p(HIGHEST_RATIO)), options={"xatol": 1e-7})
        return float(np.expm1(best.x))
