"""A library is one folder that holds everything. Its data is reached through `Library.study`."""

import threading
from contextlib import suppress
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from core.errors import AccessError, HubbubError
from core.files import private_folder
from core.library import schema
from core.library.access import OWNER, User, find_grant, find_user
from core.library.accounts import Accounts
from core.library.activity import read_activity, record
from core.library.database import Database
from core.library.faults import unless_unwritable
from core.library.folders import Folders
from core.library.names import clean_name
from core.library.recording_files import complete_prints
from core.library.sign_ins import SignIns
from core.library.snapshot import Snapshot, read_snapshot
from core.library.study import Study
from core.models.registry import Registry
from core.scoring.cache import ScoreCache

DEFAULT_STUDY = "main"


class Library:
    def __init__(self, folder: str | Path | None = None) -> None:
        """Open the library in `folder` (default: HUBBUB_LIBRARY, or the user's data folder), or start one."""
        self.folders = Folders.at(folder)
        private_folder(self.folders.root)
        with suppress(OSError):  # a disk may be read-only, or have no modes
            self.folders.root.chmod(self.folders.root.stat().st_mode & 0o700)
        self.database = Database(self.folders.catalog)
        self.registry = Registry(self.folders.models)
        self.scores = ScoreCache(self.folders.scores)
        self.sign_ins = SignIns(self.database)
        self._snapshots: dict[int, Snapshot] = {}
        self._reading = threading.Lock()
        with unless_unwritable():
            complete_prints(self.database)

    def study(self, name: str = DEFAULT_STUDY, user: User = OWNER, *, create: bool = False) -> Study:
        """The default study is created on first use; any other only with `create`."""
        with self.database.read() as connection:
            study_id = connection.scalar(sa.select(schema.studies.c.id).where(schema.studies.c.name == name))
            grant = None if study_id is None else find_grant(connection, user, study_id)
        if study_id is not None and grant:
            return Study(self, study_id, name, grant)
        if not user.runs_library:
            raise AccessError(f"You have no access to a study named '{name}'. Ask an admin.")
        if create or name == DEFAULT_STUDY:
            return self.create_study(name, user, exist_ok=True)
        known = ", ".join(self.study_names(user)) or "none yet"
        raise HubbubError(f"There is no study named '{name}'. The studies are: {known}.")

    def study_names(self, user: User = OWNER) -> list[str]:
        with self.database.read() as connection:
            studies = connection.execute(schema.studies.select().order_by("name")).all()
            return [study.name for study in studies if find_grant(connection, user, study.id)]

    def create_study(
        self,
        name: str,
        user: User = OWNER,
        *,
        models: str = "builtin",
        simulated: bool = False,
        exist_ok: bool = False,
    ) -> Study:
        self.require_runs_library(user)
        name, model_names = clean_name(name, "study"), self.registry.model_set(models).names
        with self.database.write() as connection:
            if not connection.scalar(sa.select(schema.studies.c.id).where(schema.studies.c.name == name)):
                insert = schema.studies.insert().values(
                    name=name, simulated=simulated, model_names=model_names
                )
                record(connection, user, connection.execute(insert).lastrowid, "created study", name)
            elif not exist_ok:
                raise HubbubError(f"There is already a study named '{name}'. Choose another name.")
        return self.study(name, user)

    def accounts(self, user: User = OWNER) -> Accounts:
        return Accounts(self, user)

    def activity(self, user: User = OWNER, limit: int | None = None) -> pl.DataFrame:
        """Sign-ins and changes to accounts. Each study has its own log."""
        self.require_runs_library(user)
        with self.database.read() as connection:
            return read_activity(connection, None, limit)

    def require_runs_library(self, user: User) -> None:
        with self.database.read() as connection:
            current = find_user(connection, user.id)
        if not (current and current.runs_library):
            raise AccessError("Only someone who runs this library may do that. Ask them.")

    def seal_older_files(self) -> None:
        """Format 1 kept no checksums of scores and cards. This also meets scores that were cut short."""
        with suppress(OSError):  # a full or read-only library is read as it is
            for folder in self.folders.scores.glob("*/"):
                self.scores[folder.name].seal()
            for model in self.registry.installed().values():
                if model.folder.parent == self.registry.folder:
                    model.seal_card()

    def snapshot(self, study_id: int) -> Snapshot:
        """Unfiltered: for `Study` alone, which shows each user their share of it."""
        with self._reading:
            known = self._snapshots.get(study_id)
            if known is None or known.revision != self.database.revision:
                with self.database.read() as connection:
                    known = self._snapshots[study_id] = read_snapshot(
                        connection, study_id, self.folders.root, known
                    )
            return known
