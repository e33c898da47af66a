"""Numbers, dates and times as people write them. Each raises ValueError with a phrase for the user."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Literal

from dateutil import parser

DateOrder = Literal["day-first", "month-first"]

_GROUPING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_SPREADSHEET_DAY = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# The days on which Excel, R and Python put a time that has no date.
_DAYS_ZERO = {"1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01", "1970-01-01"}
_EXCELS_DAY_ZERO = re.compile(r"^(?:1900-01-00|0?1[./-]0?0[./-](?:19)?00|0?0[./-]0?1[./-](?:19)?00)[ T]")
_OFFSET = r"(?P<sign>[+-]) ?(?P<hours>\d\d??)(?:[:.h]?(?P<minutes>00|30|45)(?::00)?|[.,](?P<share>0|5|75))?"
_NAMED_OFFSET = re.compile(rf"(?i)[(\[]?(?:UTC|GMT) ?{_OFFSET}(?![\d:.])[)\]]?")
_LAST_OFFSET = re.compile(
    rf"(?i)(?P<clock>(?:\d:\d\d(?:[.,]\d+)?|T\d{{4,6}}|\d ?[ap]\.?m\.?) ?)\(?(?![+-] ){_OFFSET}\)?"
    r"(?=$| ?[(\[]| [a-z]{2,5}$| \d{4}$)"
)
_LAST_ZONE_NAME = re.compile(r"(?:\([A-Za-z ]+\)|\[[\w/+-]+\]|\b(?![AP]M)[A-Z]{1,4}T)\s*$")
_NO_MOMENT = "is not a date or time. Write it like 2026-03-07 09:00"
_MINUS_SIGNS = str.maketrans("−–‑", "---")


def decimal_mark_of(text: str) -> str | None:
    """The decimal mark, if this text proves it: "0,5" does, while "12" and "1,234" do not."""
    text = _GROUPING.sub("", text)
    marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]
    return marks[0] if len(marks) == 1 else None


def parse_number(text: str, decimal_mark: str | None) -> float:
    """`decimal_mark` settles "1,234" and "1.234", which are refused without it."""
    text = _GROUPING.sub("", text).replace("−", "-")
    if decimal_mark is None and has_either_mark(text):
        whole = re.sub("[.,]", "", text)
        raise ValueError(f"could mean {whole} or a fraction. Write it as {whole} or {text}0")
    mark = decimal_mark_of(text) or decimal_mark or "."
    if _NUMBER[mark].fullmatch(text) and re.match(r"[^eE]*\d", text):
        number = float(text.replace("," if mark == "." else ".", "").replace(",", "."))
        if math.isfinite(number):
            return number
    raise ValueError("is not a number. Write it like 12.5")


def has_either_mark(text: str) -> bool:
    """As in "1,234" and "1.234", which may be a thousand or a fraction."""
    return bool(_EITHER_MARK.fullmatch(text))


def plain_number(text: str, decimal_mark: str | None) -> str:
    """Rewrites what can only be a number with a decimal comma or grouped digits; all else stays as it is."""
    if re.fullmatch(r"-?[1-9]\d{0,2}[\s'’]\d{3}", text):  # more groups may be a telephone number
        return _GROUPING.sub("", text)
    is_number = re.fullmatch(r"-?[\d\s.,'’]*\d[.,]\d+", text)
    if is_number and (mark := decimal_mark if has_either_mark(text) else decimal_mark_of(text)):
        return _GROUPING.sub("", text).replace("," if mark == "." else ".", "").replace(",", ".")
    return text


def parse_seconds(text: str, decimal_mark: str | None) -> float:
    """A number, or elapsed time such as 1:02:03.5, 02:03.5 or Datavyu's 01:02:03:500."""
    text = re.sub(r"^(\d+:\d\d:\d\d):(\d{3})$", r"\1.\2", text)
    if found := re.fullmatch(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)", text):
        return int(found[1] or 0) * 3600 + int(found[2]) * 60 + float(found[3].replace(",", "."))
    return parse_number(re.sub(r"(?<=\d) ?s$", "", text), decimal_mark)


def date_order_of(text: str) -> DateOrder | None:
    """The order, if this text proves it: 25/03/2026 does, while 07/03/2026 does not."""
    found = _DAY_AND_MONTH.search(text)
    if found is None or (int(found[1]) > 12) == (int(found[3]) > 12):
        return None
    return "day-first" if int(found[1]) > 12 else "month-first"


def parse_utc_offset(text: str) -> tzinfo | None:
    """Of a text that is nothing else, such as "-6", "+05:30" or "UTC-6"."""
    found = re.fullmatch(rf"(?i)\(?(?:UTC|GMT)? ?{_OFFSET}\)?", text.translate(_MINUS_SIGNS))
    return _fixed_zone(found) if found else None


