"""Gets the published models from their makers, in two steps: say what it takes, then do it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import msgspec
import requests
from filelock import FileLock, Timeout
from rich.filesize import decimal

from core.audio.chunk import Samples
from core.errors import HubbubError
from core.extras import require_extra
from core.models.card import Model
from core.models.published import ast_import, chaos_import, pinned, yamnet
from core.models.published.catalog import PUBLISHED, import_published, require_published
from core.models.published.download import DownloadError, download, failure_cause, request
from core.models.published.pinned import PinnedFile
from core.models.registry import Registry
from core.progress import StepProgress, no_steps


@dataclass(frozen=True)
class Offer:
    """What fetching a model will download, and on what terms."""

    name: str
    files: tuple[PinnedFile, ...]
    licence: str

    @property
    def size_bytes(self) -> int:
        return sum(file.size_bytes for file in self.files)

    @property
    def terms(self) -> str:
        """For the user to read before agreeing."""
        about = "" if all(file.size_is_exact for file in self.files) else "about "
        hosts = dict.fromkeys(urlsplit(file.urls[0]).hostname or "" for file in self.files)
        size = f"{about}{decimal(self.size_bytes)}"
        return f"{self.name}: {size} from {' and '.join(hosts)}. Licence: {self.licence}."


def offer(name: str) -> Offer:
    """Downloads no weights. For the chaos CNN it asks Zenodo for the scaler's size, licence and checksum."""
    require_published(name)
    if name == "chaos-cnn":
        scaler, licence = _listed_scaler()
        return Offer(name, (pinned.CHAOS_WEIGHTS, scaler), f"{chaos_import.LICENCE}; scaler: {licence}")
    if name == "yamnet":
        return Offer(name, (pinned.YAMNET_WEIGHTS,), yamnet.LICENCE)
    return Offer(name, (pinned.AST_WEIGHTS, pinned.AST_CONFIG, pinned.AST_PREPROCESSOR), ast_import.LICENCE)


def fetch(
    registry: Registry,
    accepted: Offer,
    demo_sounds: Callable[[], Samples],
    *,
    replace: bool = False,
    keep_downloads: bool = False,
    progress: StepProgress = no_steps,
) -> Model:
    """Download and install. `keep_downloads` serves a next model that has the same files."""
    require_extra("published", "ai_edge_litert", "h5py", "onnx", "safetensors")
    name = accepted.name
    folder = registry.folder / ".downloads" / accepted.files[0].checksum[-16:]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock"), timeout=0):
            paths = [download(file, folder, progress) for file in accepted.files]
            scaler = paths[1] if name == "chaos-cnn" else None
            model = import_published(
                registry, name, paths[0], scaler, demo_sounds=demo_sounds, replace=replace, progress=progress
            )
            if not keep_downloads:
                shutil.rmtree(folder, ignore_errors=True)
            return model
    except Timeout as error:
        raise HubbubError(f"The files of {name} are being fetched already. Wait for that to end.") from error
    except (DownloadError, OSError) as error:
        raise _failure(name, str(error), [file.urls[0] for file in accepted.files]) from error


def _failure(name: str, cause: str, urls: list[str]) -> HubbubError:
    addresses = "".join(f"\n  {url}" for url in urls)
    return HubbubError(
        f"{name} was not installed, because {cause}. Fetch it again to resume, or download by hand from"
        f"{addresses}\nand import it on the Models page, or with: "
        f"hubbub models import {name} {PUBLISHED[name].import_options}"
    )


class _ZenodoFile(msgspec.Struct):
    key: str
    size: int
    checksum: str
    links: dict[str, str]


class _ZenodoTerms(msgspec.Struct):
    license: dict[str, str] = {}


class _ZenodoRecord(msgspec.Struct):
    files: list[_ZenodoFile]
    metadata: _ZenodoTerms


def _listed_scaler() -> tuple[PinnedFile, str]:
    try:
        response = request(pinned.CHAOS_SCALER_RECORD)
        response.raise_for_status()
        record = msgspec.json.decode(response.content, type=_ZenodoRecord)
        usable = [file for file in record.files if PurePosixPath(file.key.lower()).suffix in (".zip", ".pkl")]
        usable = [file for file in usable if "scaler" in file.key.lower()] or usable
        if len(usable) != 1 or not usable[0].checksum.startswith("md5:") or "self" not in usable[0].links:
            raise DownloadError("it does not list one scaler with a checksum")
    except (requests.RequestException, msgspec.DecodeError, DownloadError) as error:
        urls = [pinned.CHAOS_WEIGHTS.urls[0], pinned.CHAOS_SCALER_RECORD.replace("/api/", "/")]
        raise _failure(
            "chaos-cnn", f"Zenodo's record could not be read: {failure_cause(error)}", urls
        ) from error
    listed = usable[0]
    name = f"scaler{PurePosixPath(listed.key).suffix}"  # the server never chooses a path here
    scaler = PinnedFile(name, (listed.links["self"],), listed.checksum, listed.size)
    return scaler, record.metadata.license.get("id", "none stated on Zenodo")
