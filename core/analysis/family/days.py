"""A family's days, one under another on the same clock."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.analysis.summaries.selection import Selection
from core.data.records import Session
from core.data.vocabulary import EPOCH_S, LEVELS
from core.library.derived.period_sums import HOUR_S

COLUMN_MIN = 5
COLUMNS_AN_HOUR, EPOCHS_A_COLUMN = 60 // COLUMN_MIN, COLUMN_MIN * 60 // EPOCH_S


@dataclass(frozen=True)
class FamilyDay:
    figures: dict[str, Any]
    """Its row of `Selection.by_day`."""
    sessions: list[Session]
    strip: NDArray[np.int64]
    """For each COLUMN_MIN of the clock, the epochs at each level, then those recorded but not counted.

    It is empty where the start is unknown.
    """

    @property
    def date(self) -> date | None:
        return self.figures["date"]

    @property
    def main_session(self) -> Session:
        return max(self.sessions, key=lambda session: session.recorded_s)

    def moment(self, minute: float) -> tuple[Session, float] | None:
        """The session that was recording at this minute of the clock, and its elapsed time."""
        for session in self.sessions:
            if self.date and session.start:
                clock = datetime.combine(self.date, time(), session.family.zone) + timedelta(minutes=minute)
                at_s = clock.timestamp() - session.start.timestamp()
                if 0 <= at_s < session.elapsed_s:
                    return session, at_s
        return None


def family_days(selection: Selection) -> list[FamilyDay]:
    """Of one family's selection, the earliest first."""
    sessions, strips = {session.id: session for session in selection.sessions}, _strips(selection)
    return [
        FamilyDay(
            row,
            [sessions[session_id] for session_id in row["session_ids"]],
            strips.get(row["date"], np.zeros((0, len(LEVELS) + 1), np.int64)),
        )
        for row in selection.by_day().iter_rows(named=True)
    ]


def recorded_hours(hours: pl.DataFrame) -> range:
    """The clock hours that an axis needs for these rows of a `Selection`."""
    clock = hours["hour"].drop_nulls().sort()
    return range(clock[0], clock[-1] + 1) if len(clock) else range(24)


def _strips(selection: Selection) -> dict[date, NDArray[np.int64]]:
    hours = selection.hours.drop_nulls("date")
    if hours.is_empty():
        return {}
    dates, day = np.unique(hours["date"].to_numpy(), return_inverse=True)
    levels, session_ids = hours["epochs"].to_numpy(), hours["session_id"].to_numpy()
    onset_s = hours["start_s"].to_numpy()[:, None] + np.arange(0, HOUR_S, EPOCH_S)
    recorded = np.zeros(levels.shape, bool)
    for session in selection.sessions:
        rows = session_ids == session.id
        for part in session.parts if session.start else ():
            into_s = onset_s[rows] - (session.start.timestamp() if session.start else 0) - part.elapsed_s
            recorded[rows] |= (into_s >= 0) & (into_s + EPOCH_S <= part.duration_s)

    kinds = np.stack([*(levels == level for level in LEVELS), recorded & (levels < 0)], axis=-1)
    counts = np.zeros((len(dates), 24, COLUMNS_AN_HOUR, len(LEVELS) + 1), np.int64)
    by_column = kinds.reshape(len(hours), COLUMNS_AN_HOUR, EPOCHS_A_COLUMN, -1).sum(axis=2)
    np.add.at(counts, (day, hours["hour"].to_numpy()), by_column)
    # Time that two sessions recorded counts in one of them, and the hour that clocks repeat has one place.
    counts[..., -1] = counts[..., -1].clip(0, (EPOCHS_A_COLUMN - counts[..., :-1].sum(axis=-1)).clip(0))
    return dict(zip(dates.tolist(), counts.reshape(len(dates), 24 * COLUMNS_AN_HOUR, -1), strict=True))
