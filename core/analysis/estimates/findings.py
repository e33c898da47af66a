"""Means, differences, changes and slopes across families: the model's own figure, and the corrected one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from core.analysis.estimates.correction import Correction, Sample
from core.analysis.estimates.mixed import Fit
from core.analysis.summaries.intervals import Floats, Interval, indices

FEWEST_FOR_A_SLOPE = 4  # families
MOST_FOR_EVERY_PAIR = 4  # groups. Of more, each is set against the first.
_CONTROL = re.compile(r"(?i)control|usual|placebo|wait ?list|standard care")


Kind = Literal["mean", "difference", "change", "slope"]


class Verdict(Enum):
    """What the correction does to a difference, change or slope."""

    HOLDS = "holds"
    UNCONFIRMED = "not confirmed"  # the corrected interval has both zero and the model's figure
    VANISHES = "does not hold"
    REVERSES = "reverses"
    APPEARS = "appears"
    UNCLEAR = "unclear either way"


class Finding(NamedTuple):
    kind: Kind
    group: str
    model: Interval
    corrected: Interval | None  # None while there are not enough labels
    labels: int
    families: int
    at: str | None = None  # the visit of a mean, or where a change ends
    since: str | None = None
    against: str | None = None  # the group whose mean, change or slope is taken off

    @property
    def question(self) -> tuple[str | None, ...]:
        return self.kind, self.group, self.against, self.since, self.at

    @property
    def verdict(self) -> Verdict | None:
        model, corrected = self.model, self.corrected
        if self.kind == "mean" or corrected is None or not model.has_ends:
            return None
        if not model.is_clear:
            return Verdict.APPEARS if corrected.is_clear else Verdict.UNCLEAR
        if corrected.is_clear:
            return Verdict.HOLDS if model.value * corrected.value > 0 else Verdict.REVERSES
        return Verdict.UNCONFIRMED if corrected.low <= model.value <= corrected.high else Verdict.VANISHES


@dataclass(frozen=True)
class Findings:
    """`rows` has `family`, `group`, `at` and `value`. With a float column `x`, each group gets a line.

    `row_of` gives each session's row. `scale` turns the sample's measure into `value`.
    """

    rows: pl.DataFrame
    groups: list[str]
    visits: list[str]  # the values of `at`, in order
    limits: tuple[float | None, float | None] = (None, None)
    sample: Sample | None = None
    row_of: dict[int, int] | None = None
    scale: float = 1

    @property
    def has_lines(self) -> bool:
        return "x" in self.rows.columns

    @cached_property
    def means(self) -> list[Finding]:
        """Of each group at each visit. Where a family missed one, its other visits speak for it."""
        cells = () if self.has_lines else self._cells
        return [self._find("mean", {cell: 1}, *cell) for cell in cells]

    @cached_property
    def leading(self) -> list[Finding]:
        """What the comparison asks: how groups differ, in their whole course if there is one."""
        if self.has_lines:
            return self._slopes(between=True) or self._slopes(between=False)
        for at in self.visits[:0:-1]:
            if changes := self._changes(at, between=len(self.groups) > 1):
                return changes
        return self._differences(self.visits[-1])

    @cached_property
    def contrasts(self) -> list[Finding]:
        """Between groups first, and then within each."""
        if self.has_lines:
            return self._slopes(between=True) + self._slopes(between=False)
        changes = (self._changes(at, between=way) for way in (True, False) for at in self.visits[1:])
        return [one for found in (*changes, *map(self._differences, self.visits)) for one in found]

    def _slopes(self, *, between: bool) -> list[Finding]:
        found = (
            self._find("slope", {(one, "x"): 1, (other, "x"): -1}, one, against=other)
            for one, other in self._sides(["x"], between=between)
        )
        return [one for one in found if one.model.has_ends]

    def _changes(self, at: str, *, between: bool) -> list[Finding]:
        first = self.visits[0]
        return [
            self._find(
                "change",
                {(one, at): 1, (one, first): -1, (other, at): -1, (other, first): 1},
                one,
                at,
                first,
                other,
            )
            for one, other in self._sides([first, at], between=between)
        ]

    def _differences(self, at: str) -> list[Finding]:
        return [
            self._find("difference", {(one, at): 1, (other, at): -1}, one, at, against=other)
            for one, other in self._sides([at], between=True)
        ]

    def _sides(self, needed: list[str], *, between: bool) -> Sequence[tuple[str, str | None]]:
        """Each group with the one that it is set against: a control, or else the earlier."""
        groups = [one for one in self.groups if all((one, name) in self._columns for name in needed)]
        if not between:
            return [(one, None) for one in groups]
        groups.sort(key=lambda name: not _CONTROL.search(name))
        if len(groups) > MOST_FOR_EVERY_PAIR:
            return [(one, groups[0]) for one in groups[1:]]
        return [(one, other) for other, one in combinations(groups, 2)]

    def line(self, group: str, places: Sequence[float]) -> list[Finding]:
        """The group's mean at these values of `x`."""
        offsets = ((x - self._centre) / self._width for x in places)
        return [self._find("mean", {(group, ""): 1, (group, "x"): one}, group) for one in offsets]

    @cached_property
    def _cell_of_rows(self) -> list[tuple[str, str]]:
        at = pl.lit("") if self.has_lines else "at"
        return self.rows.select("group", at).rows()

    @cached_property
    def _cells(self) -> dict[tuple[str, str], int]:
        """Each is corrected by its own labels."""
        present, visits = set(self._cell_of_rows), [""] if self.has_lines else self.visits
        cells = ((group, at) for group in self.groups for at in visits if (group, at) in present)
        return {cell: index for index, cell in enumerate(cells)}

    @cached_property
    def _cell(self) -> np.ndarray:
        return np.array([self._cells[cell] for cell in self._cell_of_rows])

    @cached_property
    def _centre(self) -> float:
        return float(self.rows["x"].to_numpy().mean())

    @cached_property
    def _width(self) -> float:
        return float(self.rows["x"].to_numpy().std()) or 1

    @cached_property
    def _columns(self) -> dict[tuple[str, str], Floats]:
        columns = {cell: (self._cell == index).astype(float) for cell, index in self._cells.items()}
        for group, _ in self._cells if self.has_lines else ():
            own = self.rows.filter(group=group)
            if own["x"].n_unique() > 1 and own["family"].n_unique() >= FEWEST_FOR_A_SLOPE:
                x = (self.rows["x"].to_numpy() - self._centre) / self._width
                columns[group, "x"] = columns[group, ""] * x
        return columns

    @cached_property
    def _fit(self) -> Fit:
        """How alike a family's rows are is read from the model's figures, which have no labels' noise."""
        design = np.column_stack(list(self._columns.values()))
        return Fit(indices(self.rows["family"]), design, self.rows["value"].to_numpy())

    @cached_property
    def _correction(self) -> Correction | None:
        if self.sample is None or self.row_of is None or self.sample.clips.is_empty():
            return None
        rows = np.array([self.row_of.get(session, -1) for session in self.sample.sessions["session_id"]])
        return Correction(self.sample, rows, self._cell)

    def _find(
        self,
        kind: Kind,
        terms: Mapping[tuple[str | None, str], float],
        group: str,
        at: str | None = None,
        since: str | None = None,
        against: str | None = None,
    ) -> Finding:
        contrast = np.array([terms.get(column, 0) for column in self._columns], float)
        contrast /= self._width if kind == "slope" else 1
        keys = {(name, "" if self.has_lines else at) for name, at in terms if name is not None}
        cells = [self._cell == self._cells[key] for key in keys]
        used, fit, correction = np.any(cells, axis=0), self._fit, self._correction
        limits = self.limits if kind == "mean" else (None, None)
        model = _within(fit.interval(contrast, self.rows["value"].to_numpy()), limits)
        corrected, parts = None, fit.weights(contrast) * np.array(cells)
        if correction and all(correction.has_enough(part) and correction.reaches(part) for part in parts):
            corrected = _within(correction.interval(fit, contrast), limits, self.scale)
        labels, families = correction.labels(used) if correction else 0, len(np.unique(fit.family[used]))
        return Finding(kind, group, model, corrected, labels, families, at or None, since, against)


def _within(interval: Interval, limits: tuple[float | None, float | None], scale: float = 1) -> Interval:
    return Interval(*np.clip(scale * np.array(interval), *limits).round(9).tolist())  # noise is no difference
