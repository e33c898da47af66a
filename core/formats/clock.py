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
    FILE_NAME_WITH_ZONE = "file-name-with-zone"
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
    StartSource.FILE_NAME_WITH_ZONE: "File name",
    StartSource.UNKNOWN: "Unknown",
}
# These name an instant. The others name a time on the family's wall, which moves if its zone is corrected.
INSTANT_SOURCES = (StartSource.ITS, StartSource.METADATA_WITH_ZONE, StartSource.FILE_NAME_WITH_ZONE)
EVENING = time(17)
LONGEST_NIGHT = timedelta(hours=16)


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
            # Beside "to", a hyphen belongs to a UTC offset.
            first, last = map(str.strip, re.split(r"\bto\b" if " to " in entry else "[-–—]", entry))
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


def stretch_until(
    start: datetime, end: time, zone: ZoneInfo, start_text: str, end_text: str
) -> tuple[datetime, datetime]:
    """From `start` until the clock next shows `end`, for `to_utc`. What can be read two ways is refused."""
    doubt = f'"{start_text} to {end_text}"'
    if _says_half_of_day(end_text) and not _says_half_of_day(start_text) and 0 < start.hour <= 12:
        hours_apart = end.hour - start.hour + (end.minute - start.minute) / 60
        if not 0 <= hours_apart <= 12:  # as in 1:00 to 2:30 pm, or 11:00 to 1 am
            raise HubbubError(f"{doubt} is not a stretch of time until its start says am or pm.")
    on_family_clock = start.tzinfo is None or start.utcoffset() == start.astimezone(zone).utcoffset()
    last = datetime.combine(start.date(), end, end.tzinfo or (None if on_family_clock else start.tzinfo))
    if _timestamp(last, zone, fold=1) >= _timestamp(start, zone, fold=0):
        if _ends_after_clocks_go_back(start, last, zone):
            return start.replace(tzinfo=zone), last.replace(tzinfo=zone, fold=1)
        return start, last
    # Spreadsheets pad any hour with a zero, so it proves the 24-hour clock only for a night's sleep.
    is_morning = _says_half_of_day(end_text) or (end_text.startswith("0") and start.time() >= EVENING)
    afternoon = (last + timedelta(hours=12)).time()
    if not is_morning and 0 < end.hour < 12 and afternoon > start.time():
        raise HubbubError(
            f"{doubt} could end that day or the next. Write {afternoon:%H:%M} on the 24-hour clock, "
            f"or {end.hour}:{end.minute:02} am."
        )
    last += timedelta(days=1)
    if last.replace(tzinfo=None) - start.replace(tzinfo=None) > LONGEST_NIGHT:
        raise HubbubError(f"{doubt} ends before it starts, or is too long for one night. Check both times.")
    return start, last


def _says_half_of_day(text: str) -> bool:
    return bool(re.search(r"(?i)(?<![a-z])[ap]\.?m?(?![a-z])", text))


def _timestamp(moment: datetime, zone: ZoneInfo, fold: int) -> float:
    """`fold` picks the first or the second time that the family's clock shows it."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone, fold=fold)).timestamp()


def _ends_after_clocks_go_back(start: datetime, end: datetime, zone: ZoneInfo) -> bool:
    """As 01:40 to 01:10 does, on the night when that hour comes twice."""
    if start.tzinfo or end.tzinfo:
        return False
    return end < start and _timestamp(end, zone, fold=1) > _timestamp(start, zone, fold=0)


def _elapsed_s(text: str) -> float:
    if ":" not in text:
        raise ValueError(text)
    return parse_seconds(text if text.count(":") == 2 else f"{text}:00", ".")


def _on_each_day(first_text: str, last_text: str, session: Session) -> list[tuple[float, float]]:
    start = session.local_start
    assert start
    first, last = parse_moment(first_text), parse_moment(last_text)
    if not (isinstance(first, time) and isinstance(last, time)):
        raise ValueError(first_text)
    zone, zero_s = session.family.zone, start.timestamp()
    days = [start.date() + timedelta(days) for days in range(-1, int(session.elapsed_s // 86400) + 2)]
    changing = [
        day
        for day in days
        if _ends_after_clocks_go_back(datetime.combine(day, first), datetime.combine(day, last), zone)
    ]
    options = []
    for day in changing or days:
        onset, offset = stretch_until(datetime.combine(day, first), last, zone, first_text, last_text)
        widest = _timestamp(onset, zone, fold=0) - zero_s, _timestamp(offset, zone, fold=1) - zero_s
        if session.locate(*widest):  # a clock change is a question only on a day that was recorded
            onset_s, offset_s = (to_utc(moment, zone).timestamp() - zero_s for moment in (onset, offset))
            options.append((onset_s, offset_s))
    return options
