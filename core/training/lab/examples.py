"""A study's labels as examples to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from core.analysis.evaluation.windows import KEY, first_opinions, labelled_windows, presence
from core.audio.chunk import Chunk
from core.data.tasks import TASKS
from core.data.vocabulary import LEVELS, TAGS, LabelTask
from core.library.access.permissions import Permission
from core.library.study import Study
from core.training.lab.targets import Targets

LONGEST_READ_S = 120  # neighbouring windows are read in one piece


@dataclass(frozen=True)
class Examples:
    study: Study
    task: LabelTask
    rows: pl.DataFrame
    """A window each, with `family_id`. Tag windows are cut as Khan does, so they need not lie on the grid."""
    without_audio: int

    @classmethod
    def of(cls, study: Study, task: LabelTask) -> Examples:
        study.require(Permission.TRAIN)
        sessions = study.sessions.all()
        windows = training_windows(study, task)
        labelled = set(windows["recording_id"])
        gone = [
            recording.id
            for session in sessions
            for recording in session.recordings
            if recording.id in labelled and not recording.has_audio
        ]
        family_ids = {session.id: session.family.id for session in sessions}
        rows = windows.filter(~pl.col("recording_id").is_in(gone)).with_columns(
            family_id=pl.col("session_id").replace_strict(family_ids, return_dtype=pl.Int64)
        )
        return cls(study, task, rows, len(windows) - len(rows))

    @property
    def targets(self) -> Targets:
        truth, family = self.rows["truth"].to_numpy(), self.rows["family_id"].to_numpy()
        if not TASKS[self.task].classes_overlap:
            return Targets.single(truth, len(LEVELS), family)
        listened = (pl.col(f"listened_{tag}") & pl.col(tag).is_not_null() for tag in TAGS)
        return Targets(truth, presence(self.rows), self.rows.select(listened).to_numpy(), family)

    def clips(self) -> Iterator[Chunk]:
        """In the order of `rows`."""
        apart = pl.col("onset_s") > pl.col("offset_s").shift(fill_value=0)
        run = pl.struct(
            "session_id", "recording_id", apart.cum_sum(), part=pl.col("onset_s") // LONGEST_READ_S
        )
        for rows in self.rows.select("session_id", *KEY, "offset_s", run=run.rle_id()).partition_by("run"):
            session_id, recording_id, first_s, *_ = rows.row(0)
            session, last_s = self.study.sessions.get(session_id), rows["offset_s"].to_numpy().max()
            samples, rate_hz = self.study.audio.for_training(session, recording_id, first_s, last_s)
            for onset_s, offset_s in rows.select("onset_s", "offset_s").iter_rows():
                clip = samples[round((onset_s - first_s) * rate_hz) :][
                    : round((offset_s - onset_s) * rate_hz)
                ]
                yield Chunk.from_samples(clip if len(clip) else np.zeros(1, np.float32), rate_hz)

    def are_still_allowed(self) -> bool:
        """False if any was withdrawn, excluded or deleted since they were read."""
        return self.rows.join(training_windows(self.study, self.task), on=KEY, how="anti").is_empty()


def training_windows(study: Study, task: LabelTask) -> pl.DataFrame:
    def windows() -> pl.DataFrame:
        return first_opinions(labelled_windows(study.labels.in_stretches(task), task, on_grid=False))

    return study.labels.cached(("training windows", task), windows)
