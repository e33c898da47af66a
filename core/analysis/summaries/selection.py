"""Which time a summary counts. Pages, reports and exports all start from a `Selection`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import polars as pl

from core.analysis.summaries.measures import USABLE_S, measure
from core.data.records import Session, SpanKind
from core.errors import HubbubError
from core.library.derived.period_sums import HOUR_S, Omit
from core.library.study import Study
from core.progress import Progress

DAY = ("family", "date", "undated_session")
"""A day is a family's local date. A session whose start is unknown is a day of its own."""

REJECTED = "rejected"
OMIT_WORDS = {Omit.SLEEP: "sleep", Omit.STEADY_NOISE: "steady noise", Omit.CRYING: "crying"}


def omit_named(names: Iterable[str]) -> Omit:
    omit = Omit.NOTHING
    for name in names:
        if (key := name.upper().replace(" ", "_")) not in Omit.__members__:
            raise HubbubError(f"'{name}' cannot be left out. Choose from: sleep, steady-noise, crying.")
        omit |= Omit[key]
    return omit


@dataclass(frozen=True)
class Scope:
    start_hour: int = 0
    end_hour: int = 24
    minimum_hours: float = 0
    omit: Omit = Omit.NOTHING
    sleep_marked: tuple[int, int] | None = field(default=None, compare=False)  # sessions with it, of how many

    @classmethod
    def of(cls, study: Study, omit: Omit = Omit.NOTHING, *, all_time: bool = False) -> Self:
        """The study's daytime and minimum, or with `all_time` every hour of every day."""
        if all_time:
            return cls(omit=omit)
        settings = study.settings
        return cls(settings.daytime_start_hour, settings.daytime_end_hour, settings.minimum_hours, omit)

    def over(self, sessions: Sequence[Session]) -> Self:
        """Sleep is never guessed, so what is said about leaving it out depends on their marks."""
        if Omit.SLEEP not in self.omit:
            return self
        marked = sum(
            SpanKind.SLEEP in {span.kind for span in (*one.spans, *one.shared_spans)} for one in sessions
        )
        return replace(self, sleep_marked=(marked, len(sessions)))

    @property
    def omitted(self) -> Omit:
        """What is really left out."""
        return self.omit & ~Omit.SLEEP if self.sleep_marked and not self.sleep_marked[0] else self.omit

    @property
    def has_window(self) -> bool:
        return (self.start_hour, self.end_hour) != (0, 24)

    @property
    def window(self) -> str:
        return f"{self.start_hour:02}:00 to {self.end_hour:02}:00"

    @property
    def between(self) -> str:
        """To follow an amount of time."""
        return f" between {self.window.replace('to', 'and')}" if self.has_window else ""

    @property
    def without(self) -> str:
        """To follow what is counted. Empty when nothing was to be left out."""
        words = dict(OMIT_WORDS)
        marked, sessions = self.sleep_marked or (0, 0)
        if marked < sessions:
            words[Omit.SLEEP] += f" (marked in {marked:,} of {sessions:,} sessions)"
        without = f", without {' or '.join(words[flag] for flag in self.omitted)}" if self.omitted else ""
        return without if self.omitted == self.omit else f"{without}, with any sleep (none is marked)"

    def __str__(self) -> str:
        return (
            (f"daytime ({self.window})" if self.has_window else "all hours")
            + (f", on days with at least {self.minimum_hours:g} h" if self.minimum_hours else "")
            + self.without
        )


