"""Sleep diaries and lists of time to exclude, as tables."""

from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

from core.data.records import Family, SpanKind
from core.errors import HubbubError
from core.formats.clock import stretch_until, to_utc
from core.formats.tables import Row, heading_key, read_table
from core.library.sessions.spans import NewSpan
from core.library.study import Study

REQUIRED = {
    "family": ["family id", "participant", "participant id", "id", "record id"],
    "start": ["from", "start time", "onset", "asleep"],
    "end": ["to", "end time", "offset", "awake"],
}
OPTIONAL = {"date": ["day"], "kind": ["type", "label"], "note": ["notes", "comment", "reason"]}
KINDS = {
    **dict.fromkeys(("sleep", "asleep", "nap"), SpanKind.SLEEP),
    **dict.fromkeys(("excluded", "exclude"), SpanKind.EXCLUDED),
}
LONGEST = timedelta(hours=24)


class ImportedSpans(NamedTuple):
    marked: int
    unrecorded_rows: list[int]  # a diary often covers more than was recorded
    notes: list[str]  # what was assumed in reading the table


def import_spans(
    study: Study, path: Path, kind: SpanKind = SpanKind.SLEEP, content: bytes | None = None
) -> ImportedSpans:
    """Times are on the family's clock. `kind` is for rows that name none. A faulty row stops them all."""
    families = {family.name: family for family in study.families.all()}
    sessions = {name: study.sessions.all(family) for name, family in families.items()}
    marks, unrecorded_rows = [], []
    table = read_table(path, REQUIRED, OPTIONAL, content=content)
    for row in table.rows:
        family = families.get(row.required_text("family"))
        if family is None:
            raise row.error(f'there is no family "{row.text("family")}" in this study. Check its spelling.')
        own_kind = KINDS.get(heading_key(row.text("kind"))) if row.text("kind") else kind
        if own_kind is None:
            raise row.error(f'kind "{row.text("kind")}" is neither sleep nor excluded.')
        start, end = _stretch(row, family)
        found = [
            NewSpan(
                session,
                own_kind,
                (start - session.start).total_seconds(),
                (end - session.start).total_seconds(),
                row.text("note"),
            )
            for session in sessions[family.name]
            if session.start
        ]
        found = [mark for mark in found if mark.session.locate(mark.onset_s, mark.offset_s)]
        marks += found
        if not found:
            unrecorded_rows.append(row.number)
    return ImportedSpans(study.spans.mark_all(marks), unrecorded_rows, table.notes)


def _stretch(row: Row, family: Family) -> tuple[datetime, datetime]:
    day, start, end = row.moment("date"), row.moment("start"), row.moment("end")
    if isinstance(start, time) and isinstance(day, date):
        start = datetime.combine(day, start)
    if not isinstance(start, datetime):
        raise row.error("start needs a date and a time, like 2026-03-07 13:00, or a time and a date column.")
    if not isinstance(end, datetime | time):
        raise row.error("end needs a time, like 14:30.")
    try:
        if isinstance(end, time):
            start, end = stretch_until(start, end, family.zone, row.text("start"), row.text("end"))
        start, end = to_utc(start, family.zone), to_utc(end, family.zone)
    except HubbubError as error:
        raise row.error(str(error)) from None
    if not timedelta(0) < end - start <= LONGEST:
        raise row.error("end must be after start, by at most 24 hours. Check both.")
    return start, end
