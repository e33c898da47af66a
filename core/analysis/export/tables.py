"""The tables of an export. Each comes in pieces, a session at a time where it is long."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from core.analysis.export.attributes import Attributes
from core.analysis.summaries.dictionary import ACCOUNTS, BREAKDOWNS, FIGURES
from core.analysis.summaries.measures import measure
from core.analysis.summaries.moments import episodes, main_sounds
from core.analysis.summaries.selection import DAY, REJECTED, Selection, place
from core.data.attributes import AGE_MONTHS, VISIT
from core.data.track_measures import channels_in, track_measures
from core.data.vocabulary import TAGS
from core.library.derived.overlap import Stretch
from core.library.derived.period_sums import PeriodSums, with_overlap
from core.library.derived.timeline import Timeline
from core.library.study import Study
from core.models.registry import set_title
from core.progress import Progress
from core.scoring.derive import SEGMENT_COLUMNS, TAG_COLUMNS

DECIMALS = 6
Pieces = Iterator[pl.DataFrame]

_WHERE = ("family", "session", "file", "excluded", "utc_time", "local_time")
_MARKS = ("session_id", "elapsed_s", "sleep", "withdrawn", "overlap", "no_signal")
_SESSION, _BEGINS = ("family", "session", "session_id"), ("utc_time", "local_time", "elapsed_s")
_QUALITY = ("flags", "decision", "decision_reason")
_PERIOD = (*_SESSION, "date", "hour", *_BEGINS, "in_daytime")
_PERIOD_ACCOUNTS = (
    "recorded_min",
    "excluded_min",
    "no_signal_min",
    "overlap_min",
    "omitted_min",
    "counted_min",
)


@dataclass(frozen=True)
class Tables:
    study: Study
    selection: Selection
    advance: Progress  # told the share of the present table that is done
    by: str | None = None  # the attributes of estimates
    over: str | None = None

    def segments(self) -> Pieces:
        for timeline in self.timelines():
            yield self.timed(timeline, timeline.segments, [*SEGMENT_COLUMNS, *_WHERE, *_MARKS])

    def tags(self) -> Pieces:
        for timeline in self.timelines():
            yield self.timed(timeline, timeline.tags, [*TAG_COLUMNS, *_WHERE, *_MARKS])

    def joined(self) -> Pieces:
        heard = [f"has_{tag}" for tag in TAGS]
        scores = [*SEGMENT_COLUMNS[2:], *TAG_COLUMNS[2:], *heard]
        times = ["family", "session", "utc_time", "utc_end", "local_time", "duration_s"]
        for timeline in self.timelines():
            # Drop the cuts that only the clock made.
            runs = pl.struct("part", "segment_onset_s", "tag_onset_s").rle_id()
            slices = timeline.slices.with_columns(offset_s=pl.max("offset_s").over(runs)).filter(
                runs.is_first_distinct()
            )
            duration_s = pl.col("offset_s") - pl.col("onset_s")
            slices = slices.with_columns(
                pl.when(~pl.col("withdrawn") & ~pl.col("no_signal"))
                .then(pl.col(*TAG_COLUMNS[2:], *heard))
                .name.keep(),
                duration_s=duration_s,
                utc_end=pl.col("utc_time")
                + pl.duration(microseconds=(duration_s * 1e6).round().cast(pl.Int64)),
            )
            yield self.timed(
                timeline, slices, [*times, *scores, "file", "onset_s", "offset_s", "excluded", *_MARKS]
            )

    def episodes(self) -> Pieces:
        columns = [*_SESSION, "rank", *_BEGINS, "duration_s", "high_s", "loudest_dbfs", "heard", "overlap"]
        for timeline in self.timelines():
            found = episodes(timeline, self.selection.scope.omit, self._overlaps.get(timeline.session.id, []))
            heard = ["; ".join(main_sounds(row)) or None for row in found.iter_rows(named=True)]
            found = found.with_columns(
                rank=pl.int_range(1, pl.len() + 1),
                high_s="duration_s",
                duration_s=pl.col("end_s") - pl.col("elapsed_s"),
                loudest_dbfs="level_dbfs",
                heard=pl.Series(heard, dtype=pl.String),
                onset_s="elapsed_s",
                offset_s="end_s",
            )
            yield self.timed(timeline, found, columns)

    def periods(self, period_s: int) -> Pieces:
        scope = self.selection.scope
        for timeline in self.timelines():
            session = timeline.session
            slices = with_overlap(timeline.slices, self._overlaps.get(session.id, []))
            slices = self.study.tracks.with_sums(session, slices, self.selection.scored)
            sums = place(PeriodSums(session, slices, period_s).without(scope.omit), [session], scope)
            yield self._by_period(sums, sequences=False)

    def hourly(self) -> Pieces:
        yield self._by_period(self.selection.hours, sequences=True)

    def daily(self) -> Pieces:
        days = self._with_rejected(self.selection.by_day(sequences=True))
        texts = ["session", *_QUALITY, VISIT, *self.attributes.definitions]
        about = (
            days.with_row_index()
            .select("index", session_id="session_ids")
            .explode("session_id")
            .join(self.attributes.table.hstack(self._quality), on="session_id", maintain_order="left")
            .group_by("index", maintain_order=True)
            .agg(
                pl.col(texts).drop_nulls().unique(maintain_order=True).str.join("; ").replace("", None),
                pl.max(AGE_MONTHS),
            )
        )
        window = pl.lit(self.selection.scope.window)
        window = pl.when(pl.col("date").is_null()).then(pl.lit("whole session")).otherwise(window)
        days = days.hstack(self.attributes.typed(about))
        table = self._summarised(days, ["family", "date", "session"], window)
        yield self.finished(
            table.hstack(days.select(*_QUALITY, AGE_MONTHS, VISIT, *self.attributes.definitions))
        )

    def families(self) -> Pieces:
        families = self.selection.by_family(sequences=True)
        own = self._by_session.with_columns(
            family=pl.Series([one.family.name for one in self.selection.sessions])
        )
        own = own.select("family", *self.attributes.of_families).unique("family")
        families = self._summarised(families, ["family"], pl.lit(self.selection.scope.window))
        yield self.finished(families.join(own, on="family", maintain_order="left"))

    def sessions(self) -> Pieces:
        unscored = {session.id for session in self.selection.unscored}
        unscored |= {one.id for one in self.selection.rejected if not self.study.results.is_scored(one)}
        rows = [
            {
                "family": session.family.name,
                "session": session.name,
                "session_id": session.id,
                "timezone": session.family.timezone,
                "local_time": session.local_start and session.local_start.isoformat(timespec="milliseconds"),
                "start_source": session.start_source,
                "duration_s": session.recorded_s,
                "file": "; ".join(recording.name for recording in session.recordings),
                "scored": session.id not in unscored,
                "notes": session.notes or None,
            }
            for session in self.selection.sessions
        ]
        table = pl.DataFrame(rows, schema_overrides=dict.fromkeys(("local_time", "notes"), pl.String))
        yield self.with_attributes(table.hstack(self._quality.drop("session")))

    def timelines(self) -> Iterator[Timeline]:
        sessions, models = self.selection.scored, self.study.models
        for index, session in enumerate(sessions):
            self.advance(index / len(sessions))
            yield self.study.results.timeline(session, models)

    @cached_property
    def _quality(self) -> pl.DataFrame:
        """A row per session, with its name."""
        flags = self.study.sessions.flags(self.selection.sessions)
        rows = [
            (
                one.name,
                " ".join(flags[one.id]) or None,
                one.decision.value,
                one.decision_reason or None,
                one.decided_by or None,
                one.decided_at,
            )
            for one in self.selection.sessions
        ]
        columns = dict.fromkeys(("session", *_QUALITY, "decided_by"), pl.String)
        return pl.DataFrame(rows, columns | {"decided_at": pl.Datetime("us", "UTC")}, orient="row")

    def _with_rejected(self, days: pl.DataFrame) -> pl.DataFrame:
        """A day that has only rejected sessions is listed, without measures."""
        rows = [
            (
                one.family.name,
                one.local_start and one.local_start.date(),
                None if one.start else one.id,
                one.id,
            )
            for one in self.selection.rejected
        ]
        rejected = (
            pl.DataFrame(rows, {**days.select(DAY).schema, "session_ids": pl.Int64}, orient="row")
            .join(days, on=DAY, how="anti", nulls_equal=True, maintain_order="left")
            .group_by(DAY)
            .agg("session_ids", included=False, left_out_because=pl.lit(REJECTED), counted_min=0.0)
        )
        return pl.concat([days, rejected], how="diagonal").sort(DAY, nulls_last=True)

    @cached_property
    def attributes(self) -> Attributes:
        return Attributes(self.selection.sessions)

    @cached_property
    def track_definitions(self) -> dict[str, str]:
        return {one.name: one.words for one in track_measures(channels_in(self.selection.scored))}

    @cached_property
    def _by_session(self) -> pl.DataFrame:
        return self.attributes.typed(self.attributes.table)

    @cached_property
    def _overlaps(self) -> dict[int, list[Stretch]]:
        return self.study.hourly_sums.overlaps()

    def timed(self, timeline: Timeline, table: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        session = timeline.session
        table = with_overlap(table, self._overlaps.get(session.id, [])).with_columns(
            family=pl.lit(session.family.name),
            session=pl.lit(session.name),
            session_id=pl.lit(session.id, pl.Int64),
            local_time=local_time(),
        )
        return self.with_attributes(table.select(columns))

    def _by_period(self, sums: pl.DataFrame, *, sequences: bool) -> pl.DataFrame:
        origins = {one.id: one.start.timestamp() if one.start else 0.0 for one in self.selection.sessions}
        keys = ["session_id", "start_s"]
        measures = measure(sums.with_columns(in_daytime=True, included=True), keys, sequences=sequences)
        table = (
            sums.select(*keys, "family", "session", "date", "hour", "utc_offset_s", "in_daytime")
            .join(measures, on=keys, maintain_order="left")
            .with_columns(
                utc_time=pl.when(pl.col("date").is_not_null()).then(
                    pl.from_epoch("start_s").cast(pl.Datetime("us", "UTC"))
                ),
                elapsed_s=pl.col("start_s")
                - pl.col("session_id").replace_strict(origins, return_dtype=pl.Float64),
                in_daytime=pl.when(pl.col("date").is_not_null()).then("in_daytime"),
            )
            .with_columns(local_time=local_time())
        )
        return self.with_attributes(
            table.select(*_PERIOD, *_PERIOD_ACCOUNTS, *_present(table, FIGURES | self.track_definitions))
        )

    def _summarised(self, table: pl.DataFrame, keys: list[str], daytime: pl.Expr) -> pl.DataFrame:
        zones = {session.family.name: session.family.zone for session in self.selection.sessions}
        starts = [
            None if at is None else at.astimezone(zones[family]).isoformat()
            for family, at in table.select("family", "longest_calm_utc").iter_rows()
        ]
        table = table.with_columns(longest_calm_start=pl.Series(starts, dtype=pl.String), daytime=daytime)
        return table.select(*keys, *_present(table, ACCOUNTS | FIGURES | self.track_definitions | BREAKDOWNS))

    def with_attributes(self, table: pl.DataFrame) -> pl.DataFrame:
        return self.finished(table.join(self._by_session, on="session_id", maintain_order="left"))

    def finished(self, table: pl.DataFrame) -> pl.DataFrame:
        settings = self.study.settings
        return table.with_columns(
            pl.col(pl.Float32, pl.Float64)
            .exclude(list(self.attributes.definitions))
            .cast(pl.Float64)
            .round(DECIMALS),
            pl.col(pl.Enum(TAGS)).cast(pl.String),
            models=pl.lit(set_title(settings.model_names)),
            simulated=settings.simulated,
        )


def _present(table: pl.DataFrame, columns: Iterable[str]) -> list[str]:
    return [column for column in columns if column in table.columns]


def local_time() -> pl.Expr:
    offset_s = pl.col("utc_offset_s")
    wall = pl.col("utc_time") + pl.duration(seconds=offset_s)
    hours, minutes = (
        (part).cast(pl.String).str.zfill(2) for part in (offset_s.abs() // 3600, offset_s.abs() // 60 % 60)
    )
    sign = pl.when(offset_s < 0).then(pl.lit("-")).otherwise(pl.lit("+"))
    return pl.concat_str(wall.dt.strftime("%Y-%m-%dT%H:%M:%S%.3f"), sign, hours, pl.lit(":"), minutes)
