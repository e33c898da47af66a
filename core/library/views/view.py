"""What every view has: the library's files, a catalog that cannot be changed, and access as it is now."""

from dataclasses import dataclass

from core.library.access.gate import Gate
from core.library.catalog.database import Database
from core.library.catalog.store import Store


class ViewStore(Store):
    def __init__(self, source: Store) -> None:
        self.folders, self.registry, self.scores = source.folders, source.registry, source.scores
        self._start_caches()  # its own, since the same ids stand for other things here


@dataclass(kw_only=True)
class ViewGate(Gate):
    source: Gate

    @property
    def live(self) -> Gate:
        return self.source.live

    def log(self, action: str, subject: str) -> None:
        freeze = self.store.freeze
        self.live.log(action, f"{subject} (freeze {freeze.name})" if freeze else subject)

    def _check_grant(self, database: Database, revision: int) -> None:
        now = self.live.store.database
        super()._check_grant(now, now.revision)
