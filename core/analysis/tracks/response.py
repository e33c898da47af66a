"""A measure's course around the onsets of an event. The family is the unit: many onsets still count once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.analysis.summaries.intervals import Interval, mean_of_families
from core.data.measures import SHARE, Measure
from core.data.records import Session
from core.data.vocabulary import SEGMENT_S
from core.errors import HubbubError
from core.library.derived.onsets import EVENTS, LAGS_S, course_measures
from core.library.study import Study
from core.progress import Progress, no_progress
from core.wording import count_text

FIRST_MINUTE = "First minute"
WINDOWS_S = {"Minute before": (-60, 0), FIRST_MINUTE: (0, 60), "1 to 5 min after": (60, 300)}
"""Only FIRST_MINUTE decides whether there is a response, so that chance finds one in 5% of studies."""
FEWEST_FAMILIES = 3  # for an interval


@dataclass(frozen=True)
class Response:
    event: str
    measure: Measure
    sums: dict[str, NDArray[np.float32]]  # by family: see `onsets.SCHEMA`

    @classmethod
    def of(
        cls,
        study: Study,
        measure: str,
        event: str = "chaos_high_share",
        sessions: Sequence[Session] | None = None,
        progress: Progress = no_progress,
    ) -> Self:
        """The measure and the event go by their columns in daily.csv."""
        sessions = study.sessions.all() if sessions is None else sessions
        measures = {one.name: one for one in course_measures(sessions)}
        for name, known in ((measure, measures), (event, EVENTS)):
            if name not in known:
                raise HubbubError(f"'{name}' is not among the choices here: {', '.join(known)}.")
        return cls(event, measures[measure], study.tracks.around_onsets(sessions, event, measure, progress))

    @property
    def unit(self) -> str:
        """Of a difference."""
        return {SHARE: "points", "dBFS": "dB", "0 to 3": "levels"}.get(self.measure.unit, self.measure.unit)

    @cached_property
    def course(self) -> pl.DataFrame:
        """A row per `lag_s`: means over families `at_onsets` and `at_controls`, and their `difference`."""
        return self._pooled(self._by_family(LAGS_S[:, None] == LAGS_S, LAGS_S, "lag_s"), "lag_s")

    @cached_property
    def families(self) -> pl.DataFrame:
        """A row per family and `window`."""
        inside = [(first_s <= LAGS_S) & (last_s > LAGS_S) for first_s, last_s in WINDOWS_S.values()]
        return self._by_family(np.transpose(inside), np.array(list(WINDOWS_S)), "window")

    @cached_property
    def windows(self) -> dict[str, dict[str, Any]]:
        """As the rows of `course`, by WINDOWS_S."""
        rows = self._pooled(self.families, "window").rows_by_key("window", named=True, unique=True)
        return {name: rows[name] for name in WINDOWS_S if name in rows}

    @property
    def first_minute(self) -> Interval | None:
        row = self.windows.get(FIRST_MINUTE)
        ends = (row["low"], row["high"]) if row and row["low"] is not None else ()
        return Interval(row["difference"], *ends) if row else None

    @property
    def lag_s(self) -> int | None:
        """When the difference first reaches half of its peak. Only for a clear response."""
        if not (found := self.first_minute) or not found.is_clear:
            return None
        size = (self.course["difference"] * np.sign(found.value)).to_numpy()
        peak = int(np.argmax(np.where(self.course["lag_s"].to_numpy() >= 0, size, -np.inf)))
        below = np.flatnonzero(size[:peak] < size[peak] / 2)
        return self.course["lag_s"][int(below[-1]) + 1] if len(below) else None

    @property
    def sentences(self) -> list[str]:
        event = EVENTS[self.event] if EVENTS[self.event].isupper() else EVENTS[self.event].lower()
        if not (found := self.first_minute):
            return [f"No onset of {event} has both this measure and control moments in its hour."]
        row, size = self.windows[FIRST_MINUTE], f"{self.number(abs(found.value))} {self.unit}".strip()
        basis = f"{count_text(row['onsets'], 'onset')} in {count_text(row['families'], 'family', 'families')}"
        words = (
            f"In the minute after an onset of {event}, {self.measure.title} was {size} "
            f"{'higher' if found.value >= 0 else 'lower'} than at control moments"
        )
        if not found.has_ends:
            return [f"{words} ({basis}).", f"An interval needs {FEWEST_FAMILIES} families."]
        ends = f"{self.number(found.low, '+')} to {self.number(found.high, '+')}"
        verdict = "That is more than chance explains." if found.is_clear else "Chance could explain that."
        sentences = [f"{words} (95% interval {ends}; {basis}).", verdict]
        if (lag_s := self.lag_s) is not None:
            when = (
                f"{abs(lag_s)} s {'after' if lag_s > 0 else 'before'}"
                if lag_s
                else f"within {SEGMENT_S} s of"
            )
            sentences.append(f"The difference reached half of its peak {when} the onset.")
        return sentences

    def number(self, value: float, sign: str = "") -> str:
        return f"{value:{sign},.{self._decimals}f}".replace("-", "−")

    @cached_property
    def _decimals(self) -> int:
        """Three digits of the largest difference."""
        largest = self.course.select(pl.col("difference").abs().max()).item() or 1
        return int(np.clip(2 - np.floor(np.log10(largest)), 0, 6))

    def _by_family(self, inside: NDArray[np.bool_], names: NDArray[Any], column: str) -> pl.DataFrame:
        """`inside` says which lags (rows) belong to which of the names (columns)."""
        sums = np.reshape(list(self.sums.values()), (-1, 3, len(LAGS_S))).astype(float)
        count, at_onsets, at_controls = ((sums[:, part] @ inside).ravel() for part in range(3))
        scale = (100 if self.measure.unit == SHARE else 1) / np.where(count > 0, count, np.nan)
        table = pl.DataFrame(
            {
                "family": pl.Series(np.repeat(list(self.sums), len(names)).tolist(), dtype=pl.String),
                column: np.tile(names, len(sums)),
                "onsets": (sums[:, 0, :, None] * inside).max(axis=1).ravel().astype(int),
                "at_onsets": at_onsets * scale,
                "at_controls": at_controls * scale,
            }
        )
        return table.filter(count > 0).with_columns(difference=pl.col("at_onsets") - pl.col("at_controls"))

    def _pooled(self, by_family: pl.DataFrame, by: str) -> pl.DataFrame:
        means = by_family.group_by(by).agg(pl.sum("onsets"), pl.mean("at_onsets", "at_controls"))
        ends = pl.when(pl.col("families") >= FEWEST_FAMILIES).then(pl.col("low", "high")).name.keep()
        differences = mean_of_families(by_family.rename({"difference": "value"}), [by]).with_columns(ends)
        return means.join(differences.rename({"mean": "difference"}), on=by).sort(by)
