"""Praat's TextGrids."""

import math
import re

from core.errors import HubbubError
from core.formats.annotations.marks import Annotations, Mark

# Praat reads quoted texts and free-standing numbers, and takes all else as comment. Both forms hold the same.
_PRAAT_VALUE = re.compile(r'"([^"]*(?:""[^"]*)*)"|!.*|(?<!\S)([-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)(?!\S)')


def read_textgrid(text: str, name: str) -> Annotations:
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
    except StopIteration, ValueError:
        raise HubbubError(
            f"{name} is not a whole TextGrid. In Praat, save it again with 'Save as text file'."
        ) from None
    return Annotations(name, marks, extent_s=extent_s)
