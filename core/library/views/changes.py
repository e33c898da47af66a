"""How a study differs from one of its freezes, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
import sqlalchemy as sa

from core.data.attributes import AGE_MONTHS, VISIT, attribute_title
from core.data.records import Family, Session, Settings, SpanKind
from core.library.catalog import schema
from core.library.catalog.frozen import is_frozen
from core.library.catalog.snapshot import Snapshot
from core.library.catalog.store import Store
from core.models.registry import set_title
from core.wording import listed, spoken_duration

COLUMNS = pl.Schema(dict.fromkeys(("family", "session", "change"), pl.String))
# Told family by family and session by session, or no news beside another table. The others are counted.
_TOLD = ("studies", "families", "sessions", "parts", "recordings", "spans", "label_imports", "track_links")

Facts = Mapping[str, object]


def changes(frozen: Store, live: Store, study_id: int) -> pl.DataFrame:
    then, now = frozen.snapshot(study_id), live.snapshot(study_id)
    of_study = (
        *_differences(_of_settings(then.settings), _of_settings(now.settings)),
        *_counted(frozen, live, study_id),
    )
    rows = sorted([*_of_families(then, now), *_of_sessions(then, now)], key=lambda row: row[0])
    return pl.DataFrame([*((None, None, text) for text in of_study), *rows], COLUMNS, orient="row")


def _of_families(then: Snapshot, now: Snapshot) -> Iterator[tuple[str, None, str]]:
    for key, family in now.families.items():
        if key not in then.families:
            yield family.name, None, "Family added"
        elif family != then.families[key]:
            for text in _differences(_of_family(then.families[key]), _of_family(family)):
                yield family.name, None, text


def _of_sessions(then: Snapshot, now: Snapshot) -> Iterator[tuple[str, str, str]]:
    frozen_parts = {part.id: one for one in then.sessions.values() for part in one.parts}
    for key, session in now.sessions.items():
        if key not in then.sessions:
            whole = frozen_parts.get(session.parts[0].id)
            yield session.family.name, session.name, f"Split from {whole.name}" if whole else "Session added"
        elif session != then.sessions[key]:
            is_moved = session.family.id != then.sessions[key].family.id
            facts = (_of_session(one, is_moved=is_moved) for one in (then.sessions[key], session))
            yield from ((session.family.name, session.name, text) for text in _differences(*facts))
    for key in then.sessions.keys() - now.sessions.keys():  # one that was deleted is in neither
        yield then.sessions[key].family.name, then.sessions[key].name, "Joined to another session"


def _of_settings(settings: Settings) -> Facts:
    timetable = settings.timetable
    visits = [
        f"{one.name} ({one.time_text}, −{one.days_early} to +{one.days_late} days)"
        for one in timetable.visits
    ]
    return {
        "Models": set_title(settings.model_names),
        "Daytime": f"{settings.daytime_start_hour:02}:00 to {settings.daytime_end_hour:02}:00",
        "Minimum hours": f"{settings.minimum_hours:g}",
        "Visits": visits and f"by {timetable.basis}, {listed(visits)}",
    }


def _of_family(family: Family) -> Facts:
    return {"Family's id": family.name, "Time zone": family.timezone} | _titled(family.attributes)


def _of_session(session: Session, *, is_moved: bool) -> Facts:
    """Withdrawals are left out, since they hold in the freeze too."""
    start, reason = session.local_start, session.decision_reason
    marks = {
        f"Marked as {kind}": [
            f"{spoken_duration(one.offset_s - one.onset_s)} from second {one.onset_s:.0f}"
            for one in session.spans
            if one.kind is kind
        ]
        for kind in (SpanKind.SLEEP, SpanKind.EXCLUDED)
    }
    derived = {VISIT: session.visit, AGE_MONTHS: session.age_months}
    return {
        "Session's family": is_moved and session.family.name,
        "Session's name": session.name,
        "Start": start and start.isoformat(" ", "seconds"),
        "Files": listed([recording.name for recording in session.recordings]),
        "Decision": f"{session.decision} ({reason})" if reason else session.decision,
        "Session's notes": session.notes,
        **{title: listed(stretches) for title, stretches in marks.items()},
        **_titled(session.visit_attributes | session.attributes | derived),
    }


def _titled(attributes: Facts) -> dict[str, object]:
    return {attribute_title(name): value for name, value in attributes.items()}


def _differences(then: Facts, now: Facts) -> Iterator[str]:
    for title in {**then, **now}:
        was, is_now = (
            "none" if (one := facts.get(title)) in (None, "", []) else one for facts in (then, now)
        )
        if was != is_now:
            yield f"{title}: was {was}, now {is_now}"


def _counted(frozen: Store, live: Store, study_id: int) -> Iterator[str]:
    for table in schema.metadata.sorted_tables:
        if is_frozen(table) and table.name not in _TOLD:
            then, now = (_rows(store, table, study_id) for store in (frozen, live))
            counts = {
                "added": len(now.keys() - then.keys()),
                "changed": sum(now.get(key, row) != row for key, row in then.items()),
                "removed": len(then.keys() - now.keys()),
            }
            if found := [f"{count:,} {how}" for how, count in counts.items() if count]:
                yield f"{attribute_title(table.name)}: {listed(found)}"


def _rows(store: Store, table: sa.Table, study_id: int) -> dict[int, int]:
    """A hash of each, by id. They are compared as they are stored, which is many times quicker."""
    stored: list[sa.ColumnElement[Any]] = [sa.type_coerce(column, sa.types.NullType()) for column in table.c]
    with store.database.read() as connection:
        return {
            row[0]: hash(row) for row in connection.execute(sa.select(*stored).where(_of(table, study_id)))
        }


def _of(table: sa.Table, study_id: int) -> sa.ColumnElement[bool]:
    if table is schema.studies:
        return table.c.id == study_id
    key = next(key for key in table.foreign_keys if not key.parent.nullable)
    return key.parent.in_(sa.select(key.column).where(_of(key.column.table, study_id)))
