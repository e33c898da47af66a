"""95% intervals. The family is the unit: a family with many days still counts once."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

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
