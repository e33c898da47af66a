"""Reads what people marked in Praat, ELAN, Audacity or a table."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from core.errors import HubbubError
from core.formats.tables import MAX_BYTES, Row, read_table
from core.formats.text import decode_text, read_limited

SUFFIXES = (".csv", ".tsv", ".xlsx", ".txt", ".textgrid", ".eaf")

_ONSET_MS, _OFFSET_MS = ("onset_ms", "start_ms", "segment_onset"), ("offset_ms", "end_ms", "segment_offset")
_REQUIRED = {
    "onset_s": ("onset", "start_s", "start", "start_time", "begin", *_ONSET_MS),
    "offset_s": ("offset", "end_s", "end", "end_time", "stop", *_OFFSET_MS),
    "label": ("level", "chaos", "class", "code", "speaker_type"),
}
_OPTIONAL = {
    "audio": ("file", "filename", "audio_file", "recording", "recording_filename"),
    "family": ("family_id",),
    "coder": ("annotator", "rater"),
    "queue": ("sampling", "chosen"),
    "onset_ms": _ONSET_MS,
    "offset_ms": _OFFSET_MS,
}
# Praat reads quoted texts and free-standing numbers, and takes all else as comment. Both forms hold the same.
_PRAAT_VALUE = re.compile(r'"([^"]*(?:""[^"]*)*)"|!.*|(?<!\S)([-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)(?!\S)')
_AUDACITY_START = re.compile(r"\s*+[^\t\n]*\t[-\d]")  # a table would start with headings
_AUDACITY_LINE = re.compile(r"(-?\d+(?:[.,]\d*)?)\t(-?\d+(?:[.,]\d*)?)(?:\t(.*))?")


class Mark(NamedTuple):
    """Seconds count from the start of the audio that was annotated. A point has no length."""

    text: str
    onset_s: float
    offset_s: float
    origin: str  # where it stands in the file
    tier: str = ""
    audio: str = ""
    family: str = ""
    coder: str = ""
    queue: str = ""


@dataclass(frozen=True)
class Annotations:
    name: str
    marks: list[Mark]
    audio: str = ""  # where the file names it
    extent_s: tuple[float, float] | None = None  # where the file states it


def read_annotations(path: Path, content: bytes | None = None) -> Annotations:
    """For an upload, pass its bytes as `content` and its name as `path`."""
    content, suffix = read_limited(path, MAX_BYTES, content), path.suffix.lower()
    if suffix == ".eaf":
        return _eaf(content, path.name)
    if suffix in (".textgrid", ".txt"):
        text = decode_text(content, path.name).text
        if suffix == ".textgrid":
            return _textgrid(text, path.name)
        if _AUDACITY_START.match(text):
            return _audacity(text, path.name)
    table = read_table(path, _REQUIRED, _OPTIONAL, content=content)
    return Annotations(path.name, [_table_mark(row) for row in table.rows])


def _table_mark(row: Row) -> Mark:
    def seconds(column: str) -> float:
        in_ms = row.table.columns[f"{column}_s"] == row.table.columns.get(f"{column}_ms")
        if (value := row.decimal(f"{column}_s") if in_ms else row.seconds(f"{column}_s")) is None:
            raise row.error(f"{column}_s is empty. Fill it in, or remove the row.")
        return value / 1000 if in_ms else value

    onset_s, offset_s = seconds("onset"), seconds("offset")
    if offset_s <= onset_s:
        raise row.error("it does not end after it starts. offset_s is the time of the end, not the length.")
    details = {name: row.text(name) for name in ("family", "coder", "queue")}
    audio = row.required_text("audio") if "audio" in row.table.columns else ""
    return Mark(row.text("label"), onset_s, offset_s, row.origin, audio=audio, **details)


def _audacity(text: str, name: str) -> Annotations:
    marks = []
    for number, line in enumerate(text.splitlines(), start=1):
        if not line.strip() or line.startswith("\\"):  # a label's frequencies
            continue
        if not (match := _AUDACITY_LINE.fullmatch(line.strip(" "))):
            raise HubbubError(
                f"{name}, line {number}: expected a start, an end and a label, with tabs between."
            )
        onset_s, offset_s = (float(time.replace(",", ".")) for time in match.group(1, 2))
        marks.append(Mark((match[3] or "").strip(), onset_s, offset_s, f"{name}, line {number}"))
    return Annotations(name, marks)


def _textgrid(text: str, name: str) -> Annotations:
    """praatio takes a file that was cut short for a whole one, and drops the sign of a negative time."""
    values = (match for match in _PRAAT_VALUE.finditer(text) if match.lastindex)

    def string() -> str:
        if (value := next(values)[1]) is None:
            raise ValueError
        return value.replace('""', '"')

    def number() -> float:
        if not math.isfinite(value := float(next(values)[2] or "")):
            raise ValueError
        return value

    try:
        if not string().startswith("ooTextFile") or string() != "TextGrid":
            raise ValueError
        extent_s, marks = (number(), number()), []
        for _ in range(int(number())):
            has_intervals, tier, _, _ = string() == "IntervalTier", string(), number(), number()
            for index in range(int(number())):
                onset_s = number()
                offset_s = number() if has_intervals else onset_s
                if label := string().strip():
                    marks.append(
                        Mark(label, onset_s, offset_s, f"{name}, tier '{tier}', item {index + 1}", tier)
                    )
    except (StopIteration, ValueError):
        raise HubbubError(
            f"{name} is not a whole TextGrid. In Praat, save it again with 'Save as text file'."
        ) from None
    return Annotations(name, marks, extent_s=extent_s)


def _eaf(content: bytes, name: str) -> Annotations:
    try:
        root = ElementTree.fromstring(content)
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError
        media = root.findall("HEADER/MEDIA_DESCRIPTOR")
        sound = next((one for one in media if one.get("MIME_TYPE", "").startswith("audio")), None)
        about = sound.attrib if sound is not None else media[0].attrib if media else {}
        marks = list(_eaf_marks(root, name, int(about.get("TIME_ORIGIN", 0))))
    except (ParseError, DefusedXmlException, ValueError, LookupError):
        raise HubbubError(f"{name} is not a whole ELAN file. Open it in ELAN and save it again.") from None
    return Annotations(name, marks, unquote(about.get("MEDIA_URL", "")))


def _eaf_marks(root: Element, name: str, origin_ms: int) -> Iterator[Mark]:
    slots_ms = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in root.iterfind("TIME_ORDER/*")}
    tiers = [(tier.attrib["TIER_ID"], tier.findall("ANNOTATION/*")) for tier in root.iterfind("TIER")]
    annotations = {one.attrib["ANNOTATION_ID"]: one.attrib for _, tier in tiers for one in tier}
    times_ms = {slot: float(int(time)) for slot, time in slots_ms.items() if time}
    aligned = (one for one in annotations.values() if "TIME_SLOT_REF1" in one)
    _share_out(times_ms, [(one["TIME_SLOT_REF1"], one["TIME_SLOT_REF2"]) for one in aligned])
    for tier, members in tiers:
        for element in members:
            timed = element.attrib
            for _ in tiers:  # a reference borrows the times of its parent, which may be a reference too
                if "ANNOTATION_REF" not in timed:
                    break
                timed = annotations[timed["ANNOTATION_REF"]]
            onset_s, offset_s = (
                (times_ms[timed[f"TIME_SLOT_REF{end}"]] + origin_ms) / 1000 for end in (1, 2)
            )
            origin = f"{name}, tier '{tier}' at {onset_s:g} s"
            yield Mark(element.findtext("ANNOTATION_VALUE", "").strip(), onset_s, offset_s, origin, tier)


def _share_out(times_ms: dict[str, float], spans: list[tuple[str, str]]) -> None:
    """Slots without a time subdivide an annotation, and ELAN spaces them evenly."""
    following: dict[str, str] = {}
    for first, last in spans:
        following.setdefault(first, last)
    for first, last in spans:
        between: dict[str, None] = {}
        while first in times_ms and last not in times_ms:
            between[last] = None
            if (last := following[last]) in between:
                raise ValueError
        for step, slot in enumerate(between, start=1):
            times_ms[slot] = times_ms[first] + (times_ms[last] - times_ms[first]) * step / (len(between) + 1)
