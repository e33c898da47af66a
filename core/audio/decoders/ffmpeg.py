"""M4A, WMA, Ogg and the like through FFmpeg. Time stamps keep the audio after damage in its place."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
import soxr
from av.container import InputContainer

from core.audio.decoders.packets import decoded_frames
from core.audio.embedded_start import embedded_start
from core.audio.info import MAX_DURATION_S, AudioInfo, ByteSpan, Frames, missing_frames

# No playlist formats and no protocols, so that a file cannot make FFmpeg open anything else.
_CONFINED = {
    "format_whitelist": "aac,aiff,amr,asf,au,caf,dss,flac,matroska,mov,mp3,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
_STAMP_JITTER_S = 0.1  # Vorbis and WMA stamps stray by a packet; a longer jump is lost audio
_PADDING_S = 0.3
_WARM_UP_S = 2
_BATCH_PACKETS = 128
_STATE_LENGTH_FIRST = ("mp4", "flac", "asf")  # before they are complete


@contextmanager
def open_container(
    path: Path, span: ByteSpan | None = None, *, ignore_wav_size: bool = False
) -> Iterator[InputContainer]:
    options = _CONFINED | ({"ignore_length": "1"} if ignore_wav_size else {})
    with path.open("rb") as file:
        nameless = _Window(file, *(span or (0, file.seek(0, os.SEEK_END))))
        with av.open(nameless, "r", container_options=options) as container:
            yield container


def describe(
    path: Path, span: ByteSpan | None = None, *, ignore_wav_size: bool = False
) -> tuple[AudioInfo, str] | None:
    """The file and its format, which is "mp3" for any plain run of MP3 packets; None if it gives no sound."""
    with suppress(av.FFmpegError), open_container(path, span, ignore_wav_size=ignore_wav_size) as container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            return None
        stream, form = container.streams.audio[0], container.format.name
        first = next((frame for frame in decoded_frames(container) if frame), None)
        if first is None:
            return None
        tags = {key.lower(): text for key, text in (container.metadata | stream.metadata).items()}
        start = embedded_start(comment=tags.get("comment", ""), date=tags.get("date", ""))
        stated_s = _stated_duration_s(container)
        if span and form == "aac":  # it states no length, and the next piece's place needs more than a guess
            stated_s = _last_stamp_s(container)
        may_lack_end = any(name in form for name in _STATE_LENGTH_FIRST)
        found_s = (may_lack_end and _last_stamp_s(container)) or stated_s or first.samples / first.sample_rate
        lacks_s = stated_s - found_s if stated_s - found_s > 1 else 0
        duration_s, channels = stated_s - lacks_s or found_s, first.layout.nb_channels
        info = AudioInfo(
            path, first.sample_rate, channels, duration_s, "ffmpeg", (), start, lacks_s=lacks_s, span=span
        )
        codec = stream.codec_context.codec.canonical_name
        return info, codec if form in ("mp3", "wav") else form
    return None


def read_frames(info: AudioInfo, first_frame: int) -> Iterator[Frames]:
    """From the start this is exact; from elsewhere, as exact as the file's time stamps."""
    with open_container(info.path, info.span, ignore_wav_size=info.layout is not None) as container:
        stream = container.streams.audio[0]
        origin_s = float((stream.start_time or 0) * (stream.time_base or 0))
        decoded = decoded_frames(container, info)
        first = next(decoded, None)
        if first is not None and first.time is not None and abs(first.time - origin_s) < _PADDING_S:
            origin_s = first.time  # the decoder has dropped the encoder's lead-in
        decoded = chain([first], decoded)
        seek_s = first_frame / info.rate_hz - _WARM_UP_S
        if seek_s > 0:
            with suppress(av.FFmpegError):  # then it is decoded from the start
                container.seek(int((origin_s + seek_s) * av.time_base))
                decoded = decoded_frames(container, info)
        is_mp4 = "mp4" in container.format.name  # its decoder pads the last packet
        position = 0
        for frames in _placed(info, decoded, origin_s, has_jumped=seek_s > 0):
            end = position + frames.shape[1]
            is_padded = is_mp4 and 0 < end - info.frames < _PADDING_S * info.rate_hz
            stop = max(0, info.frames - position) if is_padded else None
            yield frames[:, max(0, first_frame - position) : stop]
            position = end


