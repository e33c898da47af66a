"""A team's accounts, and each person's role in a study."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sa
from argon2 import PasswordHasher

from core.data.names import clean_name
from core.errors import AccessError, HubbubError
from core.library.access.activity import record
from core.library.access.gate import Gate
from core.library.access.permissions import (
    OWNER,
    Grant,
    Permission,
    Role,
    User,
    find_grant,
    find_user,
    require_runs_library,
)
from core.library.catalog import schema
from core.library.catalog.database import Database

MIN_PASSWORD_LENGTH, MAX_PASSWORD_LENGTH = 10, 1000
password_hasher = PasswordHasher()


def account_name(typed: str) -> str:
    """Letter case does not matter."""
    return clean_name(typed, "account").casefold()


def has_accounts(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(schema.users.c.id).limit(1)) is not None


@dataclass
class Accounts:
    """Managed by those who run the library. `actor` is who asks."""

    _database: Database
    actor: User

    def all(self) -> list[User]:
        require_runs_library(self._database, self.actor)
        rows = self._database.rows(schema.users.select().order_by("name"))
        return [User(row.id, row.name, row.runs_library) for row in rows]

    def add(self, name: str, password: str | None, *, runs_library: bool = False) -> User:
        """The first account always runs the library, because the owner's link stops working with it.

        One without a password gets one that nobody knows, and so signs in only at a proxy.
        """
        require_runs_library(self._database, self.actor)
        password = secrets.token_urlsafe(32) if password is None else password
        name, password_hash = account_name(name), _hashed(password)
        with self._database.write() as connection:
            if name == "owner" or connection.scalar(schema.users.select().where(schema.users.c.name == name)):
                raise HubbubError(f"The name '{name}' is taken. Choose another.")
            runs_library = runs_library or not has_accounts(connection)
            account = {"name": name, "password_hash": password_hash, "runs_library": runs_library}
            user_id = connection.execute(schema.users.insert(), account).lastrowid
            record(connection, self.actor, None, "added account", name)
        return User(user_id, name, runs_library)

    def set_password(self, name: str, password: str) -> None:
        """Anyone may change their own. It signs that person out everywhere."""
        if account_name(name) != self.actor.name:
            require_runs_library(self._database, self.actor)
        password_hash = _hashed(password)
        with self._database.write() as connection:
            user = _named(connection, name)
            connection.execute(_update(user).values(password_hash=password_hash))
            connection.execute(schema.sign_ins.delete().where(schema.sign_ins.c.user_id == user.id))
            record(connection, self.actor, None, "changed password", user.name)

    def set_runs_library(self, name: str, runs_library: bool) -> None:
        require_runs_library(self._database, self.actor)
        with self._database.write() as connection, _keeping_admins(connection, self.actor):
            user = _named(connection, name)
            connection.execute(_update(user).values(runs_library=runs_library))
            _require_someone_in_charge(connection)
            action = "made library admin" if runs_library else "unmade library admin"
            record(connection, self.actor, None, action, user.name)

    def remove(self, name: str) -> None:
        """Their sign-ins end at once. Their sessions, labels and log entries stay."""
        require_runs_library(self._database, self.actor)
        with self._database.write() as connection, _keeping_admins(connection, self.actor):
            user = _named(connection, name)
            connection.execute(schema.users.delete().where(schema.users.c.id == user.id))
            _require_someone_in_charge(connection)
            record(connection, self.actor, None, "removed account", user.name)


@dataclass
class Members:
    """Who has which role in a study. Managed by its admins."""

    _gate: Gate

    def all(self) -> list[Grant]:
        self._gate.require(Permission.ADMINISTER)
        with self._gate.store.database.read() as connection:
            ids = connection.scalars(sa.select(schema.users.c.id).order_by(schema.users.c.name)).all()
            users = filter(None, (find_user(connection, user_id) for user_id in ids))
            return list(filter(None, (find_grant(connection, user, self._gate.id) for user in users)))

    def set(self, name: str, role: Role, *, may_listen: bool = False, families: Sequence[str] = ()) -> None:
        """Replaces the person's access to this study. `families` are the ones that a clinician sees."""
        self._gate.require(Permission.ADMINISTER)
        known = {family.name: family for family in self._gate.snapshot.families.values()}
        if unknown := [family for family in families if family not in known]:
            raise AccessError(f"There is no family '{unknown[0]}' for you in this study.")
        assigned = [known[family] for family in dict.fromkeys(families)]
        if assigned and role is not Role.CLINICIAN:
            raise HubbubError(
                f"Only clinicians are assigned families; the role '{role}' is not limited by them."
            )
        details = [role, "may listen" if may_listen else "may not listen", *(one.name for one in assigned)]
        with self._write("gave access", f"{account_name(name)}: {', '.join(details)}") as connection:
            user = self._without_access(connection, name)
            membership = {
                "user_id": user.id,
                "study_id": self._gate.id,
                "role": role,
                "may_listen": may_listen,
            }
            membership_id = connection.execute(schema.memberships.insert(), membership).lastrowid
            for family in assigned:
                connection.execute(
                    schema.assignments.insert().values(membership_id=membership_id, family_id=family.id)
                )

    def remove(self, name: str) -> None:
        self._gate.require(Permission.ADMINISTER)
        with self._write("took access away", account_name(name)) as connection:
            if self._without_access(connection, name).runs_library:
                raise HubbubError(
                    f"'{name}' runs the library, and so has access to every study. Change that first."
                )

    @contextmanager
    def _write(self, action: str, subject: str) -> Iterator[sa.Connection]:
        with self._gate.write(action, subject) as connection, _keeping_admins(connection, self._gate.user):
            yield connection

    def _without_access(self, connection: sa.Connection, name: str) -> User:
        user, members = _named(connection, name), schema.memberships.c
        connection.execute(
            schema.memberships.delete().where(members.user_id == user.id, members.study_id == self._gate.id)
        )
        return user


