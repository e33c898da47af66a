"""How far each measure can be trusted in a study, in words that need no statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from core.analysis.estimates.clips import random_windows
from core.analysis.estimates.correctable import CORRECTABLE
from core.analysis.estimates.correction import Correction, Sample
from core.analysis.estimates.samples import checked_sample
from core.analysis.evaluation.judging import ENOUGH_LABELS
from core.analysis.evaluation.metrics import confusion, kappa
from core.analysis.evaluation.validation import NOT_VALIDATED
from core.analysis.summaries.intervals import Interval, indices
from core.data.measures import MEASURES
from core.data.vocabulary import SOUND_NAMES
from core.library.study import Study
from core.library.unchecked import with_every_family
from core.wording import in_sentence, listed

UNRELIABLE_BELOW_KAPPA = 0.4
FEWEST_TO_JUDGE = 10  # clips in which the model or a coder found it, and clips in which one of them did not
NEGLIGIBLE_SHARE = 0.5 / 60  # half a minute an hour
LEVELS_AND_CRYING = (
    "calm_share",
    "chaos_medium_share",
    "chaos_high_share",
    "household_high_share",
    "infant_cry_share",
)
"""What a summary speaks of."""
SOUNDS = tuple(f"{sound}_share" for sound in SOUND_NAMES)
ON_SCREEN = {"chaos": LEVELS_AND_CRYING, "tags": SOUNDS}


class Status(Enum):
    UNCHECKED = "Not checked"
    TOO_RARE = "Too rare to check"
    CLOSE = "No clear error"
    HIGH = "Reads high"
    LOW = "Reads low"
    UNRELIABLE = "Unreliable"
    MEASURED = "Measured directly"


@dataclass(frozen=True)
class Trust:
    """It pools every family, and gives away neither a family's figure nor the study's."""

    measure: str
    title: str
    status: Status
    error: Interval | None = None  # the model's figure less the labels', in the study's own recordings
    labels: int = 0
    kappa: float | None = None
    is_partial: bool = False  # labelling has not reached some of the recordings

    @property
    def word(self) -> str:
        return self.status.value

    @property
    def verdict(self) -> str:
        """To follow the title, unless it is unchecked."""
        if self.status in _VERDICTS:
            return _VERDICTS[self.status]
        assert self.error
        if self.status is Status.CLOSE:
            return f"is right to within {self._amount(max(-self.error.low, self.error.high))}"
        way = "high" if self.status is Status.HIGH else "low"
        return f"reads about {self._amount(abs(self.error.value))} too {way}"

    @property
    def sentence(self) -> str:
        return _line([self])

    def _amount(self, size: float) -> str:
        if CORRECTABLE[self.measure].top > 1:
            return f"{size:.2f} of a level"
        return f"{max(round(60 * size), 1)} min an hour"


_VERDICTS = {
    Status.TOO_RARE: "is too rare to judge",
    Status.UNRELIABLE: "is often mistaken, so do not rely on it",
    Status.MEASURED: "is measured directly, with no model",
}
_TITLES = {one.name: one.title for one in MEASURES}


def trust(study: Study, measure: str, title: str = "") -> Trust:
    """For any role. `measure` is a column of daily.csv; minutes have the status of their share."""
    whole = with_every_family(study)
    name = f"{measure.removesuffix('_min')}_share" if measure.endswith("_min") else measure
    if name not in CORRECTABLE:
        status = Status.MEASURED if measure.startswith("level_") else Status.UNCHECKED
        return Trust(measure, title or _TITLES.get(name) or measure.replace("_", " ").capitalize(), status)
    return whole.labels.cached(("trust", name, whole.models.key), lambda: _trust(whole, name))


def trust_line(study: Study, measures: Sequence[str]) -> str:
    """A few sentences for all that is on screen."""
    found = [trust(study, name) for name in measures]
    if study.settings.simulated and any(one.error for one in found):
        return f"{_line(found)} The simulation labelled those clips, so this says nothing of real homes."
    return _line(found)


def _trust(study: Study, name: str) -> Trust:
    measure = CORRECTABLE[name]
    unchecked = Trust(name, measure.title, Status.UNCHECKED)
    if len(random_windows(study, measure.task)) < ENOUGH_LABELS:
        return unchecked
    if len((sample := checked_sample(study, name)).clips) < ENOUGH_LABELS:
        return unchecked
    reached = sample.strata.reached
    part = Sample(measure, sample.sessions.filter(reached), sample.clips.filter(reached[sample.session]))
    correction, whole = Correction.by_family(part), Correction.by_family(sample)
    if not correction.has_enough(correction.evenly):
        return unchecked
    return _judge(part, correction, is_partial=not whole.reaches(whole.evenly))


def _judge(sample: Sample, correction: Correction, *, is_partial: bool) -> Trust:
    measure, family, seconds = sample.measure, indices(sample.sessions["family"]), sample.sessions["seconds"]
    own = np.bincount(family, seconds * sample.sessions[measure.name]) / np.bincount(family, seconds)
    value, low, high = correction.of_labels(correction.evenly)
    error = Interval(*(float(own.mean() - np.clip(one, 0, measure.top)) for one in (value, high, low)))
    matrix = confusion(sample.clips["heard"], sample.clips[measure.name], measure.top + 1)
    can_judge = matrix.sum() - matrix.diagonal().max() >= FEWEST_TO_JUDGE
    agreement = float(kappa(matrix)) if can_judge else None
    if agreement is None:
        status = Status.TOO_RARE
    elif agreement < UNRELIABLE_BELOW_KAPPA:
        status = Status.UNRELIABLE
    elif error.is_clear and abs(error.value) >= NEGLIGIBLE_SHARE:
        status = Status.HIGH if error.value > 0 else Status.LOW
    else:
        status = Status.CLOSE
    return Trust(measure.name, measure.title, status, error, len(sample.clips), agreement, is_partial)


def _line(found: Sequence[Trust]) -> str:
    checked = [one for one in found if one.error]
    unchecked = [in_sentence(one.title) for one in found if one.status is Status.UNCHECKED]
    sentences = [f"{one.title} {one.verdict}." for one in found if one.status is Status.MEASURED]
    if checked:
        where = " of part of the recordings" if any(one.is_partial for one in checked) else ""
        by_verdict: dict[str, list[str]] = {}
        for one in checked:
            by_verdict.setdefault(one.verdict, []).append(in_sentence(one.title))
        verdicts = (
            f"{'each of ' * (len(titles) > 1)}{listed(titles)} {verdict}"
            for verdict, titles in by_verdict.items()
        )
        sentences.append(f"In spot checks{where}, {'; '.join(verdicts)}.")
    if unchecked:
        sentences.append(f"Not checked: {listed(unchecked)}." if sentences else f"{NOT_VALIDATED}.")
    return " ".join(sentences)
