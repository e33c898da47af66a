"""Short spans for listening and labelling: the same samples that were scored."""

import io
import math
import wave
from pathlib import Path

import numpy as np

from core.audio.chunk import Samples
from core.audio.decode import read_seconds
from core.audio.probe import AudioInfo, probe, require_unchanged


def read_clip(file: Path | AudioInfo, onset_s: float, offset_s: float) -> tuple[Samples, int]:
    """Mono samples and their rate. The span is cut to the file, so it may come back shorter or empty."""
    info = probe(file) if isinstance(file, Path) else file
    longest_s = info.duration_s if info.seekable else 2 * info.duration_s + 60
    onset_s, offset_s = max(0.0, onset_s), min(offset_s, longest_s)
    if offset_s <= onset_s:
        return np.zeros(0, np.float32), info.rate_hz
    first_s = math.floor(onset_s)
    samples = read_seconds(info, first_s, math.ceil(offset_s))
    require_unchanged(info)
    first, last = (round((time_s - first_s) * info.rate_hz) for time_s in (onset_s, offset_s))
    return samples[first:last], info.rate_hz


def wav_bytes(samples: Samples, rate_hz: int) -> bytes:
    """A 16-bit mono WAV file."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, rate_hz, len(samples), "NONE", ""))
        file.writeframes(np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16).tobytes())
    return buffer.getvalue()
