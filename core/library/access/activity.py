"""The log of who listened to, exported, changed or deleted what."""

import re

import polars as pl
import sqlalchemy as sa

from core.library.access.permissions import User
from core.library.catalog import schema

COLUMNS = pl.Schema(
    {"at": pl.Datetime("us", "UTC"), "user": pl.String(), "action": pl.String(), "subject": pl.String()}
)


def record(connection: sa.Connection, user: User, study_id: int | None, action: str, subject: str) -> None:
    entry = {"user": user.name, "study_id": study_id, "action": action, "subject": subject}
    connection.execute(schema.activity.insert(), entry)


def read_activity(connection: sa.Connection, study_id: int | None, limit: int | None) -> pl.DataFrame:
    """Newest first. Without a study: the entries about the library itself, such as sign-ins."""
    log = schema.activity.c
    query = sa.select(*(log[name] for name in COLUMNS)).where(log.study_id == study_id)
    rows = connection.execute(query.order_by(log.id.desc()).limit(limit))
    return pl.DataFrame([tuple(row) for row in rows], schema=COLUMNS, orient="row")


def forget_details(connection: sa.Connection, study_id: int) -> None:
    """After a deletion, the log keeps no start time, time zone, goal or file name of what is gone.

    Entries go by name, so one about something that was renamed loses its details too.
    """
    families, recordings = schema.families.c, schema.recordings.c
    in_families, in_recordings = families.study_id == study_id, recordings.study_id == study_id
    titles = sa.select(families.name + ": " + schema.sessions.c.name).join_from(
        schema.sessions, schema.families
    )
    imports = schema.label_imports.c
    # By action: the entry's pattern, what its `name` must still be among, and what is left otherwise.
    an_import = (
        r"(?!.*, \d+ s to \d+ s$|their last label$)(?P<name>.*)",
        sa.select(imports.name).where(imports.study_id == study_id),
        "a file",
    )
    a_goal = (
        r"(?P<name>.*): (less|more) .* from [-\d]{10}( until [-\d]{10})?",
        sa.select(families.name).where(in_families),
        r"\g<name>",
    )
    rules = {
        **{f"{done} a goal": a_goal for done in ("set", "changed", "ended", "removed")},
        "changed start": (
            r"(?P<name>.*), (None|[-+:. \d]{25,}) to (None|[-+:. \d]{25,})",
            titles.where(in_families),
            r"\g<name>",
        ),
        "edited family": (
            r"(.*, now (?P<name>.*)) in \S+",
            sa.select(families.name).where(in_families),
            r"\1",
        ),
        "relinked audio": (r"(?P<name>.*)", sa.select(recordings.name).where(in_recordings), "a file"),
        "labelled": an_import,
        "removed labels": an_import,
    }
    log = schema.activity.c
    for action, (pattern, names, remainder) in rules.items():
        present = set(connection.scalars(names))
        entries = sa.select(log.id, log.subject).where(log.study_id == study_id, log.action == action)
        for entry_id, subject in connection.execute(entries).all():
            if (match := re.fullmatch(pattern, subject, re.DOTALL)) and match["name"] not in present:
                own = schema.activity.update().where(log.id == entry_id)
                connection.execute(own.values(subject=match.expand(remainder)))
