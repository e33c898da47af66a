"""Families side by side, grouped by an attribute or set against one."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl

from core.analysis.summaries.change import MATCHING_MIN
from core.analysis.summaries.intervals import mean_of_families
from core.analysis.summaries.measures import measure
from core.analysis.summaries.selection import Selection
from core.audio.discover import natural_key
from core.data.attributes import AGE_MONTHS, VISIT
from core.data.measures import MEASURES, SHARE, Measure
from core.data.records import Session
from core.data.track_measures import channels_in, track_measures

MOST_LINES = 8
PERCENT = "% of time"
EVERYONE = "All families"
DAYS_IN = {"Days": 1, "Weeks": 7, "Months": 365.25 / 12}


class MenuItem(NamedTuple):
    title: str
    unit: str
    value: pl.Expr
    menu_rank: int
    sequences: bool = False
    by_day: bool = False  # a family's figure is the mean of its days, as pooling would reward having more
    limits: tuple[float | None, float | None] = (0, None)

    @property
    def name(self) -> str:
        """Its column in daily.csv, or the first of those that it is made from."""
        return self.value.meta.root_names()[0]

    @property
    def scale(self) -> int:
        """From that column to what is shown."""
        return 100 if self.unit == PERCENT else 1

    @property
    def decimals(self) -> int:
        return 2 if self.unit in ("0 to 3", "bits", "r") else 1

    def suffix(self, percent: str = "%") -> str:
        return {PERCENT: percent, "0 to 3": "", "r": "", "": ""}.get(self.unit, f" {self.unit}")

    def text(self, value: float) -> str:
        return f"{value:.{self.decimals}f}{self.suffix()}".replace("-", "−")


def _choice(one: Measure) -> MenuItem:
    if one.unit == SHARE:
        return MenuItem(one.title, PERCENT, 100 * pl.col(one.name), one.menu_rank, limits=(0, 100))
    return MenuItem(one.title, one.unit, pl.col(one.name), one.menu_rank, limits=one.limits)


_CHOICES = [
    *(_choice(one) for one in MEASURES if one.title),
    MenuItem(
        "High-chaos bouts", "per hour", pl.col("high_bouts") / pl.col("epochs") * 120, 1, sequences=True
    ),
    MenuItem("Longest calm stretch", "min", pl.col("longest_calm_min"), 1, sequences=True, by_day=True),
    MenuItem("Unpredictability", "bits", pl.col("entropy_rate_bits"), 1, sequences=True, limits=(0, 2)),
    MenuItem("Steadiness of volume", "r", pl.col("level_autocorrelation"), 2, sequences=True, limits=(-1, 1)),
]
MENU = {one.title: one for one in sorted(_CHOICES, key=lambda one: one.menu_rank)}


def menu(sessions: Iterable[Session]) -> dict[str, MenuItem]:
    """MENU, and after it the measures of these sessions' tracks."""
    return MENU | {one.title: _choice(one) for one in track_measures(channels_in(sessions)) if one.title}


def attribute_names(sessions: Iterable[Session]) -> list[str]:
    """Visit and age come first."""
    names = {name for session in sessions for name in session.all_attributes}
    return sorted(names, key=lambda name: (name != VISIT, name != AGE_MONTHS, name.casefold(), name))


def as_numbers(texts: Iterable[str]) -> dict[str, float]:
    """Each text as a number, if all are numbers."""
    names = pl.Series(list(set(texts)), dtype=pl.String)
    numbers = names.cast(pl.Float64, strict=False)
    return dict(zip(names, numbers, strict=True)) if numbers.is_finite().fill_null(False).all() else {}


