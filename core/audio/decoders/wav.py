"""Reads WAV samples straight from their place in the file."""

import io
import struct
from collections.abc import Iterator

import numpy as np

from core.audio.decoders.wav_header import FLOAT, PCM, WavFormat
from core.audio.info import AudioInfo, Frames, WavLayout
from core.errors import HubbubError

_READ_BYTES = 1 << 18  # stays in the processor's cache while it is converted
_FLOAT_CEILING = 64.0  # float recorders may pass full scale; far beyond it, squares would overflow


def read_frames(info: AudioInfo, first_frame: int) -> Iterator[Frames]:
    layout = info.layout
    assert isinstance(layout, WavLayout)
    form = WavFormat.parse(layout.format_chunk)
    assert form is not None
    first_block, skip = divmod(first_frame, form.block_frames)
    blocks, step = layout.data_bytes // form.block_bytes, max(1, _READ_BYTES // form.block_bytes)
    with info.path.open("rb") as file:
        file.seek(layout.data_start + first_block * form.block_bytes)
        for block in range(first_block, blocks, step):
            size = min(step, blocks - block) * form.block_bytes
            data = file.read(size)
            if len(data) < size:
                raise HubbubError(f"{info.path} became shorter while it was being read. Try again.")
            frames = _convert(data, form) if form.codec in (PCM, FLOAT) else _expand(data, layout)
            yield frames[:, skip : info.frames - block * form.block_frames]
            skip = 0


def _convert(data: bytes, form: WavFormat) -> Frames:
    width = form.block_bytes // form.channels
    if form.codec == FLOAT:
        values = np.frombuffer(data, f"<f{width}")
        values = np.where(np.isfinite(values), values.clip(-_FLOAT_CEILING, _FLOAT_CEILING), np.nan)
    elif width == 1:
        values = (np.frombuffer(data, np.uint8) ^ 0x80).view(np.int8)
    elif width == 3:  # read as overlapping 32-bit words, whose lowest byte is the neighbour's
        values, width = np.ndarray(len(data) // 3, "<i4", b"\0" + data, strides=3) & -256, 4
    else:
        values = np.frombuffer(data, f"<i{width}")
    frames = values.reshape(-1, form.channels).T.astype(np.float32, order="C")
    if form.codec == PCM:
        frames *= np.float32(2.0 ** (1 - 8 * width))
    return frames


def _expand(data: bytes, layout: WavLayout) -> Frames:
    """Compressed blocks are handed to libsndfile under a header that tells the truth."""
    import soundfile

    form = layout.format_chunk
    body = b"WAVEfmt " + struct.pack("<I", len(form)) + form + b"data" + struct.pack("<I", len(data)) + data
    piece = io.BytesIO(b"RIFF" + struct.pack("<I", len(body)) + body)
    return soundfile.read(piece, dtype="float32", always_2d=True)[0].T
