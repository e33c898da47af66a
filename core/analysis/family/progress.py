"""How a family's days since a goal began compare with its days before."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from functools import cached_property
from statistics import fmean
from typing import Self

import polars as pl

from core.analysis.estimates.trust import Trust, trust
from core.analysis.family.goals import COUNTED, GoalMeasure, family_of, goal_measures, goal_title
from core.analysis.summaries.change import FEWEST_DAYS, MOST_DAYS, SMALLEST_CHANGE, side_of, usual_range
from core.analysis.summaries.measures import measure
from core.analysis.summaries.selection import Scope, place
from core.analysis.summaries.summary import Summary, latest_day
from core.data.goals import Goal
from core.data.records import Session
from core.formats.clock import local_time
from core.library.study import Study
from core.progress import Progress, no_progress
from core.wording import count_text, date_text, some_of

ENOUGH_SHARE = 0.8  # of a goal's hours, for a day to speak for them
NOW_DAYS = 14  # "now" is the days within so many of the latest


class Outcome(StrEnum):
    BASELINE = "baseline"
    MET = "met"
    NOT_MET = "not met"
    UNCLEAR = "within usual variation"  # in the right direction, but not by enough to tell
    NOT_JUDGED = "not judged"  # there is neither a target nor enough of a baseline
    MISSING = "missing"


@dataclass(frozen=True)
class GoalProgress:
    """Only the date is frozen: values follow the study's present models, marks and decisions."""

    goal: Goal
    measure: GoalMeasure
    trust: Trust
    baseline: dict[date, float]  # oldest first, as is `later`
    later: dict[date, float | None]  # None where the family was recorded, but not enough in these hours

    @classmethod
    def of(
        cls, study: Study, goal: Goal, until: date | None = None, progress: Progress = no_progress
    ) -> Self | None:
        """None if it is about a track that the family no longer has."""
        family, last = family_of(study, goal), min(until or date.max, goal.end or date.max)
        if (chosen := goal_measures(study, family).get(goal.measure)) is None:
            return None
        spans = {one.id: _dates(one) for one in study.sessions.all(family) if one.start}
        sessions = [one for one in study.sessions.all(family) if one.start and spans[one.id][0] <= last]

        def measured_since(first: date) -> dict[date, float | None]:
            recent = [one for one in sessions if spans[one.id][2] >= first]
            values = _values(study, goal, chosen, recent, progress)
            days = {spans[one.id][1] for one in recent} | values.keys()
            return {day: values.get(day) for day in sorted(days) if first <= day <= last}

        # A long history is read only as far back as the baseline needs.
        before, reach = sorted({span[1] for span in spans.values() if span[1] < goal.start}), MOST_DAYS
        while True:
            days = measured_since(before[-reach] if reach < len(before) else date.min)
            baseline = [(day, value) for day, value in days.items() if day < goal.start and value is not None]
            if len(baseline) >= MOST_DAYS or reach >= len(before):
                later = {day: value for day, value in days.items() if day >= goal.start}
                return cls(
                    goal,
                    chosen,
                    trust(study, goal.measure, chosen.item.title),
                    dict(baseline[-MOST_DAYS:]),
                    later,
                )
            reach *= 2

    @property
    def title(self) -> str:
        return goal_title(self.goal, self.measure)

    @cached_property
    def counted(self) -> dict[date, float]:
        return {day: value for day, value in self.later.items() if value is not None}

    @property
    def missing(self) -> list[date]:
        return [day for day, value in self.later.items() if value is None]

    @cached_property
    def recent(self) -> dict[date, float]:
        latest = max(self.counted, default=date.max)
        return {day: value for day, value in self.counted.items() if (latest - day).days < NOW_DAYS}

    @property
    def before(self) -> float | None:
        return fmean(self.baseline.values()) if self.baseline else None

    @property
    def now(self) -> float | None:
        return fmean(self.recent.values()) if self.recent else None

    @cached_property
    def usual_range(self) -> tuple[float, float] | None:
        return self._range_of_mean(1)

    @cached_property
    def change(self) -> int | None:
        """Whether `now` is above (1) or below (-1) what usual variation explains. None if too early."""
        expected = self._range_of_mean(len(self.recent)) if self.recent else None
        return None if self.now is None or expected is None else side_of(self.now, expected)

    @property
    def chart_range(self) -> tuple[float, float]:
        """What an axis must span to show the days, their usual variation and the target."""
        marks = [*self.baseline.values(), *self.counted.values(), *(self.usual_range or ()), self.goal.target]
        values = [value for value in marks if value is not None] or [0]
        spare = (max(values) - min(*values, 0) or 1) * 0.08
        return 0 if min(values) >= 0 else min(values) - spare, max(values) + spare

    def outcome(self, day: date) -> Outcome:
        if day in self.baseline:
            return Outcome.BASELINE
        if (value := self.later.get(day)) is None:
            return Outcome.MISSING
        sign = self.goal.direction.sign
        if self.goal.target is not None:
            return Outcome.MET if sign * (value - self.goal.target) >= -1e-9 else Outcome.NOT_MET
        if self.usual_range is None or self.before is None:
            return Outcome.NOT_JUDGED
        if side_of(value, self.usual_range) == sign:
            return Outcome.MET
        return Outcome.UNCLEAR if sign * (value - self.before) > 0 else Outcome.NOT_MET

    @property
    def met(self) -> int:
        return sum(self.outcome(day) is Outcome.MET for day in self.counted)

    @property
    def is_judged(self) -> bool:
        return self.goal.target is not None or self.usual_range is not None

    @property
    def headline(self) -> str:
        """Such as "20 min before, 2 min now"."""
        amounts = ((self.before, "before"), (self.now, "at the end" if self.goal.end else "now"))
        known = [f"{self.measure.text(value)} {when}" for value, when in amounts if value is not None]
        return ", ".join(known) or "No day has these hours yet"

    @property
    def tally(self) -> str:
        count = len(self.counted)
        if not count:
            return "No later day yet"
        if not self.is_judged:
            return "Too few earlier days to judge"
        return f"Met on {self.met} of {count_text(count, 'day')}"

    @property
    def sentences(self) -> list[str]:
        found = [self._baseline_sentence(), self._change_sentence(), self._trust_sentence(), self._advice()]
        if missing := [date_text(day, year=False) for day in self.missing[::-1]]:
            found.append(f"Too little of these hours to count: {some_of(missing)}.")
        return [sentence for sentence in found if sentence]

    def day_sentence(self, day: date) -> str:
        if (value := self.later.get(day)) is None:
            return "This day did not record enough of these hours, so it is missing."
        outcome = self.outcome(day)
        return (
            f"This day: {self.measure.text(value)}{'' if outcome is Outcome.NOT_JUDGED else f', {outcome}'}."
        )

    def _range_of_mean(self, days: int) -> tuple[float, float] | None:
        smallest = SMALLEST_CHANGE * self.goal.hours.minutes if self.measure.is_time else 0
        return usual_range(list(self.baseline.values()), self.measure.limits(self.goal.hours), smallest, days)

    def _baseline_sentence(self) -> str:
        if not self.baseline:
            return "No day before the start has these hours, so there is no baseline."
        days = f"“Before” is the mean of {count_text(len(self.baseline), 'day')}"
        if self.usual_range is None:
            return f"{days}. It takes {FEWEST_DAYS} to know the usual variation."
        low, high = map(self.measure.text, self.usual_range)
        return f"{days}, with a usual variation of {low} to {high}."

    def _change_sentence(self) -> str:
        if self.change is None:
            return ""
        days = (
            f"The last {len(self.recent)} days together are" if len(self.recent) > 1 else "The latest day is"
        )
        if not self.change:
            return f"{days} within that variation."
        return f"{days} {'higher' if self.change > 0 else 'lower'} than that variation explains."

    def _trust_sentence(self) -> str:
        if self.measure.covered != COUNTED:
            return "This comes from a track, whose accuracy Hubbub does not check."
        return self.trust.sentence

    def _advice(self) -> str:
        end, limits = self.goal.direction.sign > 0, self.measure.limits(self.goal.hours)
        if self.goal.target is None and self.usual_range and self.usual_range[end] == limits[end]:
            return "No single day can stand out from that variation. Set a target to judge each day."
        return ""


