"""Joins a selection's sessions with the random labels that lie in the time that it counts."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from core.analysis.estimates.clips import random_clips, random_windows
from core.analysis.estimates.correctable import CORRECTABLE
from core.analysis.estimates.correction import Sample
from core.analysis.evaluation.judging import ENOUGH_LABELS
from core.analysis.summaries.selection import Scope, Selection
from core.data.measures import LEVEL_SECONDS, MEASURES
from core.data.vocabulary import LabelTask
from core.library.derived.period_sums import HOUR_S
from core.library.study import Study

_MEASURES = [one for one in MEASURES if one.name in CORRECTABLE]


@dataclass(frozen=True)
class Samples:
    selection: Selection
    _clips: dict[LabelTask, pl.DataFrame] = field(default_factory=dict)

    def labelled(self, study: Study, name: str) -> Sample | None:
        """None at once in a study without random labels."""
        return self.of(study, name) if len(random_windows(study, CORRECTABLE[name].task)) else None

    def of(self, study: Study, name: str) -> Sample:
        """`name` is one of CORRECTABLE."""
        measure = CORRECTABLE[name]
        if measure.task not in self._clips:
            self._clips[measure.task] = self._counted(study, random_clips(study, measure.task))
        scores = {one: CORRECTABLE[one].scored.cast(pl.Float64) for one in (name, *measure.predictors)}
        clips = self._clips[measure.task].select(
            "session_id", "draw", heard=measure.heard.cast(pl.Float64), **scores
        )
        return Sample(measure, self._sessions, clips.drop_nulls())

    @cached_property
    def _sessions(self) -> pl.DataFrame:
        sums = {name: pl.col(name).cast(pl.Float64).sum() for one in _MEASURES for name in one.sums}
        return (
            self.selection.counted.group_by("session_id", "family")
            .agg(pl.min("start_s"), **sums)
            .with_columns(counted_s=pl.sum_horizontal(LEVEL_SECONDS))
            .filter(pl.col("counted_s") > 0)
            .select(
                "session_id",
                "family",
                "start_s",
                seconds="counted_s",
                **{one.name: one.value for one in _MEASURES},
            )
            .sort("session_id")
        )

    def _counted(self, study: Study, clips: pl.DataFrame) -> pl.DataFrame:
        hour = (pl.col("start_s") + pl.col("utc_offset_s").fill_null(0)) // HOUR_S
        hours = self.selection.counted.select("session_id", hour=hour.cast(pl.Int32))
        clips = clips.join(hours, on=["session_id", "hour"], how="semi", maintain_order="left")
        clips = clips.filter(
            pl.col("omissions") & int(self.selection.scope.omit) == 0,
            pl.col("session_id").is_in(self._sessions["session_id"].implode()),
        )
        if clips.is_empty():
            return clips
        middle_s = pl.col("elapsed_s") + (pl.col("offset_s") - pl.col("onset_s")) / 2
        stretches = pl.DataFrame(
            [(key, *one) for key, own in study.hourly_sums.overlaps().items() for one in own],
            {"session_id": pl.Int64, "first_s": pl.Float64, "last_s": pl.Float64},
            orient="row",
        )
        twice = clips.join(stretches, on="session_id").filter(
            middle_s.is_between("first_s", "last_s", "left")
        )
        return clips.join(twice, on=["recording_id", "onset_s"], how="anti", maintain_order="left")


def whole_sample(study: Study, name: str, *, all_time: bool = False) -> Sample:
    """Of every session."""
    samples = study.labels.cached(
        ("samples", all_time, study.models.key),
        lambda: Samples(Selection.of(study, scope=Scope.of(study, all_time=all_time))),
    )
    return samples.of(study, name)


def checked_sample(study: Study, name: str) -> Sample:
    """In daytime, as pages count it, unless only all hours hold enough labels, or any time."""
    daytime = whole_sample(study, name)
    if len(daytime.clips) >= ENOUGH_LABELS:
        return daytime
    all_time = whole_sample(study, name, all_time=True)
    return all_time if len(all_time.clips) >= ENOUGH_LABELS or daytime.sessions.is_empty() else daytime
