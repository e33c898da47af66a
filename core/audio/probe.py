"""Says what an audio file holds, going by its content and never by its name."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from core.audio.audiomoth import is_unexpanded
from core.audio.decoders.wav_header import read_wav_header
from core.audio.info import MAX_CHANNELS, MAX_DURATION_S, MAX_RATE_HZ, MIN_RATE_HZ, AudioInfo
from core.errors import HubbubError
from core.files import file_version
from core.wording import spoken_duration

__all__ = ["AudioInfo", "probe"]


def probe(path: Path) -> AudioInfo:
    """Raises HubbubError for a file that cannot be scored."""
    path = Path(path)
    try:
        version = file_version(path)
        info = replace(_describe(path, version), version=version)
    except FileNotFoundError:
        raise HubbubError(
            f"{path} does not exist. Check the name, and that its drive is connected."
        ) from None
    except OSError as error:
        raise unreadable(path, error) from error
    if problem := _beyond_limits(info):
        raise HubbubError(f"{path} {problem}")
    if not info.lacks_s:
        return info
    note = (
        f"The file is cut short: it holds {spoken_duration(info.duration_s)} and lacks the last "
        f"{spoken_duration(info.lacks_s)}, which counts as not recorded. If it is a copy, copy it again."
    )
    return replace(info, notes=(*info.notes, note))


def require_unchanged(info: AudioInfo) -> None:
    """Call it after reading, before what was read is kept or handed on."""
    with suppress(OSError):
        if file_version(info.path) == info.version:
            return
    raise HubbubError(f"{info.path} changed while it was being read. Try again.")


def unreadable(path: Path, error: Exception) -> HubbubError:
    cause = getattr(error, "strerror", None) or error
    return HubbubError(
        f"{path} cannot be read ({cause}). Check its drive and its permissions, then try again."
    )


@lru_cache(maxsize=64)  # an MP3 is read to its end, and listeners click many times in one file
def _describe(path: Path, _version: str) -> AudioInfo:
    if not path.is_file():
        raise HubbubError(f"{path} is not a file. Choose an audio file.")
    with path.open("rb") as file:
        magic = file.read(12)
        header = read_wav_header(file)
        if header and is_unexpanded(path.name, file, header.metadata.get(b"LIST", b"")):
            raise HubbubError(
                f"{path} is a triggered AudioMoth recording (T.WAV), with its quiet stretches cut out. "
                "Expand it first, with the AudioMoth Configuration App."
            )
    if not magic:
        raise HubbubError(f"{path} is empty (0 bytes). Copy it from the recorder again.")
    if header and (info := header.describe(path)):
        return info
    if magic.startswith(b"fLaC"):
        from core.audio.decoders.sndfile import describe_flac

        if info := describe_flac(path):
            return info

    from core.audio.decoders import compressed  # slow to import, and most recordings are WAV

    is_understated = header is not None and header.understates_size
    info = compressed.describe(
        path, ignore_wav_size=is_understated, first_byte=header.first_byte if header else 0
    )
    if info is None:
        raise HubbubError(f"{path} {_why_not_audio(path, magic)}")
    if header is None:
        return info
    layout = info.layout or (header.layout if is_understated else None)
    return header.annotate(replace(info, layout=layout))


def _why_not_audio(path: Path, magic: bytes) -> str:
    if path.suffix.lower() == ".upl":
        return "is in LENA's own format. Export it as WAV from LENA's software, with its .its file."
    if magic[4:8] == b"ftyp":
        return (
            "is an M4A or MP4 file without playable sound; the recording may have stopped before it was "
            "saved. Copy it from the recorder again."
        )
    return (
        "is not audio, or is too damaged to open. Use a WAV, FLAC, MP3, M4A, WMA or Ogg file, "
        "or copy it from the recorder again."
    )


def _beyond_limits(info: AudioInfo) -> str | None:
    if not MIN_RATE_HZ <= info.rate_hz <= MAX_RATE_HZ:
        return (
            f"has a sample rate of {info.rate_hz:,} Hz, outside {MIN_RATE_HZ:,} to {MAX_RATE_HZ:,} Hz. "
            "Its header may be damaged: copy it from the recorder again."
        )
    if info.channels > MAX_CHANNELS:
        return f"has {info.channels} channels, and the limit is {MAX_CHANNELS}. Export the ones you need."
    if info.duration_s > MAX_DURATION_S:
        return (
            f"lasts {spoken_duration(info.duration_s)}, and the limit is {MAX_DURATION_S // 3600} hours "
            "a file. Split it into shorter files."
        )
    if not info.frames:
        return "is empty: it has a header but no sound. Check that the recorder was running."
    return None
