"""The pure function at the heart of scoring: a chunk in, a table of raw outputs per model out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from core.audio.chunk import Chunk
from core.data.tasks import TASKS
from core.data.vocabulary import SEGMENT_S
from core.models.card import Model
from core.models.runtime import load_runner
from core.scoring.detector import event_evidence
from core.scoring.signals import SIGNALS_KEY, signal_table


@dataclass(frozen=True)
class Output:
    """One cached table: a model's scores, or the signal features when there is no model."""

    model: Model | None = None

    @property
    def key(self) -> str:
        return self.model.cache_key if self.model else SIGNALS_KEY

    def table(self, chunk: Chunk) -> pl.DataFrame:
        if self.model is None:
            return _with_offsets(signal_table(chunk), chunk, SEGMENT_S)
        card, scores = self.model.card, load_runner(self.model)(chunk)
        table = pl.DataFrame(scores, schema=dict.fromkeys(card.classes, pl.Float32), orient="row")
        if card.detector:
            table = table.hstack(event_evidence(chunk, scores, card.classes, card.detector))
        return _with_offsets(table, chunk, TASKS[card.task].window_s)


ChunkTables = dict[str, pl.DataFrame]


def outputs_of(models: Sequence[Model]) -> list[Output]:
    return [Output(), *map(Output, models)]


def score_chunk(chunk: Chunk, outputs: Sequence[Output]) -> ChunkTables:
    return {output.key: output.table(chunk) for output in outputs}


def _with_offsets(table: pl.DataFrame, chunk: Chunk, window_s: int) -> pl.DataFrame:
    """Windows that are mostly undecodable get no row: they were not recorded, rather than quiet."""
    onset_s = chunk.onset_s + window_s * np.arange(chunk.window_count(window_s), dtype=np.float64)
    offset_s = np.minimum(onset_s + window_s, chunk.onset_s + chunk.duration_s)
    missing_s = np.zeros_like(onset_s)
    for gap_onset_s, gap_offset_s in chunk.gaps:
        missing_s += np.maximum(np.minimum(offset_s, gap_offset_s) - np.maximum(onset_s, gap_onset_s), 0)
    offsets = pl.DataFrame({"onset_s": onset_s, "offset_s": offset_s})
    return offsets.hstack(table).filter(missing_s <= (offset_s - onset_s) / 2)
