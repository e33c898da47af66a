"""A study's catalog, read in a few queries and kept until the library's revision changes."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from core.data.attributes import Privacy
from core.data.records import Decision, Family, Part, Recording, Session, Settings, Span, SpanKind
from core.data.simultaneous import with_shared_spans
from core.data.visits import Course
from core.errors import HubbubError
from core.library.catalog import schema
from core.library.catalog.attributes import FamilyAttributes, stored_timetable
from core.library.catalog.track_store import read_links
from core.library.catalog.withdrawals import Withdrawals

Row = sa.Row[Any]


@dataclass(frozen=True)
class Snapshot:
    revision: int
    settings: Settings
    families: dict[int, Family]  # by name
    sessions: dict[int, Session]  # by family, then start
    privacy: Privacy
    courses: dict[int, Course]  # by family
    stored: dict[int, FamilyAttributes]  # by family, and only for reading the next snapshot


def read_snapshot(
    connection: sa.Connection, study_id: int, root: Path, known: Snapshot | None = None
) -> Snapshot:
    """After narrow changes, such as a session being added or scored, only those are read beyond `known`."""
    study = connection.execute(schema.studies.select().where(schema.studies.c.id == study_id)).first()
    if study is None:
        raise HubbubError("This study has been removed. Choose another.")
    revision = connection.execute(schema.revision.select()).one()
    timetable, privacy = stored_timetable(study), Privacy(study.private_attributes)
    families: dict[int, Family] = {}
    sessions: dict[int, Session] = {}
    stored: dict[int, FamilyAttributes] = {}
    which_families = schema.families.c.study_id == study_id
    which_sessions: sa.ColumnElement[bool] = sa.true()
    is_whole_family = True
    if known and known.revision >= revision.last_broad:
        families, sessions, stored = dict(known.families), dict(known.sessions), dict(known.stored)
        changed = schema.sessions.c.revision > known.revision
        which_families &= schema.families.c.id.in_(sa.select(schema.sessions.c.family_id).where(changed))
        if _leaves_others_as_they_are(connection, stored, which_families, changed):
            which_sessions, is_whole_family = changed, False

    which_sessions &= schema.sessions.c.family_id.in_(sa.select(schema.families.c.id).where(which_families))
    their_parts = schema.parts.select().join(schema.sessions).where(which_sessions)
    recordings, parts = (
        read_recordings(connection, their_parts.with_only_columns(schema.parts.c.recording_id), root),
        defaultdict(list),
    )
    for row in connection.execute(their_parts.order_by(schema.parts.c.position)):
        parts[row.session_id].append(row)
    session_rows = defaultdict(list)
    for row in connection.execute(schema.sessions.select().where(which_sessions)):
        session_rows[row.family_id].append(row)
    for row in connection.execute(schema.families.select().where(which_families)):
        if is_whole_family:
            of_sessions = [one.attributes for one in session_rows[row.id]]
            stored[row.id] = FamilyAttributes(row, of_sessions, timetable, privacy)
            families[row.id] = _record(Family, row, attributes=privacy.open(row.attributes))
        for one in session_rows[row.id]:
            sessions[one.id] = _session(one, families[row.id], stored[row.id], parts[one.id], recordings)

    in_order = sorted(
        sessions.values(), key=lambda one: (one.family.name, one.start is None, one.start or 0, one.id)
    )
    return Snapshot(
        revision.number,
        _record(Settings, study, timetable=timetable),
        {family.id: family for family in sorted(families.values(), key=lambda family: family.name)},
        with_shared_spans(in_order),
        privacy,
        {family_id: one.course for family_id, one in stored.items()},
        stored,
    )


def _leaves_others_as_they_are(
    connection: sa.Connection,
    stored: dict[int, FamilyAttributes],
    which_families: sa.ColumnElement[bool],
    changed: sa.ColumnElement[bool],
) -> bool:
    """A new session may bring a fact about its family, such as a birth date that gives the others an age."""
    columns = schema.families.c.id, schema.families.c.attributes, schema.sessions.c.attributes
    rows = connection.execute(sa.select(*columns).join(schema.sessions).where(which_families, changed))
    return all(
        family_id in stored and stored[family_id].holds_with(of_family, of_session)
        for family_id, of_family, of_session in rows.all()
    )


def read_recordings(connection: sa.Connection, ids: sa.Select[int], root: Path) -> dict[int, Recording]:
    marked, withdrawn, links = defaultdict(list), Withdrawals(connection), read_links(connection, ids)
    for row in connection.execute(
        schema.spans.select().where(schema.spans.c.recording_id.in_(ids)).order_by("id")
    ):
        marked[row.recording_id].append(Span(row.id, SpanKind(row.kind), row.onset_s, row.offset_s, row.note))

    def recording(row: Row) -> Recording:
        in_library = not Path(row.path).is_absolute()
        location = str(root / row.path) if in_library else row.path
        spans = (*marked[row.id], *withdrawn.of_recording(row))
        own = {"notes": tuple(row.notes), "spans": spans, "links": tuple(links.get(row.id, ()))}
        return _record(Recording, row, location=location, in_library=in_library, **own)

    return {
        row.id: recording(row)
        for row in connection.execute(schema.recordings.select().where(schema.recordings.c.id.in_(ids)))
    }


def _session(
    row: Row, family: Family, stored: FamilyAttributes, part_rows: list[Row], recordings: dict[int, Recording]
) -> Session:
    start: datetime | None = part_rows[0].start
    parts, elapsed_s = [], 0.0
    for part in part_rows:
        recording = recordings[part.recording_id]
        if start and part.start:
            elapsed_s = (part.start - start).total_seconds()
        offset_s = recording.duration_s if part.offset_s is None else part.offset_s
        parts.append(Part(part.id, recording, part.onset_s, offset_s, elapsed_s))
        elapsed_s += offset_s - part.onset_s
    about = stored.for_session(row.attributes, start.astimezone(family.zone).date() if start else None)
    return _record(
        Session,
        row,
        family=family,
        start=start,
        parts=tuple(parts),
        flags=tuple(row.flags),
        no_signal=tuple(map(tuple, row.no_signal)),
        decision=Decision(row.decision),
        **about,
    )


def _record[Record](kind: type[Record], row: Row, **values: Any) -> Record:
    """Its other fields come from the columns of the same names."""
    columns = row._mapping
    return kind(**{name: columns[name] for name in kind.__annotations__ if name in columns} | values)
