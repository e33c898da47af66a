"""What is known about an audio file without holding its sound."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Every decoder yields these: (channels, frames), full scale 1, NaN where the file is damaged.
Frames = NDArray[np.float32]
ByteSpan = tuple[int, int]  # the first byte, and the one after the last

MAX_DURATION_S = 72 * 3600
MAX_CHANNELS = 64
MIN_RATE_HZ, MAX_RATE_HZ = 1_000, 384_000


@dataclass(frozen=True)
class WavLayout:
    """Where the audio of a WAV file really lies, whatever its header claims."""

    format_chunk: bytes
    data_start: int
    data_bytes: int


@dataclass(frozen=True)
class Mp3Layout:
    """Runs of whole packets as (first packet's number, packets, first byte, bytes); damage lies between."""

    runs: tuple[tuple[int, int, int, int], ...]
    packet_frames: int
    delay_frames: int


@dataclass(frozen=True)
class AudioInfo:
    """`duration_s` is exact when `seekable`, else the container's estimate.

    `notes` tell the user what was wrong with the file and what was done about it.
    `embedded_start` is naive where the recorder gave no zone.
    """

    path: Path
    rate_hz: int
    channels: int
    duration_s: float
    decoder: str  # the module of `decoders` that reads it
    notes: tuple[str, ...] = ()
    embedded_start: datetime | None = None
    layout: WavLayout | Mp3Layout | None = field(default=None, repr=False)
    lacks_s: float = 0  # at its end, by its own header
    version: str = ""  # the `file_version` that was probed
    pieces: tuple[AudioInfo, ...] = ()  # of a file that was joined from recordings of several formats
    span: ByteSpan | None = None  # where such a piece lies

    @property
    def seekable(self) -> bool:
        return self.decoder != "ffmpeg" and not self.pieces

    @property
    def frames(self) -> int:
        return round(self.duration_s * self.rate_hz)


def missing_frames(info: AudioInfo, count: int) -> Frames:
    """Stands in for damaged audio, and takes no memory however long it is."""
    return np.broadcast_to(np.float32(np.nan), (info.channels, count))
