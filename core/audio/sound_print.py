"""Recognises the same sound under other tags, or in another lossless format, without reading it whole."""

import hashlib
from itertools import islice

from core.audio.chunk import GRID_S, Samples
from core.audio.decode import iter_chunks, read_seconds
from core.audio.info import AudioInfo

_FLAT = "flat-"
_OPENING_S = 30  # far longer than a beep or a greeting that every file of a recorder may start with


def sound_print(info: AudioInfo) -> str:
    """Of the rate, the exact length and the middle second."""
    middle_s = int(info.duration_s / 2)
    samples = read_seconds(info, middle_s, middle_s + 1)
    digest = hashlib.sha256(b"%d %d %b" % (info.rate_hz, info.frames, samples.tobytes())).hexdigest()[:32]
    return digest if _varies(samples) else _FLAT + digest


def opening_print(info: AudioInfo) -> str:
    """Of the first whole seconds that hold any sound, and where they lie.

    It needs neither an exact length nor exact seeking, which W64 and Matroska do not give.
    """
    digest, rate_hz = hashlib.sha256(), info.rate_hz
    seconds = (
        (chunk.onset_s + index, chunk.samples[index * rate_hz : (index + 1) * rate_hz])
        for chunk in iter_chunks(info, 2 * GRID_S)
        for index in range(len(chunk.samples) // rate_hz)
    )
    sounding = list(islice((pair for pair in seconds if _varies(pair[1])), _OPENING_S))
    for onset_s, samples in sounding:
        digest.update(b"%d %b" % (onset_s, (samples + 0).tobytes()))  # adding 0 turns -0.0 into 0.0
    return digest.hexdigest()[:32] if sounding else _FLAT


def is_distinctive(sound_print: str | None) -> bool:
    """Files that are silent where a print is taken share it, whatever else they hold."""
    return bool(sound_print and not sound_print.startswith(_FLAT))


def _varies(samples: Samples) -> bool:
    return bool((samples != samples[:1]).any())
