"""Sets a study's visits, and moves sessions between them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

import sqlalchemy as sa

from core.data.attributes import VISIT, meaning_of
from core.data.names import clean_name
from core.data.records import Session
from core.data.visits import NO_VISIT, Basis, Course, Timetable, Unit, Visit, visit_key
from core.errors import HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.catalog.attributes import stored_attributes
from core.wording import some_of

MOST_VISITS = 60
LATEST_DAYS = 20 * 366


@dataclass
class Visits:
    _gate: Gate

    def courses(self) -> Mapping[int, Course]:
        """By family id. They hold birth dates, so they are for those who run the study, and for no export."""
        self._gate.require(Permission.EDIT)
        return self._gate.snapshot.courses

    def set(self, timetable: Timetable) -> None:
        """A visit that keeps its time under a new name keeps its answers, and the sessions moved to it."""
        self._gate.require(Permission.ADMINISTER)
        new, old = _checked(timetable), self._gate.settings.timetable
        added = {visit.after_days: visit.name for visit in new.visits if visit.name not in old.names}
        renamed = {
            visit.name: added[visit.after_days]
            for visit in old.visits
            if visit.name not in new.names and visit.after_days in added
        }
        values = {"visit_basis": new.basis, "visits": list(map(asdict, new.visits))}
        with self._gate.write(
            "set visits", f"by {new.basis}: {', '.join(new.names) or 'none'}"
        ) as connection:
            connection.execute(schema.studies.update().where(schema.studies.c.id == self._gate.id), values)
            if renamed:
                self._rename(connection, old, renamed)

    def move(self, session: Session, visit: str | None) -> None:
        """To a visit whatever its date, to NO_VISIT, or with None back to where its date puts it."""
        session, timetable = self._gate.editable(session), self._gate.settings.timetable
        if visit is not None:
            visit = NO_VISIT if visit.casefold() == NO_VISIT else timetable.named(visit) or visit
            if visit not in (NO_VISIT, *timetable.names):
                known = some_of(timetable.names, 12) or "none yet"
                raise HubbubError(f"The study has no visit '{visit}'. It has {known}.")
        with self._gate.write(
            "moved session", f"{session.title}, to visit {visit or 'by date'}"
        ) as connection:
            _name_visit(connection, session.id, visit)

    def _rename(self, connection: sa.Connection, old: Timetable, renamed: dict[str, str]) -> None:
        families = schema.families.select().where(schema.families.c.study_id == self._gate.id)
        for row in connection.execute(families).all():
            by_visit: dict[str, dict[str, str]] = {}
            for name, attributes in row.visit_attributes.items():
                by_visit.setdefault(renamed.get(old.named(name) or "", name), {}).update(attributes)
            own = schema.families.update().where(schema.families.c.id == row.id)
            connection.execute(own.values(visit_attributes=by_visit))
        for session in self._gate.sessions():
            if session.visit in renamed and old.named(session.own_visit or ""):
                _name_visit(connection, session.id, renamed[session.visit])


def _name_visit(connection: sa.Connection, session_id: int, visit: str | None) -> None:
    stored = stored_attributes(connection, schema.sessions, session_id)
    others = {name: text for name, text in stored.items() if meaning_of(name) != VISIT}
    own = schema.sessions.update().where(schema.sessions.c.id == session_id)
    connection.execute(own.values(attributes=others | ({VISIT: visit} if visit else {})))


def _checked(timetable: Timetable) -> Timetable:
    if len(timetable.visits) > MOST_VISITS:
        raise HubbubError(f"A study has at most {MOST_VISITS} visits.")
    visits: list[Visit] = []
    for visit in timetable.visits:
        visit = replace(visit, unit=Unit(visit.unit))
        if not all(
            0 <= days <= LATEST_DAYS for days in (visit.after_days, visit.days_early, visit.days_late)
        ):
            raise HubbubError("A visit's time and its window are from 0 to 20 years. Correct them.")
        name = clean_name(visit.name.strip() or visit.time_text, "visit")
        if name.casefold() == NO_VISIT:
            raise HubbubError(f"'{name}' stands for no visit. Choose another name.")
        for other in visits:
            if visit_key(other.name) == visit_key(name) or other.after_days == visit.after_days:
                raise HubbubError(
                    f"{other.name} and {name} have the same name or time. Change or remove one."
                )
        visits.append(replace(visit, name=name))
    return Timetable(Basis(timetable.basis), tuple(sorted(visits, key=lambda visit: visit.after_days)))
