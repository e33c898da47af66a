"""File names that every system takes."""

import re


def is_windows_device(name: str) -> bool:
    return bool(re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name))


def safe_name(text: str) -> str:
    """A file name that every system takes, and that leads nowhere else."""
    name = re.sub(r"[^\w .()-]", "_", text).strip(". -").encode()[:150].decode(errors="ignore").rstrip(". ")
    return f"_{name}" if not name or is_windows_device(name) else name
