"""A sensor's table as tracks: heart rate, inter-beat intervals, motion, sleep state."""

import math
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from typing import IO
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from core.data.tracks import NewTrack, Track, TrackKind, column_name
from core.errors import HubbubError
from core.formats.clock import zone_named
from core.formats.spellings import DateOrder, parse_utc_offset
from core.formats.table_writers import write_parquet
from core.formats.tracks.long_table import NUMBER, LongTable, open_long_table
from core.formats.tracks.sample_times import SampleTimes, Setting, TimeForm
from core.formats.tracks.signal_columns import Measured, SignalColumns, time_column
from core.wording import count_text, some_of

FINEST_HZ = 10  # faster samples are averaged, so that memory does not grow with the rate
MOST_STATES = 12
LARGEST_VALUE = 1e30

_NO_NAME = re.compile(r"(?i)\d[\d\WTZ]*([ap]m)?")
_onset_s, _offset_s, _next_s = pl.col("onset_s"), pl.col("offset_s"), pl.col("next_s")


@dataclass(frozen=True, kw_only=True)
class SignalOptions:
    time_column: str = ""
    columns: Sequence[str] = ()
    times: TimeForm | None = None
    dates: DateOrder | None = None
    timezone: str = ""  # of clock times that name none; by default the family's
    as_states: bool = False  # numbers that are codes
    missing: Sequence[float] = ()


class SignalTable:
    """`notes` say what was assumed, once it has been read."""

    def __init__(self, file: IO[bytes], name: str, options: SignalOptions) -> None:
        def is_header(headings: list[str]) -> bool:
            """Not a line above it, such as `Start time,09:00`."""
            are_names = sum(map(bool, headings)) > 1 and not any(map(_NO_NAME.fullmatch, headings))
            return are_names and time_column(headings, options.time_column) is not None

        needs = options.time_column or "time, timestamp or seconds"
        self._table = open_long_table(file, name, is_header, needs, options.dates)
        self._options, head = options, self._table.head
        if not head.rows:
            raise HubbubError(f"{name} has headings but no rows.")
        self._columns = SignalColumns.of(
            head, options.time_column, options.columns, as_states=options.as_states
        )
        self.family = head.rows[0].cell(self._columns.family)
        self.notes = list(head.notes)
        if passed_over := self._columns.passed_over:
            self.notes.append(f"Columns of words were passed over: {some_of(passed_over, 6)}.")

    @contextmanager
    def tracks(self, zone: ZoneInfo, near: datetime | None) -> Iterator[list[NewTrack]]:
        """Every row has been checked by then. They wait in a file without a name."""
        options, columns = self._options, self._columns
        setting = Setting(_zone_of(options.timezone) if options.timezone else zone, options.times, near)
        times = SampleTimes(self._table, setting, columns.time, columns.date)
        reading = _Reading(self._table, columns, times, options.missing, self.family)
        with tempfile.TemporaryFile() as spool:
            write_parquet(spool, reading.pieces(), {})
            times.finish()
            clock = Track(
                name="",
                kind=TrackKind.SIGNAL,
                last_s=0,
                source=self._table.head.name,
                origin=None if times.form == "elapsed" else datetime.fromtimestamp(reading.zero_s, UTC),
                timezone=zone.key if times.uses_zone and not options.timezone else "",
            )
            found = {one: _track(spool, one, clock, columns.end is not None) for one in columns.measured}
            if not any(found.values()):
                raise HubbubError(f"{clock.source} needs at least two rows with a value.")
            if empty := [one.name for one, new in found.items() if not new]:
                self.notes.append(f"Empty columns were passed over: {some_of(empty, 6)}.")
            self.notes += reading.notes()
            yield [new for new in found.values() if new]


