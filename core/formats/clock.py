"""Clock time as families and researchers speak of it."""

import re
import zoneinfo
from datetime import UTC, datetime, time, timedelta
from enum import StrEnum
from functools import cache
from zoneinfo import ZoneInfo

from core.audio.embedded_start import is_plausible_start
from core.data.records import Session
from core.errors import HubbubError
from core.formats.spellings import parse_moment, parse_seconds


class StartSource(StrEnum):
    ITS = "its"
    ITS_SHIFTED = "its-shifted"
    PERSON = "person"
    SPREADSHEET = "spreadsheet"
    CHILDPROJECT = "childproject"
    METADATA = "metadata"
    METADATA_WITH_ZONE = "metadata-with-zone"
    FILE_NAME = "file-name"
    UNKNOWN = "unknown"


SOURCE_WORDS: dict[str, str] = {
    StartSource.ITS: "LENA .its file",
    StartSource.ITS_SHIFTED: "LENA .its file, shifted by hand",
    StartSource.PERSON: "Entered by hand",
    StartSource.SPREADSHEET: "Spreadsheet",
    StartSource.CHILDPROJECT: "ChildProject table",
    StartSource.METADATA: "Recorder's clock",
    StartSource.METADATA_WITH_ZONE: "Recorder's clock",
    StartSource.FILE_NAME: "File name",
    StartSource.UNKNOWN: "Unknown",
}
# These name an instant. The others name a time on the family's wall, which moves if its zone is corrected.
INSTANT_SOURCES = (StartSource.ITS, StartSource.METADATA_WITH_ZONE)


@cache
def zone_names() -> dict[str, str]:
    """By their lower-case spelling."""
    return {name.lower(): name for name in sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})}


def zone_named(name: str) -> str:
    """The name as the time zone database spells it."""
    found = zone_names().get(name.strip().lower().replace(" ", "_"))
    if found is None or found in ("EST", "MST"):  # these two ignore summer time, which nobody means
        raise HubbubError(f"'{name}' is not a time zone. Use a place, such as America/Chicago.")
    return found


def to_utc(start: datetime, zone: ZoneInfo) -> datetime:
    """Refuses a local time that a clock change skips or repeats."""
    if start.tzinfo:
        return start.astimezone(UTC)
    first, second = (start.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if first.timestamp() > second.timestamp():
        raise HubbubError(
            f"There was no {start:%H:%M} on {start:%Y-%m-%d} in {zone}: the clocks went forward."
        )
    if first.timestamp() < second.timestamp():
        raise HubbubError(
            f"{start:%H:%M} came twice on {start:%Y-%m-%d} in {zone}, as the clocks went back. "
            f"Write {first.isoformat(timespec='minutes')[11:]} for the first "
            f"or {second.isoformat(timespec='minutes')[11:]} for the second."
        )
    return first.astimezone(UTC)


def local_time(session: Session, elapsed_s: float) -> datetime | None:
    if session.start is None:
        return None
    return (session.start.astimezone(UTC) + timedelta(seconds=elapsed_s)).astimezone(session.family.zone)


def clock_text(session: Session, elapsed_s: float, *, seconds: bool = True) -> str:
    """The family's clock, or the time since the beginning when the start is unknown."""
    if moment := local_time(session, elapsed_s + 1e-3):
        return f"{moment:%H:%M:%S}" if seconds else f"{moment:%H:%M}"
    minutes, second = divmod(int(elapsed_s + 1e-3), 60)
    return f"{minutes // 60}:{minutes % 60:02}" + (f":{second:02}" if seconds else "")


def time_in(session: Session, elapsed_s: float) -> str:
    """For a sentence, where elapsed time must not pass for a time of day."""
    return clock_text(session, elapsed_s, seconds=False) + ("" if session.start else " into the session")


def parse_start(text: str) -> datetime:
    try:
        start = parse_moment(text.strip())
    except ValueError as error:
        raise HubbubError(f'The start "{text}" {error}.') from None
    if not isinstance(start, datetime):
        raise HubbubError(f'The start "{text}" needs both a date and a time. Write it like 2026-03-07 09:00.')
    if not is_plausible_start(start):
        raise HubbubError(f'The start "{text}" is in the year {start.year}. Check the date.')
    return start


def parse_stretches(text: str, session: Session) -> list[tuple[float, float]]:
    """Elapsed seconds of "13:00-14:30, 4 pm to 5 pm". Without a start, these are h:mm into the session."""
    stretches = []
    for entry in filter(None, map(str.strip, re.split(r"[,;\n]|\band\b", text))):
        try:
            first, last = re.split(r"\s*(?:-|–|—|\bto\b)\s*", entry)
            options = (
                _on_each_day(first, last, session)
                if session.start
                else [(_elapsed_s(first), _elapsed_s(last))]
            )
        except ValueError:
            raise HubbubError(f'"{entry}" is not a stretch of time. Write it like 13:00-14:30.') from None
        recorded = [option for option in options if session.locate(*option)]
        if not recorded:
            hint = (
                "Use the 24-hour clock."
                if session.start
                else "Without a start, give h:mm since the beginning."
            )
            raise HubbubError(f"Nothing of '{session.name}' was recorded at {entry}. {hint}")
        if len(recorded) > 1:
            raise HubbubError(f"'{session.name}' covers {entry} on several days. Mark it once it is added.")
        stretches.append(recorded[0])
    return stretches


def may_end_in_afternoon(start: time, end: time, end_text: str) -> bool:
    """12:30 to 2:00 is no night of 13 hours."""
    return end.hour < start.hour <= 12 and "m" not in end_text.lower()


def _elapsed_s(text: str) -> float:
    if ":" not in text:
        raise ValueError(text)
    return parse_seconds(text if text.count(":") == 2 else f"{text}:00", ".")


def _on_each_day(first_text: str, last_text: str, session: Session) -> list[tuple[float, float]]:
    start = session.local_start
    assert start
    first, last = parse_moment(first_text), parse_moment(last_text)
    says_half_of_day = {bool(re.search(r"(?i)[ap]\.?m", text)) for text in (first_text, last_text)}
    if not (isinstance(first, time) and isinstance(last, time)) or len(says_half_of_day) > 1:
        raise ValueError(first_text)
    if may_end_in_afternoon(first, last, last_text):
        raise ValueError(first_text)
    options, zone = [], session.family.zone
    for days in range(-1, int(session.elapsed_s // 86400) + 2):
        day = start.date() + timedelta(days)
        onset = datetime.combine(day, first, zone)
        offset = datetime.combine(day + timedelta(last < first), last, zone).replace(fold=1)
        options.append((onset.timestamp() - start.timestamp(), offset.timestamp() - start.timestamp()))
    return options
