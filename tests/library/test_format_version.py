import shutil
import sqlite3

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from core.errors import HubbubError
from core.library.catalog import database, format_version, schema
from core.library.library import Library
from tests.owner import library_of
from tests.recordings import write_recording

LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "3", "2"

def upgrade():
    with op.batch_alter_table("families", recreate="always") as families:
        families.add_column(sa.Column("later", sa.Text))
"""


def test_the_migrations_give_the_schema():
    with sa.create_engine("sqlite://").begin() as connection:
        format_version.migrate(connection)
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert connection.scalar(schema.revision.select()) == 0


def test_a_newer_library_is_refused_and_left_untouched(library):
    with sqlite3.connect(library.folders.catalog) as catalog:
        catalog.execute("UPDATE alembic_version SET version_num = '999'")
    before = library.folders.catalog.read_bytes()
    with pytest.raises(HubbubError, match="format 999, from a newer Hubbub"):
        Library(library.folders.root)
    assert library.folders.catalog.read_bytes() == before


def test_a_damaged_catalog_is_named(library):
    library.folders.catalog.write_bytes(b"not a database, but long enough to be taken for one" * 9)
    with pytest.raises(HubbubError, match=r"catalog\.sqlite cannot be read"):
        Library(library.folders.root)


def test_a_migration_that_rebuilds_a_table_keeps_the_rows_below_it(study, tmp_path, monkeypatch):
    study.sessions.add(write_recording(tmp_path / "a.wav"), study.families.create("a", "UTC"))
    later = shutil.copytree(format_version.MIGRATIONS, tmp_path / "migrations")
    (later / "versions" / "3_later.py").write_text(LATER_MIGRATION)
    monkeypatch.setattr(format_version, "MIGRATIONS", later)
    for module in format_version, database:
        monkeypatch.setattr(module, "FORMAT_VERSION", 3)

    reopened = Library(library_of(study).folders.root)

    assert reopened.study().sessions.all() == study.sessions.all() != []
    with reopened.database.read() as connection:
        assert connection.exec_driver_sql("SELECT later FROM families").all() == [(None,)]
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
