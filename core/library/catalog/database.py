"""Connections to the catalog."""

import errno
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sa
from filelock import FileLock

from core.errors import HubbubError
from core.files import replacing
from core.library.catalog import schema
from core.library.catalog.format_version import FORMAT_VERSION, bring_up_to_date, stored_version
from core.library.faults import is_unwritable

BUSY_TIMEOUT_S = 60


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._stand_in: bytes | None = None  # an older catalog that could only be migrated in memory
        if _is_blank(path):
            _start_catalog(path)
        self._engine = _pool(self._connect)
        try:
            with self.read() as connection:
                version = stored_version(connection, path)
        except (sa.exc.DatabaseError, UnicodeDecodeError) as error:
            raise _unreadable(path, getattr(error, "orig", error)) from error
        if version is None:
            raise _unreadable(path, "it holds no library")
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
        if self._stand_in is not None:
            self._migrate_file()  # it succeeds by now, or fails for the true reason
        with self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            if revise:
                columns = ["number"] if narrow else ["number", "last_broad"]
                connection.execute(
                    schema.revision.update().values(dict.fromkeys(columns, schema.revision.c.number + 1))
                )

    def rows(self, query: sa.Executable) -> Sequence[sa.Row[*tuple[Any, ...]]]:
        with self.read() as connection:
            return connection.execute(query).all()

    def scalar(self, query: sa.Executable) -> Any:
        with self.read() as connection:
            return connection.scalar(query)

    def change(self, statement: sa.Executable, *, revise: bool = True, narrow: bool = False) -> int:
        """Returns how many rows it met."""
        with self.write(revise=revise, narrow=narrow) as connection:
            return connection.execute(statement).rowcount

    @property
    def revision(self) -> int:
        return self.scalar(sa.select(schema.revision.c.number))

    def verify(self) -> None:
        """Reads it all. SQLite keeps no checksums, so a value that turned into another valid one passes."""
        self._verify_structure()
        try:
            with self.read() as connection:
                if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise _unreadable(self.path, f"a row of {orphan[0]} belongs to nothing")
                for table in schema.metadata.tables.values():
                    for _ in connection.execute(table.select()):  # decodes its text, times and JSON
                        pass
        except (sa.exc.DatabaseError, ValueError, TypeError) as error:
            raise _unreadable(self.path, "one of its values makes no sense") from error

    def copy_to(self, path: Path) -> None:
        """As it is on disk at one moment."""
        path.touch(mode=0o600)
        with closing(self._connect_to_file()) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)

    def close(self) -> None:
        self._engine.dispose()

    def _verify_structure(self) -> None:
        try:
            with closing(self._connect_to_file()) as connection:
                (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise _unreadable(self.path, error) from error
        if verdict != "ok":
            raise _unreadable(self.path, verdict.splitlines()[-1])

    def _bring_up_to_date(self) -> None:
        self._verify_structure()  # a migration would spread the damage, or hide it
        try:
            self._migrate_file()
        except sa.exc.OperationalError as error:
            if not is_unwritable(error):
                raise
            with closing(self._connect_to_file()) as connection:
                self._stand_in = _migrated(connection.serialize(), self.path)
            self._engine.dispose()

    def _migrate_file(self) -> None:
        with closing(self._connect_to_file()) as connection:
            _migrate(connection, self.path)
        self._stand_in = None
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        if self._stand_in is None:
            return self._connect_to_file()
        connection = _in_memory(self._stand_in)
        connection.execute("PRAGMA query_only = ON")  # a change would seem to be stored, and be lost
        return connection

    def _connect_to_file(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
        return connection


class ReadOnlyDatabase(Database):
    """The file as it is, or `content` in its place."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path, self._stand_in, self._engine = path, content, _pool(self._connect)

    def write(self, **_: bool) -> AbstractContextManager[sa.Connection]:  # type: ignore[override]
        raise HubbubError("This can only be read. Make the change in the study itself.") from OSError(
            errno.EROFS, "read-only"
        )


@contextmanager
def in_memory(content: bytes, path: Path) -> Iterator[sa.Connection]:
    """A catalog in the present format, to work on. `path` is for messages."""
    with closing(_in_memory(content)) as catalog, _only(catalog).connect() as connection:
        if stored_version(connection, path) != FORMAT_VERSION:
            _migrate(catalog, path)
        catalog.execute("PRAGMA foreign_keys = ON")
        yield connection


def content_of(connection: sa.Connection) -> bytes:
    return cast(sqlite3.Connection, connection.connection.driver_connection).serialize()


def _pool(connect: Callable[[], sqlite3.Connection]) -> sa.Engine:
    # The default journal, not WAL, which would keep a copy of deleted rows.
    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, max_overflow=-1)


def _only(catalog: sqlite3.Connection) -> sa.Engine:
    return sa.create_engine("sqlite://", creator=lambda: catalog, poolclass=sa.StaticPool)


def _is_blank(path: Path) -> bool:
    return not path.exists() or path.stat().st_size == 0


def _start_catalog(path: Path) -> None:
    """It appears whole, so an empty one beside a library's other files can only be damage."""
    with FileLock(path.with_name(".catalog.lock"), mode=0o600):
        if not _is_blank(path):  # another process was quicker
            return
        signs = ["derived/*", "locks/*", "audio/uploads/*"]
        if path.exists():  # `hubbub score` keeps scores without any catalog
            signs += ["scores/*", "audio/*"]
        if any(any(path.parent.glob(sign)) for sign in signs):
            raise HubbubError(
                f"{path} is {'empty' if path.exists() else 'missing'}, but its folder holds a library's "
                "other files. Restore the library from a backup, or start a new one in another folder."
            )
        with replacing(path) as file:
            file.write(_migrated(None, path))


def _in_memory(content: bytes | None) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    if content:
        connection.deserialize(content)
    return connection


def _migrated(content: bytes | None, path: Path) -> bytes:
    with closing(_in_memory(content)) as connection:
        _migrate(connection, path)
        return connection.serialize()


def _migrate(catalog: sqlite3.Connection, path: Path) -> None:
    with _only(catalog).begin() as connection:
        # SQLite alters a table by copying and dropping it, which would cascade to the rows below it.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        bring_up_to_date(connection, path)


def _unreadable(path: Path, cause: object) -> HubbubError:
    return HubbubError(f"{path} cannot be read ({cause}). Restore the library from a backup.")
