"""FLAC and ADPCM through libsndfile, which seeks exactly and lets other threads run meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from core.audio.embedded_start import embedded_start
from core.audio.info import AudioInfo, Frames, missing_frames

_READ_S = 20  # soundfile seeks after every read, which in FLAC is not free


def describe_flac(path: Path) -> AudioInfo | None:
    """None if the file does not end where its header says, as when the recorder ran flat."""
    try:
        with _open(path) as sound:
            sound.seek(sound.frames - 1)
            if len(sound.read(1)) != 1:
                return None
            start = embedded_start(comment=sound.comment, date=sound.date)
            duration_s = sound.frames / sound.samplerate
            return AudioInfo(path, sound.samplerate, sound.channels, duration_s, "sndfile", (), start)
    except soundfile.SoundFileError:
        return None


def read_frames(info: AudioInfo, first_frame: int) -> Iterator[Frames]:
    """`first_frame` is on a whole second, and damage costs whole seconds."""
    position, careful_until = first_frame, 0
    while position < info.frames:
        with _open(info.path) as sound:  # a decoder that met damage cannot be trusted to go on
            while position < info.frames:
                careful = position < careful_until
                count = min(info.rate_hz * (1 if careful else _READ_S), info.frames - position)
                frames = _read(sound, position, count)
                if frames is None and not careful:
                    careful_until = position + count
                    break
                yield missing_frames(info, count) if frames is None else frames
                position += count
                if frames is None:
                    break


def _read(sound: soundfile.SoundFile, position: int, count: int) -> Frames | None:
    is_16_bit = sound.subtype not in ("PCM_24", "PCM_32")
    try:
        if sound.tell() != position:
            sound.seek(position)
        values = sound.read(count, "int16" if is_16_bit else "int32", always_2d=True)
    except soundfile.SoundFileError:
        return None
    frames = values.T.astype(np.float32, order="C")
    frames *= np.float32(2.0 ** (-15 if is_16_bit else -31))
    return frames if len(values) == count else None


@contextmanager
def _open(path: Path) -> Iterator[soundfile.SoundFile]:
    # Given a name, soundfile would go by its suffix, and fail on one that is not valid text.
    with path.open("rb", buffering=0) as file, soundfile.SoundFile(file.fileno(), closefd=False) as sound:
        yield sound
