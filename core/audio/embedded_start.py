"""The start time that a recorder wrote inside its file.

A container's own creation time is not used: phones put the end there, and converters the present.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

UNSET_CLOCK_BEFORE_YEAR = 2005  # a recorder whose clock was never set counts from 1970, 1980 or 2000

_AUDIOMOTH = re.compile(r"Recorded at (\d\d:\d\d:\d\d)(?:\.\d+)? (\d\d)/(\d\d)/(\d{4})(.{,20})")
_DATE_AND_TIME = re.compile(
    r"(?<!\d)(\d{4})[-/:]?(\d\d)[-/:]?(\d\d)[T ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?(.{,20})"
)
_OFFSET = re.compile(
    r"(?i)[ (\[]*(?:(?:UTC|GMT)? ?(?P<sign>[-+−–]) ?(?P<hours>\d\d?(?:\.(?:5|75)(?!\d))?)"
    r"(?:[-:._h]?(?P<minutes>00|30|45))?(?!\d)|(?:UTC|GMT|Z)(?![a-z]))"
)


def embedded_start(*, comment: str = "", date: str = "", bext: bytes = b"") -> datetime | None:
    """From an AudioMoth comment, a Broadcast WAV chunk, or a recording date that includes the time.

    Where a file has several, one that gives its offset from UTC comes first.
    """
    starts = filter(is_plausible_start, _candidates(comment, date, bext))
    return min(starts, key=lambda start: start.tzinfo is None, default=None)


def is_plausible_start(start: datetime) -> bool:
    return UNSET_CLOCK_BEFORE_YEAR <= start.year < 2100


def leading_offset(text: str) -> timezone | None:
    """Such as Z, -6:00, +0530 or (UTC-6). Raises ValueError for one of a day or more."""
    if not (found := _OFFSET.match(text)):
        return None
    offset = timedelta(hours=float(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    return timezone(offset if found["sign"] == "+" else -offset)


def _candidates(comment: str, date: str, bext: bytes) -> Iterator[datetime]:
    with suppress(ValueError):
        if found := _AUDIOMOTH.search(comment):
            time, day, month, year, rest = found.groups()
            start = datetime.fromisoformat(f"{year}-{month}-{day}T{time}")
            yield start.replace(tzinfo=leading_offset(rest) or UTC)
    with suppress(ValueError):
        digits = re.sub(rb"\D", b"", bext[320:338])  # the standard allows any separator
        if len(digits) == 14:
            yield datetime.strptime(digits.decode(), "%Y%m%d%H%M%S")
    for found in _DATE_AND_TIME.finditer(date):
        with suppress(ValueError):
            *fields, fraction, rest = found.groups("00")
            start = datetime.strptime("".join(fields) + fraction[:6], "%Y%m%d%H%M%S%f")
            yield start.replace(tzinfo=leading_offset(rest))
