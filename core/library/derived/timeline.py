"""A session's scores on its own clock, with its marked spans applied."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.data.records import Part, Recording, Session, Span, SpanKind
from core.data.vocabulary import EPOCH_S, TAGS
from core.models.card import ModelSet
from core.scoring.cache import ScoreCache
from core.scoring.derive import (
    is_present,
    overlaps,
    quiet_below_dbfs,
    segment_table,
    tag_table,
    with_detections,
    without_scores,
)
from core.scoring.no_signal import with_no_signal

MARK_COLUMNS = ("excluded", "withdrawn", "no_signal", "sleep")
PLACE_COLUMNS = ("recording_id", "file", "onset_s", "offset_s", "elapsed_s", *MARK_COLUMNS)


@dataclass(frozen=True)
class Timeline:
    """Every table has PLACE_COLUMNS, `utc_time` and `utc_offset_s`, which are null when the start is unknown.

    Time that was not recorded has no row. A row that touches an excluded or withdrawn span is `excluded`;
    if `withdrawn`, its scores are null. `elapsed_s` is the row's onset since the start, pauses included.
    A row with `no_signal` is `excluded` too, though nobody marked it, and has no level or sounds.
    """

    session: Session
    models: ModelSet
    segments: pl.DataFrame
    """A row per 5 s: SEGMENT_COLUMNS, `heard`, and the signal features."""
    tags: pl.DataFrame
    """A row per 4 s: TAG_COLUMNS."""

    @cached_property
    def slices(self) -> pl.DataFrame:
        """Chaos and tags joined, cut wherever a segment, a tag window, a part or a clock half-minute ends.

        Weight by `duration_s`. `has_<tag>` says that a score reaches its threshold, and `part` counts from 0.
        `segment_onset_s` and `tag_onset_s` are the onsets of the slice's windows in their file.
        """
        presence = {f"has_{tag}": is_present(tag, self.models.tags).fill_null(False) for tag in TAGS}
        tags = self.tags.with_columns(**presence).select(
            "recording_id", "onset_s", "offset_s", "tag", *TAGS, *presence, tag_onset_s="onset_s"
        )
        pieces = [
            self._slice(part, tags).with_columns(part=pl.lit(index, pl.Int32))
            for index, part in enumerate(self.session.parts)
        ]
        return with_clock(pl.concat(pieces), self.session)

    def _slice(self, part: Part, tags: pl.DataFrame) -> pl.DataFrame:
        within = (pl.col("recording_id") == part.recording.id) & overlaps([(part.onset_s, part.offset_s)])
        segments, tags = self.segments.filter(within).sort("onset_s"), tags.filter(within).sort("onset_s")
        start = self.session.start
        into_minute_s = (start.second + start.microsecond / 1e6 if start else 0) + part.elapsed_s
        epochs = np.arange(part.onset_s - into_minute_s % EPOCH_S, part.offset_s, EPOCH_S)
        borders = [
            table[column].to_numpy() for table in (segments, tags) for column in ("onset_s", "offset_s")
        ]
        edges = np.unique(np.clip(np.concatenate([*borders, epochs]), part.onset_s, part.offset_s))
        segments = segments.rename({"offset_s": "segment_offset_s"}).with_columns(segment_onset_s="onset_s")
        return (
            pl.DataFrame({"onset_s": edges[:-1], "offset_s": edges[1:]})
            .join_asof(segments, on="onset_s")
            .filter(pl.col("onset_s") < pl.col("segment_offset_s"))
            .join_asof(tags.drop("recording_id", "offset_s"), on="onset_s", strategy="backward")
            .with_columns(
                pl.col("^has_.*$").fill_null(False),
                elapsed_s=pl.col("onset_s") + part.shift_s,
                duration_s=pl.col("offset_s") - pl.col("onset_s"),
            )
            .drop("segment_offset_s")
        )


def build_timeline(session: Session, models: ModelSet, cache: ScoreCache) -> Timeline:
    segments, tags = [], []
    quiet_dbfs = quiet_below_dbfs((cache[one.content_hash] for one in session.recordings), models)
    for recording in session.recordings:
        scores = cache[recording.content_hash]
        file_tags = tag_table(scores, models.tags)
        tags.append(_place(file_tags, recording, session))
        segments.append(_place(segment_table(scores, models, file_tags, quiet_dbfs), recording, session))

    def finish(table: pl.DataFrame) -> pl.DataFrame:
        if any(recording.intervals(SpanKind.WITHDRAWN) for recording in session.recordings):
            table = without_scores(table, pl.col("withdrawn"), keep=PLACE_COLUMNS)
        return with_clock(table, session)

    by_segment, by_tag = (pl.concat(one).sort("elapsed_s", maintain_order=True) for one in (segments, tags))
    by_segment = with_no_signal(by_segment).with_columns(pl.col("no_signal") & ~pl.col("excluded"))
    by_tag = by_tag.with_columns(no_signal=_within(by_tag, no_signal_stretches(by_segment)))
    by_segment = with_detections(_without_signal(by_segment, "chaos_level", "heard"), models.events)
    return Timeline(session, models, finish(by_segment), finish(_without_signal(by_tag, "tag", *TAGS)))


def no_signal_stretches(segments: pl.DataFrame) -> tuple[tuple[int, float, float], ...]:
    """As in `Session.no_signal`."""
    begins = (pl.col("onset_s") != pl.col("offset_s").shift()) | (pl.col("recording_id").diff() != 0)
    runs = segments.filter("no_signal").group_by(run=begins.fill_null(True).cum_sum(), maintain_order=True)
    return tuple(runs.agg(pl.first("recording_id", "onset_s"), pl.last("offset_s")).drop("run").rows())


def _within(table: pl.DataFrame, stretches: Iterable[tuple[int, float, float]]) -> pl.Series:
    """Whole rows only: a window that reaches into live sound is needed by the segment there."""
    ids, onsets_s, offsets_s = (table[name].to_numpy() for name in ("recording_id", "onset_s", "offset_s"))
    inside = np.zeros(len(table), bool)
    for recording_id, first_s, last_s in stretches:
        inside |= (ids == recording_id) & (onsets_s >= first_s) & (offsets_s <= last_s)
    return pl.Series(inside) & ~table["excluded"]


def _without_signal(table: pl.DataFrame, *judgements: str) -> pl.DataFrame:
    if not table["no_signal"].any():
        return table
    blank = pl.when(~pl.col("no_signal")).then(pl.col(judgements)).name.keep()
    return table.with_columns(blank, excluded=pl.col("excluded") | pl.col("no_signal"))


def _place(table: pl.DataFrame, recording: Recording, session: Session) -> pl.DataFrame:
    """Keep the rows that the parts touch. One that spans a pause takes its time from the earlier part."""
    parts = sorted((p for p in session.parts if p.recording.id == recording.id), key=lambda p: p.onset_s)
    shared = (
        Span(0, span.kind, onset_s, offset_s)
        for span in session.shared_spans
        for part, onset_s, offset_s in session.locate(span.onset_s, span.offset_s)
        if part in parts
    )
    recording = replace(recording, spans=(*recording.spans, *shared))
    part_onsets_s, part_offsets_s, shifts_s = np.array([(p.onset_s, p.offset_s, p.shift_s) for p in parts]).T
    onset_s, offset_s = table["onset_s"].to_numpy(), table["offset_s"].to_numpy()
    index = np.minimum(np.searchsorted(part_offsets_s, onset_s, side="right"), len(parts) - 1)
    middle_s = (pl.col("onset_s") + pl.col("offset_s")) / 2
    asleep = (middle_s.is_between(*span, closed="left") for span in recording.intervals(SpanKind.SLEEP))
    return table.with_columns(
        recording_id=pl.lit(recording.id, pl.Int64),
        file=pl.lit(recording.name),
        elapsed_s=onset_s + shifts_s[index],
        excluded=overlaps(recording.intervals(SpanKind.EXCLUDED, SpanKind.WITHDRAWN)),
        withdrawn=overlaps(recording.intervals(SpanKind.WITHDRAWN)),
        sleep=pl.any_horizontal(pl.lit(False), *asleep),
    ).filter((onset_s < part_offsets_s[index]) & (offset_s > part_onsets_s[index]))


def with_clock(table: pl.DataFrame, session: Session) -> pl.DataFrame:
    since_start = pl.duration(microseconds=(pl.col("elapsed_s") * 1e6).round().cast(pl.Int64))
    offsets_s = (
        pl.Series(utc_offsets_s(session, table["elapsed_s"].to_numpy())) if session.start else pl.lit(None)
    )
    return table.with_columns(
        utc_time=pl.lit(session.start, pl.Datetime("us", "UTC")) + since_start,
        utc_offset_s=offsets_s.cast(pl.Int32),
    )


def utc_offsets_s(session: Session, elapsed_s: NDArray[np.float64]) -> NDArray[np.int64]:
    """How far the family's clocks are ahead of UTC at each moment. The session must have a start."""
    assert session.start
    # Clocks only ever change on a quarter hour.
    quarters, index = np.unique((session.start.timestamp() + elapsed_s + 1e-4) // 900, return_inverse=True)
    offsets = [datetime.fromtimestamp(quarter * 900, session.family.zone).utcoffset() for quarter in quarters]
    return np.array(offsets, dtype="timedelta64[s]").astype(np.int64)[index]
