"""How far two models agree, on one session or on a sample of a study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.analysis.evaluation.metrics import kappa
from core.data.records import Session
from core.data.tasks import TASKS
from core.data.vocabulary import Task
from core.errors import HubbubError
from core.library.derived.timeline import Timeline
from core.library.study import Study
from core.models.card import ModelSet

SAMPLED_SESSIONS = 6


@dataclass(frozen=True)
class Agreement:
    classes: tuple[str, ...]
    minutes: NDArray[np.float64]
    """By the first model's answer (rows) and the second's (columns)."""

    @property
    def share(self) -> float:
        return float(self.minutes.trace() / self.minutes.sum())

    @property
    def kappa(self) -> float | None:
        """Cohen's, with windows weighted by their length. None when both give one answer throughout."""
        value = float(kappa(self.minutes))
        return None if np.isnan(value) else value


def sample_sessions(study: Study, other: ModelSet) -> list[Session]:
    """A few that have results and can get them from `other`, from as many families as possible.

    They are drawn by their audio's checksum, so the sample is arbitrary and yet stays the same.
    """
    models, seen, turns = study.models, Counter[int](), {}
    drawn = sorted(
        (one for one in study.sessions.all() if not one.is_rejected),
        key=lambda one: one.recordings[0].content_hash,
    )
    for session in drawn:
        turns[session.id] = seen[session.family.id]
        seen[session.family.id] += 1
    usable = (
        session
        for session in sorted(drawn, key=lambda one: turns[one.id])
        if study.results.is_scored(session, models)
        and all(one.has_audio for one in study.results.unscored_recordings(session, other))
    )
    return list(islice(usable, SAMPLED_SESSIONS))


def pooled_agreement(study: Study, sessions: Sequence[Session], other: ModelSet) -> dict[Task, Agreement]:
    """The study's models against `other`, for each task. Empty if all the time is excluded."""
    minutes: dict[Task, NDArray[np.float64]] = {}
    for session in sessions:
        first, second = study.results.timeline(session), study.results.timeline(session, other)
        if not (first.segments["excluded"].all() or first.tags["excluded"].all()):
            for task in TASKS:
                minutes[task] = minutes.get(task, 0) + agreement(first, second, task).minutes
    return {task: Agreement(TASKS[task].class_names, pooled) for task, pooled in minutes.items()}


def agreement(first: Timeline, second: Timeline, task: Task) -> Agreement:
    """Compares what summaries use (`chaos_level`, `tag` or `candidate`), outside excluded time."""
    table, column = TASKS[task].answer
    rows, columns = (
        getattr(timeline, table)
        .filter(~pl.col("excluded"))
        .select(
            answer=pl.col(column).to_physical().cast(int),
            seconds=pl.col("offset_s") - pl.col("onset_s"),
        )
        for timeline in (first, second)
    )
    if rows.is_empty():
        raise HubbubError(f"All of '{first.session.name}' is excluded. Choose another session to compare on.")
    minutes = np.zeros((len(TASKS[task].class_names),) * 2)
    np.add.at(
        minutes, (rows["answer"].to_numpy(), columns["answer"].to_numpy()), rows["seconds"].to_numpy() / 60
    )
    return Agreement(TASKS[task].class_names, minutes)
