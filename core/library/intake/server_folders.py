"""The folders of the server that a study may take recordings from. Nothing outside them can be named."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.audio.discover import find_audio, is_audio_name, is_clutter, natural_key
from core.errors import AccessError, HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission, require_runs_library
from core.library.catalog import schema


@dataclass
class ServerFolders:
    _gate: Gate

    def allowed(self) -> list[Path]:
        self._gate.require(Permission.ADD)
        return [Path(folder) for folder in self._gate.settings.server_folders]

    def allow(self, folder: Path) -> Path:
        require_runs_library(self._gate.store.database, self._gate.user)
        folder = _real(folder.expanduser())
        if not os.path.isdir(folder):  # noqa: PTH112 - also False where it may not be read
            raise HubbubError(f"There is no folder {folder} on the server. Give its full path.")
        if folder.is_relative_to(self._gate.store.folders.root):
            raise HubbubError("The library's own folder cannot be allowed. Keep recordings in another one.")
        self._store("allowed folder", folder, sorted({*self.allowed(), folder}))
        return folder

    def disallow(self, folder: Path) -> None:
        """Sessions already added from it stay."""
        require_runs_library(self._gate.store.database, self._gate.user)
        allowed, folder = self.allowed(), folder if folder in self.allowed() else _real(folder.expanduser())
        if folder not in allowed:
            raise HubbubError(f"{folder} is not among the allowed folders.")
        self._store("disallowed folder", folder, [other for other in allowed if other != folder])

    def check(self, path: Path) -> None:
        """Links are followed first, and the answer does not tell whether the path exists."""
        if not self._is_inside(path, self.allowed()):
            raise AccessError(
                f"{path.name} is outside the folders that an admin allowed. Ask them to allow it."
            )

    def browse(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """The folders and the audio files directly in it."""
        self.check(folder)
        allowed = self.allowed()
        try:
            paths = sorted((path for path in folder.iterdir() if not is_clutter(path.name)), key=natural_key)
        except OSError as error:
            raise HubbubError(f"{folder} cannot be read ({error.strerror}). Check its drive.") from error
        paths = [path for path in paths if self._is_inside(path, allowed)]
        return list(filter(os.path.isdir, paths)), [path for path in paths if is_audio_name(path.name)]

    def audio_under(self, folder: Path) -> list[Path]:
        self.check(folder)
        allowed = self.allowed()
        return [path for path in find_audio([folder]) if self._is_inside(path, allowed)]

    def _is_inside(self, path: Path, allowed: list[Path]) -> bool:
        with suppress(OSError, ValueError):
            real = _real(path)
            # The library holds other studies' uploads, even when it lies in an allowed folder.
            return any(map(real.is_relative_to, allowed)) and not _is_under(
                real, self._gate.store.folders.root
            )
        return False

    def _store(self, action: str, folder: Path, allowed: list[Path]) -> None:
        own = schema.studies.c.id == self._gate.id
        with self._gate.write(action, str(folder)) as connection:
            connection.execute(
                schema.studies.update().where(own).values(server_folders=list(map(str, allowed)))
            )


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_under(path: Path, folder: Path) -> bool:
    """Letter case is ignored, as macOS would open the folder under any spelling."""
    return Path(str(path).casefold()).is_relative_to(str(folder).casefold())
