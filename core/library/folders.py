"""Where a library is, and what lies where in it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Folders:
    root: Path

    @classmethod
    def at(cls, folder: str | Path | None = None) -> Self:
        """The given folder, or HUBBUB_LIBRARY, or the user's data folder."""
        chosen = folder or os.environ.get("HUBBUB_LIBRARY") or platformdirs.user_data_dir("hubbub", False)
        return cls(Path(chosen).expanduser().resolve())

    @property
    def catalog(self) -> Path:
        return self.root / "catalog.sqlite"

    @property
    def audio(self) -> Path:
        """Uploads and the demo. Server files stay where they are."""
        return self.root / "audio"

    @property
    def scores(self) -> Path:
        return self.root / "scores"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def tracks(self) -> Path:
        return self.root / "tracks"

    def track(self, content_hash: str) -> Path:
        return self.tracks / f"{content_hash}.parquet"

    def derived(self, session_id: int) -> Path:
        """Tables that can be rebuilt from the scores at any time."""
        return self.root / "derived" / str(session_id)

    def stored_path(self, path: Path) -> str:
        """For the catalog: relative inside the library, so that the library can be moved."""
        path = path.resolve()
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)
