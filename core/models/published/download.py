"""Downloads a pinned file, resuming where an earlier try stopped."""

import shutil
from pathlib import Path

import requests

from core import __version__
from core.errors import HubbubError
from core.models.published.pinned import PinnedFile
from core.progress import StepProgress

TIMEOUT_S = 30
_BLOCK_BYTES = 2**16
_ESTIMATE_SLACK = 10  # how many times its estimated size a file may be


class DownloadError(HubbubError):
    """The text gives the cause alone; the caller knows the next step."""


def download(file: PinnedFile, folder: Path, progress: StepProgress) -> Path:
    """The file in `folder`, which gets its own name only once its checksum is right."""
    target = folder / file.name
    if target.exists() and file.matches(target):
        return target
    partial = folder / f"{file.name}.part"
    partial.touch()
    if shutil.disk_usage(folder).free < file.size_bytes - partial.stat().st_size:
        raise DownloadError(f"there is no room for {file.name} in {folder}")
    causes = []
    for url in file.urls:
        try:
            _complete(file, url, partial, progress)
            return partial.replace(target)
        except (requests.RequestException, DownloadError) as error:
            causes.append(failure_cause(error))
    raise DownloadError(f"{file.name} did not arrive: {causes[0]}")


def request(url: str, headers: dict[str, str] | None = None) -> requests.Response:
    """Under our own name, since Zenodo has refused the one that `requests` gives by default."""
    headers = {"User-Agent": f"Hubbub/{__version__}"} | (headers or {})
    return requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S)


def failure_cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be checked"
    if isinstance(error, requests.RequestException):
        return "the connection failed or broke off"
    return str(error)


def _complete(file: PinnedFile, url: str, partial: Path, progress: StepProgress) -> None:
    resumed = partial.stat().st_size > 0
    _append_rest(file, url, partial, progress)
    if file.matches(partial):
        return
    partial.write_bytes(b"")
    if not resumed:
        raise DownloadError("what the server sent does not have the pinned checksum")
    _complete(file, url, partial, progress)  # the fault may lie in the part from before


def _append_rest(file: PinnedFile, url: str, partial: Path, progress: StepProgress) -> None:
    have = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with request(url, headers) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            return
        response.raise_for_status()
        largest = file.size_bytes * (1 if file.size_is_exact else _ESTIMATE_SLACK)
        with partial.open("ab" if response.status_code == requests.codes.partial_content else "wb") as output:
            for block in response.iter_content(_BLOCK_BYTES):
                output.write(block)
                if output.tell() > largest:  # not the pinned file, as the checksum will show
                    return
                progress(f"Downloading {file.name}", output.tell(), max(file.size_bytes, output.tell()))