@dataclass
class _Reading:
    """Checks the rows, and gives each `onset_s`, the `next_s` of the row after it, and any `offset_s`."""

    table: LongTable
    columns: SignalColumns
    times: SampleTimes
    missing: Sequence[float]
    family: str
    zero_s: float = 0
    _states: dict[int, dict[str, str]] = field(default_factory=dict)
    _lost: Counter[str] = field(default_factory=Counter)
    _read: int = 0
    _kept: int = 0
    _tied: int = 0

    def pieces(self) -> Iterator[pl.DataFrame]:
        held = None  # the last moment's rows, which the next piece may go on with
        for piece in self.table.pieces():
            rows = self._values(piece)
            rows = rows if held is None else pl.concat([held, rows])
            self._check_order(rows)
            tick = rows.select((_onset_s * FINEST_HZ + 1e-3).floor()).to_series()
            done, held = rows.filter(tick < tick[-1]), rows.filter(tick == tick[-1])
            if len(held) > 10**6:
                raise self.table.row(held[NUMBER][0]).error("a million rows from here on have one time.")
            yield self._thinned(done, held["onset_s"][0])
        if held is None:
            raise HubbubError(f"{self.table.head.name} has headings but no rows.")
        yield self._thinned(held, None)

    def notes(self) -> list[str]:
        notes = [f"{name}: {count_text(count, 'value')} of 0 or less taken as missing."
                 for name, count in self._lost.items() if count]  # fmt: skip
        if self._tied:
            notes.append(f"Rows that repeat a time were taken together: {self._tied:,}.")
        if self._kept < self._read - self._tied:
            notes.append(f"Its {self._read:,} rows were averaged to {FINEST_HZ} a second.")
        return notes

    def _values(self, piece: pl.DataFrame) -> pl.DataFrame:
        if self.columns.family is not None:
            self._refuse(
                piece.filter(pl.col(str(self.columns.family)) != self.family),
                f"it is of another family than '{self.family}'. Give each family a file of its own.",
            )
        onset_s = self.times.onsets_s(piece)
        if not self._read and self.times.form != "elapsed":
            self.zero_s = math.floor(onset_s[0])
        self._read += len(piece)
        times = {"onset_s": onset_s}
        if self.columns.end is not None:
            times["offset_s"] = self.times.ends_s(piece, self.columns.end, onset_s)
        return piece.select(
            NUMBER,
            *(pl.Series(name, (at_s - self.zero_s).round(4)) for name, at_s in times.items()),
            *(self._column(piece, one).alias(str(one.index_in_row)) for one in self.columns.measured),
        )

    def _column(self, piece: pl.DataFrame, column: Measured) -> pl.Series:
        index = column.index_in_row
        if column.is_states:
            words = self.table.words(piece, index).replace([f"{one:g}" for one in self.missing], None)
            # Spellings that would give one column in an export are one state.
            states, spelt = self._states.setdefault(index, {}), {}
            for word in words.drop_nulls().unique(maintain_order=True).head(10 * MOST_STATES):
                word_alone = f"minus {word[1:]}" if word.startswith("-") else word
                spelt[word] = states.setdefault(column_name(word_alone), word_alone[:40])
                if len(states) > MOST_STATES or not column_name(word):
                    self._refuse(
                        piece.filter(words == word),
                        f'{column.name} "{word[:40]}" is no number, and no state either: a track has at most '
                        f"{MOST_STATES}, each with a letter or a digit.",
                    )
            return words.replace(spelt)
        values = self.table.numbers(piece, index).replace(list(map(float, self.missing)), None)
        self._refuse(piece.filter(values.abs() > LARGEST_VALUE), f"{column.name} is too large to be meant.")
        if column.is_never_zero:
            self._lost[column.name] += int((is_lost := (values <= 0).fill_null(False)).sum())
            values = values.set(is_lost, None)
        return values

    def _check_order(self, rows: pl.DataFrame) -> None:
        self._refuse(
            rows.filter(_onset_s < _onset_s.shift()),
            "its time is earlier than that of the row before. Correct it, or sort the table by time.",
        )
        self._refuse(rows.filter(_onset_s.abs() > 1e9), "its time is decades from the others. Correct it.")
        if "offset_s" in rows.columns:
            self._refuse(rows.filter(_offset_s <= _onset_s), "it does not end after it starts. Check both.")
            self._refuse(
                rows.filter(_onset_s < _offset_s.shift() - 1e-3),
                "it starts before the row before it ends. A track has one value at a time.",
            )

    def _thinned(self, rows: pl.DataFrame, next_s: float | None) -> pl.DataFrame:
        kept = [
            pl.col(name).drop_nulls().last() if one.is_states else pl.mean(name)
            for one in self.columns.measured
            if (name := str(one.index_in_row))
        ]
        ends = [pl.last("offset_s")] if "offset_s" in rows.columns else []
        tick = (_onset_s * FINEST_HZ + 1e-3).floor().alias("tick")
        thinned = rows.group_by(tick, maintain_order=True).agg(pl.first("onset_s"), *ends, *kept).drop("tick")
        self._kept += len(thinned)
        self._tied += int((rows["onset_s"].diff() == 0).sum())
        return thinned.with_columns(next_s=_onset_s.shift(-1).fill_null(pl.lit(next_s, pl.Float64)))

    def _refuse(self, faulty: pl.DataFrame, problem: str) -> None:
        if len(faulty):
            raise self.table.row(faulty[NUMBER][0]).error(problem)


