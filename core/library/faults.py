"""Tells a fault of the disk or the catalog by its error's code, and puts it into words."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from core.errors import HubbubError

# SQLite reports a quota or a limit on file size as a failed write.
_FULL = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, "SQLITE_FULL", "SQLITE_IOERR_WRITE"}
_READ_ONLY = {errno.EROFS, "SQLITE_READONLY", "SQLITE_CANTOPEN"}
_DAMAGED = {"SQLITE_CORRUPT", "SQLITE_NOTADB"}


def is_disk_full(error: BaseException) -> bool:
    return not _FULL.isdisjoint(_codes(error))


def is_unwritable(error: BaseException) -> bool:
    return not (_FULL | _READ_ONLY).isdisjoint(_codes(error))


@contextmanager
def unless_unwritable() -> Iterator[None]:
    """For a write that can wait, and must not stand in the way of reading."""
    try:
        yield
    except Exception as error:
        if not is_unwritable(error):
            raise


def fault_in_words(error: BaseException) -> str | None:
    """What to tell the user. None for an error that nobody foresaw."""
    if isinstance(error, HubbubError):
        return str(error)
    codes = set(_codes(error))
    if codes & _FULL:
        return "The disk is full. Free some space, then try again. What was stored before is safe."
    if errno.EROFS in codes:
        return "The disk is read-only, so nothing can be stored on it. Choose a folder on another disk."
    if codes & _READ_ONLY:
        return (
            "The library is read-only, and this needs to change it or add to its log. Allow writing to its "
            "folder, or make a copy with `hubbub backup` and use that."
        )
    if codes & _DAMAGED:
        return "The library's catalog.sqlite is damaged. Restore the library from a backup."
    if "SQLITE_IOERR" in codes:
        return "The library's disk could not be read or written. Check it, then run `hubbub check`."
    return None


def _codes(error: BaseException | None) -> Iterator[int | str]:
    while error:
        if isinstance(error, OSError) and error.errno:
            yield error.errno
        if name := getattr(error, "sqlite_errorname", None):
            yield name
            yield "_".join(name.split("_")[:2])  # without the detail, as in SQLITE_READONLY_DIRECTORY
        error = error.__cause__ or error.__context__
