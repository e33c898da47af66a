"""A spreadsheet that lists a study's recordings: file, family, start, and any other columns."""

from dataclasses import dataclass, field
from datetime import date, datetime, time
from pathlib import Path

from core.audio.embedded_start import is_plausible_start
from core.errors import HubbubError
from core.formats.spellings import DateOrder
from core.formats.tables import Row, read_table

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
    "family": [
        "family id",
        "household",
        "household id",
        "participant",
        "participant id",
        "child id",
        "subject",
    ],
}
_OPTIONAL = {
    "start": ["start time", "start date and time", "date time", "started", "recording start"],
    "time": ["time of day", "clock time"],
    "date": ["start date", "recording date"],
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
    listed = RecordingList()
    for row in table.rows:
        try:
            listed.recordings.append(_recording(row))
        except HubbubError as error:
            listed.refuse(error, row.text("family"), row.text("session"))
    return listed


def _recording(row: Row) -> ListedRecording:
    others = row.others()
    is_start_a_date = type(row.moment("start")) is date and row.text("time")
    if "start" in row.table.columns and not is_start_a_date:
        start = start_of(row, "start", "date")
    else:
        start = start_of(row, "time", "start" if is_start_a_date else "date")
    if start is None and row.moment("date"):  # too little for a start, but worth keeping
        others["date"] = str(row.moment("date"))
    of_family = {name: text for name, text in others.items() if name.casefold().startswith(_FAMILY_PREFIXES)}
    return ListedRecording(
        row.origin,
        listed_file(row, "file"),
        row.required_text("family"),
        start,
        session=row.text("session"),
        timezone=row.text("timezone"),
        attributes={name: text for name, text in others.items() if name not in of_family},
        family_attributes={name[len("family ") :]: text for name, text in of_family.items()},
    )


def listed_file(row: Row, column: str) -> Path:
    return Path(row.required_text(column).replace("\\", "/"))


def start_of(row: Row, start_column: str, date_column: str) -> datetime | None:
    """From one cell, or from a date and a time in two. Half of one is never completed by a guess."""
    start = row.moment(start_column)
    if not isinstance(start, datetime):
        day = row.moment(date_column)
        if isinstance(start, time) and isinstance(day, date):
            start = datetime.combine(day, start)
        elif start is None and isinstance(day, datetime) and day.time() != time():
            start = day
        elif start is None:
            return None
        else:
            lacking = "date" if isinstance(start, time) else "time of day"
            raise row.error(
                f'the start "{row.text(start_column)}" has no {lacking}. '
                "Write it like 2026-03-07 09:00, or leave it empty if it is unknown."
            )
    if is_plausible_start(start):
        return start
    if start.year > 1900:  # earlier ones are how data sets hide their dates
        raise row.error(
            f"the start is in the year {start.year}. Correct it, or leave it empty if it is unknown."
        )
    return None
