"""A session's predictions in brief, kept on disk, to compare with labels and to choose what to label."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import get_args
from zlib import crc32

import numpy as np
import polars as pl

from core.data.measures import IS_QUIET
from core.data.records import Session
from core.data.tasks import TASKS
from core.data.vocabulary import LEVEL_COLUMNS, SEGMENT_S, TAGS, LabelTask
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog.store import Store
from core.library.derived.period_sums import Omit, is_omitted
from core.library.derived.results import stored_timeline
from core.library.derived.tables import DerivedTable, fingerprint
from core.library.derived.timeline import Timeline
from core.models.card import ModelSet
from core.scoring.derive import DEFAULT_THRESHOLD, is_present

HAS_TAG = tuple(f"has_{tag}" for tag in TAGS)
_SHARED = {
    "recording_id": pl.Int64,
    "onset_s": pl.Float64,
    "elapsed_s": pl.Float64,
    "predicted": pl.Int8,  # `chaos_level`, or the index of `tag`
    "certainty": pl.Float32,  # 0 on the fence, 1 sure
    "candidate": pl.Boolean,
    "infant_cry": pl.Boolean,
    "is_quiet": pl.Boolean,  # by its volume
    "omissions": pl.UInt8,  # the kinds of `Omit` that would leave it out
    "hour": pl.Int32,
    "hour_min": pl.Float32,  # all that was scored in that hour of the session, and not excluded
    "day": pl.Int32,
    "day_min": pl.Float32,
}
COLUMNS = {
    "chaos": pl.Schema(_SHARED | {"model_level": pl.Int8}),
    "tags": pl.Schema(_SHARED | dict.fromkeys(HAS_TAG, pl.Boolean)),
}


@dataclass
class Predictions:
    _gate: Gate

    def of(self, session: Session, models: ModelSet, task: LabelTask) -> pl.DataFrame | None:
        """COLUMNS per window that is not excluded, or None until the session is scored."""
        self._gate.require(Permission.BROWSE)
        return _read(self._gate.store, self._gate.session(session.id), models, task)

    def at(
        self, onsets_s: Mapping[int, Iterable[float]], models: ModelSet, task: LabelTask
    ) -> list[tuple[Session, pl.DataFrame | None]]:
        """The rows at these onsets, which are by session id. They are few, and stay in memory."""
        self._gate.require(Permission.BROWSE)
        store = self._gate.store

        def rows(session: Session) -> pl.DataFrame | None:
            def pick() -> pl.DataFrame | None:
                table = _read(store, session, models, task)
                return None if table is None else table.filter(np.isin(table["onset_s"].to_numpy(), wanted_s))

            wanted_s, stored = (
                np.unique(np.fromiter(onsets_s[session.id], float)),
                stored_predictions(store, session, models, task),
            )
            return store.cache.get((stored.folder, stored.kind), (stored, wanted_s.tobytes()), pick)

        return [(session, rows(session)) for session in self._gate.sessions() if session.id in onsets_s]


def store_predictions(store: Store, session: Session, models: ModelSet) -> None:
    """Build the tables of both tasks now, so that no page has to."""
    if timeline := stored_timeline(store, session, models):
        for task in get_args(LabelTask):
            stored_predictions(store, session, models, task).store(_in_brief(timeline, task))


def stored_predictions(store: Store, session: Session, models: ModelSet, task: LabelTask) -> DerivedTable:
    kind = f"predictions-{task}-{crc32(models.key.encode()):08x}"  # models are compared side by side
    return DerivedTable(store.folders.derived(session.id), kind, fingerprint(session, models))


def _read(store: Store, session: Session, models: ModelSet, task: LabelTask) -> pl.DataFrame | None:
    def build() -> pl.DataFrame | None:
        timeline = stored_timeline(store, session, models)
        return _in_brief(timeline, task) if timeline else None

    return stored_predictions(store, session, models, task).get(build)


def _in_brief(timeline: Timeline, task: LabelTask) -> pl.DataFrame:
    table = _tags(timeline) if TASKS[task].classes_overlap else _chaos(timeline)
    table = _with_middles(table, timeline)
    return _with_periods(table, timeline.session).select(list(COLUMNS[task])).cast(COLUMNS[task])


def _chaos(timeline: Timeline) -> pl.DataFrame:
    segments = timeline.segments.filter(~pl.col("excluded"))
    ranked = np.sort(segments.select(LEVEL_COLUMNS).to_numpy(), axis=1)
    margin = pl.Series(ranked[:, -1] - ranked[:, -2])
    # Whatever the model made of digital silence, there is nothing in it to hear.
    return segments.with_columns(
        predicted="chaos_level", certainty=pl.when("digital_silence").then(1).otherwise(margin)
    )


def _tags(timeline: Timeline) -> pl.DataFrame:
    model = timeline.models.tags

    def from_threshold(tag: str) -> pl.Expr:
        threshold = model.card.thresholds.get(tag, DEFAULT_THRESHOLD)
        return (pl.col(tag) - threshold).abs() / max(threshold, 1 - threshold)

    middle_s = (pl.col("onset_s") + pl.col("offset_s")) / 2
    detections = timeline.segments.select("recording_id", "candidate", "infant_cry", segment_s="onset_s")
    return (
        timeline.tags.filter(~pl.col("excluded"))
        .with_columns(
            *(is_present(tag, model).alias(name) for tag, name in zip(TAGS, HAS_TAG, strict=True)),
            predicted=pl.col("tag").to_physical(),
            certainty=pl.min_horizontal(map(from_threshold, TAGS)),
            segment_s=middle_s // SEGMENT_S * SEGMENT_S,
        )
        .join(detections, on=["recording_id", "segment_s"], how="left", maintain_order="left")
        .with_columns(pl.col("candidate", "infant_cry").fill_null(False))
    )


def _with_middles(table: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """What summaries make of each window goes by the slice at its middle."""
    omissions = pl.sum_horizontal(is_omitted(flag).cast(pl.UInt8) * int(flag) for flag in Omit)
    slices = timeline.slices.select(
        "recording_id", middle_s="onset_s", is_quiet=IS_QUIET, omissions=omissions
    )
    return (
        table.with_columns(middle_s=(pl.col("onset_s") + pl.col("offset_s")) / 2)
        .sort("middle_s")
        .join_asof(slices.sort("middle_s"), on="middle_s", by="recording_id", check_sortedness=False)
        .with_columns(pl.col("is_quiet").fill_null(False), pl.col("omissions").fill_null(0))
        .sort("elapsed_s", maintain_order=True)
    )


def _with_periods(table: pl.DataFrame, session: Session) -> pl.DataFrame:
    """Hours and days follow the family's clock, or count from the start when that is unknown."""
    clock = pl.col("utc_time").dt.convert_time_zone(session.family.timezone).dt.replace_time_zone(None)
    clock_s = clock.dt.epoch("s") if session.start else pl.col("elapsed_s")
    minutes = ((pl.col("offset_s") - pl.col("onset_s")) / 60).sum()
    return table.with_columns(hour=clock_s // 3600, day=clock_s // 86400).with_columns(
        hour_min=minutes.over("hour"), day_min=minutes.over("day")
    )
