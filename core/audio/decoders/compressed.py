"""Describes the files that FFmpeg decodes, and the pieces of those that were joined from several."""

import mmap
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from core.audio.decoders import ffmpeg, joins, mp3
from core.audio.info import AudioInfo, ByteSpan

_SPANS: dict[str, Callable[[mmap.mmap, AudioInfo], list[ByteSpan]]] = {
    "mp3": mp3.mp3_spans,
    "ogg": lambda data, _: joins.ogg_spans(data),
    "asf": lambda data, _: joins.asf_spans(data),
    "aac": lambda data, _: joins.aac_spans(data),
}


def describe(path: Path, *, ignore_wav_size: bool, first_byte: int = 0) -> AudioInfo | None:
    """None if no sound can be decoded from the file."""
    audio = (first_byte, path.stat().st_size) if first_byte else None
    if not (described := _describe(path, audio, ignore_wav_size)):
        return None
    whole, form = described
    if form not in _SPANS:
        return whole
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        spans = _SPANS[form](data, whole)
    if len(spans) < 2:
        return whole
    pieces = tuple(piece[0] for span in spans if (piece := _describe(path, span, ignore_wav_size)))
    if not pieces:
        return whole
    note = f"The file is {len(spans)} recordings joined end to end, and is read as if there were no pause."
    if len(pieces) < len(spans):
        note += (
            f" {len(spans) - len(pieces)} of them cannot be read, so what follows may be placed too early."
        )
    return replace(
        whole,
        rate_hz=max(piece.rate_hz for piece in pieces),
        channels=max(piece.channels for piece in pieces),
        duration_s=sum(piece.duration_s for piece in pieces),
        notes=(note, *(text for piece in pieces for text in piece.notes)),
        layout=None,
        lacks_s=pieces[-1].lacks_s,
        pieces=pieces,
    )


def _describe(path: Path, span: ByteSpan | None, ignore_wav_size: bool) -> tuple[AudioInfo, str] | None:
    match ffmpeg.describe(path, span, ignore_wav_size=ignore_wav_size):
        case info, "mp3":
            return mp3.index_packets(info), "mp3"
        case described:
            return described
