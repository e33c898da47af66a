"""The tables that put tracks beside chaos."""

import math

import numpy as np
import polars as pl

from core.analysis.export.tables import Pieces, Tables, local_time
from core.analysis.tracks.agreement import agreement
from core.data.track_measures import channels_in, grid_measures
from core.library.derived.grid import by_step, cut_into_steps
from core.library.derived.period_sums import with_overlap
from core.library.derived.timeline import with_clock

GRID_STEPS_S = (1, 5, 60)
PIECE_ROWS = 30_000
GRID_DEFINITIONS = {
    "elapsed_s": "Seconds from the session's start to the row's beginning. Pauses have rows too.",
    "chaos_level": "The highest level that at least half of the row's counted time reaches.",
    "sleep": "Someone marked at least half of the row's counted time as sleep.",
}


def grid(tables: Tables, step_s: int) -> Pieces:
    """Without a hole: where nothing counts, a row is empty."""
    study, scored = tables.study, tables.selection.scored
    measures, overlaps = grid_measures(channels_in(scored)), study.hourly_sums.overlaps()
    for timeline in tables.timelines():
        session = timeline.session
        cut = cut_into_steps(with_overlap(timeline.slices, overlaps.get(session.id, [])), step_s)
        rows = by_step(study.tracks.with_sums(session, cut, scored), measures, tables.selection.scope.omit)
        count = math.ceil(session.elapsed_s / step_s - 1e-6)
        for first in range(0, count, PIECE_ROWS):
            steps = pl.DataFrame({"step": np.arange(first, min(first + PIECE_ROWS, count))})
            steps = with_clock(steps.with_columns(elapsed_s=pl.col("step") * float(step_s)), session)
            yield tables.with_attributes(
                steps.select(
                    pl.lit(session.family.name).alias("family"),
                    pl.lit(session.name).alias("session"),
                    pl.lit(session.id, pl.Int64).alias("session_id"),
                    *("utc_time", local_time().alias("local_time"), "elapsed_s", "step"),
                )
                .join(rows, on="step", how="left", maintain_order="left")
                .with_columns(pl.col("counted_min").fill_null(0))
                .drop("step")
            )


def track_agreement(tables: Tables) -> Pieces:
    yield tables.finished(agreement(tables.selection, by_family=True))
