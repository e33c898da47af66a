"""Everything that a library holds, with no check of who asks."""

import threading
from contextlib import suppress
from pathlib import Path

from core.data.records import Freeze
from core.data.sharing import Disclosure
from core.files import private_folder
from core.library.cache import Cache
from core.library.catalog.database import Database
from core.library.catalog.recording_files import complete_prints
from core.library.catalog.snapshot import Snapshot, read_snapshot
from core.library.faults import unless_unwritable
from core.library.folders import Folders
from core.models.registry import Registry
from core.scoring.cache import ScoreCache

KEPT_TABLES = 10_000
KEPT_COURSES = 4  # sessions; a fast signal takes some 20 MB a day
KEPT_SEGMENTS = 150_000  # about nine whole days, in some 100 MB


class Store:
    disclosure: Disclosure | None = None  # of a view that is for sharing

    def __init__(self, folder: str | Path | None) -> None:
        self.folders = Folders.at(folder)
        private_folder(self.folders.root)
        with suppress(OSError):  # a disk may be read-only, or have no modes
            self.folders.root.chmod(self.folders.root.stat().st_mode & 0o700)
        self.database = Database(self.folders.catalog)
        self.registry = Registry(self.folders.models)
        self.scores = ScoreCache(self.folders.scores)
        self._start_caches()
        with unless_unwritable():
            complete_prints(self.database)

    def _start_caches(self) -> None:
        self.cache = Cache(KEPT_TABLES)
        self.timelines = Cache(KEPT_SEGMENTS, lambda kept: min(len(kept.segments) + 1000, KEPT_SEGMENTS))
        self.courses = Cache(KEPT_COURSES)
        self._reading = threading.Lock()

    @property
    def freeze(self) -> Freeze | None:
        """The one that it shows, in place of the library as it is."""
        return None

    def snapshot(self, study_id: int) -> Snapshot:
        def read() -> Snapshot:
            with self.database.read() as connection:
                return read_snapshot(connection, study_id, self.folders.root, self.cache.last(name))

        name = "snapshot", study_id
        with self._reading:
            return self.cache.get(name, self.database.revision, read)
