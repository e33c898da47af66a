"""How far two models agree on one session."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.analysis.evaluation.metrics import kappa
from core.data.tasks import TASKS
from core.data.vocabulary import Task
from core.errors import HubbubError
from core.library.derived.timeline import Timeline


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
