"""A copy of a library, made while it is in use. The copy is itself a library."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from core.errors import HubbubError
from core.files import private_folder, replacing
from core.library.library import Library
from core.library.upkeep.check import check
from core.progress import Progress, no_progress


def back_up(
    library: Library,
    target: Path,
    *,
    with_audio: bool = True,
    progress: Progress = no_progress,
) -> list[str]:
    """`target` appears only once it is complete. Server files are not copied.

    A damaged catalog is refused. Other damage is copied with the rest, and returned in words.

    The catalog goes first. Other files are whole before it names them and never change, so the copy holds
    all that its catalog needs, except what is deleted meanwhile.
    """
    target = target.expanduser().resolve()
    if target.is_relative_to(library.folders.root):
        raise HubbubError(
            f"{target} is inside the library. Choose a folder elsewhere, best on another drive."
        )
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise HubbubError(f"{target} is not empty. Choose a new folder, so that no earlier backup is lost.")
    library.database.verify()
    draft = None
    try:
        draft = Path(tempfile.mkdtemp(".incomplete", target.name + ".", private_folder(target.parent)))
        library.database.copy_to(draft / library.folders.catalog.name)
        files = _files(library, with_audio)
        for number, path in enumerate(files, start=1):
            place = draft / path.relative_to(library.folders.root)
            with suppress(FileNotFoundError), path.open("rb") as source, replacing(place) as copy:
                shutil.copyfileobj(source, copy)
            progress(number / len(files))
        damage = _damage_in(draft, target)
        if target.exists():
            target.rmdir()
        draft.rename(target)
        return damage
    except (OSError, sqlite3.Error) as error:
        raise HubbubError(
            f"The backup to {target} failed ({error}). Check its drive and free space."
        ) from error
    finally:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)


def _damage_in(copy: Path, target: Path) -> list[str]:
    opened = Library(copy)
    with closing(opened.database):
        return [one.text.replace(str(copy), str(target)) for one in check(opened) if one.is_damage]


def _refuse(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):  # deleted meanwhile
        raise error


def _files(library: Library, with_audio: bool) -> list[Path]:
    folders, found = library.folders, []
    left_out = {folders.root / "derived", folders.root / "locks", *folders.audio.glob("uploads/*/*/partial")}
    left_out |= {folders.root / "lost+found"}  # of a disk that holds only the library
    left_out |= {*folders.root.glob(f"{folders.catalog.name}*"), *([] if with_audio else [folders.audio])}

    def kept(parent: str, names: list[str]) -> list[str]:  # drafts and downloads are hidden
        return [name for name in names if not name.startswith(".") and Path(parent, name) not in left_out]

    for parent, subfolders, names in os.walk(folders.root, onerror=_refuse):
        subfolders[:] = kept(parent, subfolders)
        found += [Path(parent, name) for name in kept(parent, names)]
    return found
