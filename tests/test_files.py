import stat
from pathlib import Path

import pytest

from core.files import private_folder


def test_every_new_folder_is_private(tmp_path):
    folder = private_folder(tmp_path / "outer" / "inner")

    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder.parent, folder)] == [0o700, 0o700]


def test_a_drive_that_is_not_there_is_an_ordinary_error(tmp_path, monkeypatch):
    """On Windows the root of an unplugged drive is no folder, and is its own parent."""

    def refuse(path, **_):
        raise FileNotFoundError(2, "The system cannot find the path specified", str(path))

    with monkeypatch.context() as unplugged:
        unplugged.setattr(Path, "is_dir", lambda _: False)
        unplugged.setattr(Path, "mkdir", refuse)
        with pytest.raises(FileNotFoundError):
            private_folder(tmp_path / "library")