@dataclass(frozen=True)
class Comparison:
    """Tables have a `value` of the measure, and a `group`: the attribute's text, or EVERYONE without one.

    `at` is the text of the attribute `over`, such as the visit, or empty without one.
    """

    selection: Selection
    measure: MenuItem
    attribute: str | None = None
    over: str | None = None
    _tables: dict[Hashable, pl.DataFrame] = field(default_factory=dict, repr=False)  # of all measures

    def of(self, other: MenuItem) -> Self:
        return replace(self, measure=other)

    @cached_property
    def places(self) -> pl.DataFrame:
        """`session_id`, `label` (its group), `at` and `visit` of the sessions that have the attributes."""

        def place(session: Session) -> tuple[int, str | None, str | None, str | None]:
            known = session.all_attributes if self.attribute or self.over else {}
            label = known.get(self.attribute) if self.attribute else EVERYONE
            return session.id, label, known.get(self.over) if self.over else "", session.visit

        schema = {"session_id": pl.Int64} | dict.fromkeys(("label", "at", "visit"), pl.String)
        places = pl.DataFrame(list(map(place, self.selection.sessions)), schema, orient="row")
        return places.drop_nulls(["label", "at"])

    @cached_property
    def _hours(self) -> pl.DataFrame:
        return self.selection.counted.join(self.places, on="session_id", maintain_order="left")

    @property
    def without_attribute(self) -> int:
        """Sessions that would count, but lack the attribute."""
        return self.selection.counted["session_id"].n_unique() - self._hours["session_id"].n_unique()

    @cached_property
    def days(self) -> pl.DataFrame:
        return self._measured("at", "visit", "date", "undated_session")

    @cached_property
    def families(self) -> pl.DataFrame:
        """A row for each family in each group, at each value of `over`."""
        if self.measure.by_day:
            days = self.days.group_by("group", "family", "at", maintain_order=True)
            return days.agg(pl.mean("value"), pl.sum("counted_min"))
        return self._measured("at")

    @cached_property
    def group_names(self) -> list[str]:
        names = self.families["group"].unique()
        numbers = as_numbers(names)
        return sorted(names, key=lambda name: (numbers[name] if numbers else natural_key(name), name))

    @property
    def has_line_per_family(self) -> bool:
        return self.attribute is None and self.families["family"].n_unique() <= MOST_LINES

    @property
    def by_hour(self) -> pl.DataFrame:
        """`x` is the hour of day. A family counts in the hours that it has enough of."""
        if self.measure.by_day:
            return self._curves(self.days.clear().with_columns(x=0))
        hours = self._measured("hour").filter(pl.col("counted_min") >= MATCHING_MIN - 1e-3)
        return self._curves(hours.rename({"hour": "x"}).drop_nulls("x"))

    @cached_property
    def time_unit(self) -> str:
        """As coarse as the usual time between a family's days, so that visits meet though some were late."""
        dates = self.days.drop_nulls("date").unique(["family", "date"]).sort("family", "date")
        apart_days = dates.select(pl.col("date").diff().over("family").dt.total_days().mean()).item() or 0
        return "Months" if apart_days >= 21 else "Weeks" if apart_days >= 4 else "Days"

    @property
    def over_time(self) -> pl.DataFrame:
        """`x` is the date for single families, and otherwise the `time_unit`s since each one's first day."""
        days = self.days.drop_nulls("date")
        if self.has_line_per_family:
            return self._curves(days.with_columns(x="date"))
        first = self.selection.hours.group_by("family").agg(first=pl.min("date"))
        since = (pl.col("date") - pl.col("first")).dt.total_days() / DAYS_IN[self.time_unit]
        days = days.join(first, on="family").with_columns(x=since.round().cast(pl.Int64))
        return self._curves(days.group_by("group", "family", "x").agg(pl.mean("value")))

    def _curves(self, values: pl.DataFrame) -> pl.DataFrame:
        if self.has_line_per_family:
            values = values.with_columns(group="family")
        elif len(self.group_names) > MOST_LINES:
            values = values.group_by("family", "x").agg(pl.mean("value")).with_columns(group=pl.lit(EVERYONE))
        return self._means(values, ["group", "x"])

    def _means(self, values: pl.DataFrame, by: list[str]) -> pl.DataFrame:
        return mean_of_families(values, by).with_columns(pl.col("low", "high").clip(*self.measure.limits))

    def _measured(self, *by: str) -> pl.DataFrame:
        if (key := (by, self.measure.sequences)) not in self._tables:
            self._tables[key] = measure(self._hours, ["label", "family", *by], sequences=key[1])
        table = self._tables[key]
        lacking = set(self.measure.value.meta.root_names()) - set(table.columns)  # a track that none here has
        table = table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in lacking)
        return table.select("family", *by, "counted_min", group="label", value=self.measure.value).drop_nulls(
            "value"
        )
