"""Reads a roster or a questionnaire: a row for each family, or for each family and visit."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

from core.data.attributes import BIRTH_DATE, ENROLLED, LEFT_STUDY, meaning_of, words_of
from core.data.names import clean_name
from core.data.visits import local_today, without_arm
from core.errors import HubbubError
from core.formats import surveys
from core.formats.cells import heading_key
from core.formats.clock import zone_named
from core.formats.recording_list import FAMILY_HEADINGS
from core.formats.spellings import DateOrder, has_either_mark
from core.formats.tables import Row, Table, read_table

LONGEST_VALUE = 10_000

_REQUIRED = {"family": [*FAMILY_HEADINGS, "study id", "dyad id", "infant id", "id"]}
_OPTIONAL = {
    "visit": [
        *("redcap event name", "event name", "visit name", "study visit", "visit number"),
        *("time point", "event", "wave"),
    ],
    "timezone": ["tz"],
}
# Not "none" or "unknown", which are answers.
_UNANSWERED = frozenset({"na", "n/a", "#n/a", "nan", "null", "-", "–", "—", ".", "[not completed]"})
_ARM = re.compile(r"(?i)_arm_(\d+)[a-z]?$|\(arm \d+: *(.*)\)$")
_DATE_LIKE = re.compile(r"\d+\D+\d|\d{5}")


@dataclass(frozen=True)
class Entry:
    """One row's answers. An empty cell is no answer."""

    row: int
    family: str
    visit: str
    timezone: str
    values: dict[str, str]


@dataclass(frozen=True)
class Roster:
    name: str
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.values))


def read_roster(path: Path, *, content: bytes | None = None, date_order: DateOrder | None = None) -> Roster:
    """Dates that Hubbub reads get its own names and are written year first. All else stays as it is."""
    table = read_table(
        path,
        _REQUIRED,
        _OPTIONAL,
        content=content,
        date_order=date_order,
        in_place_of_required=_redcaps_record,
        every_row=True,
    )
    if not table.rows:
        raise HubbubError(f"{table.name} has headings but no rows. List one family in each row.")
    dates = _take_dates(table)
    arms = {
        row.number: found[1] or found[2] for row in table.rows if (found := _ARM.search(row.text("visit")))
    }
    has_arm = "arm" in map(heading_key, table.other_columns.values())
    if has_arm or set(arms.values()) == {"1"}:  # every event of a project without arms is in arm 1
        arms = {}
    entries = [_entry(row, dates, arms.get(row.number)) for row in table.rows]
    return Roster(table.name, entries, table.notes + _doubts(entries) + _unclear_numbers(table))


def _redcaps_record(headings: list[str]) -> dict[str, int]:
    """Its first column names the record, whatever the project calls it."""
    keys = list(map(heading_key, headings))
    is_named = not set(keys).isdisjoint(map(heading_key, ("family", *_REQUIRED["family"])))
    is_redcap = keys[1:2] == ["eventname"] or surveys.is_export(headings)
    return {"family": 0} if is_redcap and headings[0] and not is_named else {}


def _take_dates(table: Table) -> list[str]:
    """Of two birth dates, the one that says "child" is the child's. The other stays private."""
    found, is_survey = defaultdict(list), surveys.is_export(table.headings)
    for index, heading in list(table.other_columns.items()):
        if is_survey and re.search(r"(_t|^Survey T)imestamp$", heading):
            del table.other_columns[index]
        elif (meaning := meaning_of(heading)) in (BIRTH_DATE, ENROLLED, LEFT_STUDY):
            found[meaning].append(index)
    for meaning, indexes in found.items():
        says_child = [one for one in indexes if re.search("child|infant|baby", words_of(table.headings[one]))]
        dated = [one for one in indexes if any(_DATE_LIKE.search(row.cell(one)) for row in table.rows)]
        table.columns[meaning] = (says_child or dated or indexes)[0]
        del table.other_columns[table.columns[meaning]]
    return list(found)


def _entry(row: Row, dates: list[str], arm: str | None) -> Entry:
    values = {name: _date_text(row, name) for name in dates if not row.is_empty(name)} | row.others()
    values = {name: text for name, text in values.items() if text.casefold() not in _UNANSWERED}
    if long := next((name for name, text in values.items() if len(text) > LONGEST_VALUE), None):
        raise row.error(f"{long} has over {LONGEST_VALUE:,} characters. Shorten it, or remove the column.")
    if (instance := row.text("instance")) not in ("", "1"):
        values = {
            name if name in dates else f"{name} ({instance})" if " " in name else f"{name}_{instance}": text
            for name, text in values.items()
        }
    family = row.required_text("family")
    try:
        family = clean_name(family, "family")
        timezone = "" if row.is_empty("timezone") else zone_named(row.text("timezone"))
    except HubbubError as error:
        raise row.error(str(error)) from None
    visit = "" if row.is_empty("visit") else without_arm(row.text("visit"))
    return Entry(row.number, family, visit, timezone, values | ({"arm": arm} if arm else {}))


def _date_text(row: Row, name: str) -> str:
    text = row.text(name)
    if text in _UNANSWERED or (name != BIRTH_DATE and not _DATE_LIKE.search(text)):  # such as "yes"
        return text
    moment = row.moment(name)
    if not isinstance(moment, date) or not 1900 < moment.year < 2200:
        raise row.error(f'{row.heading(name)} "{text[:80]}" is not a date. Write it like 2026-03-07.')
    day = moment.date() if isinstance(moment, datetime) else moment
    if name == BIRTH_DATE and day.toordinal() > local_today().toordinal() + 1:
        raise row.error(f"{row.heading(name)} {day} is in the future. Correct it, or leave it empty.")
    return day.isoformat()


def _doubts(entries: list[Entry]) -> list[str]:
    adult = str(local_today().year - 16)
    return [
        f"The birth date in row {entry.row} is over 15 years ago. Check that it is the child's."
        for entry in entries
        if entry.values.get(BIRTH_DATE, adult) < adult
    ][:1]


def _unclear_numbers(table: Table) -> list[str]:
    return [
        f'Row {row.number} has {name} "{text}", which could be a thousand or a fraction. '
        "It is kept as written, so remove any marks between thousands."
        for row in (() if table.mark_of_others else table.rows)
        for name, text in row.others().items()
        if has_either_mark(text) and ("," in text or not table.usual_decimal_mark)
    ][:1]
