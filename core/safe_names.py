"""File names that every system takes, and keeps apart."""

import hashlib
import re
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import PurePosixPath
from unicodedata import category, normalize


def is_windows_device(name: str) -> bool:
    return bool(re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name))


def safe_name(text: str) -> str:
    """A file name that every system takes, and that leads nowhere else. Two texts may get the same."""
    # Many scripts write their vowels as marks, which \w does not match.
    name = re.sub(r"[^\w .()-]", lambda sign: sign[0] if category(sign[0])[0] == "M" else "_", text)
    return _off_devices(_shortened(name.strip(". -")).rstrip(". "))


def storable_name(name: str) -> str:
    """A user's file keeps its name and suffix as far as systems allow, as lists and .its files go by it."""
    name = re.sub(r'[<>:"|?*\x00-\x1f\ud800-\udfff]', "_", name).strip(". ")
    suffix = PurePosixPath(name).suffix[:10]
    return _off_devices(_shortened(name.removesuffix(suffix)) + suffix)


def _shortened(name: str) -> str:
    return name.encode()[:150].decode(errors="ignore")


def _off_devices(name: str) -> str:
    return f"_{name}" if not name or is_windows_device(name) else name


def disk_key(name: str) -> str:
    """Equal for names that some disk takes for one: by letter case, accents' spelling or a last dot."""
    return normalize("NFD", normalize("NFD", name).upper().casefold()).rstrip(". ")


def name_for_id(text: str, older_ids: Iterable[str]) -> str:
    """The id itself where that is a safe name and no older id's. Otherwise a code of the id is added."""
    name, key = safe_name(text), disk_key(text)
    if name == text and all(disk_key(other) != key for other in older_ids):
        return name
    return f"{name}~{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def free_name(name: str, is_taken: Callable[[str], bool], separator: str = "-") -> str:
    """The first of name, name-2, name-3 and so on that is not taken."""
    return numbered_name(name, is_taken, separator, first=2) if is_taken(name) else name


def numbered_name(name: str, is_taken: Callable[[str], bool], separator: str = "-", first: int = 1) -> str:
    return next(one for number in count(first) if not is_taken(one := f"{name}{separator}{number}"))
