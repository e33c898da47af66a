"""Means, differences, changes and slopes across families: the model's own figure, and the corrected one."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from core.analysis.estimates.correction import Correction, Sample
from core.analysis.summaries.intervals import FEWEST_FOR_A_SLOPE, Fit, Floats, Interval, indices

MOST_FOR_EVERY_PAIR = 4  # groups. Of more, each is set against the first.
_CONTROL = re.compile(r"(?i)control|usual|placebo|wait ?list|standard care")


class Finding(NamedTuple):
    kind: Literal["mean", "difference", "change", "slope"]
    group: str
    model: Interval
    corrected: Interval | None  # None while there are not enough labels
    labels: int
    families: int
    at: str | None = None  # the visit of a mean, or where a change ends
    since: str | None = None
    against: str | None = None  # the group whose mean, change or slope is taken off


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
    def contrasts(self) -> list[Finding]:
        """Between groups first, and then within each."""
        if self.has_lines:
            sloped = [group for group in self.groups if (group, "x") in self._columns]
            found = [
                *(
                    self._find("slope", {(one, "x"): 1, (other, "x"): -1}, one, against=other)
                    for one, other in _pairs(sloped)
                ),
                *(self._find("slope", {(one, "x"): 1}, one) for one in sloped),
            ]
            return [one for one in found if one.model.has_ends]
        if len(self.visits) == 1:
            [at] = self.visits
            return [
                self._find("difference", {(one, at): 1, (other, at): -1}, one, against=other)
                for one, other in _pairs(self.groups)
            ]
        first, between, within = self.visits[0], [], []
        for at in self.visits[1:]:
            both = [one for one in self.groups if {(one, first), (one, at)} <= self._columns.keys()]
            within += [self._find("change", {(one, at): 1, (one, first): -1}, one, at, first) for one in both]
            for one, other in _pairs(both):
                terms = {(one, at): 1, (one, first): -1, (other, at): -1, (other, first): 1}
                between.append(self._find("change", terms, one, at, first, other))
        return between + within

    def on_line(self, group: str, x: float) -> Finding:
        return self._find("mean", {(group, ""): 1, (group, "x"): (x - self._centre) / self._width}, group)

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
        kind: Literal["mean", "difference", "change", "slope"],
        terms: dict[tuple[str, str], float] | dict[tuple[str, str], int],
        group: str,
        at: str | None = None,
        since: str | None = None,
        against: str | None = None,
    ) -> Finding:
        contrast = np.array([terms.get(column, 0) for column in self._columns], float)
        contrast /= self._width if kind == "slope" else 1
        cells = [self._cell == self._cells[key[0], "" if self.has_lines else key[1]] for key in terms]
        used, fit, correction = np.any(cells, axis=0), self._fit, self._correction
        limits = self.limits if kind == "mean" else (None, None)
        model = _within(fit.interval(contrast, self.rows["value"].to_numpy()), limits)
        corrected, parts = None, [fit.weights(contrast) * cell for cell in cells]
        if correction and all(correction.has_enough(part) and correction.reaches(part) for part in parts):
            corrected = _within(correction.interval(fit, contrast), limits, self.scale)
        labels, families = correction.labels(used) if correction else 0, len(np.unique(fit.family[used]))
        return Finding(kind, group, model, corrected, labels, families, at or None, since, against)


def _pairs(groups: list[str]) -> list[tuple[str, str]]:
    """Each with the one that it is set against: a control, or else the earlier."""
    groups = sorted(groups, key=lambda name: not _CONTROL.search(name))
    if len(groups) > MOST_FOR_EVERY_PAIR:
        return [(one, groups[0]) for one in groups[1:]]
    return [(one, other) for other, one in combinations(groups, 2)]


def _within(interval: Interval, limits: tuple[float | None, float | None], scale: float = 1) -> Interval:
    return Interval(*np.clip(scale * np.array(interval), *limits).tolist())
