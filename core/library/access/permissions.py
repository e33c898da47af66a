"""Who may do what. Every page, route and command gets its answer from here."""

from dataclasses import dataclass
from enum import Enum, StrEnum

import sqlalchemy as sa

from core.data.records import Session
from core.errors import AccessError
from core.library.catalog import schema
from core.library.catalog.database import Database


class Permission(Enum):
    """Each value completes "You may not ..."."""

    SUMMARIES = "read summaries"
    FOLLOW = "keep goals and notes for a family"
    BROWSE = "browse recordings"
    LISTEN = "listen to recordings"
    LABEL = "label recordings"
    ADD = "add recordings"
    EDIT = "change families, or sessions that others added"
    EXPORT = "export data"
    TRAIN = "train models"
    ADMINISTER = "administer this study"


class Role(StrEnum):
    ADMIN = "admin"
    RESEARCHER = "researcher"
    CLINICIAN = "clinician"
    UPLOADER = "uploader"


# Listening comes with no role: consent forms often promise that few people hear anything.
ROLE_PERMISSIONS = {
    Role.ADMIN: frozenset(Permission) - {Permission.LISTEN},
    Role.RESEARCHER: frozenset(Permission) - {Permission.LISTEN, Permission.ADMINISTER},
    Role.CLINICIAN: frozenset({Permission.SUMMARIES, Permission.FOLLOW}),
    Role.UPLOADER: frozenset({Permission.ADD}),
}


@dataclass(frozen=True)
class User:
    id: int | None
    name: str
    runs_library: bool = False  # manages accounts, studies, models and server folders


OWNER = User(None, "owner", runs_library=True)
"""Whoever can read the library's files anyway: commands, Python, and the link that `serve` prints."""


@dataclass(frozen=True)
class Grant:
    """What one user may do in one study."""

    user: User
    role: Role
    may_listen: bool
    assigned_family_ids: frozenset[int] = frozenset()

    def allows(self, permission: Permission) -> bool:
        return (
            self.may_listen if permission is Permission.LISTEN else permission in ROLE_PERMISSIONS[self.role]
        )

    def sees_family(self, family_id: int) -> bool:
        return self.role is not Role.CLINICIAN or family_id in self.assigned_family_ids

    def sees_family_attributes(self) -> bool:
        return self.allows(Permission.SUMMARIES)

    def sees_session(self, session: Session) -> bool:
        if self.role is Role.UPLOADER:
            return session.added_by == self.user.id
        return self.sees_family(session.family.id)

    def may_edit(self, session: Session) -> bool:
        return self.allows(Permission.EDIT) or (self.allows(Permission.ADD) and self.sees_session(session))


def find_user(connection: sa.Connection, user_id: int | None) -> User | None:
    """The account as it is now, if it still exists."""
    if user_id is None:
        return OWNER
    row = connection.execute(schema.users.select().where(schema.users.c.id == user_id)).first()
    return User(row.id, row.name, row.runs_library) if row else None


def find_grant(connection: sa.Connection, asking: User, study_id: int) -> Grant | None:
    if (user := find_user(connection, asking.id)) is None:
        return None
    if user == OWNER:
        return Grant(user, Role.ADMIN, may_listen=True)
    members, assignments = schema.memberships.c, schema.assignments.c
    membership = connection.execute(
        schema.memberships.select().where(members.user_id == user.id, members.study_id == study_id)
    ).first()
    if membership is None:
        return Grant(user, Role.ADMIN, may_listen=False) if user.runs_library else None
    assigned = connection.scalars(
        sa.select(assignments.family_id).where(assignments.membership_id == membership.id)
    )
    return Grant(user, Role(membership.role), membership.may_listen, frozenset(assigned))


def require_runs_library(database: Database, user: User) -> None:
    with database.read() as connection:
        current = find_user(connection, user.id)
    if not (current and current.runs_library):
        raise AccessError("Only someone who runs this library may do that. Ask them.")


def study_names(database: Database, user: User) -> list[str]:
    with database.read() as connection:
        studies = connection.execute(schema.studies.select().order_by("name")).all()
        return [study.name for study in studies if find_grant(connection, user, study.id)]
