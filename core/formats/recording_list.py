"""A spreadsheet that lists a study's recordings: file, family, start, and any other columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from itertools import pairwise
from pathlib import Path

from core.audio.embedded_start import is_plausible_start
from core.errors import HubbubError
from core.formats.spellings import DateOrder, parse_utc_offset
from core.formats.tables import Row, Table, read_table

FAMILY_HEADINGS = [
    *("family id", "household", "household id", "participant", "participant id"),
    *("child id", "subject", "subject id", "record id"),
]
_REQUIRED = {
    "file": [
        "file name",
        "audio file",
        "audio",
        "path",
        "file path",
        "recording filename",
        "recording",
        "wav",
    ],
    "family": FAMILY_HEADINGS,
}
_WHOLE_STARTS = ("start", "start date and time", "start datetime", "date time", "started", "recording start")
_TIMES = ("start time", "recording start time", "time", "time of day", "clock time")
_DATES = ("date", "recording date", "date of recording", "recording start date", "start date")
_OPTIONAL: dict[str, list[str]] = {
    **{heading: [] for heading in (*_WHOLE_STARTS, *_TIMES, *_DATES)},
    "timezone": ["tz", "zone"],
    "session": ["session id", "session name"],
}
_FAMILY_PREFIXES = ("family ", "family_")


@dataclass(frozen=True)
class ListedRecording:
    """One row. Rows of a family that share a `session` are one session."""

    origin: str  # for messages, such as "visits.csv, row 4"
    file: Path
    family: str
    start: datetime | None = None  # naive means the family's local time
    after_start_s: float = 0
    session: str = ""
    timezone: str = ""
    its: Path | None = None
    its_part_number: int | None = None  # where the file holds only one of its recordings
    attributes: dict[str, str] = field(default_factory=dict)
    family_attributes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RecordingList:
    recordings: list[ListedRecording] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one for each row that could not be read
    notes: list[str] = field(default_factory=list)  # what was assumed or passed over
    broken_sessions: set[tuple[str, str]] = field(default_factory=set)

    def refuse(self, error: HubbubError, family: str, session: str) -> None:
        """The rest of the row's session waits too, or it would close up over the missing file."""
        self.problems.append(str(error) + (f" All of session {session} was left out." if session else ""))
        if session:
            self.broken_sessions.add((family, session))


def read_recording_list(
    path: Path, *, content: bytes | None = None, date_order: DateOrder | None = None
) -> RecordingList:
    """Columns named like "family income" describe the family."""
    table = read_table(path, _REQUIRED, _OPTIONAL, content=content, date_order=date_order)
    table.order_advice = ', or say which comes first (under "07/03/2026 means", or with --dates)'
    if not table.rows:
        raise HubbubError(f"{table.name} has headings but no rows. List one recording in each row.")
    listed, start_columns = RecordingList(notes=table.notes), _start_columns(table)
    for row in table.rows:
        try:
            listed.recordings.append(_recording(row, start_columns))
        except HubbubError as error:
            listed.refuse(error, row.text("family"), row.text("session"))
    listed.notes.extend(_doubts(listed.recordings))
    return listed


def _start_columns(table: Table) -> list[str]:
    columns = [column for column in (*_WHOLE_STARTS, *_TIMES, *_DATES) if column in table.columns]
    # What is left of a Qualtrics export after tidying: the time at which its form was opened.
    if table.headings[0] == "StartDate" and set(columns) - {"start date", *_TIMES}:
        columns.remove("start date")
    return columns


def _doubts(recordings: list[ListedRecording]) -> Iterator[str]:
    """Starts that are taken as written, though a program may have written them so by itself."""
    starts = [(one.origin, one.start) for one in recordings if one.start]
    if origin := next((origin for origin, start in starts if start.tzinfo == UTC), None):
        yield (
            f"Starts marked as UTC (first in {origin}) were moved to the family's clock. R adds that mark "
            "to times from Excel. If they are local times, remove the Z or UTC."
        )
    if origin := next((origin for origin, start in starts if start.time() == time()), None):
        yield f"{origin} starts at exactly midnight. If only its date is known, remove the 0:00."


def _recording(row: Row, start_columns: list[str]) -> ListedRecording:
    start, leftovers = start_of(row, start_columns)
    others = row.others() | leftovers
    of_family = {name: text for name, text in others.items() if name.casefold().startswith(_FAMILY_PREFIXES)}
    return ListedRecording(
        row.origin,
        listed_file(row, "file"),
        row.required_text("family"),
        start,
        session=row.text("session"),
        timezone="" if start and start.tzinfo and _is_offset(row) else row.text("timezone"),
        attributes={name: text for name, text in others.items() if name not in of_family},
        family_attributes={name[len("family ") :]: text for name, text in of_family.items()},
    )


def listed_file(row: Row, column: str) -> Path:
    return Path(row.required_text(column).replace("\\", "/"))


def _is_offset(row: Row) -> bool:
    """It then belongs to the start, and says nothing of the family's summer time."""
    with suppress(ValueError):
        return parse_utc_offset(row.text("timezone")) is not None
    return False


def start_of(row: Row, columns: Sequence[str]) -> tuple[datetime | None, dict[str, str]]:
    """The start that these columns agree on, and what else they hold. Half of one is never completed."""
    moments: dict[str, datetime | date | time] = {}
    leftovers = {}
    for column in columns:
        try:
            if (moment := row.moment(column)) is not None:
                moments[column] = moment
        except HubbubError:
            if column not in ("time", "date") or datetime not in map(type, moments.values()):
                raise
            leftovers[row.heading(column)] = row.text(column)  # such as the time point "T1"
    days = {
        column: date(one.year, one.month, one.day) for column, one in moments.items() if isinstance(one, date)
    }
    clocks = {
        column: one.timetz() if isinstance(one, datetime) else one
        for column, one in moments.items()
        if isinstance(one, datetime | time)
    }
    # Excel and R write a date as its midnight.
    padded = [column for column in days if column in clocks and clocks[column].replace(tzinfo=None) == time()]
    for column in padded:
        if column in (*_DATES, "date_iso") or len(clocks) > 1:
            del clocks[column]
    _refuse_rivals(row, days)
    _refuse_rivals(row, {column: clock.replace(tzinfo=None) for column, clock in clocks.items()})
    _refuse_rivals(row, {column: clock.utcoffset() for column, clock in clocks.items() if clock.tzinfo})
    day = next(iter(days.values()), None)
    clock = max(clocks.values(), key=lambda one: one.tzinfo is not None, default=None)
    if day and day.year <= 1900:  # how data sets hide their dates
        return None, leftovers | ({} if clock is None else {"time of day": clock.isoformat()})
    if day and clock is not None:
        if not is_plausible_start(start := datetime.combine(day, clock)):
            raise row.error(
                f"the start is in the year {day.year}. Correct it, or leave it empty if it is unknown."
            )
        return start, leftovers
    if halves := [column for column in moments if clocks or column in (*_WHOLE_STARTS, *_TIMES)]:
        raise row.error(
            f'the start "{row.text(halves[0])}" has no {"time of day" if day else "date"}. '
            "Write it like 2026-03-07 09:00, or leave it empty if it is unknown."
        )
    return None, leftovers | ({"date": str(day)} if day else {})  # too little for a start, but worth keeping


def _refuse_rivals(row: Row, values: Mapping[str, object]) -> None:
    for one, other in pairwise(values):
        if values[one] != values[other]:
            raise row.error(
                f'which is the start: {row.heading(one)} "{row.text(one)}" or {row.heading(other)} '
                f'"{row.text(other)}"? Give the column that is not the start another heading.'
            )
