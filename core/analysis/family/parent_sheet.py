"""What the sheet for a parent says: amounts and nothing more, with no jargon and no verdict."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from core.analysis.estimates.trust import Status, trust
from core.analysis.family.parent_words import Language
from core.analysis.family.progress import GoalProgress, progress_in
from core.analysis.family.routines import ROUTINES
from core.analysis.summaries.summary import Summary
from core.data.goals import Direction
from core.library.derived.period_sums import Omit
from core.library.study import Study

AMOUNTS = ("calm", "adult_speech", "tv", "music")


class GoalLine(NamedTuple):
    subject: str  # "TV at dinner"
    result: str  # "20 minutes before, 2 now"
    details: str
    bars: list[tuple[str, float]]  # before and now, where the amounts mean something to a parent
    measure: str


@dataclass(frozen=True)
class ParentSheet:
    summary: Summary
    language: Language
    goals: list[GoalLine]
    unreliable: set[str]  # of AMOUNTS, which are then not shown

    @classmethod
    def of(cls, study: Study, summary: Summary, language: str = "en") -> Self:
        words = Language.named(language)
        goals = [_line(one, words) for one in progress_in(study, summary)]
        unreliable = {name for name in AMOUNTS if trust(study, f"{name}_share").status is Status.UNRELIABLE}
        return cls(summary, words, goals, unreliable)

    @property
    def subtitle(self) -> str:
        words, dates = self.language, self.summary.dates
        family = words.say("family", self.summary.family.name)
        if len(dates) > 1:
            last = f"{words.date(dates[-1])} ({dates[-1].year})"
            return f"{family} · {words.say('days', len(dates), words.date(dates[0]), last)}"
        return f"{family} · {words.date(dates[0], full=True)}" if dates else family

    @property
    def amounts(self) -> list[tuple[str, str, float]]:
        """Each measure, its words, and its minutes a day."""
        total, days = self.summary.total, max(len(self.summary.dates), 1)
        shown = [name for name in AMOUNTS if name not in self.unreliable and total["counted_min"]]
        return [(name, self.language.measure(f"{name}_share"), total[f"{name}_min"] / days) for name in shown]

    @property
    def about_the_day(self) -> str:
        words, summary, total = self.language, self.summary, self.summary.total
        if not total["counted_min"]:
            return words.say("nothing")
        days = max(len(summary.dates), 1)
        said = [
            words.say(
                "recorded" if days == 1 else "recorded daily", words.duration(total["counted_min"] / days)
            )
        ]
        if omitted := summary.scope.over(summary.sessions).omitted:
            said.append(words.say("without", words.listed([words.say(str(flag.name)) for flag in omitted])))
        if days == 1 and total["longest_calm_utc"] and total["longest_calm_min"] >= 5:
            began = total["longest_calm_utc"].astimezone(summary.family.zone)
            start = words.clock(began.hour * 60 + began.minute)
            said.append(words.say("calmest", words.duration(total["longest_calm_min"]), start))
        return " ".join(said)

    @property
    def about_the_chart(self) -> str:
        keys = ["empty"] if Omit.CRYING in self.summary.scope.omit else ["crying", "empty"]
        return " ".join(map(self.language.say, keys))


def _line(progress: GoalProgress, words: Language) -> GoalLine:
    goal, item, hours = progress.goal, progress.measure.item, words.hours(progress.goal.hours)
    when = hours
    if goal.routine:
        known = ROUTINES.get(goal.routine)
        when = known.phrases[words.code] if known else words.say("during", goal.routine)
    since = words.say("since" if progress.counted else "starting", words.date(goal.start))
    terms = f"{hours}, {since}." if goal.routine else f"{since}."
    details = [terms[0].upper() + terms[1:]]
    if recent := list(progress.recent):
        last = words.date(recent[-1])
        details.append(words.say("now are", len(recent), last) if recent[1:] else words.say("now is", last))
    if progress.change == 0 and _amount(progress, words, progress.now):
        details.append(words.say("usual"))
    if goal.target is not None and (target := _amount(progress, words, goal.target)):
        details.append(words.say("at most" if goal.direction is Direction.LESS else "at least", target))
    details += [words.say("rough")] if progress.trust.status is Status.UNRELIABLE else []
    details += [words.say("plan", goal.plan)] if goal.plan else []
    amounts = {"before": progress.before, "now": progress.now}
    bars = [
        (words.say(key), value)
        for key, value in amounts.items()
        if value is not None and _amount(progress, words, value)
    ]
    subject = f"{words.measure(goal.measure, item.title)} {when}"
    return GoalLine(
        subject, _result(progress, words), " ".join(details), bars if bars[1:] else [], goal.measure
    )


def _result(progress: GoalProgress, words: Language) -> str:
    before, now = (_amount(progress, words, value) for value in (progress.before, progress.now))
    if before and now:
        amounts = progress.before or 0, progress.now or 0
        if progress.measure.unit == "min" and all(0.5 <= amount < 89.5 for amount in amounts):
            now = str(round(amounts[1]))
        return words.say("before and now", before, now)
    if before or now:
        return words.say("only before" if before else "only now", before or now)
    return words.say({None: "too early", -1: "lower", 0: "same", 1: "higher"}[progress.change])


def _amount(progress: GoalProgress, words: Language, value: float | None) -> str:
    """Empty for a unit that only a researcher would know."""
    if value is None or progress.measure.unit not in ("min", "per hour"):
        return ""
    return (
        words.duration(value)
        if progress.measure.unit == "min"
        else words.say("per hour", words.number(value))
    )
