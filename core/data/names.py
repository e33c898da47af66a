"""The names that people give to studies, families and accounts."""

import unicodedata

from core.errors import HubbubError

MAX_NAME_LENGTH = 100


def printable(text: str) -> str:
    """A file's name need not be valid Unicode, but what is stored or shown as text must be."""
    return text.encode(errors="replace").decode()


def clean_name(name: str, kind: str) -> str:
    """Any text will do, except none, a page of it, or line breaks."""
    name = unicodedata.normalize("NFC", name).strip()
    if not name:
        raise HubbubError(f"The {kind} needs a name.")
    if len(name) > MAX_NAME_LENGTH or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise HubbubError(f"A {kind}'s name is one line of at most {MAX_NAME_LENGTH} characters. Shorten it.")
    return name
