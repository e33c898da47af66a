"""ELAN's own files, and its tab-delimited export without headings."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from core.errors import HubbubError
from core.formats.annotations.marks import Annotations, Mark
from core.formats.spellings import parse_seconds

_TIME = re.compile(r"\d+(?::\d\d){0,3}(?:[.,]\d+)?")
_MEDIA_LINE = re.compile(r'"?#(.+?) -- offset: ')
_MOST_TIME_FORMATS = 4
_ROUNDING_S = 0.011


def read_eaf(content: bytes, name: str) -> Annotations:
    try:
        root = ElementTree.fromstring(content)
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError
        media = root.findall("HEADER/MEDIA_DESCRIPTOR")
        sound = next((one for one in media if one.get("MIME_TYPE", "").startswith("audio")), None)
        about = sound.attrib if sound is not None else media[0].attrib if media else {}
        marks = list(_eaf_marks(root, name, int(about.get("TIME_ORIGIN", 0))))
    except ParseError, DefusedXmlException, ValueError, LookupError:
        raise HubbubError(f"{name} is not a whole ELAN file. Open it in ELAN and save it again.") from None
    return Annotations(name, marks, about.get("MEDIA_URL", ""))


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


class _Layout(NamedTuple):
    """The tier, perhaps a participant, the begin, the end, perhaps the duration, and then the text."""

    first_time: int
    formats: int  # in which each time is given
    has_duration: bool

    @property
    def text(self) -> int:
        return self.first_time + self.formats * (3 if self.has_duration else 2)


def read_tab_export(text: str, name: str) -> Annotations | None:
    """None for another kind of text. The export's options show in which columns agree with each other."""
    rows = {
        number: [cell.strip().strip('"') for cell in line.split("\t")]
        for number, line in enumerate(text.splitlines(), start=1)
        if line.strip() and not line.startswith(("#", '"#'))
    }
    first = next(iter(rows.values()), [])
    if len(first) < 4 or _TIME.fullmatch(first[0]) or sum(bool(_TIME.fullmatch(cell)) for cell in first) < 2:
        return None
    for formats, has_duration, first_time in product(range(_MOST_TIME_FORMATS, 0, -1), (True, False), (2, 1)):
        try:
            marks = _tab_marks(rows, _Layout(first_time, formats, has_duration), name)
        except ValueError, IndexError:
            continue
        media = _MEDIA_LINE.match(text)
        return Annotations(name, marks, media[1] if media else "")
    raise HubbubError(
        f"{name} has no headings, and its times are not those of an ELAN export. Import the .eaf file, or "
        "export the tier, the begin time and the end time as hh:mm:ss.ms."
    )


def _tab_marks(rows: dict[int, list[str]], layout: _Layout, name: str) -> list[Mark]:
    starts = range(layout.first_time, layout.text, layout.formats)
    in_ms = [
        all(cells[start + form].isdigit() for cells in rows.values() for start in starts)
        for form in range(layout.formats)
    ]

    def seconds(cells: list[str]) -> float:
        times_s = [
            parse_seconds(cell.replace(",", "."), ".") / (1000 if is_ms else 1)
            for cell, is_ms in zip(cells, in_ms, strict=True)
            if cell.count(":") < 3  # a video's time code, in frames
        ]
        if max(times_s) - min(times_s) > _ROUNDING_S:
            raise ValueError
        return times_s[0]

    marks = []
    for number, cells in rows.items():
        onset_s, offset_s, *duration_s = (seconds(cells[at : at + layout.formats]) for at in starts)
        if offset_s < onset_s or any(abs(offset_s - onset_s - one) > _ROUNDING_S for one in duration_s):
            raise ValueError
        text, *more = cells[layout.text :]
        if any(cell and not cell.lower().endswith(".eaf") for cell in more):
            raise ValueError
        audio = more[0] if more else ""  # an export of several files names each
        marks.append(Mark(text, onset_s, offset_s, f"{name}, line {number}", cells[0], audio))
    if all(in_ms) and max(mark.offset_s - mark.onset_s for mark in marks) < 0.1:  # so they were seconds
        raise ValueError
    return marks