def _zone_of(text: str) -> tzinfo:
    try:
        return parse_utc_offset(text.strip()) or ZoneInfo(zone_named(text))
    except ValueError as error:
        raise HubbubError(f"The time zone '{text}' {error}.") from None


def _spooled(spool: IO[bytes], column: Measured) -> Iterator[pl.DataFrame]:
    import pyarrow.parquet

    name = "label" if column.is_states else "value"
    for batch in pyarrow.parquet.ParquetFile(spool).iter_batches(2**17):
        yield pl.DataFrame(batch).select(pl.col("^.*_s$"), pl.col(str(column.index_in_row)).alias(name))


def _track(spool: IO[bytes], column: Measured, clock: Track, has_ends: bool) -> NewTrack | None:
    name = "label" if column.is_states else "value"
    steps, own_steps, states = Counter[float](), Counter[float](), set[str]()
    first_s, last_s, count, repeats = math.inf, -math.inf, 0, 0
    for piece in _spooled(spool, column):
        steps.update(_counted(piece["next_s"] - piece["onset_s"]))
        if (filled := piece.drop_nulls(name)).is_empty():
            continue
        own_steps.update(_counted(filled["onset_s"].diff()))
        first_s, count = min(first_s, filled["onset_s"][0]), count + len(filled)
        last_s = filled["offset_s" if has_ends else "onset_s"][-1]
        if column.is_states:
            states.update(filled[name].unique())
            repeats += int((filled[name] == filled[name].shift()).sum())
    if count < (1 if has_ends else 2):
        return None
    # A log of changes holds each state until the next, however long that is. Samples leave gaps.
    is_log = column.is_states and repeats < count / 10
    step_s = 0 if has_ends or is_log else _median(own_steps or steps)
    is_sparse = step_s > 1.5 * _median(steps)  # beside a faster column, so its empty cells are no gaps

    def rows() -> Iterator[pl.DataFrame]:
        for piece in _spooled(spool, column):
            if not step_s:
                piece = piece.select("onset_s", _offset_s if has_ends else _next_s.alias("offset_s"), name)
            piece = piece.drop("next_s", strict=False)
            yield piece.drop_nulls() if is_sparse or not step_s else piece

    track = replace(
        clock,
        name=column.name,
        kind=TrackKind.STATES if column.is_states else TrackKind.SIGNAL,
        unit="" if column.is_states else column.unit,
        states=tuple(sorted(states)),
        first_s=first_s,
        last_s=last_s + step_s,
        step_s=step_s,
    )
    return NewTrack(track, rows)


def _counted(steps_s: pl.Series) -> dict[float, int]:
    return dict(steps_s.drop_nulls().round(3).value_counts().iter_rows())


def _median(counts: Counter[float]) -> float:
    values = sorted(counts) or [0]
    reached = np.cumsum([counts[value] for value in values])
    return values[int(np.searchsorted(reached, reached[-1] / 2))]
