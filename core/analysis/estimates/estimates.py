"""One measure across families, by an attribute and over visits or a number, with its correction."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from core.analysis.estimates.correctable import CORRECTABLE
from core.analysis.estimates.findings import Findings
from core.analysis.estimates.reliability import Reliability, reliability
from core.analysis.estimates.samples import Samples
from core.analysis.summaries.comparison import MENU, Comparison, MenuItem, as_numbers
from core.analysis.summaries.selection import Selection
from core.audio.discover import natural_key
from core.data.attributes import AGE_MONTHS, VISIT
from core.data.measures import LEVEL_WORDS
from core.errors import HubbubError
from core.library.derived.period_sums import Omit
from core.library.study import Study

MOST_MEANS = 120  # groups times visits
MOST_NUMBERED_GROUPS = 16  # with more values, a number can only have a line
_HIGH, _HOUSEHOLD = "chaos_high_share", "household_high_share"
_SWAYED_BY_CRYING = {
    *(f"chaos_{word}_share" for word in LEVEL_WORDS),
    *("calm_share", "chaos_mean", "child_voice_share", "level_mean_dbfs", "level_sd_db"),
}


def is_time(attribute: str | None) -> bool:
    return attribute in (VISIT, AGE_MONTHS)


def values_of(selection: Selection, attribute: str) -> set[str]:
    return {text for one in selection.scored if (text := one.all_attributes.get(attribute))}


@dataclass(frozen=True)
class Estimates:
    """With `as_line`, the comparison's `over` is a number, and each group gets a slope."""

    study: Study
    comparison: Comparison
    samples: Samples
    as_line: bool = False

    @classmethod
    def of(
        cls,
        study: Study,
        selection: Selection,
        measure: MenuItem,
        by: str | None = None,
        over: str | None = None,
        as_number: bool | None = None,
    ) -> Self:
        """`by` alone may be a visit, an age or a number. By default, three or more numbers get a line."""
        as_line = over == AGE_MONTHS and bool(as_numbers(values_of(selection, over)))
        if by and not over:
            numbers = as_numbers(values_of(selection, by)) if by != VISIT else {}
            as_line = len(numbers) > 2 if as_number is None else as_number and bool(numbers)
            if as_line or is_time(by):
                by, over = None, by
        return cls(study, Comparison(selection, measure, by, over), Samples(selection), as_line)

    def of_measure(self, measure: MenuItem) -> Self:
        return replace(self, comparison=self.comparison.of(measure))

    @property
    def measure(self) -> MenuItem:
        return self.comparison.measure

    @property
    def can_be_corrected(self) -> bool:
        return self.measure.name in CORRECTABLE

    @property
    def lacks_labels(self) -> bool:
        found = self.findings.means + self.findings.contrasts
        return self.can_be_corrected and not all(one.corrected for one in found)

    def refuse_too_many(self) -> None:
        places = self.comparison.places
        count = 2 * places["label"].n_unique() if self.as_line else places.n_unique(["label", "at"])
        if count > MOST_MEANS:
            raise HubbubError(
                f"That makes {count:,} means, and the most is {MOST_MEANS}. Choose an attribute with "
                "fewer values."
            )

    @cached_property
    def findings(self) -> Findings:
        """The comparison must have a family in it."""
        comparison, rows = self.comparison, self.comparison.families
        if self.as_line:
            rows = rows.with_columns(x=pl.col("at").cast(pl.Float64))
        visits = [] if self.as_line else self._in_order(rows["at"].unique().to_list())
        self.refuse_too_many()
        findings = Findings(rows, comparison.group_names, visits, self.measure.limits)
        if (
            not self.can_be_corrected
            or (sample := self.samples.labelled(self.study, self.measure.name)) is None
        ):
            return findings
        row_of = (
            sample.sessions.select("session_id", "family")
            .join(comparison.places.rename({"label": "group"}), on="session_id")
            .join(rows.with_row_index("row"), on=["group", "family", "at"])
        )
        return replace(
            findings,
            sample=sample,
            row_of=dict(row_of.select("session_id", "row").rows()),
            scale=self.measure.scale,
        )

    @cached_property
    def reliability(self) -> Reliability | None:
        return reliability(self.comparison.days)

    @cached_property
    def without_crying(self) -> Self | None:
        """None for a measure that crying has no part in."""
        comparison, scope = self.comparison, self.comparison.selection.scope
        if Omit.CRYING in scope.omit or not (
            self.measure.name in _SWAYED_BY_CRYING or self.measure.sequences
        ):
            return None
        if self.measure.name == _HIGH:
            return self.of_measure(next(one for one in MENU.values() if one.name == _HOUSEHOLD))
        scope = replace(scope, omit=scope.omit | Omit.CRYING)
        selection = Selection.of(self.study, comparison.selection.sessions, scope)
        other = Comparison(selection, self.measure, comparison.attribute, comparison.over)
        return (
            None if other.families.is_empty() else replace(self, comparison=other, samples=Samples(selection))
        )

    def _in_order(self, visits: list[str]) -> list[str]:
        """As planned or numbered, or else as they took place: "pre" comes before "post"."""
        planned = self.study.settings.timetable.names
        if set(visits) <= set(planned):
            return sorted(visits, key=planned.index)
        if numbers := as_numbers(visits):
            return sorted(visits, key=lambda name: (numbers[name], name))
        starts = (
            self.comparison.selection.counted.filter(pl.col("date").is_not_null())
            .join(self.comparison.places, on="session_id")
            .group_by("family", "at")
            .agg(pl.min("start_s"))
            .with_columns(pl.col("start_s") - pl.mean("start_s").over("family"))
        )
        late_s = dict(starts.group_by("at").agg(pl.mean("start_s").round()).rows())
        return sorted(visits, key=lambda name: (late_s.get(name, 0), natural_key(name), name))