def parse_moment(text: str, order: DateOrder | None = None) -> datetime | date | time:
    """Whatever the text holds, and nothing filled in. It is aware only if the text gives an offset."""
    if len(text) > 80:
        raise ValueError(_NO_MOMENT)
    if _SPREADSHEET_DAY.fullmatch(text) or re.fullmatch(r"0[.,]\d+", text):
        return _from_spreadsheet_number(text)
    if re.fullmatch(r"\d{5,7}|\d\d:\d\d[.,]\d", text):  # Excel shortens a time with a fraction to mm:ss.0
        raise ValueError("is not a whole date or time. Write it like 2026-03-07 09:00")
    text, zone = _without_offset(_EXCELS_DAY_ZERO.sub("", text.translate(_MINUS_SIGNS)))
    moment = _parse_words(text, order)
    if isinstance(moment, datetime) and str(moment.date()) in _DAYS_ZERO:
        return moment.time()  # R also marks it as UTC, which it never was
    return moment.replace(tzinfo=zone) if zone and isinstance(moment, datetime | time) else moment


def _from_spreadsheet_number(text: str) -> datetime | date | time:
    days = float(text.replace(",", "."))
    moment = _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86400))
    if re.fullmatch(r"0\.[0-5]\d", text):
        raise ValueError(f"could be 0:{text[2:]} or a spreadsheet's {moment:%H:%M}. Write it like 09:00")
    if days < 1:
        return moment.time()
    return moment.date() if days.is_integer() else moment


def _without_offset(text: str) -> tuple[str, tzinfo | None]:
    """dateutil knows few of an offset's spellings and places, and turns the sign of "UTC-6" around."""
    found = _NAMED_OFFSET.search(text) or _LAST_OFFSET.search(text)
    if found is None:
        return text, None
    rest = f"{text[: found.start()]}{found.groupdict().get('clock', '')} {text[found.end() :]}"
    return _LAST_ZONE_NAME.sub("", rest).strip(), _fixed_zone(found)


def _fixed_zone(found: re.Match[str]) -> tzinfo:
    hours = int(found["hours"]) + int(found["minutes"] or 0) / 60 + float(f"0.{found['share'] or 0}")
    if hours > (12 if found["sign"] == "-" else 14):
        raise ValueError("has an offset from UTC that no place has. Give one time, like 09:00 or 09:00-06:00")
    return timezone(timedelta(hours=-hours if found["sign"] == "-" else hours))


def _parse_words(text: str, order: DateOrder | None) -> datetime | date | time:
    text = _DAY_AND_MONTH.sub(lambda found: _iso_date(found, order), text, count=1)
    text = re.sub(r"(?i)(?<![^\sT])(\d\d?)[.h](\d\d)(?:\.(\d\d))?(?=\s|[ap]|$)", _colons, text)
    if len(re.findall(r"\d+(?::\d\d)+", text)) > 1 or re.search(r"(?i)(UTC|GMT) ?[+-]", text):
        raise ValueError("is not one time. Write it like 2026-03-07 09:00 or 2026-03-07 09:00-06:00")
    try:
        # What the text leaves out shows as a difference between two defaults.
        first, second = (
            parser.parse(text, default=default, tzinfos=_zone)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1))
        )
    except _NamedZoneError:
        raise
    except ValueError, OverflowError:
        raise ValueError(_NO_MOMENT) from None
    given = [getattr(first, part) == getattr(second, part) for part in ("year", "month", "day")]
    has_time = first.hour == second.hour
    if all(given):
        return first if has_time else first.date()
    if has_time and not any(given):
        return first.timetz()
    raise ValueError("is not a whole date. Write it like 2026-03-07 09:00")


class EitherOrderError(ValueError):
    """A date that could be day first or month first."""


class _NamedZoneError(ValueError):
    pass


def _zone(name: str | None, offset_s: int | None) -> tzinfo | None:
    if offset_s is not None:
        return timezone(timedelta(seconds=offset_s))
    if name in ("UTC", "GMT", "Z"):
        return UTC
    if name:
        raise _NamedZoneError(f"names the zone {name}, which can mean several. Leave it out, or write -06:00")
    return None


def _colons(found: re.Match[str]) -> str:
    return ":".join(filter(None, found.groups()))


def _iso_date(found: re.Match[str], order: DateOrder | None) -> str:
    first, second, year = int(found[1]), int(found[3]), int(found[4])
    order = date_order_of(found[0]) or order or ("day-first" if found[2] == "." else None)
    year += 2000 if year < 100 else 0
    if order is None and first != second and max(first, second) <= 12 and min(first, second):
        one, other = date(year, second, first), date(year, first, second)
        raise EitherOrderError(
            f"could be {one.day} {one:%B} or {other.day} {other:%B}. Write dates year first, like {one}"
        )
    day, month = (second, first) if order == "month-first" else (first, second)
    if not (0 < month <= 12):
        raise ValueError("is not a date. Write it like 2026-03-07")
    return f"{year}-{month:02}-{day:02}"
