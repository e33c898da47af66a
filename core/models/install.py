"""Puts a model into a library whole, or not at all."""

import pkgutil
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock
from msgspec.structs import replace as with_fields

from core.audio.chunk import MODEL_RATE_HZ, Chunk
from core.checksum import sha256_of
from core.data.tasks import TASKS
from core.errors import HubbubError
from core.files import private_folder
from core.models.card import Model, ModelCard
from core.models.registry import BUILTIN_MODELS, NAMED_SETS, Registry
from core.models.runtime import RUNTIMES
from core.safe_names import is_windows_device

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")


def check_name(name: str) -> None:
    """Call this before long work whose result will be installed under `name`."""
    if not _NAME.fullmatch(name) or is_windows_device(name):
        raise HubbubError(
            f"{name!r} cannot name a model. Use up to 64 letters, digits, dots, hyphens and underscores, "
            "beginning and ending with a letter or digit, such as 'our-chaos-1'."
        )
    if name.lower() in (*NAMED_SETS, *BUILTIN_MODELS):
        raise HubbubError(f"'{name}' is the name of a model set or a built-in model. Choose another name.")


def install(
    registry: Registry, name: str, write: Callable[[Path], ModelCard], *, replace: bool = False
) -> Model:
    """Install the files that `write` puts into the empty folder it is given, under the card it returns.

    The card's name and checksums are filled in here, and so is its speed, from a trial run that the
    model must pass. Installing the same weights twice is harmless; other weights need `replace`.
    """
    check_name(name)
    with _workspace(registry) as workspace:
        staged = workspace / "new"
        staged.mkdir()
        card = write(staged)
        files = card.weights or sorted(path.name for path in staged.iterdir())
        checksums = {file: sha256_of(staged / file) for file in files}
        model = Model(with_fields(card, name=name, weights=checksums), staged)
        # Names that differ only in case are one folder on macOS and Windows.
        old = {known.lower(): found for known, found in registry.installed().items()}.get(name.lower())
        if old and old.cache_key != model.cache_key and not replace:
            raise HubbubError(
                f"Another model named '{old.name}' is installed. Choose a new name, or use --replace."
            )
        card = with_fields(model.card, cpu_seconds_per_hour=_trial_run(model))
        Model(card, staged).write_card()
        Model(card, staged).seal_card()
        if old:
            old.folder.rename(workspace / "old")
        elif (registry.folder / name).exists():  # its card is damaged, and its weights may be the only copy
            if not replace and not _holds(registry.folder / name, checksums):
                raise HubbubError(
                    f"A damaged model named '{name}' is installed. Choose a new name, or use --replace."
                )
            (registry.folder / name).rename(workspace / "old")
        return Model(card, staged.rename(registry.folder / name))


def uninstall(registry: Registry, name: str) -> None:
    with _workspace(registry) as workspace:
        model = registry.installed().get(name)
        folder = model.folder if model else registry.folder / name
        if not (model or name in registry.damaged()) or folder.parent != registry.folder:
            raise HubbubError(f"'{name}' is not a model added to this library. See `hubbub models list`.")
        folder.rename(workspace / "old")


def _holds(folder: Path, checksums: dict[str, str]) -> bool:
    return set(checksums.values()) <= {sha256_of(path) for path in folder.iterdir() if path.is_file()}


@contextmanager
def _workspace(registry: Registry) -> Iterator[Path]:
    """An empty folder that the registry ignores, held by one process at a time."""
    folder = registry.folder / ".installing"
    try:
        private_folder(registry.folder)
        with FileLock(registry.folder / ".lock"):
            shutil.rmtree(folder, ignore_errors=True)  # left by a process that was killed
            folder.mkdir()
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise HubbubError(
            f"The models in {registry.folder} could not be changed ({error}). "
            "Check the folder's permissions and free space."
        ) from error


def _trial_run(model: Model) -> float:
    """Score some noise, and return the CPU seconds that an hour would take."""
    card = model.card
    runner = pkgutil.resolve_name(RUNTIMES[card.runtime])(model)
    for windows in 1, 24:
        seconds = windows * TASKS[card.task].window_s
        noise = np.random.default_rng(0).normal(0, 0.05, seconds * MODEL_RATE_HZ).astype(np.float32)
        started = time.thread_time()
        scores = runner(Chunk.from_samples(noise, MODEL_RATE_HZ))
        spent_s = time.thread_time() - started
        if scores.shape != (windows, len(card.classes)) or not np.isfinite(scores).all():
            raise HubbubError(
                f"Model '{card.name}' gave no usable scores in a trial run, so it was not installed. "
                "Its weights are probably damaged: get a fresh copy."
            )
        if spent_s > 0.1:  # long enough to time
            break
    return round(spent_s * 3600 / seconds, 1)
