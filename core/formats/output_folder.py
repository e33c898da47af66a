"""Replaces the files that a command left in a user's folder as a whole, and touches no others."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from filelock import FileLock

from core.checksum import sha256_of
from core.errors import HubbubError
from core.files import private_folder, replacing
from core.safe_names import disk_key
from core.wording import count_text

Create = Callable[[str], AbstractContextManager[BinaryIO]]
Manifest = list[tuple[str, str]]  # each file's path in the folder and its checksum, in the order written


@contextmanager
def replacing_files(folder: Path, kind: str, recognise: Callable[[Path], Iterable[Path]]) -> Iterator[Create]:
    """Yields a function that opens a new file, given its path within the folder.

    New files wait in a hidden folder until all are written. Then every old one goes before any new one
    comes, so the two never mix. The file written last goes first and comes last: it marks a whole set.
    A hidden manifest lists the files of each `kind`. Where there is none, `recognise` finds them.
    """
    manifest, drafts, lock = (folder / f".hubbub-{kind}.{suffix}" for suffix in ("json", "drafts", "lock"))
    names: list[str] = []

    def create(name: str) -> AbstractContextManager[BinaryIO]:
        path, own = folder / name, old_paths.get(disk_key(name))
        if path.exists() and not (own and own.exists() and own.samefile(path)):
            raise HubbubError(
                f"{path} is in the way: it is not known to be Hubbub's own, so nothing was written. Move "
                "or delete it, or choose another folder."
            )
        names.append(name)
        return replacing(drafts / name)

    private_folder(folder)
    with FileLock(lock):
        shutil.rmtree(drafts, ignore_errors=True)  # of a run that was killed
        old = _earlier_files(folder, manifest, recognise)
        old_paths = {disk_key(name): folder / name for name, _ in old}
        try:
            yield create
            new = [(name, sha256_of(drafts / name)) for name in names]
            _save(manifest, old + new)  # whatever a kill leaves from here on is known to be ours
            for name, _ in reversed(old):
                _remove(folder, name)
            for name in names:
                private_folder((folder / name).parent)
                shutil.move(drafts / name, folder / name)
            _save(manifest, new)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)


def replace_files(folder: Path, kind: str, files: dict[str, bytes], unlisted: Iterable[str]) -> None:
    """For a few small files. Where there is no manifest, those named in `unlisted` count as ours."""
    found = [folder / name for name in unlisted if (folder / name).is_file()]
    with replacing_files(folder, kind, lambda _: found) as create:
        for name, content in files.items():
            with create(name) as file:
                file.write(content)


def _earlier_files(folder: Path, manifest: Path, recognise: Callable[[Path], Iterable[Path]]) -> Manifest:
    """Those still there. One that was edited can neither be replaced, nor stay among newer results."""
    try:
        listed = msgspec.json.decode(manifest.read_bytes(), type=Manifest)
    except FileNotFoundError, msgspec.DecodeError:
        return [(path.relative_to(folder).as_posix(), sha256_of(path)) for path in recognise(folder)]
    inside = (name for name, _ in listed if not Path(name).anchor and ".." not in Path(name).parts)
    found = {name: sha256_of(folder / name) for name in inside if (folder / name).is_file()}
    written = {(disk_key(name), checksum) for name, checksum in listed}
    if edited := [name for name, checksum in found.items() if (disk_key(name), checksum) not in written]:
        raise HubbubError(
            f"{folder} holds {count_text(len(edited), 'file')} that somebody changed after Hubbub wrote "
            f"there, so nothing was written: {', '.join(edited[:10])}. Move, rename or delete what was "
            "changed, or choose another folder."
        )
    return list(found.items())


def _save(path: Path, manifest: Manifest) -> None:
    with replacing(path) as file:
        file.write(json.dumps(manifest).encode())


def _remove(folder: Path, name: str) -> None:
    """With the folders that this empties, since they may bear a family's name."""
    (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
