"""One user's way into one study. Every part of a `Study` asks it first, and keeps it to itself."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import sqlalchemy as sa

from core.data.records import Family, Session, Settings
from core.errors import AccessError
from core.library.access.activity import record
from core.library.access.permissions import Grant, Permission, User, find_grant
from core.library.catalog.database import Database
from core.library.catalog.snapshot import Snapshot
from core.library.catalog.store import Store
from core.models.card import Model, ModelSet


@dataclass
class Gate:
    """A change of access takes effect at once, even on an object kept from before."""

    store: Store
    id: int
    name: str
    grant: Grant
    _checked_revision: int | None = None
    _held: Settings | None = None

    @property
    def user(self) -> User:
        return self.grant.user

    @property
    def live(self) -> Gate:
        """Into the study as it is, where this one leads to a view of it."""
        return self

    @property
    def snapshot(self) -> Snapshot:
        """With every family."""
        snapshot = self.store.snapshot(self.id)
        self._check_grant(self.store.database, snapshot.revision)
        return snapshot

    @property
    def settings(self) -> Settings:
        now, held = self.snapshot.settings, self._held
        return (
            replace(now, model_names=held.model_names, next_model_names=held.next_model_names)
            if held
            else now
        )

    @property
    def models(self) -> ModelSet:
        return self.store.registry.model_set(**self.settings.model_names)

    def holding(self, settings: Settings | None) -> Gate:
        """One that keeps to the models of `settings`, or with None follows the catalog."""
        return self if settings is self._held else replace(self, _held=settings)

    def sees_model(self, model: Model) -> bool:
        """One trained in another study is hidden, unless someone who runs the library chooses it here."""
        if model.card.study_id in (None, self.id) or self.user.runs_library:
            return True
        return model.name in (*self.settings.model_names.values(), *self.settings.chosen_model_names.values())

    def can(self, permission: Permission) -> bool:
        return self.grant.allows(permission)

    def require(self, permission: Permission) -> None:
        self._check_grant(self.store.database, self.store.database.revision)
        if not self.can(permission):
            is_admin = self.can(Permission.ADMINISTER)
            advice = "Allow it on the People page" if is_admin else "Ask an admin of the study"
            raise AccessError(f"You may not {permission.value}. {advice}.")

    def sessions(self, family: Family | None = None) -> list[Session]:
        """Those that this user may see, by family, then by start."""
        return [
            session
            for session in self.snapshot.sessions.values()
            if self.grant.sees_session(session) and (family is None or session.family.id == family.id)
        ]

    def session(self, session_id: int) -> Session:
        return self.by_ids([session_id])[0]

    def current(self, sessions: Iterable[Session]) -> list[Session]:
        """As the catalog has them now: a value kept from earlier may lack a later withdrawal."""
        return self.by_ids(session.id for session in sessions)

    def by_ids(self, ids: Iterable[int]) -> list[Session]:
        known, sessions = self.snapshot.sessions, []
        for session_id in ids:
            # One answer for "not yours" and "not there", so that asking reveals nothing.
            if session_id not in known or not self.grant.sees_session(known[session_id]):
                raise AccessError("There is no such session for you in this study.")
            sessions.append(known[session_id])
        return sessions

    def editable(self, session: Session) -> Session:
        """As it is now, if this user may change it."""
        session = self.session(session.id)
        if not self.grant.may_edit(session):
            raise AccessError("You may not change this session. Ask an admin of the study.")
        return session

    @contextmanager
    def write(
        self, action: str, subject: str, *, revise: bool = True, narrow: bool = False
    ) -> Iterator[sa.Connection]:
        """A change and its log entry, in one transaction. Check access first."""
        with self.store.database.write(revise=revise, narrow=narrow) as connection:
            yield connection
            record(connection, self.user, self.id, action, subject)

    def log(self, action: str, subject: str) -> None:
        with self.write(action, subject, revise=False):
            pass

    def _check_grant(self, database: Database, revision: int) -> None:
        if revision != self._checked_revision:
            with database.read() as connection:
                grant = find_grant(connection, self.user, self.id)
            if grant is None:
                raise AccessError("You no longer have access to this study. Ask an admin.")
            self.grant, self._checked_revision = grant, revision
