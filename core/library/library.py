"""A library is one folder that holds everything. Its data is reached through `Library.study`."""

from contextlib import suppress
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from core.data.names import clean_name
from core.errors import AccessError, HubbubError
from core.library.access.accounts import Accounts
from core.library.access.activity import read_activity, record
from core.library.access.gate import Gate
from core.library.access.permissions import OWNER, User, find_grant, require_runs_library, study_names
from core.library.access.sign_ins import SignIns
from core.library.catalog import schema
from core.library.catalog.store import Store
from core.library.study import Study

DEFAULT_STUDY = "main"


class Library(Store):
    """Whoever holds one is its owner. Give anyone else a `Study`."""

    def __init__(self, folder: str | Path | None = None) -> None:
        """Open the library in `folder` (default: HUBBUB_LIBRARY, or the user's data folder), or start one."""
        super().__init__(folder)
        self.sign_ins = SignIns(self.database)

    def study(self, name: str = DEFAULT_STUDY, user: User = OWNER, *, create: bool = False) -> Study:
        """The default study is created on first use; any other only with `create`."""
        return Study(self.gate(name, user, create=create))

    def gate(self, name: str, user: User = OWNER, *, create: bool = False) -> Gate:
        with self.database.read() as connection:
            study_id = connection.scalar(sa.select(schema.studies.c.id).where(schema.studies.c.name == name))
            grant = None if study_id is None else find_grant(connection, user, study_id)
        if study_id is not None and grant:
            return Gate(self, study_id, name, grant)
        if not user.runs_library:
            raise AccessError(f"You have no access to a study named '{name}'. Ask an admin.")
        if create or name == DEFAULT_STUDY:
            return self.gate(self.create_study(name, user, exist_ok=True).name, user)
        known = ", ".join(self.study_names(user)) or "none yet"
        raise HubbubError(f"There is no study named '{name}'. The studies are: {known}.")

    def study_names(self, user: User = OWNER) -> list[str]:
        return study_names(self.database, user)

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
        return Accounts(self.database, user)

    def activity(self, user: User = OWNER, limit: int | None = None) -> pl.DataFrame:
        """Sign-ins and changes to accounts. Each study has its own log."""
        self.require_runs_library(user)
        with self.database.read() as connection:
            return read_activity(connection, None, limit)

    def require_runs_library(self, user: User) -> None:
        require_runs_library(self.database, user)

    def seal_older_files(self) -> None:
        """Format 1 kept no checksums of scores and cards. This also meets scores that were cut short."""
        with suppress(OSError):  # a full or read-only library is read as it is
            for folder in self.folders.scores.glob("*/"):
                self.scores[folder.name].seal()
            for model in self.registry.installed().values():
                if model.folder.parent == self.registry.folder:
                    model.seal_card()
