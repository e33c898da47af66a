"""Users' text files, as Excel, Notepad and Praat save them."""

from pathlib import Path
from typing import NamedTuple

from charset_normalizer import CharsetMatch, from_bytes

from core.errors import HubbubError


def read_limited(path: Path, max_bytes: int, content: bytes | None = None) -> bytes:
    """The file's bytes, or `content` when it was uploaded and `path` is only its name."""
    if content is None:
        try:
            with path.open("rb") as file:
                content = file.read(max_bytes + 1)
        except OSError as error:
            raise HubbubError(f"{path} cannot be read ({error.strerror}). Check its name.") from error
    if len(content) > max_bytes:
        raise HubbubError(
            f"{path.name} is over the limit of {max_bytes // 10**6} MB. Split it into smaller files."
        )
    return content


class Decoded(NamedTuple):
    text: str
    notes: list[str]


def decode_text(content: bytes, name: str) -> Decoded:
    reading = _reading(content, name)
    assumed = f"{name} is not UTF-8, so it was read as Windows-1252. If letters look wrong, save it as UTF-8."
    return Decoded(str(reading), [assumed] if reading.encoding == "cp1252" else [])


def encoding_of(content: bytes, name: str) -> str:
    return _reading(content, name).encoding


def _reading(content: bytes, name: str) -> CharsetMatch:
    readings = from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False
    )
    # Nearly any bytes are valid Windows-1252, so it comes last however likely it looks.
    reading = min(readings, key=lambda one: one.encoding == "cp1252", default=None)
    if reading is None:
        raise HubbubError(f"{name} is not a text file. Save it as UTF-8 text and try again.")
    return reading
