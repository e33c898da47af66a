"""The one way to a study's data: an object bound to a user, which checks every read and write."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl
import sqlalchemy as sa

from core.errors import AccessError, HubbubError
from core.library import schema
from core.library.access import Grant, Permission, User, find_grant
from core.library.accounts import Members
from core.library.activity import read_activity, record
from core.library.audio import Audio
from core.library.families import Families
from core.library.hours import Hours
from core.library.intake.adding import Intake
from core.library.intake.server_folders import ServerFolders
from core.library.intake.uploads import Uploads
from core.library.jobs import Jobs
from core.library.labels import Labels
from core.library.mending import Mending
from core.library.quality import refresh_outdated_flags
from core.library.records import Session, Settings
from core.library.removal import Removal
from core.library.results import Results
from core.library.sessions import Sessions
from core.library.snapshot import Snapshot
from core.library.spans import Spans
from core.library.withdrawals import refuse_withdrawn_models
from core.models.card import Model, ModelSet

if TYPE_CHECKING:
    from core.library.library import Library


@dataclass
class Study:
    """A change of access takes effect at once, even on an object kept from before."""

    library: "Library"
    id: int
    name: str
    grant: Grant

    def __post_init__(self) -> None:
        self._checked_revision: int | None = None
        self.members = Members(self)
        self.families = Families(self)
        self.sessions = Sessions(self)
        self.results = Results(self)
        self.hours = Hours(self)
        self.spans = Spans(self)
        self.audio = Audio(self)
        self.jobs = Jobs(self)
        self.intake = Intake(self)
        self.uploads = Uploads(self)
        self.server_folders = ServerFolders(self)
        self.mending = Mending(self)
        self.removal = Removal(self)
        self.labels = Labels(self)

    @property
    def user(self) -> User:
        return self.grant.user

    @property
    def snapshot(self) -> Snapshot:
        """Unfiltered: for the parts of this object alone."""
        snapshot = self.library.snapshot(self.id)
        self._check_grant(snapshot.revision)
        return snapshot

    @property
    def settings(self) -> Settings:
        return self.snapshot.settings

    @property
    def models(self) -> ModelSet:
        return self.library.registry.model_set(**self.settings.model_names)

    @property
    def installed_models(self) -> dict[str, Model]:
        """One trained in another study is hidden, unless someone who runs the library chooses it here."""
        in_use = self.settings.model_names.values()
        return {
            name: model
            for name, model in self.library.registry.installed().items()
            if model.card.study_id in (None, self.id) or name in in_use or self.user.runs_library
        }

    @property
    def cache_key(self) -> tuple[str, int, Grant, int]:
        """Key anything cached from this study by it: it changes with the user, their access and the data."""
        return str(self.library.folders.root), self.id, self.grant, self.library.database.revision

    def can(self, permission: Permission) -> bool:
        return self.grant.allows(permission)

    def require(self, permission: Permission, *sessions: Session) -> None:
        """Also refuses a session that this user may not see, or that is another study's."""
        self._check_grant(self.library.database.revision)
        if not self.can(permission):
            is_admin = self.can(Permission.ADMINISTER)
            advice = "Allow it on the People page" if is_admin else "Ask an admin of the study"
            raise AccessError(f"You may not {permission.value}. {advice}.")
        if sessions:
            self.sessions.current(sessions)

    @contextmanager
    def write(
        self, action: str, subject: str, *, revise: bool = True, narrow: bool = False
    ) -> Iterator[sa.Connection]:
        """A change and its log entry, in one transaction. Check access first."""
        with self.library.database.write(revise=revise, narrow=narrow) as connection:
            yield connection
            record(connection, self.user, self.id, action, subject)

    def log(self, action: str, subject: str) -> None:
        """Note something that changes no data, such as listening or exporting."""
        with self.library.database.write(revise=False) as connection:
            record(connection, self.user, self.id, action, subject)

    def activity(self, limit: int | None = None) -> pl.DataFrame:
        self.require(Permission.ADMINISTER)
        with self.library.database.read() as connection:
            return read_activity(connection, self.id, limit)

    def use_models(self, models: ModelSet) -> None:
        """Earlier results are kept, so switching back is instant."""
        self.require(Permission.ADMINISTER)
        if not self.installed_models.keys() >= set(models.names.values()):
            raise AccessError("There is no such model for you in this study.")
        jobs, earlier = schema.jobs.c, self.settings.model_names
        newly_chosen = [model for model in models.models if model.name not in earlier.values()]
        refuse_withdrawn_models(self.library.database, newly_chosen)
        self._update("chose models", ", ".join(models.names.values()), model_names=models.names)
        if earlier != models.names:  # or days of work for a slow model would stay ahead in the queue
            unwanted = (jobs.study_id == self.id, jobs.kind == "score", jobs.settings == earlier)
            with self.library.database.write() as connection:
                connection.execute(schema.jobs.delete().where(*unwanted))
        self.jobs.queue_scoring(self.sessions.all(), models)

    def set_daytime(self, start_hour: int, end_hour: int, minimum_hours: float) -> None:
        self.require(Permission.ADMINISTER)
        if not 0 <= start_hour < end_hour <= 24 or not 0 <= minimum_hours <= end_hour - start_hour:
            raise HubbubError(
                "Daytime must end after it starts, and be at least as long as the minimum hours."
            )
        self._update(
            "set daytime",
            f"{start_hour}:00 to {end_hour}:00, at least {minimum_hours:g} h",
            daytime_start_hour=start_hour,
            daytime_end_hour=end_hour,
            minimum_hours=minimum_hours,
        )
        refresh_outdated_flags(self)

    def _check_grant(self, revision: int) -> None:
        if revision != self._checked_revision:
            with self.library.database.read() as connection:
                grant = find_grant(connection, self.user, self.id)
            if grant is None:
                raise AccessError("You no longer have access to this study. Ask an admin.")
            self.grant, self._checked_revision = grant, revision

    def _update(self, action: str, subject: str, **values: object) -> None:
        with self.write(action, subject) as connection:
            connection.execute(schema.studies.update().where(schema.studies.c.id == self.id).values(values))
