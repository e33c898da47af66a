"""A freeze is a catalog of its own, with one study's rows, kept compressed in a row of the library's.

So a new table is frozen with no more code, an old freeze is migrated as a library is, and a deletion
reaches it in the same transaction.
"""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from core.errors import HubbubError
from core.library.catalog import schema
from core.library.catalog.database import content_of, in_memory

# These say who may do what, or what is going on. Withdrawals are always taken as they are now.
_NEVER_FROZEN = (schema.jobs, schema.memberships, schema.freezes, schema.withdrawals)
_freezes = schema.freezes.c


def is_frozen(table: sa.Table) -> bool:
    """Whether each of its rows belongs to a study, and to nothing that is left out."""
    owners = [key.column.table for key in table.foreign_keys if not key.parent.nullable]
    return table is schema.studies or (
        table not in _NEVER_FROZEN and bool(owners) and all(map(is_frozen, owners))
    )


def packed_study(connection: sa.Connection, study_id: int) -> bytes:
    with in_memory(content_of(connection), Path()) as copy:
        copy.execute(schema.studies.delete().where(schema.studies.c.id != study_id))
        for table in schema.metadata.tables.values():
            if not is_frozen(table) and table is not schema.revision:
                copy.execute(table.delete())
        return _packed(copy)


@contextmanager
def unpacked(connection: sa.Connection, freeze: sa.Row[Any]) -> Iterator[sa.Connection]:
    """A copy to work on. `freeze` has an `id` and a `name`."""
    try:
        content = zlib.decompress(
            connection.scalar(sa.select(_freezes.catalog).where(_freezes.id == freeze.id))
        )
    except zlib.error as error:
        raise HubbubError(
            f"The freeze '{freeze.name}' is damaged. Restore the library from a backup, or remove the freeze "
            "with `hubbub freeze remove`."
        ) from error
    with in_memory(content, Path(freeze.name)) as copy:
        yield copy


def stored_freezes(connection: sa.Connection, study_id: int | None = None) -> list[sa.Row[Any]]:
    """Oldest first, without their catalogs."""
    query = sa.select(*(column for column in _freezes if column is not _freezes.catalog)).order_by("id")
    return list(connection.execute(query if study_id is None else query.where(_freezes.study_id == study_id)))


def erase_in_freezes(
    connection: sa.Connection, study_id: int, erase: Callable[[sa.Connection], dict[str, int]]
) -> list[str]:
    """`erase` returns how many it met of each thing. Returns the names of the freezes that lost some."""
    names = []
    for freeze in stored_freezes(connection, study_id):
        with unpacked(connection, freeze) as copy:
            if erased := +Counter(erase(copy)):
                values = {"catalog": _packed(copy), "erased": erased + Counter(freeze.erased)}
                connection.execute(schema.freezes.update().where(_freezes.id == freeze.id), values)
                names.append(freeze.name)
    return names


def frozen_values(connection: sa.Connection, column: sa.Column[Any]) -> set[Any]:
    """In any freeze of the library."""
    values: set[Any] = set()
    for freeze in stored_freezes(connection):
        with unpacked(connection, freeze) as copy:
            values.update(copy.scalars(sa.select(column)))
    return values


def _packed(copy: sa.Connection) -> bytes:
    copy.exec_driver_sql("VACUUM")  # so that no deleted row lingers in a free page
    return zlib.compress(content_of(copy), 1)