def progress_in(study: Study, summary: Summary, progress: Progress = no_progress) -> list[GoalProgress]:
    """The goals of a summary's days, as they stood then. The latest day also has those yet to start."""
    if not summary.dates:
        return []
    until = date.max if summary.day == latest_day(summary.selection) else summary.dates[-1]
    goals = [goal for goal in summary.goals if goal.covers(summary.dates[0], until)]
    found = (GoalProgress.of(study, goal, until, progress) for goal in goals)
    return [one for one in found if one]


def _dates(session: Session) -> tuple[date, date, date]:
    """The first that it can speak for, that of its middle, and its last."""
    start, middle, end = (local_time(session, session.elapsed_s * share) for share in (0, 0.5, 1))
    assert start
    assert middle
    assert end
    return start.date() - timedelta(1), middle.date(), end.date()


def _values(
    study: Study, goal: Goal, chosen: GoalMeasure, sessions: Sequence[Session], progress: Progress
) -> dict[date, float | None]:
    """For each date with any of the goal's hours."""
    if not sessions:
        return {}
    sums = place(study.routine_sums.of(sessions, goal.hours, progress), sessions, Scope())
    sums = sums.with_columns(date=pl.col("date") - pl.duration(days="days_after"), included=True)
    days = measure(sums, ["date"], sequences=chosen.item.sequences)
    if chosen.name not in days.columns:  # none of these sessions has the track
        return dict.fromkeys(days["date"])
    days = days.select(
        "date",
        covered_min=pl.col(chosen.covered).fill_null(0),
        value=(chosen.item.value * chosen.scale(goal.hours)).fill_nan(None).round(2),
    )
    zone = sessions[0].family.zone
    return {
        day: value if covered_min >= ENOUGH_SHARE * goal.hours.real_minutes(day, zone) - 1e-3 else None
        for day, covered_min, value in days.rows()
    }
