"""Changes what a study knows about its families, and says which of it is private."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from core.data.attributes import AGE_MONTHS, BIRTH_DATE, VISIT, attribute_title, meaning_of
from core.data.names import clean_name
from core.data.records import Family
from core.data.visits import same_visit
from core.errors import HubbubError
from core.formats.clock import zone_named
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.catalog.attributes import checked_attributes
from core.library.catalog.frozen import erase_in_freezes
from core.library.intake.families import Families
from core.library.roster.merging import OF_FAMILY, Change, Merge, MergeOptions, Stored, plan_merge
from core.library.roster.reading import Roster
from core.wording import some_of

HIDDEN = "(private)"
_families, _sessions = schema.families.c, schema.sessions.c


class Use(NamedTuple):
    name: str
    of: str  # such as "family, visit"
    families: int
    private: bool


@dataclass
class Attributes:
    """Only an admin reads private ones back."""

    _gate: Gate

    def preview(self, roster: Roster, options: MergeOptions | None = None) -> Merge:
        self._gate.require(Permission.EDIT)
        with self._gate.store.database.read() as connection:
            merge = self._plan(connection, roster, options)
        if not self._gate.can(Permission.ADMINISTER):
            private = {column.name for column in merge.columns if column.private}
            hides = self._gate.snapshot.privacy.hides
            merge.changes = [
                one._replace(old=HIDDEN)
                if one.old and (one.name in private or hides(one.name, one.old))
                else one
                for one in merge.changes
            ]
        return merge

    def merge(self, roster: Roster, options: MergeOptions | None = None) -> str:
        """All of it or nothing. Returns what was done, in words."""
        if self.preview(roster, options).is_empty:
            return "nothing new"
        with self._gate.write("imported attributes", roster.name) as connection:
            merge = self._plan(connection, roster, options)
            if merge.without_timezone:
                raise HubbubError(
                    f"Where do the new families ({some_of(merge.without_timezone)}) live? Give their time "
                    "zone, such as --timezone America/Chicago, or add a column named timezone."
                )
            for name, timezone in merge.new_families.items():
                family = {"study_id": self._gate.id, "name": name, "timezone": timezone}
                connection.execute(schema.families.insert(), family)
            self._apply(connection, merge.changes)
            # One e-mail address in a column makes all of it private.
            hides = self._gate.snapshot.privacy.hides
            self._choose(
                connection, {one.name: True for one in merge.columns if one.private and not hides(one.name)}
            )
        return merge.summary

    def set(self, family: Family, attributes: Mapping[str, str], visit: str = OF_FAMILY) -> None:
        """The others stay. An empty value removes its attribute, also from its visits and sessions."""
        self._gate.require(Permission.EDIT)
        family, timetable = Families(self._gate).get(family.name), self._gate.settings.timetable
        if visit and timetable.visits and not timetable.named(visit):
            raise HubbubError(f"The study has no visit '{visit}'. It has {some_of(timetable.names, 12)}.")
        visit = visit and (timetable.named(visit) or visit)
        given = checked_attributes(
            {clean_name(name, "attribute"): text.strip() for name, text in attributes.items()}
        )
        changes = [Change(family.name, visit, name, None, text) for name, text in given.items() if text]
        with self._gate.write("edited family", f"{family.name}: {', '.join(given)}") as connection:
            self._apply(connection, changes)
            if emptied := {name for name in given if not given[name]}:
                _erase(connection, _families.id == family.id, emptied, visit)

    def private_of(self, family: Family) -> dict[str, str]:
        """With those of its visits and sessions."""
        self._gate.require(Permission.ADMINISTER)
        family, found = Families(self._gate).get(family.name), dict[str, str]()
        for _, _, attributes in self._all_stored(_families.id == family.id):
            found = self._gate.snapshot.privacy.hidden(attributes) | found
        return found

    def uses(self) -> list[Use]:
        """Every attribute's name, private ones too."""
        self._gate.require(Permission.EDIT)
        owners: dict[str, dict[str, None]] = defaultdict(dict)
        families, hidden = defaultdict(set), Counter[str]()
        privacy = self._gate.snapshot.privacy
        for family_id, owner, attributes in self._all_stored(self._in_study):
            for name in attributes:
                owners[name][owner] = None
                families[name].add(family_id)
            hidden.update(privacy.hidden(attributes).keys())
        return [
            Use(name, ", ".join(owners[name]), len(families[name]), name in hidden)
            for name in sorted(owners, key=str.casefold)
        ]

    def set_private(self, name: str, private: bool = True) -> None:
        self._gate.require(Permission.ADMINISTER)
        self._require_known(name)
        if meaning_of(name) == BIRTH_DATE and not private:
            raise HubbubError(
                "A birth date is always private. Each session has the age that follows from it."
            )
        if meaning_of(name) in (VISIT, AGE_MONTHS) and private:
            raise HubbubError(f"{attribute_title(name)} is part of each session, and cannot be private.")
        with self._gate.write("made attribute " + ("private" if private else "open"), name) as connection:
            self._choose(connection, {name: private})

    def remove(self, name: str) -> None:
        """From every family, visit and session, also in freezes."""
        self._gate.require(Permission.ADMINISTER)
        self._require_known(name)

        def erase_frozen(copy: sa.Connection) -> dict[str, int]:
            before = list(all_stored(copy, self._in_study))
            _erase(copy, self._in_study, {name})
            return {"attribute": int(before != list(all_stored(copy, self._in_study)))}

        with self._gate.write("removed attribute", name) as connection:
            _erase(connection, self._in_study, {name})
            erase_in_freezes(connection, self._gate.id, erase_frozen)

    @property
    def _in_study(self) -> sa.ColumnElement[bool]:
        return _families.study_id == self._gate.id

    def _require_known(self, name: str) -> None:
        if name not in (names := [use.name for use in self.uses()]):
            raise HubbubError(f"There is no attribute '{name}'. There are: {some_of(names, 20) or 'none'}.")

    def _all_stored(self, which: sa.ColumnElement[bool]) -> list[tuple[int, str, dict[str, str]]]:
        with self._gate.store.database.read() as connection:
            return list(all_stored(connection, which))

    def _plan(self, connection: sa.Connection, roster: Roster, options: MergeOptions | None) -> Merge:
        options, snapshot = options or MergeOptions(), self._gate.snapshot
        rows = connection.execute(schema.families.select().where(self._in_study)).all()
        return plan_merge(
            roster,
            replace(options, timezone=options.timezone and zone_named(options.timezone)),
            {row.name: _stored(row) for row in rows},
            {row.name: row.timezone for row in rows},
            snapshot.settings.timetable,
            snapshot.privacy,
        )

    def _apply(self, connection: sa.Connection, changes: Iterable[Change]) -> None:
        by_family = defaultdict(list)
        for change in changes:
            by_family[change.family].append(change)
        for row in connection.execute(schema.families.select().where(self._in_study)).all():
            stored = _stored(row)
            for change in by_family[row.name]:
                if change.new is None:
                    stored.get(change.visit, {}).pop(change.name, None)
                else:
                    stored.setdefault(change.visit, {})[change.name] = change.new
            if by_family[row.name]:
                _store(connection, row.id, stored)

    def _choose(self, connection: sa.Connection, choices: dict[str, bool]) -> None:
        own = schema.studies.c.id == self._gate.id
        earlier = connection.execute(sa.select(schema.studies.c.private_attributes).where(own)).scalar_one()
        connection.execute(schema.studies.update().where(own).values(private_attributes=earlier | choices))


