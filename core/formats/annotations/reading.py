"""Tells which kind of annotations a file holds."""

import re
from dataclasses import replace
from pathlib import Path

from core.errors import HubbubError
from core.formats.annotations import rttm
from core.formats.annotations.elan import read_eaf, read_tab_export
from core.formats.annotations.label_tables import read_label_table
from core.formats.annotations.marks import Annotations, Mark, may_be_in_ms
from core.formats.annotations.praat import read_textgrid
from core.formats.cells import is_workbook
from core.formats.tables import MAX_BYTES
from core.formats.text import decode_text, read_limited

_AUDACITY_START = re.compile(r"\s*+[^\t\n]*\t[-\d]")  # a table would start with headings
_AUDACITY_LINE = re.compile(r"(-?\d+(?:[.,]\d*)?)\t(-?\d+(?:[.,]\d*)?)(?:\t(.*))?")

_BY_A_MODEL = "That is a model's output, and Hubbub checks its own models only against what people heard."
# By suffix: how the content begins, what it is, and the next step.
_NOT_READ = {
    ".its": (rb"(?s)<.*<ITS\b", "a LENA .its file", f"{_BY_A_MODEL} For its times, add it with its audio."),
    ".cha": (rb"@(UTF8|Begin)\b", "a CLAN transcript", "Import it into ELAN, and save it as .eaf."),
    ".opf": (None, "a Datavyu project", "In Datavyu, export its cells as CSV."),
    ".aup3": (None, "an Audacity project", "In Audacity, export its labels as text."),
    ".trs": (rb"(?s)<.*<Trans\b", "a Transcriber file", "Import it into ELAN, and save it as .eaf."),
    ".pfsx": (None, "a file of ELAN's preferences", "Choose the .eaf file beside it."),
}


def read_annotations(path: Path, content: bytes | None = None) -> Annotations:
    """For an upload, pass its bytes as `content` and its name as `path`."""
    content, suffix = read_limited(path, MAX_BYTES, content), path.suffix.lower()
    opening = content[:2000].lstrip(b"\xef\xbb\xbf \r\n")
    for known, (sign, kind, advice) in _NOT_READ.items():
        if suffix == known or (sign and re.match(sign, opening)):
            raise HubbubError(f"{path.name} is {kind}, which Hubbub does not take labels from. {advice}")
    if suffix == ".eaf":
        return read_eaf(content, path.name)
    if is_workbook(content):
        return read_label_table(path, content)
    text, notes = decode_text(content, path.name)
    if suffix == ".textgrid" or text.startswith('File type = "ooTextFile'):
        return replace(read_textgrid(text, path.name), notes=notes)
    if suffix == ".rttm" or rttm.OPENING.match(text):
        return rttm.read_rttm(text, path.name)
    if export := read_tab_export(text, path.name):
        return replace(export, notes=notes)
    if suffix == ".txt" and _AUDACITY_START.match(text):
        return replace(_audacity(text, path.name), notes=notes)
    return read_label_table(path, content)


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
    if may_be_in_ms(marks) and not re.search(r"(?m)^ *\d+[.,]", text):  # Audacity writes six decimals
        raise HubbubError(
            f"{name}: are its times in seconds or milliseconds? Give it a first line with the headings "
            "onset_s, offset_s and label, or onset_ms, offset_ms and label, with tabs between."
        )
    return Annotations(name, marks)
