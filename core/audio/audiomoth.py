"""Recognises an AudioMoth's triggered recording, in which each quiet stretch is cut down to a marker.

It plays as a WAV file, but all that follows a marker would be placed too early.
"""

import re
from typing import BinaryIO

_NAME = re.compile(r"(?i)(.*\d{8}_)?\d{6}T\.wav")
# A marker spells the stretch's length in 32 samples of 1 or -1, lowest bit first, and then has 224 zeros.
_MARKER_END = b"\xff\xff" * 4 + bytes(448)
_MARKER_BITS = re.compile(rb"(?:\x01\x00|\xff\xff){28}")
_SEARCHED_BYTES = 16 << 20


def is_unexpanded(name: str, file: BinaryIO, comment: bytes) -> bool:
    """Expanding takes the T out of the name. A file that was renamed is known by an early marker."""
    if _NAME.fullmatch(name):
        return True
    if b"AudioMoth" not in comment:
        return False
    file.seek(0)
    opening = file.read(_SEARCHED_BYTES)
    end = opening.find(_MARKER_END)
    return end > 0 and bool(_MARKER_BITS.fullmatch(opening, end - 56, end))
