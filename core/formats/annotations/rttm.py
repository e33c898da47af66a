"""RTTM: who speaks when. People write it, and so do models, and the file does not say which."""

import re
from collections.abc import Iterable, Iterator

from core.errors import HubbubError
from core.formats.annotations.marks import Annotations, Mark

OPENING = re.compile(r"\s*(;;.*\s+)?(SPEAKER|SPKR-INFO)\s+\S+\s+\d")
_TURN = re.compile(r"SPEAKER\s+(\S.*?)\s+\d+\s+(\d+\.?\d*)\s+(\d+\.?\d*)\s+\S+\s+\S+\s+(\S+).*")
_CAUTION = (
    "Labels from an RTTM file always count as filtered, so they never validate a model. If a model such as "
    "VTC wrote it, they are no person's labels: remove this import, and import the file as a track."
)


def read_rttm(text: str, name: str) -> Annotations:
    marks, audio = list(turns_in(text.splitlines(), name)), ""
    if len({mark.audio for mark in marks}) == 1:  # then the user may name another
        audio, marks = marks[0].audio, [mark._replace(audio="") for mark in marks]
    return Annotations(name, marks, audio, notes=[_CAUTION], coder="RTTM file")


def turns_in(lines: Iterable[str], name: str) -> Iterator[Mark]:
    for number, line in enumerate(map(str.strip, lines), start=1):
        if not line.startswith("SPEAKER"):
            continue
        if not (turn := _TURN.fullmatch(line)):
            raise HubbubError(
                f"{name}, line {number}: expected SPEAKER, the audio, a channel, a start, a length, two more "
                "fields and the speaker."
            )
        onset_s, offset_s = float(turn[2]), round(float(turn[2]) + float(turn[3]), 6)
        origin = f"{name}, line {number}"
        yield Mark(turn[4], onset_s, offset_s, origin, "SPEAKER", turn[1], queue="selected")
