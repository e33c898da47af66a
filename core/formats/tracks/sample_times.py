"""When a sensor's rows were measured: by a clock, in Unix time, or in seconds since the session's start."""

import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.audio.embedded_start import is_plausible_start
from core.errors import HubbubError
from core.formats.tracks.long_table import NUMBER, LongTable

Floats = NDArray[np.float64]
TimeForm = Literal["clock", "unix", "elapsed"]

DAY_S, HOUR_S, QUARTER_S = 86400, 3600, 900
_UNIX_FROM = 1e8
_SPREADSHEET_DAYS = (36526, 60000)  # from the year 2000
_UNITS_S = {
    "us|µs|micros\\w*": 1e-6,
    "ms|msec|millis\\w*": 1e-3,
    "mins?|minutes?": 60,
    "h|hours?": HOUR_S,
    "s|secs?|seconds?": 1,
}
_FIXED_OFFSET = "give the offset from UTC that the sensor's clock kept (such as --timezone=-06:00)"
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Setting:
    """What a table does not say itself."""

    zone: tzinfo
    form: TimeForm | None = None
    near: datetime | None = None  # the session's start, for times of day without a date


@dataclass
class SampleTimes:
    """Reads the pieces of a table in turn. Clock times become Unix times."""

    table: LongTable
    setting: Setting
    column: int
    date_column: int | None = None
    uses_zone: bool = False
    form: TimeForm = field(init=False)
    _unit_s: float = 1
    _last_wall_s: float = -np.inf
    _days: int | None = None  # of times without a date
    _last_repeated: bool | None = None  # whether the last row lay in an hour that comes twice
    _is_second_time: bool = False
    _doubt: HubbubError | None = None

    def __post_init__(self) -> None:
        self.form = self.setting.form or "clock"
        if rows := self.table.head.rows:
            self._recognise(rows[0].cell(self.column), rows[0].number)

    def onsets_s(self, piece: pl.DataFrame) -> Floats:
        if self.form != "clock":
            return self._numbers(piece, self.column)
        wall_s, offset_s, is_undated = self._walls(piece, self.column)
        if is_undated.any():
            wall_s = self._dated(piece, wall_s, is_undated)
        if (is_local := np.isnan(offset_s)).any():
            self.uses_zone = True
            offset_s[is_local] = self._local_offsets(piece.filter(is_local), wall_s[is_local])
        self._last_wall_s = wall_s[-1]
        return wall_s - offset_s

    def ends_s(self, piece: pl.DataFrame, column: int, onsets_s: Floats) -> Floats:
        """Of the readings that a clock allows, the first that follows the onset."""
        if self.form != "clock":
            return self._numbers(piece, column)
        wall_s, offset_s, is_undated = self._walls(piece, column)
        days = np.where(is_undated, onsets_s // DAY_S, 0)
        options = [
            wall_s + (days + later) * DAY_S - np.where(np.isnan(offset_s), local_s, offset_s)
            for later in ((-1, 0, 1, 2) if is_undated.all() else (0,))
            for local_s in self._offsets(wall_s + (days + later) * DAY_S)
        ]
        ends_s = np.where(np.array(options) >= onsets_s, options, np.inf).min(axis=0)
        return np.where(np.isfinite(ends_s), ends_s, options[0])

    def finish(self) -> None:
        if self._doubt:
            raise self._doubt

    def _recognise(self, text: str, number: int) -> None:
        heading, row = self.table.head.headings[self.column], self.table.row(number, {self.column: text})
        words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)).casefold()
        unit_s = next((one for unit, one in _UNITS_S.items() if re.search(rf"\b({unit})\b", words)), None)
        is_elapsed = self.setting.form == "elapsed" or "elapsed" in words
        if re.fullmatch(r"[-+−]?[\d\s'’]*([.,][\d\s]*)*([eE][-+]?\d+)? ?s?", text):
            first = abs(row.seconds(self.table.name_of(self.column)) or 0)
            if first >= _UNIX_FROM and not is_elapsed:
                self.form, self._unit_s = "unix", 1000.0 ** -int(np.log10(first / _UNIX_FROM) // 3)
                if not is_plausible_start(datetime.fromtimestamp(first * self._unit_s, UTC)):
                    raise row.error(f'"{text}" is no Unix time of these years. Write 2026-03-07 09:00:00.')
            elif not (is_elapsed or unit_s) and _SPREADSHEET_DAYS[0] <= first < _SPREADSHEET_DAYS[1]:
                raise row.error(
                    f'"{text}" could be seconds or a spreadsheet\'s date. Format the column as dates with '
                    "times, or name it seconds."
                )
            elif self.setting.form in ("clock", "unix"):
                raise row.error(f'"{text}" is no {self.setting.form.replace("unix", "Unix")} time.')
            else:
                self.form, self._unit_s = "elapsed", unit_s or 1
        elif is_elapsed or (unit_s and ":" not in text):
            self.form = "elapsed"
        elif not self.setting.form and self.date_column is None and re.fullmatch(r"00?:[\d:.,]+", text):
            raise row.error(
                f'"{text}" could be just after midnight or just after the start. Say which (--times clock or '
                "elapsed), or add the date."
            )
        else:
            self.form = "clock"

    def _numbers(self, piece: pl.DataFrame, column: int) -> Floats:
        return self._filled(piece, column, self.table.numbers(piece, column, seconds=True)) * self._unit_s

    def _filled(self, piece: pl.DataFrame, column: int, seconds: pl.Series) -> Floats:
        if seconds.has_nulls():
            raise self.table.row(piece.filter(seconds.is_null())[NUMBER][0]).error(
                f"{self.table.name_of(column)} is empty. Fill it in, or remove the row."
            )
        return seconds.to_numpy(writable=True)

    def _walls(self, piece: pl.DataFrame, column: int) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Seconds on the wall since 1970 (or since midnight, if undated), and any stated offset from UTC.

        Minutes and seconds are cut out of each time, so that what is left is read once for a whole hour.
        """
        before, minutes, rest = piece[str(column)].str.splitn(":", 3).struct.unnest()
        after = rest.str.strip_chars_start("0123456789.,")
        seconds = rest.str.head(rest.str.len_chars() - after.str.len_chars()).str.replace(",", ".")
        within = [one.cast(pl.Float64, strict=False) for one in (minutes, seconds)]
        is_cut = within[0].is_between(0, 59) & within[1].is_between(0, 60, closed="left")
        is_cut = (is_cut & ~after.str.starts_with(":")).fill_null(False)
        beside = [one for one in (self.date_column, self.table.head.utc_offset_column) if one is not None]
        hours = piece.select(NUMBER, *map(str, beside), text=str(column)).with_columns(
            hour=pl.when(is_cut).then(before + ":00:00" + after).otherwise("text")
        )
        runs = hours.select(pl.struct("hour", *map(str, beside)).rle_id()).to_series()
        read = [
            self._wall(column, row, beside)
            for row in hours.filter(runs.is_first_distinct()).iter_rows(named=True)
        ]
        wall_s, offset_s, is_undated = np.array(read)[runs.to_numpy()].T
        wall_s = wall_s + np.where(is_cut.to_numpy(), (within[0] * 60 + within[1]).to_numpy(), 0)
        return wall_s, offset_s, is_undated > 0

    def _wall(self, column: int, cells: dict[str, str], beside: list[int]) -> tuple[float, float, bool]:
        name, others = self.table.name_of(column), {index: cells[str(index)] for index in beside}
        row = self.table.row(int(cells[NUMBER]), {**others, column: cells["text"]})
        row.moment(name)  # so that a message quotes the cell as it is
        moment = self.table.row(row.number, {**others, column: cells["hour"]}).moment(name)
        if isinstance(moment, time) and self.date_column is not None:
            if not isinstance(day := row.moment(self.table.name_of(self.date_column)), date):
                raise row.error("it has no date. Fill it in, or remove the row.")
            moment = datetime.combine(day, moment)
        elif type(moment) is date and row.number != self.table.head.rows[0].number:
            moment = datetime.combine(moment, time())  # some programs write midnight so
        if is_undated := isinstance(moment, time):
            moment = datetime.combine(_EPOCH, moment)
        if not isinstance(moment, datetime):
            raise row.error(f"{name} needs a time, like 2026-03-07 09:00:00. Fill it in, or remove the row.")
        offset = moment.utcoffset()
        wall_s = (moment.replace(tzinfo=None) - _EPOCH).total_seconds()
        return wall_s, np.nan if offset is None else offset.total_seconds(), is_undated

    def _dated(self, piece: pl.DataFrame, wall_s: Floats, is_undated: NDArray[np.bool_]) -> Floats:
        """From the day that puts the first row nearest the session's start, and on past each midnight."""
        if not (is_undated.all() and self.setting.near):
            raise self.table.row(piece.filter(is_undated)[NUMBER][0]).error(
                "its time has no date. Add the dates, or name a session whose start is known (--session)."
            )
        if self._days is None:
            near = self.setting.near.astimezone(self.setting.zone).replace(tzinfo=None)
            self._days = round(((near - _EPOCH).total_seconds() - wall_s[0]) / DAY_S)
        wall_s = wall_s + self._days * DAY_S
        # 12:59 to 1:00 goes back by under 12 hours, and is refused later on.
        midnights = np.cumsum(np.diff(wall_s, prepend=self._last_wall_s) < -DAY_S / 2)
        self._days += int(midnights[-1])
        return wall_s + midnights * DAY_S

    def _offsets(self, wall_s: Floats) -> tuple[Floats, Floats]:
        """The zone's, the first and the second time that its clocks show these. They change on a quarter."""
        quarters, index = np.unique(wall_s // QUARTER_S, return_inverse=True)
        walls = [_EPOCH + timedelta(seconds=one * QUARTER_S) for one in quarters]
        offsets = [[self.setting.zone.utcoffset(one.replace(fold=fold)) for fold in (0, 1)] for one in walls]
        first_s, second_s = np.array(offsets, "timedelta64[s]").astype(float)[index].T
        return first_s, second_s

    def _local_offsets(self, piece: pl.DataFrame, wall_s: Floats) -> Floats:
        """In the hour that comes twice, the rows' order tells which is meant: their times step back once."""
        first_s, second_s = self._offsets(wall_s)

        def problem(index: int, words: str) -> HubbubError:
            wall = _EPOCH + timedelta(seconds=wall_s[index])
            when = f"{wall:%H:%M} on {wall:%Y-%m-%d} in {self.setting.zone}"
            return self.table.row(piece[NUMBER][index]).error(f"{words.format(when)}, so {_FIXED_OFFSET}.")

        if len(skipped := np.flatnonzero(first_s < second_s)):
            raise problem(int(skipped[0]), "there was no {}: the clocks went forward. The sensor's did not")
        is_repeated, is_second = first_s > second_s, np.zeros(len(wall_s), bool)
        steps_back = np.diff(wall_s, prepend=self._last_wall_s) < 0
        twice = "the hour around {} came twice, as the clocks went back. The rows do not show which is meant"
        for run in np.split(np.arange(len(wall_s)), np.flatnonzero(np.diff(is_repeated)) + 1):
            if is_repeated[run[0]]:
                is_second[run] = self._is_second_time | (np.cumsum(steps_back[run]) > 0)
                self._is_second_time = bool(is_second[run[-1]])
                if self._last_repeated is None or self._is_second_time:
                    self._doubt = None if self._is_second_time else problem(int(run[0]), twice)
            elif self._last_repeated and not self._is_second_time:
                raise problem(int(run[0]), twice)
            else:
                self._is_second_time = False
            self._last_repeated = bool(is_repeated[run[0]])
        return np.where(is_second, second_s, first_s)
