"""Which columns of a sensor's table say when, whose, and what was measured."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from core.errors import HubbubError
from core.formats.cells import heading_key
from core.formats.tables import NO_VALUE, Table
from core.wording import some_of

MOST_COLUMNS = 8

_UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")
_SUFFIX = "(utc|gmt|local|unix|s|sec|secs|seconds|ms|us|ns|min)?"
_TIMES = [  # the first that matches wins
    re.compile(f"({one}){_SUFFIX}")
    for one in (
        "(local|utc|unix|phone|epoch)?(timestamp|datetime|dateandtime)",
        "(start|begin|onset|from)(time|date|datetime)?",
        "(local|utc|unix|clock|epoch|elapsed)?time(ofday|elapsed)?|unix|utc|clock",
        "elapsed|seconds|secs?|t|ms",
        "date",
    )
]
_END = re.compile("(end|stop|offset|to|until)(time|date|datetime)?" + _SUFFIX)
_FAMILY = re.compile("(family|participant|subject|child|infant|record)(id)?|id")
_COUNTER = re.compile("|index|row|n|no|(sample|epoch|line)(no|number)?|unnamed0|year|month|day|hour|minute")
_STATE = re.compile("state|stage|sleep|wake|posture|position|activity|label")
_OF_THE_HEART = re.compile(r"(?i)heart|pulse|beat|bpm|(?<![a-z])(hr|ibi|rr)(?![a-z])")
_NUMBER_LIKE = re.compile(r"[-+−]?[\d\s.,'’]*\d[.,]?([eE][-+]?\d+)?")


class Measured(NamedTuple):
    index_in_row: int
    name: str
    unit: str
    is_states: bool

    @property
    def is_never_zero(self) -> bool:
        """Monitors write 0 or -1 when they have lost the heartbeat."""
        is_derived = re.search("(?i)change|delta|diff|score|quality|confidence|(?<![a-z])z", self.name)
        return bool(_OF_THE_HEART.search(f"{self.name} {self.unit}")) and not is_derived


def time_column(headings: list[str], asked: str = "") -> int | None:
    if asked:
        keys = list(map(heading_key, headings))
        return keys.index(heading_key(asked)) if heading_key(asked) in keys else None
    keys = list(map(_bare, headings))
    return next((at for pattern in _TIMES for at, key in enumerate(keys) if pattern.fullmatch(key)), None)


@dataclass(frozen=True)
class SignalColumns:
    time: int
    date: int | None
    end: int | None
    family: int | None
    measured: list[Measured]
    passed_over: list[str]

    @classmethod
    def of(cls, head: Table, time: str = "", chosen: Sequence[str] = (), *, as_states: bool = False) -> Self:
        """Unless they are `chosen`, columns of words are kept only if they sound like states."""
        keys, at = list(map(_bare, head.headings)), time_column(head.headings, time)
        assert at is not None

        def first(pattern: str | re.Pattern[str]) -> int | None:
            fits = (index for index, key in enumerate(keys) if re.fullmatch(pattern, key))
            return next((index for index in fits if index not in (at, head.utc_offset_column)), None)

        day, end, family = first("date"), first(_END), first(_FAMILY)
        others = [
            _measured(head, index, as_states)
            for index, key in enumerate(keys)
            if index not in (at, day, end, family, head.utc_offset_column)
        ]
        if chosen:
            known = {key: one for one in others for key in _keys_of(head, one)}
            if absent := [name for name in chosen if heading_key(name) not in known]:
                found = some_of([one.name for one in others], 12) or "none"
                raise HubbubError(f"{head.name} has no column '{absent[0]}' to import. It has: {found}.")
            measured = list(dict.fromkeys(known[heading_key(name)] for name in chosen))
            return cls(at, day, end, family, measured, [])
        others = [one for one in others if not _is_bookkeeping(keys[one.index_in_row])]
        measured = [one for one in others if not one.is_states or _STATE.search(keys[one.index_in_row])]
        measured = measured or (others if len(others) == 1 else [])
        if not 0 < len(measured) <= MOST_COLUMNS:
            found = some_of([one.name for one in measured or others], 12) or "nothing but times"
            raise HubbubError(f"{head.name} has {found}. Choose the columns to import (--column).")
        return cls(at, day, end, family, measured, [one.name for one in others if one not in measured])


def _bare(heading: str) -> str:
    return heading_key(_UNIT.sub("", heading))


def _keys_of(head: Table, column: Measured) -> tuple[str, str]:
    return heading_key(column.name), heading_key(head.headings[column.index_in_row])


def _is_bookkeeping(key: str) -> bool:
    return key.endswith("timestamp") or any(one.fullmatch(key) for one in (_COUNTER, _FAMILY, *_TIMES))


def _measured(head: Table, index: int, as_states: bool) -> Measured:
    heading = head.headings[index]
    cells = [text for row in head.rows if (text := row.cell(index)).casefold() not in NO_VALUE]
    is_words = 2 * sum(not _NUMBER_LIKE.match(text) for text in cells) > len(cells)
    unit = found[1].strip()[:20] if (found := _UNIT.search(heading)) else ""
    return Measured(index, _UNIT.sub("", heading) or heading, unit, as_states or is_words)