def to_frames(decoded: Iterable[av.AudioFrame], info: AudioInfo) -> Frames:
    """Joined inside FFmpeg, since an array per packet would cost more than decoding it."""
    pieces = [np.empty((info.channels, 0), np.float32)]
    for _, alike in groupby(decoded, lambda frame: (frame.sample_rate, frame.layout.nb_channels)):
        queue = av.AudioFifo()
        for frame in alike:
            frame.pts = None
            queue.write(frame)
        if (joined := queue.read()) is None:
            continue
        if joined.format.name != "fltp":
            (joined,) = av.AudioResampler("flt").resample(joined)
        values = joined.to_ndarray()
        if not joined.format.is_planar:
            values = values.reshape(joined.samples, -1).T
        if len(values) != info.channels:  # files that were joined end to end can change midway
            values = values.mean(axis=0, keepdims=True).repeat(info.channels, axis=0)
        if joined.sample_rate != info.rate_hz:
            values = soxr.resample(values.T, joined.sample_rate, info.rate_hz).T
        pieces.append(values.clip(-1, 1))  # damage can decode to any number
    return pieces[1] if len(pieces) == 2 else np.concatenate(pieces, axis=1)


def _placed(
    info: AudioInfo, decoded: Iterator[av.AudioFrame | None], origin_s: float, *, has_jumped: bool
) -> Iterator[Frames]:
    """The file from offset 0, with missing frames wherever the stamps show that audio was passed over."""
    batch: list[av.AudioFrame] = []
    position_s, placed = 0.0, 0
    latest_s = min(MAX_DURATION_S, 2 * info.duration_s + 60)  # a later stamp is itself damaged
    for frame in decoded:
        if frame is None:
            has_jumped = True
            continue
        stamp_s = position_s if frame.time is None else frame.time - origin_s
        is_late = position_s + (0 if has_jumped else _STAMP_JITTER_S) < stamp_s < latest_s
        if is_late or len(batch) == _BATCH_PACKETS:
            frames, batch = to_frames(batch, info), []
            placed += frames.shape[1]
            yield frames
        if is_late:
            lost = max(0, round(stamp_s * info.rate_hz) - placed)
            position_s, placed = stamp_s, placed + lost
            yield missing_frames(info, lost)
        batch.append(frame)
        position_s, has_jumped = position_s + frame.samples / frame.sample_rate, False
    yield to_frames(batch, info)


class _Window:
    """Some of a file's bytes, as a file with no name."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self._start, self._size = file, start, end - start
        self.seek(0)

    def read(self, count: int) -> bytes:
        return self._file.read(max(0, min(count, self._size - self.tell())))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self.tell(), os.SEEK_END: self._size}[whence]
        return self._file.seek(self._start + origin + offset) - self._start

    def tell(self) -> int:
        return self._file.tell() - self._start


def _stated_duration_s(container: InputContainer) -> float:
    stream = container.streams.audio[0]
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base


def _last_stamp_s(container: InputContainer) -> float:
    """Where the packets really end."""
    stream, end = container.streams.audio[0], 0
    stated_s = _stated_duration_s(container)
    with suppress(av.FFmpegError):
        container.seek(int(max(0, stated_s - _WARM_UP_S) * av.time_base))
    for _ in range(2):
        with suppress(av.FFmpegError):
            for packet in container.demux(stream):
                if packet.pts is not None:
                    end = max(end, packet.pts + (packet.duration or 0))
        if end:
            break
        with suppress(av.FFmpegError):
            container.seek(0)
    return float((end - (stream.start_time or 0)) * (stream.time_base or 0))
