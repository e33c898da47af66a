"""File names that every system takes, and keeps apart."""

import hashlib
import re
from collections.abc import Callable, Iterable
from itertools import chain, count
from unicodedata import category, normalize


def is_windows_device(name: str) -> bool:
    return bool(re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name))


def safe_name(text: str) -> str:
    """A file name that every system takes, and that leads nowhere else. Two texts may get the same."""
    # Many scripts write their vowels as marks, which \w does not match.
    name = re.sub(r"[^\w .()-]", lambda sign: sign[0] if category(sign[0])[0] == "M" else "_", text)
    name = name.strip(". -").encode()[:150].decode(errors="ignore").rstrip(". ")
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
    numbered = (f"{name}{separator}{number}" for number in count(2))
    return next(one for one in chain([name], numbered) if not is_taken(one))
