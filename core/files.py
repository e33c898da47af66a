"""Writing files so that they are private, and whole or absent."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO


def private_folder(folder: Path) -> Path:
    """Create the folder and any missing parents, for their owner alone."""
    for missing in reversed(list(takewhile(lambda path: not path.is_dir(), [folder, *folder.parents]))):
        missing.mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path` and rename into place, so its presence means "done", even after a power cut."""
    handle, draft = tempfile.mkstemp(dir=private_folder(path.parent), prefix=".", suffix=".draft")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def file_version(path: Path) -> str:
    """Changes whenever the file is written to or replaced."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
