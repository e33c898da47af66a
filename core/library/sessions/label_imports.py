"""Which labels came from which file. Each import holds all its own, also those that another one has too."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

import sqlalchemy as sa

from core.data.names import printable
from core.errors import AccessError, HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.sessions.labels import Label, Labels

_imports, _labels, _recordings = schema.label_imports.c, schema.labels.c, schema.recordings.c


@dataclass(frozen=True)
class LabelImport:
    id: int
    name: str  # of its file
    person: str  # who imported it; empty where that is not known
    imported_at: datetime
    count: int
    coders: tuple[str, ...]
    recordings: dict[int, str]  # names by id

    @property
    def title(self) -> str:
        by = f" by {self.person}" if self.person else ""
        return f"import {self.id} ({self.name},{by} on {self.imported_at.astimezone():%Y-%m-%d})"


@dataclass
class LabelImports:
    _gate: Gate

    def all(self) -> list[LabelImport]:
        """Oldest first."""
        self._gate.require(Permission.BROWSE)
        query = (
            sa.select(schema.label_imports, _labels.coder, _labels.recording_id)
            .add_columns(_recordings.name.label("recording"), sa.func.count().label("labels"))
            .select_from(schema.label_imports.join(schema.labels))
            .join(schema.recordings, _recordings.id == _labels.recording_id)
            .where(_imports.study_id == self._gate.id)
            .group_by(_imports.id, _labels.recording_id, _labels.coder)
            .order_by(_imports.id, _labels.recording_id)
        )
        found = self._gate.store.database.rows(query)
        groups = [list(rows) for _, rows in groupby(found, lambda row: row.id)]
        return [
            LabelImport(
                rows[0].id,
                rows[0].name,
                rows[0].person,
                rows[0].imported_at,
                count=sum(row.labels for row in rows),
                coders=tuple(dict.fromkeys(row.coder for row in rows)),
                recordings={row.recording_id: row.recording for row in rows},
            )
            for rows in groups
        ]

    def named(self, name: str) -> LabelImport:
        """By its file's name, or its number."""
        imports = self.all()
        found = [one for one in imports if one.name == name] or [
            one for one in imports if str(one.id) == name
        ]
        if len(found) > 1:
            raise HubbubError(
                f"Several imports are named '{name}': {'; '.join(one.title for one in found)}. "
                "Give the number of the one that you mean."
            )
        if not found:
            raise HubbubError(f"No labels came from an import named '{name}'. See `hubbub labels list`.")
        return found[0]

    def labels_of(self, import_id: int) -> set[Label]:
        self._gate.require(Permission.BROWSE)
        query = sa.select(*(_labels[name] for name in Label._fields)).join(schema.label_imports)
        query = query.where(_imports.id == import_id, _imports.study_id == self._gate.id)
        return {Label(*row) for row in self._gate.store.database.rows(query)}

    def add(self, name: str, labels: Iterable[Label], replacing: Iterable[LabelImport] = ()) -> None:
        """All or none. The imports that it replaces keep their labels on other recordings."""
        self._gate.require(Permission.LABEL)
        labels, replaced = Labels(self._gate).storable(labels), [self._own(one.id).id for one in replacing]
        if not labels:
            return
        with self._gate.write("labelled", printable(name)) as connection:
            entry = {"study_id": self._gate.id, "name": printable(name), "person": self._gate.user.name}
            import_id = connection.scalar(schema.label_imports.insert().returning(_imports.id), entry)
            here = _labels.recording_id.in_({label.recording_id for label in labels})
            connection.execute(schema.labels.delete().where(_labels.import_id.in_(replaced), here))
            connection.execute(
                schema.labels.insert(), [one._asdict() | {"import_id": import_id} for one in labels]
            )
            delete_empty_imports(connection)

    def remove(self, import_id: int) -> int:
        """How many labels it held."""
        self._gate.require(Permission.LABEL)
        removed = self._own(import_id)
        with self._gate.write("removed labels", removed.name) as connection:
            connection.execute(schema.label_imports.delete().where(_imports.id == import_id))
        return removed.count

    def may_change(self, label_import: LabelImport) -> bool:
        self._gate.require(Permission.LABEL)
        return label_import.person == self._gate.user.name or self._gate.can(Permission.ADMINISTER)

    def _own(self, import_id: int) -> LabelImport:
        if (found := next((one for one in self.all() if one.id == import_id), None)) is None:
            raise HubbubError(f"Import {import_id} has been removed already.")
        if not self.may_change(found):
            raise AccessError(f"You may not remove or replace {found.title}. Ask that person, or an admin.")
        return found


def delete_empty_imports(connection: sa.Connection) -> None:
    """A file's name may name a family, so it goes with its last label."""
    connection.execute(
        schema.label_imports.delete().where(~sa.exists().where(_labels.import_id == _imports.id))
    )
