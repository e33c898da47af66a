"""The catalog's tables. A change here needs a migration in `migrations/`."""

import os
import secrets
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Float, Integer, Text, UniqueConstraint


class UtcTime(sa.TypeDecorator[datetime]):
    """SQLite keeps no zone, so instants are stored in UTC."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        if value and value.tzinfo is None:
            raise ValueError(f"{value} has no time zone")
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class FilePath(sa.TypeDecorator[str]):
    """Stored as the system's bytes, since a file's name need not be valid Unicode."""

    impl = sa.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else os.fsdecode(value)


def now() -> datetime:
    return datetime.now(UTC)


metadata = sa.MetaData()


def _table(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    # Ids are never reused, so that an old link or cached table cannot point at another family.
    return sa.Table(
        name, metadata, Column("id", Integer, primary_key=True), *columns, sqlite_autoincrement=True
    )


def _belongs_to(column: str, table: str) -> Column[int]:
    return Column(
        column, Integer, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, index=True
    )


def _refers_to(column: str, table: str, on_delete: str = "SET NULL") -> Column[int]:
    return Column(column, Integer, sa.ForeignKey(f"{table}.id", ondelete=on_delete), index=True)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


# Since `last_broad`, only jobs have changed, and the families with a session that bears a later revision.
revision = sa.Table("revision", metadata, _required("number", Integer), _required("last_broad", Integer))
THIS_REVISION = sa.select(revision.c.number + 1).scalar_subquery()  # within a write
sa.event.listen(revision, "after_create", sa.DDL("INSERT INTO revision VALUES (0, 0)"))

studies = _table(
    "studies",
    _required("name", Text, unique=True),
    _required("simulated", Boolean, default=False),
    _required("model_names", JSON),  # task -> name
    Column("next_model_names", JSON(none_as_null=True)),  # chosen, and still scoring the study
    _required("daytime_start_hour", Integer, default=7),
    _required("daytime_end_hour", Integer, default=19),
    _required("minimum_hours", Float, default=4.0),
    _required("server_folders", JSON, default=list),  # where the dashboard may add files from
    _required("visit_basis", Text, default="age"),
    _required("visits", JSON, default=list),
    _required("private_attributes", JSON, default=dict),  # name -> whether, where that was chosen
    _required("sharing_key", Text, default=lambda: secrets.token_hex(32)),  # pseudonyms follow from it
)

families = _table(
    "families",
    _belongs_to("study_id", "studies"),
    _required("name", Text),
    _required("timezone", Text),
    _required("attributes", JSON, default=dict),
    _required("visit_attributes", JSON, default=dict),  # by the visit's name
    _required("notes", Text, default=""),
    UniqueConstraint("study_id", "name"),
)

goals = _table(
    "goals",
    _belongs_to("family_id", "families"),
    _required("measure", Text),
    _required("hours", JSON),  # stretches, in minutes from midnight
    _required("start", sa.Date),
    _required("direction", Text),
    Column("target", Float),
    _required("routine", Text),
    _required("plan", Text),
    Column("end", sa.Date),
)

recordings = _table(
    "recordings",
    _belongs_to("study_id", "studies"),
    _required("content_hash", Text),
    _required("name", Text),  # the file's name as its user knows it
    _required("path", FilePath),  # absolute for a server file, otherwise relative to the library
    _required("file_version", Text, default=""),  # of the file when its checksum was taken
    _required("other_version", Text, default=""),  # of a file at its path that proved to be other audio
    _required(
        "sound_print", Text, default="", index=True
    ),  # the prints find copies without reading them whole
    Column("opening_print", Text, index=True),  # empty for audio from format 1, until it is needed
    _required("duration_s", Float),
    _required("notes", JSON, default=list),
    UniqueConstraint("study_id", "content_hash"),
)

sessions = _table(
    "sessions",
    _belongs_to("family_id", "families"),
    _required("name", Text),
    _required("start_source", Text, default="unknown"),
    _required("attributes", JSON, default=dict),
    _required("notes", Text, default=""),
    _required("flags", JSON, default=list),  # what the uploader should look at
    _refers_to("added_by", "users"),
    _required("added_at", UtcTime, default=now),
    _required("revision", Integer, default=0, index=True),
    _required("no_signal", JSON, default=list),  # found with the flags, for what reads no scores
    _required("decision", Text, default="undecided"),
    _required("decision_reason", Text, default=""),
    _required("decided_by", Text, default=""),  # a name, so that it outlives the account
    Column("decided_at", UtcTime),
)

parts = _table(
    "parts",
    _belongs_to("session_id", "sessions"),
    _belongs_to("recording_id", "recordings"),
    _required("position", Integer),
    _required("onset_s", Float, default=0.0),
    Column("offset_s", Float),  # empty: to the end of the file
    Column("start", UtcTime),  # empty: straight after the part before
)

spans = _table(
    "spans",
    _belongs_to("recording_id", "recordings"),
    _required("kind", Text),
    _required("onset_s", Float),
    _required("offset_s", Float),
    _required("note", Text, default=""),
)

# By content alone, so that they outlive the session, the family and the study.
withdrawals = _table(
    "withdrawals",
    _required("content_hash", Text),
    _required("sound_print", Text),
    Column("opening_print", Text),
    _required("onset_s", Float),
    _required("offset_s", Float),
)

# Apart, because a note may name the family, and so must go with it.
withdrawal_notes = _table(
    "withdrawal_notes",
    _belongs_to("withdrawal_id", "withdrawals"),
    _belongs_to("recording_id", "recordings"),
    _required("note", Text),
)

label_imports = _table(
    "label_imports",
    _belongs_to("study_id", "studies"),
    _required("name", Text),
    _required("person", Text),  # a name, so that it outlives the account
    _required("imported_at", UtcTime, default=now),
)

labels = _table(
    "labels",
    _belongs_to("recording_id", "recordings"),
    _required("task", Text),
    _required("label", Text),
    _required("onset_s", Float),
    _required("offset_s", Float),
    _required("coder", Text),
    _required("queue", Text),
    _refers_to("import_id", "label_imports", "CASCADE"),  # empty: from the Review page
    _required("created_at", UtcTime, default=now),
)

tracks = _table(
    "tracks",
    _belongs_to("study_id", "studies"),
    _required("name", Text),
    _required("kind", Text),
    _required("content_hash", Text),  # names its file
    _required("source", Text),
    _required("simulated", Boolean),
    _required("unit", Text),
    _required("states", JSON),
    _required("first_s", Float),
    _required("last_s", Float),
    _required("step_s", Float),
    Column("origin", UtcTime),
    _required("timezone", Text),
    _required("offset_s", Float),
    _required("drift", Float),
    _required("withdrawn", JSON),
)

track_links = _table(
    "track_links",
    _belongs_to("track_id", "tracks"),
    _belongs_to("recording_id", "recordings"),
    _required("onset_s", Float),
    Column("offset_s", Float),  # empty: to the end of the file
    _required("shift_s", Float),
)

freezes = _table(
    "freezes",
    _belongs_to("study_id", "studies"),
    _required("name", Text),
    _required("created_by", Text),
    _required("created_at", UtcTime, default=now),
    _required("hubbub_version", Text),
    _required("sessions", Integer),
    _required("models", JSON),  # name -> the key of its scores
    _required("unscored", JSON),  # recordings' ids
    _required("last_withdrawal", Integer),
    _required("erased", JSON, default=dict),  # how many of each thing, by deletions since
    _required("catalog", sa.LargeBinary),  # see frozen.py
)

jobs = _table(
    "jobs",
    _belongs_to("study_id", "studies"),
    _refers_to("session_id", "sessions", "CASCADE"),
    _refers_to("requested_by", "users"),
    _required("kind", Text),
    _required("settings", JSON, default=dict),
    _required("state", Text, default="waiting", index=True),
    _required("progress", Float, default=0.0),
    _required("message", Text, default=""),
    _required("attempts", Integer, default=0),  # starts since it last made progress
    Column("speed", Float),  # seconds of audio a second
    _required("created_at", UtcTime, default=now),
    Column("started_at", UtcTime),
    Column("finished_at", UtcTime),
)

users = _table(
    "users",
    _required("name", Text, unique=True),
    _required("password_hash", Text),
    _required("runs_library", Boolean, default=False),
)

memberships = _table(
    "memberships",
    _belongs_to("user_id", "users"),
    _belongs_to("study_id", "studies"),
    _required("role", Text),
    _required("may_listen", Boolean, default=False),
    UniqueConstraint("user_id", "study_id"),
)

assignments = _table(
    "assignments",
    _belongs_to("membership_id", "memberships"),
    _belongs_to("family_id", "families"),
)

sign_ins = _table(
    "sign_ins",
    _refers_to("user_id", "users", "CASCADE"),  # empty: the owner, by the link that `serve` prints
    _required("token_hash", Text, unique=True),
    _required("expires_at", UtcTime),
)

# Names rather than ids, so that an entry still reads well after its subject is gone.
activity = _table(
    "activity",
    _required("at", UtcTime, default=now),
    _required("user", Text),
    Column("study_id", Integer, index=True),
    _required("action", Text),
    _required("subject", Text),
)
