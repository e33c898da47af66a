"""Finds the recordings among whatever a recorder or a USB stick holds."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from core.errors import HubbubError

AUDIO_SUFFIXES = frozenset(
    ".wav .wave .bwf .rf64 .w64 .flac .mp3 .m4a .mp4 .aac .wma .ogg .oga .opus .aif .aiff .caf .amr".split()  # noqa: SIM905
)
_OTHER_SOUND_SUFFIXES = frozenset(
    ".3gp .3gpp .3g2 .3ga .ac3 .act .aifc .ape .au .avi .awb .ds2 .dss .dvf .gsm .m4b .m4v .mka .mkv .mov "  # noqa: SIM905
    ".mp2 .mpga .msv .pcm .ra .raw .snd .sph .spx .upl .vox .w4v .wac .webm .wmv .wv".split()
)
_SOUND_MAGIC = re.compile(
    rb"(RIFF|RF64)....WAVE|FORM....AIF|ID3[\2-\4]|fLaC|OggS|#!AMR|....ftyp(3g|M4A)", re.DOTALL
)
SYSTEM_FOLDERS = frozenset(
    {"$recycle.bin", "recycler", "recycled", "system volume information", "__macosx", "lost+found", "@eadir"}
)


def find_audio(paths: Iterable[Path]) -> list[Path]:
    """Each file once: folders in natural order, and named files as they are, for `probe` to judge."""
    paths = [Path(path) for path in paths]
    found: dict[str, Path] = {}
    for path in paths:
        for file in _audio_under(path) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(file), file)
    if not found:
        names = ", ".join(map(str, paths))
        raise HubbubError(
            f"There are no audio files in {names}. Choose one with WAV, FLAC, MP3, M4A, WMA or Ogg files."
            + "".join(f" {note}" for folder in paths for note in passed_over(folder)[:3])
        )
    return list(found.values())


def passed_over(folder: Path, may_read: Callable[[Path], bool] = Path.is_file) -> list[str]:
    """A line for each file that seems to hold sound, but that `find_audio` does not take from a folder."""

    def holds_sound(path: Path) -> bool:
        with suppress(OSError), path.open("rb") as file:
            return path.suffix.lower() in _OTHER_SOUND_SUFFIXES or bool(_SOUND_MAGIC.match(file.read(12)))
        return False

    others = (path for path in files_under(folder) if not is_audio_name(path.name)) if folder.is_dir() else ()
    return [
        f"{path.relative_to(folder).as_posix()} was passed over. If it is a recording, convert it to WAV."
        for path in sorted(others, key=natural_key)
        if may_read(path) and holds_sound(path)
    ]


def is_clutter(name: str) -> bool:
    """Hidden files, the shadows that macOS leaves on USB sticks, and the system's own folders."""
    return name.startswith(".") or name.casefold() in SYSTEM_FOLDERS


def is_audio_name(name: str) -> bool:
    return Path(name).suffix.lower() in AUDIO_SUFFIXES and not is_clutter(name)


def natural_key(path: Path | str) -> list[list[str | int]]:
    """Sorts "day.wav", "day_2.wav", "day_10.wav" in that order, whatever their letter case."""
    path = Path(path)
    return [
        [
            int(piece) if index % 2 else piece
            for index, piece in enumerate(re.split(r"(\d+)", name.casefold()))
        ]
        for name in (*path.parent.parts, path.stem, path.suffix)
    ]


def _audio_under(folder: Path) -> list[Path]:
    return sorted((path for path in files_under(folder) if is_audio_name(path.name)), key=natural_key)


def files_under(folder: Path) -> Iterator[Path]:
    """Without clutter. Links to folders are not followed."""

    def refuse(error: OSError) -> None:  # passing over it would silently leave recordings out
        raise HubbubError(
            f"The folder {error.filename} cannot be read ({error.strerror}). Check its permissions."
        )

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not is_clutter(name)]
        yield from (Path(parent, name) for name in names if not is_clutter(name))
