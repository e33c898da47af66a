"""Keeps what users typed as text."""

import re

ZERO_WIDTH_SPACE = "\u200b"


def plain(text: object) -> str:
    """For anything that Streamlit reads as Markdown: labels, captions, messages."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
    # Emoji codes, icons and bare links are found after escapes are undone.
    return re.sub(
        r"(\\[:@]|www)(?=\S)", rf"\1{ZERO_WIDTH_SPACE}", re.sub(r"(?<=\d)\\:(?=\d)", "&#58;", escaped)
    )
