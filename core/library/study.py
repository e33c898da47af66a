"""The one way to a study's data: an object bound to a user, which checks every read and write."""

from collections.abc import Iterable, Sequence

import polars as pl

from core.data.records import Freeze, Settings
from core.data.sharing import Disclosure
from core.errors import HubbubError
from core.library.access.accounts import Members
from core.library.access.activity import read_activity
from core.library.access.gate import Gate
from core.library.access.permissions import Grant, Permission, User, require_runs_library, study_names
from core.library.catalog import schema
from core.library.catalog.withdrawals import last_withdrawal, withdrawn_models
from core.library.derived.episodes import Episodes
from core.library.derived.flags import refresh_outdated_flags
from core.library.derived.hourly_sums import HourlySums
from core.library.derived.predictions import Predictions
from core.library.derived.results import Results
from core.library.derived.routine_sums import RoutineSums
from core.library.intake.adding import Intake
from core.library.intake.families import Families
from core.library.intake.server_folders import ServerFolders
from core.library.intake.uploads import Uploads
from core.library.jobs import Jobs
from core.library.roster.attributes import Attributes
from core.library.roster.visits import Visits
from core.library.sessions.audio import Audio
from core.library.sessions.editing import Editing
from core.library.sessions.goals import FamilyNotes, Goals
from core.library.sessions.label_imports import LabelImports
from core.library.sessions.labels import Labels
from core.library.sessions.removal import Removal
from core.library.sessions.sessions import Sessions
from core.library.sessions.spans import Spans
from core.library.sessions.switching import Switch
from core.library.sessions.tracks import Tracks
from core.library.views.freezes import Freezes, frozen_gate
from core.library.views.sharing import pseudonyms, shared_gate
from core.models.card import Model, ModelSet
from core.models.registry import Registry


class Study:
    """Only assembles the parts. Each checks access itself, at the gate."""

    def __init__(self, gate: Gate) -> None:
        self._gate, self.id, self.name = gate, gate.id, gate.name
        self.members = Members(gate)
        self.families = Families(gate)
        self.attributes = Attributes(gate)
        self.visits = Visits(gate)
        self.goals = Goals(gate)
        self.family_notes = FamilyNotes(gate)
        self.sessions = Sessions(gate)
        self.results = Results(gate)
        self.hourly_sums = HourlySums(gate)
        self.routine_sums = RoutineSums(gate)
        self.episodes = Episodes(gate)
        self.predictions = Predictions(gate)
        self.spans = Spans(gate)
        self.tracks = Tracks(gate)
        self.audio = Audio(gate)
        self.jobs = Jobs(gate)
        self.intake = Intake(gate)
        self.confined_intake = Intake(gate, confined=True)
        self.uploads = Uploads(gate)
        self.server_folders = ServerFolders(gate)
        self.editing = Editing(gate)
        self.removal = Removal(gate)
        self.labels = Labels(gate)
        self.label_imports = LabelImports(gate)
        self.switch = Switch(gate)
        self.freezes = Freezes(gate)
        self.can, self.require, self.log = gate.can, gate.require, gate.log

    @property
    def grant(self) -> Grant:
        return self._gate.grant

    @property
    def user(self) -> User:
        return self._gate.user

    @property
    def settings(self) -> Settings:
        return self._gate.settings

    @property
    def revision(self) -> int:
        """Rises with every change to the library."""
        return self._gate.snapshot.revision

    @property
    def models(self) -> ModelSet:
        return self._gate.models

    @property
    def registry(self) -> Registry:
        """For training a model, or choosing one."""
        self.require(Permission.TRAIN)
        return self._gate.store.registry

    @property
    def installed_models(self) -> dict[str, Model]:
        self.require(Permission.BROWSE)
        installed = self._gate.store.registry.installed()
        return {name: model for name, model in installed.items() if self._gate.sees_model(model)}

    def holding_models(self, as_in: Settings | None = None) -> Study:
        """For one page, report or export, which a switch of models must not change halfway."""
        return Study(self._gate.holding(as_in or self.settings))

    def frozen(self, name: str) -> Study:
        """As it was when that freeze was made, to read and to export."""
        return Study(frozen_gate(self._gate, name))

    @property
    def freeze(self) -> Freeze | None:
        """The one that it shows, if it came from `frozen`."""
        return self._gate.store.freeze

    def shared(self, attributes: Sequence[str] = (), consent: str | None = None) -> Study:
        """To export for a collaborator. `consent` names its attribute, where that has no usual name."""
        return Study(shared_gate(self._gate, attributes, consent))

    @property
    def disclosure(self) -> Disclosure | None:
        """What it holds and holds back, if it came from `shared`."""
        return self._gate.store.disclosure

    def pseudonyms(self) -> dict[str, str]:
        """What each family is called in a shared export."""
        return pseudonyms(self._gate)

    def withdrawn_models(self, models: Iterable[Model]) -> list[str]:
        self.require(Permission.SUMMARIES)
        return withdrawn_models(self._gate.store.database, models)

    def last_withdrawal(self) -> int:
        self.require(Permission.TRAIN)
        return last_withdrawal(self._gate.store.database)

    def user_studies(self) -> list[str]:
        """The names of all that this user may open."""
        return study_names(self._gate.store.database, self.user)

    def require_runs_library(self) -> None:
        require_runs_library(self._gate.store.database, self.user)

    def activity(self, limit: int | None = None) -> pl.DataFrame:
        self.require(Permission.ADMINISTER)
        with self._gate.store.database.read() as connection:
            return read_activity(connection, self.id, limit)

    def use_models(self, models: ModelSet) -> None:
        """The study switches once they have scored it. Earlier results are kept, for switching back."""
        self.switch.start(models)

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
        refresh_outdated_flags(self._gate)

    def _update(self, action: str, subject: str, **values: object) -> None:
        with self._gate.write(action, subject) as connection:
            connection.execute(schema.studies.update().where(schema.studies.c.id == self.id).values(values))
