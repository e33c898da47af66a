"""A library records its format version. An older one is migrated on opening, and a newer one refused."""

from pathlib import Path

import sqlalchemy as sa

from core.errors import HubbubError
from core.library.catalog import schema

FORMAT_VERSION = 2  # the number of the last script in migrations/versions
MIGRATIONS = Path(__file__).with_name("migrations")

_stamp = sa.Table("alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True))


def stored_version(connection: sa.Connection, path: Path) -> int | None:
    """None for a catalog that is still empty."""
    if not sa.inspect(connection).has_table(_stamp.name):
        return None
    version = str(connection.scalar(_stamp.select()))
    if not version.isdecimal() or int(version) > FORMAT_VERSION:
        raise HubbubError(
            f"The library in {path.parent} has format {version}, from a newer Hubbub; this one reads up to "
            f"format {FORMAT_VERSION}. Nothing was changed. Upgrade Hubbub to open it."
        )
    return int(version)


def bring_up_to_date(connection: sa.Connection, path: Path) -> None:
    """Within the caller's transaction, so that a failure changes nothing."""
    if stored_version(connection, path) is None:  # the same as running every migration, and quicker
        schema.metadata.create_all(connection)
        _stamp.create(connection)
        connection.execute(_stamp.insert().values(version_num=str(FORMAT_VERSION)))
    else:
        migrate(connection)


def migrate(connection: sa.Connection) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, str(FORMAT_VERSION))
