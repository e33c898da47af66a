"""Corrects a measure with random labels: prediction-powered inference, or a survey's regression estimator.

The labels say what is really heard for each of the model's answers, which recalibrates every session. What
they still differ by is weighted up to all the time that they stand for, so the result holds whatever the
model gets wrong, and wherever.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.analysis.estimates.correctable import Correctable
from core.analysis.estimates.mixed import Fit
from core.analysis.estimates.strata import Strata, find_strata
from core.analysis.evaluation.judging import ENOUGH_LABELS, ENOUGH_PER_ROW
from core.analysis.summaries.intervals import Z_95, Floats, Indices, Interval, indices, t_95

UNREACHED_SHARE = 0.05  # of a figure's time may lie where labelling has not been,
UNREACHED_LABELS = 6  # or as much as would hold this many labels
UNSEEN_ERRORS = 2  # allowed for in each direction, as in Agresti and Coull's interval


@dataclass(frozen=True)
class Sample:
    """Some sessions, and the random labels of one measure in them.

    `sessions` has `session_id`, `family`, `start_s`, `seconds`, the measure and its predictors.
    `clips` has `session_id`, `draw`, `heard`, the measure and its predictors.
    """

    measure: Correctable
    sessions: pl.DataFrame
    clips: pl.DataFrame

    @cached_property
    def session(self) -> Indices:
        """Each clip's row in `sessions`."""
        ids = self.sessions["session_id"].to_numpy()
        order = np.argsort(ids)
        return order[np.searchsorted(ids[order], self.clips["session_id"].to_numpy())]

    @cached_property
    def draw(self) -> Indices:
        return indices(self.clips["draw"])

    @cached_property
    def strata(self) -> Strata:
        first = np.unique(self.draw, return_index=True)[1]
        return find_strata(self.sessions, np.bincount(self.session[first], minlength=len(self.sessions)))

    @cached_property
    def recalibrated(self) -> tuple[Floats, Floats]:
        """Each session's figure, and what is left of each clip's label.

        An answer of the model that no label has met is taken at its word.
        """
        name, tables = self.measure.name, (self.sessions, self.clips)
        of_sessions, of_clips = (
            np.column_stack([np.ones(len(one)), one.select(self.measure.predictors).to_numpy()])
            for one in tables
        )
        error = self.clips["heard"].to_numpy() - self.clips[name].to_numpy()
        shift = np.linalg.solve(of_clips.T @ of_clips + np.eye(of_clips.shape[1]), of_clips.T @ error)
        return self.sessions[name].to_numpy() + of_sessions @ shift, error - of_clips @ shift


class Correction:
    """A corrected value for each row of a table, such as a family at one visit.

    One such value is too noisy to show, but any mean, difference or slope of them is unbiased, and their
    spread across families holds the uncertainty of both families and labels.
    """

    def __init__(self, sample: Sample, row: Indices, group: Indices) -> None:
        """`row` is each session's, or -1. Each row's `group` is corrected by its own labels alone."""
        self._sample, count = sample, len(group)
        seconds, strata = sample.sessions["seconds"].to_numpy() * (row >= 0), sample.strata
        row, (figures, left) = row.clip(0), sample.recalibrated
        share = seconds / np.bincount(row, seconds, count)[row]  # of its row's time
        self._unreached = np.bincount(row, share * ~strata.reached, count)

        used = (seconds > 0)[sample.session] & strata.reached[sample.session]
        session, left = sample.session[used], left[used]
        self._row, self._draw = row[session], np.unique(sample.draw[used], return_inverse=True)[1]
        weight = share[session] / strata.expected[session] / np.bincount(self._draw)[self._draw]
        own, sizes = group[self._row], np.bincount(group)
        self._weight = weight * sizes[own] / np.bincount(own, weight, len(sizes))[own]
        mean_left = np.bincount(own, self._weight * left, len(sizes)) / sizes.clip(1)
        self._left = left - mean_left[own]
        self.values: Floats = (
            np.bincount(row, share * figures, count)
            + mean_left[group]
            + np.bincount(self._row, self._weight * self._left, count)
        )

    @classmethod
    def by_family(cls, sample: Sample) -> Self:
        family = indices(sample.sessions["family"])
        return cls(sample, family, np.zeros(family.max() + 1, np.int64))

    @property
    def evenly(self) -> Floats:
        """The weights of a plain mean."""
        return np.full(len(self.values), 1 / len(self.values))

    def labels(self, rows: NDArray[np.bool_]) -> int:
        return int(rows[self._row].sum())

    def effective_labels(self, weights: Floats) -> float:
        """Kish's: how many equally weighted clips would tell as much."""
        by_draw = np.bincount(self._draw, np.abs(weights)[self._row] * self._weight)
        return float(by_draw.sum() ** 2 / (by_draw**2).sum()) if by_draw.any() else 0

    def reaches(self, weights: Floats) -> bool:
        """Whether labelling has been nearly everywhere that a figure with these weights rests on."""
        allowed = max(UNREACHED_SHARE, UNREACHED_LABELS / max(self.labels(weights != 0), ENOUGH_PER_ROW))
        return bool(np.abs(weights) @ self._unreached <= allowed * np.abs(weights).sum())

    def has_enough(self, weights: Floats) -> bool:
        return len(self._sample.clips) >= ENOUGH_LABELS and self.effective_labels(weights) >= ENOUGH_PER_ROW

    def interval(self, fit: Fit, contrast: Floats) -> Interval:
        """One family cannot stand for a group, so that has no ends. Chosen alone, it stands for itself."""
        weights, spread = fit.weights(contrast), fit.spread(contrast, self.values)
        if spread is None and fit.family.any():
            return Interval(float(weights @ self.values))
        variance, degrees = spread or (0, np.inf)
        return self.of_labels(weights, variance, float(t_95(degrees)))

    def of_labels(self, weights: Floats, variance: float = 0, t: float = Z_95) -> Interval:
        """For a weighted sum of the values. Without a `variance`, only the choice of clips is uncertain.

        As in Wilson's interval, each end takes the variance that would hold if it were the truth. So the
        interval leans the way of rare errors, and has width where none was seen.
        """
        by_clip = weights[self._row] * self._weight
        by_draw = np.bincount(self._draw, by_clip * self._left)
        sizes = np.bincount(self._draw, np.abs(by_clip))
        one_error, of_labels = (sizes**3).sum() / (sizes**2).sum(), (by_draw**2).sum()
        value, ends = float(weights @ self.values), []
        for side in -1, 1:
            unseen = UNSEEN_ERRORS * one_error**2
            lean = Z_95**2 / 2 * ((by_draw**3).sum() + side * unseen * one_error) / (of_labels + unseen)
            ends.append(float(value + lean + side * np.sqrt(t**2 * max(variance, of_labels) + lean**2)))
        return Interval(value, *ends)
