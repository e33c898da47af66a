"""Whether some days differ from the family's earlier ones by more than those differ among themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from core.analysis.summaries.intervals import t_95
from core.analysis.summaries.measures import measure

MATCHING_MIN = 15  # of an hour, on each day, for that hour to be compared
FEWEST_DAYS, MOST_DAYS = 3, 14
SMALLEST_CHANGE = 0.5 / 60  # half a minute an hour, for earlier days that happen to be all alike
COMPARED = {"chaos_high_share": "High chaos", "calm_share": "Calm"}


@dataclass(frozen=True)
class Change:
    """Shares of the matching hours. Every day's hours are weighted as in the days that are summarised."""

    name: str
    hours: list[int]
    now: float
    earlier: dict[date, float]  # oldest first

    @property
    def usual(self) -> float:
        return float(np.mean(list(self.earlier.values())))

    @property
    def usual_range(self) -> tuple[float, float] | None:
        return usual_range(list(self.earlier.values()), (0, 1), SMALLEST_CHANGE)

    @property
    def direction(self) -> int:
        return side_of(self.now, self.usual_range or (0, 1))


def usual_range(
    earlier: Sequence[float], limits: tuple[float, float], smallest: float, days: int = 1
) -> tuple[float, float] | None:
    """Where the mean of `days` further days like the earlier ones would fall, 95% of the time."""
    if (count := len(earlier)) < FEWEST_DAYS:
        return None
    mean, spread = float(np.mean(earlier)), np.std(earlier, ddof=1) * np.sqrt(1 / days + 1 / count)
    reach = max(float(t_95(count - 1) * spread), smallest)
    return max(mean - reach, limits[0]), min(mean + reach, limits[1])


def side_of(value: float, usual: tuple[float, float]) -> int:
    """1 above the range, -1 below it, and otherwise 0."""
    return (value > usual[1] + 1e-9) - (value < usual[0] - 1e-9)


def changes(now: pl.DataFrame, earlier: pl.DataFrame) -> list[Change]:
    """Both are a `Selection`'s hours. Empty when no earlier day covers at least half of the same hours."""
    enough = pl.col("counted_min") >= MATCHING_MIN - 1e-3
    own = measure(now, ["hour"]).filter(enough)
    before = measure(earlier, ["date", "hour"]).filter(enough)
    hours = set(own["hour"])
    dates: list[date] = []
    for day, covered in before.group_by("date").agg("hour").sort("date", descending=True).rows():
        if len(dates) < MOST_DAYS and len(hours & set(covered)) >= max(len(own) / 2, 1):
            hours &= set(covered)
            dates.append(day)
    if not dates:
        return []
    own = own.filter(pl.col("hour").is_in(hours)).with_columns(
        weight=pl.col("counted_min") / pl.sum("counted_min")
    )
    weighted = (pl.col(*COMPARED) * pl.col("weight")).sum()
    before = before.filter(pl.col("date").is_in(dates)).join(own.select("hour", "weight"), on="hour")
    days, total = before.group_by("date").agg(weighted).sort("date"), own.select(weighted)
    return [
        Change(name, sorted(hours), total[column].item(), dict(days.select("date", column).rows()))
        for column, name in COMPARED.items()
    ]
