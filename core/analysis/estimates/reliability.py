"""How well a family's days agree, and how many of them a stable figure needs."""

from math import ceil
from typing import NamedTuple

import polars as pl

from core.analysis.summaries.intervals import Interval
from core.wording import count_text

FEWEST_FAMILIES = 5  # with two days or more
STABLE = 0.8  # the reliability of a mean of days
MOST_DAYS = 30


class Reliability(NamedTuple):
    icc: Interval  # one-way, of a single day
    families: int  # with two days or more
    within_visits: bool  # or else over all of a family's days, however far apart

    @property
    def days_needed(self) -> int | None:
        """By Spearman and Brown. None when it is more than anyone would record."""
        icc = self.icc.value
        days = max(ceil(STABLE * (1 - icc) / ((1 - STABLE) * icc) - 1e-9), 1) if icc > 0 else MOST_DAYS + 1
        return days if days <= MOST_DAYS else None

    @property
    def sentence(self) -> str:
        icc, low, high = self.icc
        days = count_text(self.days_needed, "day") if self.days_needed else f"more than {MOST_DAYS} days"
        return (
            f"A stable figure for one family needs {days}: its days{' at one visit' * self.within_visits} "
            f"agree with an ICC of {icc:.2f} (95% interval {low:.2f} to {high:.2f}; "
            f"{self.families:,} families)."
        )


def reliability(days: pl.DataFrame) -> Reliability | None:
    """From `family`, `visit` and `value`. A child changes between visits, so days of one visit go first."""
    days = days.drop_nulls("value")
    for within_visits in True, False:
        rows = days.drop_nulls("visit") if within_visits else days.with_columns(visit=None)
        units = rows.group_by("family", "visit", maintain_order=True).agg(
            n=pl.len(), mean=pl.mean("value"), var=pl.var("value")
        )
        families = units.filter(pl.col("n") > 1)["family"].n_unique()
        if families >= FEWEST_FAMILIES:
            return (icc := _icc(units)) and Reliability(icc, families, within_visits)
    return None


def _icc(units: pl.DataFrame) -> Interval | None:
    from scipy.special import fdtri

    n, mean, variance = (units[name].fill_null(0).to_numpy().astype(float) for name in ("n", "mean", "var"))
    degrees = len(n) - 1, n.sum() - len(n)
    between = n @ (mean - n @ mean / n.sum()) ** 2 / degrees[0]
    within = (n - 1) @ variance / degrees[1]
    if between + within < 1e-12:
        return None
    days = (n.sum() - n @ n / n.sum()) / degrees[0]
    scaled = between / (1, *fdtri(*degrees, (0.975, 0.025)))
    return Interval(*((scaled - within) / (scaled + (days - 1) * within)).clip(0, 1).tolist())
