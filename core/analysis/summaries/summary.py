"""A family's day or days in plain words, for someone with two minutes. The page and the PDF show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby
from typing import Any, Self

import polars as pl

from core.analysis.summaries.change import FEWEST_DAYS, Change, changes
from core.analysis.summaries.decisions import decision_in_words, rejections_in_words
from core.analysis.summaries.measures import LEVEL_MINUTES, USABLE_S, measure
from core.analysis.summaries.selection import DAY, Scope, Selection
from core.analysis.summaries.track_words import track_sentences
from core.data.goals import Goal
from core.data.records import Family, Session
from core.data.vocabulary import SOURCE_NAMES
from core.errors import HubbubError
from core.library.derived.period_sums import Omit
from core.library.study import Study
from core.wording import count_text, date_text, listed, minutes_text, share_text

Day = date | int
"""A date, or the id of a session whose start is unknown."""

FEWEST_AXIS_HOURS = 4
MAIN_SOURCE_SHARE = 0.15
LEAST_HIGH_MIN = 1  # less is a handful of segments, too few to have main sounds
MOST_DOUBTS = 3  # the PDF has one page
NO_NORMS = (
    "There are no norms or cut-offs for household chaos, and this is not a diagnosis. "
    "The figures are a model's estimates from sound alone."
)


def date_named(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise HubbubError(f'"{text}" is not a date. Write it like 2026-03-07.') from None


def day_named(text: str) -> Day:
    return int(text) if text.isdecimal() and len(text) < 19 else date_named(text)


def recorded_days(selection: Selection) -> list[Day]:
    """The latest first."""
    days = selection.hours.select("date", "undated_session").unique().sort("date", "undated_session")
    return [day or session_id for day, session_id in days.rows()[::-1]]


def latest_day(selection: Selection) -> Day:
    """Of the latest session, the date with the most usable daytime."""
    last = selection.hours.filter(
        pl.col("session_id") == pl.col("session_id").get(pl.col("start_s").arg_max())
    )
    days = last.group_by(DAY).agg(
        daytime_s=(USABLE_S * pl.col("in_daytime")).sum(), all_s=pl.sum("recorded_s")
    )
    best = days.sort("daytime_s", "all_s", "date").row(-1, named=True)
    return best["date"] or best["undated_session"]


@dataclass(frozen=True)
class Summary:
    family: Family
    selection: Selection  # of all the family's sessions
    day: Day
    since: date | None = None
    goals: Sequence[Goal] = ()  # all of the family's

    @classmethod
    def of(
        cls,
        study: Study,
        family: Family,
        day: Day | None = None,
        since: date | None = None,
        scope: Scope | None = None,
    ) -> Self:
        """The latest day unless `day` is given, and with `since` every day back to that one."""
        selection = Selection.of(study, study.sessions.refreshed(study.sessions.all(family)), scope)
        if selection.hours.is_empty() and selection.rejected:
            raise HubbubError(rejections_in_words(selection.rejected))
        if selection.hours.is_empty():
            raise HubbubError(f"The family '{family.name}' has no scored recordings yet. Run `hubbub work`.")
        summary = cls(family, selection, day or latest_day(selection), since, study.goals.all(family))
        if summary.chosen.is_empty():
            known = [str(one) for one in recorded_days(selection) if isinstance(one, date)][:10]
            when = f"from {since} to {summary.day}" if since else f"on {summary.day}"
            raise HubbubError(
                f"The family '{family.name}' has no scored recording {when}. "
                f"Its latest dates are: {', '.join(known) or 'none'}. "
                f"{rejections_in_words(summary.rejected)}".strip()
            )
        return summary

    @cached_property
    def chosen(self) -> pl.DataFrame:
        if isinstance(self.day, date):
            return self.selection.hours.filter(pl.col("date").is_between(self.since or self.day, self.day))
        return self.selection.hours.filter(pl.col("undated_session") == self.day)

    @property
    def scope(self) -> Scope:
        return self.selection.scope

    @cached_property
    def is_enough(self) -> bool:
        return bool(self.chosen["included"].any())

    @cached_property
    def hours(self) -> pl.DataFrame:
        """The included days. If there is none, what little there is, which `warnings` then says."""
        return self.chosen.filter("included") if self.is_enough else self.chosen.with_columns(included=True)

    @cached_property
    def dates(self) -> list[date]:
        return self.hours["date"].drop_nulls().unique().sort().to_list()

    @property
    def only_date(self) -> date | None:
        return self.dates[0] if len(self.dates) == 1 else None

    @cached_property
    def sessions(self) -> list[Session]:
        ids = set(self.hours["session_id"])
        return [session for session in self.selection.sessions if session.id in ids]

    @cached_property
    def rejected(self) -> list[Session]:
        """Of these days, and any later ones that would otherwise have been shown as the latest."""
        if not isinstance(self.day, date):
            return []
        first, last = self.since or self.day, date.max if self.day == latest_day(self.selection) else self.day
        return [
            one
            for one in self.selection.rejected
            if one.local_start and first <= one.local_start.date() <= last
        ]

    @cached_property
    def total(self) -> dict[str, Any]:
        return measure(self.hours, ["family"], sequences=True).row(0, named=True)

    @cached_property
    def by_hour(self) -> pl.DataFrame:
        """Minutes in each `hour` at each level and `not_counted_min`: means of the days that recorded it."""
        hours = self.hours.filter("in_daytime").with_columns(
            pl.col("hour").fill_null(pl.col("start_s") // 3600)
        )
        return (
            measure(hours, ["date", "hour"])
            .with_columns(not_counted_min=pl.sum_horizontal("excluded_min", "no_signal_min", "omitted_min"))
            .group_by("hour")
            .agg(pl.col(*LEVEL_MINUTES, "not_counted_min").fill_null(0).mean())
            .sort("hour")
        )

    @property
    def hour_axis(self) -> range:
        """The hours that were recorded, and a few more if one bar would otherwise fill the chart."""
        hours = self.by_hour["hour"]
        stop = max(hours[-1] + 1, min(hours[0] + FEWEST_AXIS_HOURS, self.scope.end_hour))
        return range(max(min(hours[0], stop - FEWEST_AXIS_HOURS), 0), stop)

    @property
    def hours_title(self) -> str:
        if not self.dates:
            return "Minutes in each hour since the recording began"
        mean = ", mean of the days that have it" if len(self.dates) > 1 else ""
        return f"Minutes in each hour{mean}"

    @cached_property
    def sources(self) -> list[tuple[str, float, float]]:
        """Each sound heard in high chaos, its minutes, and its share of the high chaos. Sounds overlap."""
        heard = [(sound, self.total[f"{sound}_in_high_min"]) for sound in SOURCE_NAMES]
        found = [
            (sound, minutes, minutes / self.total["chaos_high_min"]) for sound, minutes in heard if minutes
        ]
        return sorted(found, key=lambda source: -source[1])[:5]

    @cached_property
    def changes(self) -> list[Change]:
        if not (self.is_enough and self.dates):
            return []
        return self._changes_since_goal or self._changes_from_before(self.dates[0])

    @cached_property
    def _changes_since_goal(self) -> list[Change]:
        """While a goal is in force, its days do not join the earlier ones: they would absorb a success."""
        first = self.dates[0]
        starts = sorted(goal.start for goal in self.goals if goal.covers(first, first))
        return next(filter(None, map(self._changes_from_before, starts)), [])

    def _changes_from_before(self, day: date) -> list[Change]:
        return changes(self.hours, self.selection.counted.filter(pl.col("date") < day))

    @property
    def period(self) -> str:
        if not self.dates:
            return f"{self.sessions[0].name} (start unknown)"
        if len(self.dates) == 1:
            return date_text(self.dates[0])
        return f"{len(self.dates)} days, {date_text(self.dates[0])} to {date_text(self.dates[-1])}"

    @property
    def short_period(self) -> str:
        """For its place on an axis of earlier days."""
        return date_text(self.dates[0], year=False)[4:] if len(self.dates) == 1 else "These days"

    @property
    def _window(self) -> str:
        return self.scope.between if self.dates else ""

    @property
    def warnings(self) -> list[str]:
        """They come before all else."""
        found, total = self._doubts(), self.total
        usable_min = total["counted_min"] + total["omitted_min"]
        if not total["counted_min"]:
            found.append(f"Nothing that counts was recorded{self._window}, so there is nothing to summarise.")
        elif not self.is_enough and (self.dates or usable_min < self.scope.minimum_hours * 60):
            found.append(
                f"Too little was recorded to speak for a day: {minutes_text(usable_min)}{self._window}, "
                f"where this study asks for {self.scope.minimum_hours:g} h a day. The figures describe that "
                "time alone."
            )
        if not self.dates:
            found.append(
                "The start time is unknown, so the whole recording counts, whatever the time of day."
            )
        short = self.chosen.filter(~pl.col("included") & self.is_enough)["date"].unique().sort()
        if len(short):
            days = (
                listed([date_text(day, year=False) for day in short])
                if len(short) < 5
                else f"{len(short)} days"
            )
            found.append(f"Left out because too little was recorded{self._window}: {days}.")
        if damaged := self.selection.damaged:
            found.append(
                f"Left out because the stored scores are damaged: {listed([one.name for one in damaged])}."
            )
        if waiting := len(self.selection.waiting):
            found.append(f"This family has {count_text(waiting, 'recording')} not yet scored.")
        return found

    def _doubts(self) -> list[str]:
        """What Hubbub noticed in the recordings, and what people decided about them."""
        ids, found = set(self.chosen["session_id"]), []
        for session in self.selection.scored:
            if session.id in ids and session.flags:
                start, accepted = session.local_start, decision_in_words(session)
                when = f"{date_text(start, year=False)}: " if start and self.since else ""
                flags = (flag.partition(". ")[0].rstrip(".") + "." for flag in session.flags)  # no advice
                found.append(when + " ".join((*flags, accepted)).strip())
        if len(found) > MOST_DOUBTS:
            found[MOST_DOUBTS:] = [f"{count_text(len(found) - MOST_DOUBTS, 'more recording')} flagged."]
        return [rejections_in_words(self.rejected), *found] if self.rejected else found

    @property
    def sentences(self) -> list[str]:
        total = self.total
        if not total["counted_min"]:
            return []

        def amount(name: str) -> str:
            return f"{minutes_text(total[f'{name}_min'])} ({share_text(total[f'{name}_share'])})"

        without = self.scope.over(self.sessions).without
        asleep = f", {minutes_text(total['sleep_min'])} of it marked as sleep" if total["sleep_min"] else ""
        calm = f"It was calm (no or low chaos) for {amount('calm')}."
        if total["longest_calm_min"]:
            calm += f" The longest calm stretch lasted {minutes_text(total['longest_calm_min'])}"
            if began := total["longest_calm_utc"] and total["longest_calm_utc"].astimezone(self.family.zone):
                day = f" on {date_text(began, year=False)}" if len(self.dates) > 1 else ""
                calm += f", from {began:%H:%M}{day}"
            calm += "."
        high = "No high chaos was heard."
        if total["chaos_high_min"]:
            high = f"Chaos was high for {amount('chaos_high')}"
            if self.dates and len(self.by_hour) > 1:
                high += (
                    f", most of all in the hour from {self.by_hour.sort('chaos_high_min')['hour'][-1]:02}:00"
                )
            main = [
                _lower(SOURCE_NAMES[sound])
                for sound, _, share in self.sources[:3]
                if share >= MAIN_SOURCE_SHARE and total["chaos_high_min"] >= LEAST_HIGH_MIN
            ]
            high += f". The main sounds during high chaos: {listed(main)}." if main else "."
        covered = (
            f"This covers {minutes_text(total['counted_min'])} of recording{self._window}{without}{asleep}."
        )
        if total["infant_cry_in_high_min"]:
            high += f" Without the infant's crying, household chaos was high for {amount('household_high')}."
        if Omit.CRYING not in self.scope.omit:
            high += (
                f" The infant cried for {amount('infant_cry')}."
                if total["infant_cry_min"]
                else " No crying was heard."
            )
        return [covered, calm, high, *self._change_sentences(), *track_sentences(total, self.sessions)]

    def _change_sentences(self) -> list[str]:
        if not (self.is_enough and self.dates):
            return []
        if not self.changes:
            return ["There is no earlier day with the same hours to compare with."]
        high, count = self.changes[0], len(self.changes[0].earlier)
        days = count_text(count, "earlier day")
        if self._changes_since_goal:
            days = f"{count_text(count, 'day')} before the goal began"
        if high.usual_range is None:
            return [
                f"Over matching hours, high chaos was {share_text(high.now)}, against "
                f"{share_text(high.usual)} on {days}. It takes {FEWEST_DAYS} earlier days to tell a change "
                "from usual variation."
            ]
        moved = [
            f"{'more' if one.direction > 0 else 'less'} {one.name.lower()} "
            f"({share_text(one.now)}, usually {share_text(one.usual)})"
            for one in self.changes
            if one.direction
        ]
        if moved:
            return [
                f"There was {listed(moved)} than over matching hours of {days}, beyond their usual variation."
            ]
        return [
            f"High chaos and calm were within this family's usual variation, over matching hours of {days}."
        ]

    @property
    def matching_note(self) -> str:
        runs = [
            [hour for _, hour in run]
            for _, run in groupby(enumerate(self.changes[0].hours), lambda at: at[1] - at[0])
        ]
        hours = listed([f"{run[0]:02}:00 to {run[-1] + 1:02}:00" for run in runs])
        band = " The band is the usual variation." if self.changes[0].usual_range else ""
        return f"Matching hours: {hours}.{band}"

    @property
    def notes(self) -> list[str]:
        """What people wrote about the sessions, and the time that did not count."""
        notes = []
        for session in self.sessions:
            start = session.local_start
            when = f"{date_text(start, year=False)}: " if start and len(self.dates) > 1 else ""
            remarks = session.notes, "" if session.flags else decision_in_words(session)
            notes += [f"{when}{note}" for note in remarks if note]
        if excluded_min := self.total["excluded_min"]:
            notes.append(f"{minutes_text(excluded_min)} was excluded.")
        if overlap_min := self.total["overlap_min"]:
            notes.append(f"{minutes_text(overlap_min)} was recorded twice, and counts once.")
        if self.dates and (undated := sum(one.start is None for one in self.selection.sessions)):
            notes.append(
                f"This family also has {count_text(undated, 'recording')} with no start time, on no day."
            )
        return notes

    @property
    def caveat(self) -> str:
        crying = (
            "The infant's own crying is left out here, where the model recognised it."
            if Omit.CRYING in self.scope.omit
            else "The infant's own crying counts as high chaos."
        )
        return f"{crying} {NO_NORMS}"


def _lower(name: str) -> str:
    return name if name.isupper() else name.lower()