def all_stored(
    connection: sa.Connection, which: sa.ColumnElement[bool]
) -> Iterator[tuple[int, str, dict[str, str]]]:
    """For these families: an id, the kind of owner, and its attributes, private ones too."""
    for row in connection.execute(schema.families.select().where(which)):
        yield from ((row.id, "visit" if visit else "family", own) for visit, own in _stored(row).items())
    for row in connection.execute(schema.sessions.select().join(schema.families).where(which)):
        yield row.family_id, "session", row.attributes


def _stored(row: sa.Row[Any]) -> Stored:
    return {OF_FAMILY: row.attributes} | row.visit_attributes


def _store(connection: sa.Connection, family_id: int, stored: Stored) -> None:
    by_visit = {visit: own for visit, own in stored.items() if visit and own}
    change = schema.families.update().where(_families.id == family_id)
    connection.execute(change.values(attributes=stored[OF_FAMILY], visit_attributes=by_visit))


def _erase(
    connection: sa.Connection, which: sa.ColumnElement[bool], names: set[str], only_visit: str = OF_FAMILY
) -> None:
    """Hubbub's own name for an attribute stands for all its spellings."""

    def is_meant(visit: str) -> bool:
        return not only_visit or bool(visit and same_visit(visit, [only_visit]))

    def without(attributes: dict[str, str]) -> dict[str, str]:
        return {name: text for name, text in attributes.items() if names.isdisjoint((name, meaning_of(name)))}

    for row in connection.execute(schema.families.select().where(which)).all():
        _store(
            connection,
            row.id,
            {visit: without(own) if is_meant(visit) else own for visit, own in _stored(row).items()},
        )
    if only_visit:
        return
    for row in connection.execute(schema.sessions.select().join(schema.families).where(which)).all():
        if without(row.attributes) != row.attributes:
            change = schema.sessions.update().where(_sessions.id == row.id)
            connection.execute(change.values(attributes=without(row.attributes)))