@dataclass(frozen=True)
class Selection:
    scope: Scope
    sessions: Sequence[Session]
    hours: pl.DataFrame
    """Hourly sums, with DAY, `session`, `hour`, `in_daytime`, `included` and `left_out_because`."""
    damaged: Sequence[Session] = ()
    """Those of `unscored` whose stored scores were found damaged."""

    @classmethod
    def of(
        cls,
        study: Study,
        sessions: Sequence[Session] | None = None,
        scope: Scope | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """By default, all of the study's sessions in its daytime."""
        sessions = study.sessions.all() if sessions is None else study.sessions.current(sessions)
        scope = scope or Scope.of(study)
        hours = place(study.hourly_sums.of(sessions, scope.omit, progress), sessions, scope)
        scored = set(hours["session_id"].unique())
        scope = scope.over([session for session in sessions if session.id in scored])
        return cls(
            scope, sessions, hours, study.results.damaged(one for one in sessions if not one.is_rejected)
        )

    @cached_property
    def scored(self) -> list[Session]:
        """Those that have hours. The others are `unscored` or `rejected`."""
        ids = set(self.hours["session_id"].unique())
        return [session for session in self.sessions if session.id in ids]

    @cached_property
    def unscored(self) -> list[Session]:
        known = {session.id for session in (*self.scored, *self.rejected)}
        return [session for session in self.sessions if session.id not in known]

    @property
    def rejected(self) -> list[Session]:
        return [session for session in self.sessions if session.is_rejected]

    @property
    def waiting(self) -> list[Session]:
        """Unscored, and not for damage."""
        return [session for session in self.unscored if session not in self.damaged]

    @property
    def counted(self) -> pl.DataFrame:
        return self.hours.filter("in_daytime", "included")

    def by_day(self, *, sequences: bool = False) -> pl.DataFrame:
        """Every day is measured. `included` says whether summaries over several days use it."""
        days = self.hours.group_by(DAY).agg(
            pl.first("included", "left_out_because"),
            session_ids=pl.col("session_id").unique(maintain_order=True),
        )
        measures = measure(self.hours.with_columns(included=True), DAY, sequences=sequences)
        return measures.drop("left_out_days_min").join(days, on=DAY, nulls_equal=True, maintain_order="left")

    def by_family(self, *, sequences: bool = False) -> pl.DataFrame:
        """Included days, pooled. Pooling would give a family with more days a longer calm stretch."""
        days = (
            self.hours.unique(DAY)
            .group_by("family")
            .agg(days=pl.sum("included"), days_left_out=(~pl.col("included")).sum())
        )
        families = measure(self.hours, ["family"], sequences=sequences)
        if sequences:
            calm = (
                measure(self.hours, DAY, sequences=True).group_by("family").agg(pl.mean("longest_calm_min"))
            )
            days = days.join(calm, on="family")
            families = families.rename({"longest_calm_min": "longest_calm_overall_min"})
        return families.join(days, on="family", maintain_order="left")

    def left_out(self) -> pl.DataFrame:
        """The sessions, or the dates of a session, that count for nothing, and why."""
        columns = ["family", "session", "date", "left_out_because"]
        # The small hours after an evening's recording are outside the window, and no loss worth listing.
        spill = (~pl.col("in_daytime").any().over(DAY)) & pl.col("included").any().over("session_id")
        days = self.hours.filter(~pl.col("included") & ~spill).select(columns).unique()
        reasons = {session.id: "stored scores are damaged" for session in self.damaged}
        reasons |= {session.id: f"{REJECTED}: {session.decision_reason}" for session in self.rejected}
        waiting = [
            (
                one.family.name,
                one.name,
                one.local_start and one.local_start.date(),
                reasons.get(one.id, "not scored yet"),
            )
            for one in (*self.unscored, *self.rejected)
        ]
        return pl.concat([days, pl.DataFrame(waiting, days.schema, orient="row")]).sort(columns)


def place(sums: pl.DataFrame, sessions: Sequence[Session], scope: Scope) -> pl.DataFrame:
    """Put sums on their families' calendars, and judge each day by the scope."""
    names = pl.DataFrame(
        [(session.id, session.family.name, session.name) for session in sessions],
        {"session_id": pl.Int64, "family": pl.String, "session": pl.String},
        orient="row",
    )
    local = pl.from_epoch(pl.col("start_s") + pl.col("utc_offset_s"))
    undated = local.is_null()
    usable_s = (USABLE_S * pl.col("in_daytime")).sum().over(DAY)
    dead_s = (pl.col("no_signal_s") * pl.col("in_daytime")).sum().over(DAY)
    is_short = (usable_s == 0) | (usable_s < scope.minimum_hours * HOUR_S - 0.5)
    reason = (
        pl.when(undated & scope.has_window)
        .then(pl.lit("start time unknown"))
        .when(is_short & (dead_s > usable_s))
        .then(pl.lit("no signal from the microphone"))
        .when(usable_s == 0)
        .then(pl.lit(f"nothing usable{scope.between}"))
        .when(is_short)
        .then(pl.lit(f"under {scope.minimum_hours:g} h usable{scope.between}"))
    )
    return (
        sums.join(names, on="session_id")
        .sort("family", undated, pl.when(undated).then("session_id"), "start_s", "session_id")
        .with_columns(
            date=local.dt.date(), hour=local.dt.hour(), undated_session=pl.when(undated).then("session_id")
        )
        .with_columns(in_daytime=undated | pl.col("hour").is_between(scope.start_hour, scope.end_hour - 1))
        .with_columns(left_out_because=reason)
        .with_columns(included=pl.col("left_out_because").is_null())
    )
