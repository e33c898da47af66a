"""Writes tiers of labelled intervals for Praat, ELAN and Audacity."""

import mimetypes
from dataclasses import dataclass
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from praatio.utilities.textgrid_io import getTextgridAsStr

Interval = tuple[float, float, str]


@dataclass(frozen=True)
class Tiers:
    audio_name: str
    duration_s: float
    tiers: dict[str, list[Interval]]  # within a tier, in order and without overlap
    about: str  # what made them


def textgrid(annotation: Tiers) -> bytes:
    extent = {"xmin": 0, "xmax": round(annotation.duration_s, 6)}
    about, tiers = {"about": [(0.0, annotation.duration_s, annotation.about)]}, []
    for name, intervals in (annotation.tiers | about).items():
        entries = [(round(onset_s, 6), round(offset_s, 6), text) for onset_s, offset_s, text in intervals]
        tiers.append({"class": "IntervalTier", "name": name, "entries": entries, **extent})
    text = getTextgridAsStr({"tiers": tiers, **extent}, "long_textgrid", includeBlankSpaces=True)
    return text.replace("\n", " \n", 1).encode()  # this space tells our files from those saved in Praat


def eaf(annotation: Tiers) -> bytes:
    schema = {
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
    }
    made = datetime.now(UTC).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", schema, AUTHOR="Hubbub", DATE=made, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    media = f"./{annotation.audio_name}"  # ELAN takes it literally, so it is not percent-encoded
    is_wav = "wav" in (mimetypes.guess_type(annotation.audio_name)[0] or "")
    SubElement(
        header,
        "MEDIA_DESCRIPTOR",
        MEDIA_URL=media,
        RELATIVE_MEDIA_URL=media,
        MIME_TYPE="audio/x-wav" if is_wav else "audio/*",
    )
    SubElement(header, "PROPERTY", NAME="about").text = annotation.about
    slots = SubElement(root, "TIME_ORDER")

    def slot(at_s: float) -> str:
        name = f"ts{len(slots) + 1}"
        SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(round(at_s * 1000)))
        return name

    for name, intervals in annotation.tiers.items():
        tier = SubElement(root, "TIER", TIER_ID=name, LINGUISTIC_TYPE_REF="default-lt", ANNOTATOR="Hubbub")
        for onset_s, offset_s, text in intervals:
            times = {"TIME_SLOT_REF1": slot(onset_s), "TIME_SLOT_REF2": slot(offset_s)}
            aligned = SubElement(
                SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                times,
                ANNOTATION_ID=f"a{len(slots) // 2}",
            )
            SubElement(aligned, "ANNOTATION_VALUE").text = text
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    SubElement(
        root,
        "LINGUISTIC_TYPE",
        LINGUISTIC_TYPE_ID="default-lt",
        TIME_ALIGNABLE="true",
        GRAPHIC_REFERENCES="false",
    )
    indent(root)
    return tostring(root, encoding="UTF-8", xml_declaration=True)


def audacity(annotation: Tiers) -> bytes:
    """Audacity has one track of labels, so each names its tier."""
    labels = sorted(
        (onset_s, offset_s, text if text == name else f"{name}: {text}")
        for name, intervals in annotation.tiers.items()
        for onset_s, offset_s, text in intervals
    )
    return "".join(
        f"{onset_s:.6f}\t{offset_s:.6f}\t{text}\n"
        for onset_s, offset_s, text in [(0.0, 0.0, annotation.about), *labels]
    ).encode()
