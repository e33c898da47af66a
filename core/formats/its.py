"""The timing and the segments in a LENA .its file. The child's details are never read."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from core.audio.discover import is_clutter
from core.audio.embedded_start import is_plausible_start
from core.errors import HubbubError
from core.formats.file_names import LENA_NAME

MAX_BYTES = 500_000_000
_MAX_DEPTH = 50
TURN_TYPES = ("TIFR", "TIMR")  # a response from an adult or the child, which completes a turn
_WORDS = ("femaleAdultWordCnt", "maleAdultWordCnt")
_OF_SEGMENT = ("spkr", "startTime", "endTime", *_WORDS, "childUttCnt", "conversationInfo")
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
    location: str = field(default="", compare=False)  # to read its segments from
    skipped_s: float = 0  # of the audio that the file describes, before these parts

    @property
    def is_anonymised(self) -> bool:
        """Then its dates are false, while its pauses are still true."""
        return not is_plausible_start(self.parts[0].start)


class ItsSegment(NamedTuple):
    onset_s: float
    offset_s: float
    label: str
    adult_words: float
    turns: int
    child_vocalisations: int


class _Content(NamedTuple):
    """Attributes, as the file has them."""

    recordings: list[dict[str, str]]
    zone: dict[str, str]
    segments: list[dict[str, str]]


def read_its(path: Path, name: str = "") -> ItsTiming:
    """`name` stands for the file in messages."""
    with _in_words(name or path.name, "a recording"):
        return _timing(_content(path, with_segments=False), path)


def read_its_segments(
    path: Path, name: str = "", upload: bytes | None = None
) -> tuple[ItsTiming, list[ItsSegment]]:
    with _in_words(name or path.name, "a recording or segment"):
        content = _content(path, upload, with_segments=True)
        return _timing(content, path), sorted(map(_segment, content.segments))


def without_the_child(path: Path, name: str) -> bytes:
    """The .its file with nothing in it but what is read here."""
    with _in_words(name, "a recording"):
        content = _content(path, with_segments=True)
        timing = _timing(content, path)
    offset_s = timing.standard_offset_s
    zone = "" if offset_s is None else f'<Audio><TimeZone StandardSecondsOffset="{offset_s}"/></Audio>'
    segments = "".join(
        f"<Segment {' '.join(f'{key}={quoteattr(text)}' for key, text in one.items())}/>"
        for one in content.segments
    )
    recordings = "".join(
        f'<Recording startClockTime="{part.start.isoformat()}" startTime="PT{part.onset_s:f}S" '
        f'endTime="PT{part.offset_s:f}S">{"" if number else segments}</Recording>'
        for number, part in enumerate(timing.parts)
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


@contextmanager
def _in_words(name: str, element: str) -> Iterator[None]:
    try:
        yield
    except (OSError, expat.ExpatError, ValueError, LookupError, OverflowError) as error:
        cause = f"{element} lacks {error}" if isinstance(error, KeyError) else error
        raise HubbubError(
            f"{name} cannot be read as a LENA .its file ({cause}). "
            "Export it from LENA again, or add the audio without it."
        ) from error


def _content(path: Path, upload: bytes | None = None, *, with_segments: bool) -> _Content:
    """No tree is built, as most of the file is of no use."""
    if upload is None and path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is over {MAX_BYTES // 10**6} MB")
    tags: list[str] = []
    content = _Content([], {}, [])

    def opened(tag: str, attributes: dict[str, str]) -> None:
        if len(tags) == _MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        if tag == "Segment":
            if with_segments and tags[2:3] == ["Recording"]:
                content.segments.append({key: attributes[key] for key in _OF_SEGMENT if key in attributes})
        elif tag == "Recording" and tags == ["ITS", "ProcessingUnit"]:  # Bar elements repeat them
            content.recordings.append(attributes)
        elif tag == "TimeZone" and tags[-1:] == ["Audio"]:
            content.zone.update(attributes)
        tags.append(tag)

    def refuse_entity(*_: object) -> None:
        raise ValueError("it defines entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EntityDeclHandler = opened, refuse_entity
    parser.EndElementHandler = lambda _: tags.pop()
    with path.open("rb") if upload is None else io.BytesIO(upload) as file:
        parser.ParseFile(file)
    return content


def _timing(content: _Content, path: Path) -> ItsTiming:
    parts = sorted(map(_part, content.recordings), key=lambda part: part.onset_s)
    parts = [part for part in parts if part.offset_s > part.onset_s]
    if not parts:
        raise ValueError("it lists no recordings")
    offset_s = content.zone.get("StandardSecondsOffset")
    return ItsTiming(tuple(parts), int(offset_s) if offset_s else None, str(path))


def _segment(attributes: dict[str, str]) -> ItsSegment:
    """Counted as ChildProject counts."""
    onset_s, offset_s = _seconds(attributes["startTime"]), _seconds(attributes["endTime"])
    words, label = sum(float(attributes.get(key, 0)) for key in _WORDS), attributes["spkr"]
    vocalisations = int(attributes.get("childUttCnt", 0))
    if not (onset_s <= offset_s and 0 <= words < 1e6 and 0 <= vocalisations < 1e6 and len(label) <= 4):
        raise ValueError(f"the segment at {onset_s:g} s makes no sense")
    is_turn = any(f"|{kind}|" in attributes.get("conversationInfo", "") for kind in TURN_TYPES)
    return ItsSegment(onset_s, offset_s, label, words, int(is_turn), vocalisations)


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
