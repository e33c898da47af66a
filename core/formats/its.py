"""The timing in a LENA .its file. The child's details and LENA's own labels are never read."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from xml.parsers import expat

from core.audio.discover import is_clutter
from core.audio.embedded_start import is_plausible_start
from core.errors import HubbubError
from core.formats.file_names import LENA_NAME

MAX_BYTES = 500_000_000
_MAX_DEPTH = 50
_DURATION = re.compile(r"PT?(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?")


@dataclass(frozen=True)
class ItsPart:
    """Audio offsets run on across pauses."""

    onset_s: float
    offset_s: float
    start: datetime


@dataclass(frozen=True)
class ItsTiming:
    parts: tuple[ItsPart, ...]
    standard_offset_s: int | None  # names no zone, so it serves only to check the family's

    @property
    def is_anonymised(self) -> bool:
        """Then its dates are false, while its pauses are still true."""
        return not is_plausible_start(self.parts[0].start)


def read_its(path: Path, name: str = "") -> ItsTiming:
    """`name` stands for the file in messages."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES // 10**6} MB")
        recordings, zone = _timing_attributes(path)
        parts = sorted(map(_part, recordings), key=lambda part: part.onset_s)
        parts = [part for part in parts if part.offset_s > part.onset_s]
        if not parts:
            raise ValueError("it lists no recordings")
        offset_s = zone.get("StandardSecondsOffset")
        return ItsTiming(tuple(parts), int(offset_s) if offset_s else None)
    except (OSError, expat.ExpatError, ValueError, LookupError, OverflowError) as error:
        cause = f"a recording lacks {error}" if isinstance(error, KeyError) else error
        raise HubbubError(
            f"{name or path.name} cannot be read as a LENA .its file ({cause}). "
            "Export it from LENA again, or add the audio without it."
        ) from error


def write_timing(timing: ItsTiming) -> bytes:
    """An .its file with nothing else in it."""
    offset_s = timing.standard_offset_s
    zone = "" if offset_s is None else f'<Audio><TimeZone StandardSecondsOffset="{offset_s}"/></Audio>'
    recordings = "".join(
        f'<Recording startClockTime="{part.start.isoformat()}" '
        f'startTime="PT{part.onset_s:f}S" endTime="PT{part.offset_s:f}S"/>'
        for part in timing.parts
    )
    return f"<ITS><ProcessingUnit>{zone}{recordings}</ProcessingUnit></ITS>".encode()


def is_its(path: Path) -> bool:
    return path.suffix.lower() == ".its" and not is_clutter(path.name)


def its_files_in(folder: Path) -> list[Path]:
    return list(filter(is_its, folder.glob("*.[iI][tT][sS]")))


class ItsIndex:
    """LENA gives audio and .its one stem, and users may add to either. A doubtful match is no match."""

    def __init__(self, its_files: Iterable[Path]) -> None:
        self._by_key: dict[str, list[Path]] = defaultdict(list)
        for path in its_files:
            for key in _name_keys(path):
                self._by_key[key].append(path)

    def of(self, audio: Path) -> Path | None:
        matches = next(filter(None, map(self._by_key.get, _name_keys(audio))), [])
        return matches[0] if len(matches) == 1 else None


def lena_name(path: Path) -> str:
    """Without whatever was added to it; empty for any other name."""
    found = LENA_NAME.search(path.stem)
    return found[0] if found else ""


def lena_number(path: Path) -> str:
    """What follows a LENA name, as in _2 for a piece or _007 for a child."""
    found = re.search(LENA_NAME.pattern + r"_(\d+)(?![^\W_])", path.stem)
    return found[1] if found else ""


def _name_keys(path: Path) -> list[str]:
    return [path.stem.casefold(), *([f"/{lena_name(path)}/{lena_number(path)}"] if lena_name(path) else [])]


def _timing_attributes(path: Path) -> tuple[list[dict[str, str]], dict[str, str]]:
    """Of the recordings and the time zone. No tree is built, as nearly all of the file is of no use."""
    tags: list[str] = []
    recordings, zone = [], {}

    def opened(tag: str, attributes: dict[str, str]) -> None:
        if tag == "Recording" and tags == ["ITS", "ProcessingUnit"]:  # Bar elements repeat them further down
            recordings.append(attributes)
        elif tag == "TimeZone" and tags[-1:] == ["Audio"]:
            zone.update(attributes)
        elif len(tags) == _MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        tags.append(tag)

    def refuse_entity(*_: object) -> None:
        raise ValueError("it defines entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EntityDeclHandler = opened, refuse_entity
    parser.EndElementHandler = lambda _: tags.pop()
    with path.open("rb") as file:
        parser.ParseFile(file)
    return recordings, zone


def _part(attributes: dict[str, str]) -> ItsPart:
    start = datetime.fromisoformat(attributes["startClockTime"])
    start = start if start.tzinfo else start.replace(tzinfo=UTC)
    onset_s, offset_s = _seconds(attributes["startTime"]), _seconds(attributes["endTime"])
    return ItsPart(onset_s, offset_s, start)


def _seconds(duration: str) -> float:
    if found := _DURATION.fullmatch(duration):
        seconds = sum(
            float(text or 0) * unit for text, unit in zip(found.groups(), (3600, 60, 1), strict=True)
        )
        if math.isfinite(seconds):
            return seconds
    raise ValueError(f'"{duration[:40]}" is not a duration')
