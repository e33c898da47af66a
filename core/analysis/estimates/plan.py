"""What more labelling would buy."""

from math import ceil

import numpy as np

from core.analysis.estimates.correction import Correction
from core.analysis.estimates.samples import checked_sample, whole_sample
from core.analysis.evaluation.judging import ENOUGH_LABELS, ENOUGH_PER_ROW
from core.analysis.summaries.intervals import indices
from core.library.study import Study
from core.wording import count_text, in_sentence, minutes_text

AIMED_AT = {"chaos": "chaos_high_share", "tags": "tv_share"}
CLIPS_AN_HOUR = 600
LONGEST_PLAN_H = 1.5  # for an aim further off, it says what one hour buys
AIMS = (5, 4, 3, 2, 1.5, 1, 0.5, 0.25, 0.1)  # percentage points either way
WORTH_AIMING_BELOW = 0.85  # of the present reach
NEEDS = (
    f"A corrected figure needs {ENOUGH_LABELS} random labels in all, and {ENOUGH_PER_ROW} or more "
    "spread over each group and visit that it rests on."
)


def labelling_plan(study: Study, name: str) -> str:
    """For a measure in CORRECTABLE. Empty while nothing is scored."""
    sample = checked_sample(study, "chaos_high_share" if name == "chaos_mean" else name)
    if sample.sessions.is_empty():
        return ""
    title, count, seconds = (
        in_sentence(sample.measure.title),
        len(sample.clips),
        sample.sessions["seconds"].to_numpy(),
    )
    # Clips are drawn from all hours, and families with little time get few.
    counting = seconds.sum() / whole_sample(study, name, all_time=True).sessions["seconds"].to_numpy().sum()
    of_families = np.bincount(indices(sample.sessions["family"]), seconds)
    per_effective = float(np.mean(of_families.mean() / of_families))

    def clips(more: float) -> str:
        drawn = 25 * max(ceil(more / counting / 25 - 1e-9), 1)
        time = minutes_text(max(round(60 * drawn / CLIPS_AN_HOUR), 2))
        return (
            f"About {drawn:,} more random clips{' with crying marked' * sample.measure.needs_crying} ({time})"
        )

    first = f"would give the first corrected figure for {title}."
    if getattr(study.models, sample.measure.task).card.trained_on_audio:
        first += " Labels that the model learnt from do not count."
    if count < ENOUGH_LABELS:
        return f"{clips(max(ENOUGH_LABELS, ENOUGH_PER_ROW * per_effective) - count)} {first}"
    correction, unreached = Correction.by_family(sample), ~sample.strata.reached
    effective = correction.effective_labels(correction.evenly)
    if not correction.reaches(correction.evenly):
        more = count * seconds[unreached].sum() / seconds[~unreached].sum()
        return (
            f"Labelling has not reached {count_text(int(unreached.sum()), 'session')}, so nothing that rests "
            f"on them is corrected. {clips(more)} would bring them level; the Random queue takes them first."
        )
    if not correction.has_enough(correction.evenly):
        return f"{clips(ENOUGH_PER_ROW * per_effective)} {first}"
    _, low, high = correction.of_labels(correction.evenly)
    reach = 50 * (high - low)
    now = f"The labels pin down the share of {title} to ±{reach:.2g} percentage points."
    if not (aim := next((one for one in AIMS if one < WORTH_AIMING_BELOW * reach), None)):
        return now
    # The queue evens out labels that lie unevenly, but not before it has added some.
    needed = effective * (reach / aim) ** 2
    more = max(needed * per_effective - count, (needed - effective) * per_effective * 0.5)
    if more > LONGEST_PLAN_H * (hour := CLIPS_AN_HOUR * counting):
        more, aim = hour, reach * (effective / (effective + hour / per_effective)) ** 0.5
    return f"{now} {clips(more)} would make it ±{aim:.2g}."
