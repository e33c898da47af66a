"""Connections to the catalog."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from core.errors import HubbubError
from core.library import schema
from core.library.format_version import FORMAT_VERSION, bring_up_to_date, stored_version

BUSY_TIMEOUT_S = 60


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            path.touch(mode=0o600)
        # The default journal, not WAL: it is safe on network drives and keeps no copy of deleted rows.
        self._engine = sa.create_engine(
            "sqlite://", creator=self._connect, poolclass=sa.QueuePool, max_overflow=-1
        )
        try:
            with self.read() as connection:
                version = stored_version(connection, path)
        except sa.exc.DatabaseError as error:
            raise HubbubError(
                f"{path} cannot be read ({error.orig}). Restore the library from a backup."
            ) from error
        if version != FORMAT_VERSION:
            self._bring_up_to_date()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """All queries inside see one consistent catalog."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self, *, revise: bool = True, narrow: bool = False) -> Iterator[sa.Connection]:
        """One transaction, alone among all processes. Without `revise`, cached pages stay valid.

        A `narrow` one changes only jobs, and the family of a session that it stamps with THIS_REVISION.
        """
        with self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            if revise:
                columns = ["number"] if narrow else ["number", "last_broad"]
                connection.execute(
                    schema.revision.update().values(dict.fromkeys(columns, schema.revision.c.number + 1))
                )

    @property
    def revision(self) -> int:
        with self.read() as connection:
            return connection.execute(sa.select(schema.revision.c.number)).scalar_one()

    def close(self) -> None:
        self._engine.dispose()

    def _bring_up_to_date(self) -> None:
        with self._engine.begin() as connection:
            # SQLite alters a table by copying and dropping it, which would cascade to the rows below it.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            bring_up_to_date(connection, self.path)
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
        return connection