def _named(connection: sa.Connection, name: str) -> User:
    row = connection.execute(schema.users.select().where(schema.users.c.name == account_name(name))).first()
    if row is None:
        raise HubbubError(f"There is no account named '{name}'. Whoever runs the library can add it.")
    return User(row.id, row.name, row.runs_library)


def _update(user: User) -> sa.Update:
    return schema.users.update().where(schema.users.c.id == user.id)


def _hashed(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise HubbubError(
            f"A password has {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters. "
            "A few words make a good one."
        )
    return password_hasher.hash(password)


def _require_someone_in_charge(connection: sa.Connection) -> None:
    in_charge = connection.scalar(schema.users.select().where(schema.users.c.runs_library))
    if has_accounts(connection) and not in_charge:
        raise HubbubError("Someone must run the library. Give that to another account first.")


@contextmanager
def _keeping_admins(connection: sa.Connection, actor: User) -> Iterator[None]:
    """Refuses a change that takes a study's last admin. The owner can undo one, and so may make it."""
    before = _studies_with_admin(connection)
    yield
    if actor != OWNER and (orphaned := before - _studies_with_admin(connection)):
        raise HubbubError(
            f"The study '{min(orphaned)}' would have no admin left. Make someone else its admin first."
        )


def _studies_with_admin(connection: sa.Connection) -> set[str]:
    users, studies, members = schema.users, schema.studies, schema.memberships
    is_theirs = sa.and_(members.c.user_id == users.c.id, members.c.study_id == studies.c.id)
    everyone = studies.join(users, sa.true()).outerjoin(members, is_theirs)
    is_admin = (members.c.role == Role.ADMIN) | (members.c.role.is_(None) & users.c.runs_library)
    return set(connection.scalars(sa.select(studies.c.name).select_from(everyone).where(is_admin)))
