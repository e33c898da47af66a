"""Adding models to a library and removing them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from core.audio.chunk import Samples
from core.errors import HubbubError
from core.library.access.activity import record
from core.library.access.permissions import OWNER, User
from core.library.catalog import schema
from core.library.catalog.frozen import stored_freezes
from core.library.library import Library
from core.models.card import Model
from core.models.install import uninstall
from core.models.published.catalog import import_published
from core.models.published.fetch import Offer, fetch, offer
from core.progress import StepProgress, no_steps


@dataclass(frozen=True)
class ModelStore:
    """Models serve every study, so only someone who runs the library may change them."""

    library: Library
    demo_sounds: Callable[[], Samples]
    user: User = OWNER

    def offer(self, name: str) -> Offer:
        self.library.require_runs_library(self.user)
        return offer(name)

    def fetch(
        self, accepted: Offer, *, keep_downloads: bool = False, progress: StepProgress = no_steps
    ) -> Model:
        self.library.require_runs_library(self.user)
        registry = self.library.registry
        model = fetch(registry, accepted, self.demo_sounds, keep_downloads=keep_downloads, progress=progress)
        self._log("fetched model", model.name)
        return model

    def import_files(
        self,
        kind: str,
        weights: Path,
        scaler: Path | None = None,
        name: str | None = None,
        *,
        replace: bool = False,
        progress: StepProgress = no_steps,
    ) -> Model:
        self.library.require_runs_library(self.user)
        if replace:
            self._require_unused(name or kind)
        model = import_published(
            self.library.registry,
            kind,
            weights,
            scaler,
            demo_sounds=self.demo_sounds,
            name=name,
            replace=replace,
            progress=progress,
        )
        self._log("imported model", model.name)
        return model

    def remove(self, name: str) -> None:
        """Its results stay in the cache, and return if the same weights are installed again."""
        self.library.require_runs_library(self.user)
        self._require_unused(name)
        uninstall(self.library.registry, name)
        self._log("removed model", name)

    def _require_unused(self, name: str) -> None:
        users = [
            row.name
            for row in self.library.database.rows(schema.studies.select())
            if name.lower()
            in map(str.lower, [*row.model_names.values(), *(row.next_model_names or {}).values()])
        ]
        if users:
            raise HubbubError(f"'{name}' is in use by: {', '.join(users)}. Choose another model there first.")
        with self.library.database.read() as connection:
            freezes = [
                row.name for row in stored_freezes(connection) if name.lower() in map(str.lower, row.models)
            ]
        if freezes:
            raise HubbubError(f"'{name}' is needed by a freeze: {', '.join(freezes)}. Remove that first.")

    def _log(self, action: str, name: str) -> None:
        with self.library.database.write() as connection:
            record(connection, self.user, None, action, name)
