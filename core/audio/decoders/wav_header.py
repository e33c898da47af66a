"""Finds all the audio in a WAV file. Other readers trust its size field, and silently drop the rest."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Self

from core.audio.embedded_start import embedded_start
from core.audio.info import AudioInfo, WavLayout
from core.wording import spoken_duration

PCM, MS_ADPCM, FLOAT, A_LAW, MU_LAW, IMA_ADPCM, EXTENSIBLE = 1, 2, 3, 6, 7, 0x11, 0xFFFE

_SAMPLE_BYTES = {PCM: (1, 2, 3, 4, 8), FLOAT: (4, 8), A_LAW: (1,), MU_LAW: (1,)}
_SIZE_WRAPS_AT = 1 << 32
_SIZE_PLACEHOLDERS = (0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000)  # left by programs that cannot go back
_METADATA_ID = re.compile(rb"LIST|id3 |ID3[ \x02-\x04]|cue |iXML|bext|guan|_PMX|JUNK|smpl")
_METADATA_BYTES = 1 << 16
_MAX_CHUNKS = 1000


@dataclass(frozen=True)
class WavFormat:
    """A block is the least that can be decoded alone: one frame, or hundreds in ADPCM."""

    codec: int
    channels: int
    rate_hz: int
    block_bytes: int
    block_frames: int

    @classmethod
    def parse(cls, chunk: bytes) -> Self | None:
        """None for a codec that is left to FFmpeg."""
        chunk = chunk.ljust(26, b"\0")
        codec, channels, rate_hz, _, block_bytes, _, _, block_frames = struct.unpack_from("<HHIIHHHH", chunk)
        if codec == EXTENSIBLE:
            codec = int.from_bytes(chunk[24:26], "little")
        if not (channels and rate_hz and block_bytes):
            return None
        if block_bytes / channels in _SAMPLE_BYTES.get(codec, ()):
            return cls(codec, channels, rate_hz, block_bytes, 1)
        header_bytes, header_frames = (4, 1) if codec == IMA_ADPCM else (7, 2)
        four_bit_frames = (block_bytes // channels - header_bytes) * 2 + header_frames
        if codec in (IMA_ADPCM, MS_ADPCM) and channels <= 2 and block_frames == four_bit_frames > 0:
            return cls(codec, channels, rate_hz, block_bytes, block_frames)
        return None

    def duration_s(self, data_bytes: int) -> float:
        return data_bytes // self.block_bytes * self.block_frames / self.rate_hz


@dataclass(frozen=True)
class WavHeader:
    layout: WavLayout
    declared_bytes: int
    metadata: dict[bytes, bytes]
    first_byte: int  # after any ID3 tags

    @property
    def understates_size(self) -> bool:
        return self.layout.data_bytes > self.declared_bytes

    @property
    def start(self) -> datetime | None:
        text = self.metadata.get(b"LIST", b"") + self.metadata.get(b"guan", b"")
        dates = re.findall(rb"(?:ICRD(?s:.{4})|\nTimestamp ?:)([^\0\n]{,60})", text)
        comment, date = (one.decode(errors="replace") for one in (text, b"\n".join(dates)))
        return embedded_start(comment=comment, date=date, bext=self.metadata.get(b"bext", b""))

    def annotate(self, info: AudioInfo) -> AudioInfo:
        """Adds the recorder's start, and how the header's size differs from the truth."""
        info = replace(info, embedded_start=self.start)
        if self.declared_bytes in _SIZE_PLACEHOLDERS or not self.layout.data_bytes:
            return info
        declared_s = info.duration_s * (self.declared_bytes / self.layout.data_bytes)
        if not self.understates_size:
            return replace(info, lacks_s=declared_s - info.duration_s)
        note = (
            f"The file's header gives its length as {spoken_duration(declared_s)}, but it holds "
            f"{spoken_duration(info.duration_s)}. All of it was recovered; other programs may play less."
        )
        return replace(info, notes=(*info.notes, note))

    def describe(self, path: Path) -> AudioInfo | None:
        """None for a codec that is left to FFmpeg."""
        form = WavFormat.parse(self.layout.format_chunk)
        if form is None:
            return None
        duration_s = form.duration_s(self.layout.data_bytes)
        if form.block_frames > 1:  # the last block is padded, and `fact` says by how much
            true_s = int.from_bytes(self.metadata.get(b"fact", b"")[:4], "little") / form.rate_hz
            if 0 < duration_s - true_s < form.block_frames / form.rate_hz:
                duration_s = true_s
        in_place = form.codec not in (PCM, FLOAT) and self.layout.data_bytes == self.declared_bytes
        decoder = "sndfile" if in_place and not self.first_byte else "wav"
        return self.annotate(
            AudioInfo(path, form.rate_hz, form.channels, duration_s, decoder, layout=self.layout)
        )


def read_wav_header(file: BinaryIO) -> WavHeader | None:
    """None if this is no WAV file."""
    file_bytes, first_byte = file.seek(0, 2), _after_id3_tags(file)
    if not re.match(rb"(RIFF|RF64|BW64)....WAVE", _read(file, first_byte, 12), re.DOTALL):
        return None
    metadata: dict[bytes, bytes] = {}

    def keep_metadata_until_data(position: int) -> tuple[int, int] | None:
        for name, start, size in islice(_chunks(file, position), _MAX_CHUNKS):
            if name == b"data":
                return start, size
            if name in (b"fmt ", b"ds64", b"fact", b"bext", b"LIST", b"guan"):
                metadata[name] = metadata.get(name, b"") + _read(file, start, min(size, _METADATA_BYTES))
        return None

    data = keep_metadata_until_data(first_byte + 12)
    if data is None:
        return None
    start, declared = data
    if b"ds64" in metadata and declared == 0xFFFFFFFF:
        declared = int.from_bytes(metadata[b"ds64"][8:16], "little")
    size = _true_size(file, start, declared, file_bytes)
    keep_metadata_until_data(start + size + size % 2)
    return WavHeader(WavLayout(metadata.get(b"fmt ", b""), start, size), declared, metadata, first_byte)


def _after_id3_tags(file: BinaryIO) -> int:
    """Some tag editors put theirs in front of a WAV file, as they would in front of an MP3."""
    position = 0
    for _ in range(_MAX_CHUNKS):
        head = _read(file, position, 10)
        if len(head) < 10 or not head.startswith(b"ID3"):
            break
        size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(head[6:])))
        position += size + (20 if head[5] & 0x10 else 10)  # with a footer, or without
        following = _read(file, position, _METADATA_BYTES)
        position += len(following) - len(following.lstrip(b"\0"))
    return position


def _true_size(file: BinaryIO, start: int, declared: int, file_bytes: int) -> int:
    available = file_bytes - start
    if declared > available and declared not in _SIZE_PLACEHOLDERS:
        return available
    for size in range(declared, available + 1, _SIZE_WRAPS_AT):
        if any(_only_metadata_from(file, start + size + pad, file_bytes) for pad in {0, size % 2}):
            return size
    if 0 < declared < available and _only_zeros_from(file, start + declared):
        return declared  # room that the recorder reserved and never used
    tail_start = max(start, file_bytes - _METADATA_BYTES)
    for found in _METADATA_ID.finditer(_read(file, tail_start, _METADATA_BYTES)):
        if _chunks_reach(file, tail_start + found.start(), file_bytes):
            return tail_start + found.start() - start
    return available


def _only_metadata_from(file: BinaryIO, position: int, file_bytes: int) -> bool:
    name = _read(file, position, 4)
    is_id3v1 = name[:3] == b"TAG" and file_bytes - position == 128
    return not name or is_id3v1 or bool(_METADATA_ID.match(name)) or _chunks_reach(file, position, file_bytes)


def _chunks_reach(file: BinaryIO, position: int, file_bytes: int) -> bool:
    for name, start, size in islice(_chunks(file, position), _MAX_CHUNKS):
        if name in (b"RIFF", b"data"):  # more audio, not metadata
            return False
        position = start + size
    return file_bytes - position in (0, 1)


def _only_zeros_from(file: BinaryIO, position: int) -> bool:
    file.seek(position)
    return all(piece.count(0) == len(piece) for piece in iter(lambda: file.read(1 << 20), b""))


def _chunks(file: BinaryIO, position: int) -> Iterator[tuple[bytes, int, int]]:
    """(name, first byte of content, declared size), until something is not a chunk."""
    while re.fullmatch(rb"[ -~]{4}.{4}", head := _read(file, position, 8), re.DOTALL):
        size = int.from_bytes(head[4:], "little")
        yield head[:4], position + 8, size
        position += 8 + size
        if size % 2 and not _read(file, position, 1).isalpha():  # some writers forget the pad byte
            position += 1


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)
