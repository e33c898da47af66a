"""The start that a recording's name suggests. A person confirms it before it is used."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timezone
from itertools import pairwise
from pathlib import Path

from core.audio.discover import natural_key
from core.audio.embedded_start import is_plausible_start, leading_offset
from core.formats.file_series import steps_between

LENA_NAME = re.compile(r"(?<!\d)\d{8}_\d{6}_\d{6}(?!\d)")
_YEAR_FIRST = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_ T]| at )?"
    r"(\d\d)(?P<between>[-_.:h]?)(\d\d)(?:(?:(?P=between)|m)(\d\d)(?:\.\d+)?)?(?!\d)(?! ?[AaPp][Mm])"
)
_SONY = re.compile(r"(\d\d)(\d\d)(\d\d)_([0-2]\d)([0-5]\d)(?:_\d\d)?")
# Tascam's 260707_0012 is its twelfth file, while Sony's 260707_0912 began at 09:12.
_COUNTER = re.compile(r"(?:20)?\d\d[-_.]?\d\d[-_.]?\d\d[-_ ](?:0[0-4]\d\d|0000(?!00)\d\d)(?!\d)")
_NAMED_OFFSET = re.compile(r"(?i)(?<![a-z])(?:UTC|GMT)(?![a-z])(?:[-+−]\d\d?(?:[-:._h]?\d\d)?(?!\d))?")
_BARE_OFFSET = re.compile(r"(?i)[ _]?(Z(?![a-z])|\+\d.*|[-−](?:(?:0\d|1[0-2])[-_.]?|\d\d?:)[03]0(?!\d))")
_LONGEST_PAUSE_S = 3600


def start_in_name(path: Path) -> datetime | None:
    """Of a file on its own."""
    found = _YEAR_FIRST.search(path.stem)
    return None if _COUNTER.match(found[0] if found else path.stem) else read_as_time(path)


def starts_in_names(durations_s: Mapping[Path, float]) -> dict[Path, datetime]:
    """Of files that were recorded together, whose lengths help to tell a time from a counter."""
    times = {path: time for path in sorted(durations_s, key=natural_key) if (time := read_as_time(path))}
    starts = {path: time for path, time in times.items() if start_in_name(path)}
    counted = set()
    for before, path in pairwise(times):
        if _shape(before) != _shape(path):
            continue
        apart = times[path].replace(tzinfo=None) - times[before].replace(tzinfo=None)
        pause_s, steps = apart.total_seconds() - durations_s[before], steps_between(before, path)
        slack_s = 2 if steps == 1 else 60  # a name may give only the minute
        if steps and pause_s < -slack_s:
            counted.add(_shape(path))
        elif before in starts and -slack_s <= pause_s <= _LONGEST_PAUSE_S:  # it ran on past midnight
            starts[path] = times[path]
    return {path: start for path, start in starts.items() if _shape(path) not in counted}


def read_as_time(path: Path) -> datetime | None:
    """Even digits that may be a counter. Never a LENA name, which holds the time of the transfer."""
    stem, start = path.stem, None
    with suppress(ValueError):
        if LENA_NAME.search(stem):
            return None
        if found := _YEAR_FIRST.search(stem):
            digits = "".join(filter(str.isdigit, found.groups("00")))
            start = datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=_offset(found))
        elif found := _SONY.fullmatch(stem):
            start = datetime.strptime("".join(found.groups()), "%y%m%d%H%M")
        elif re.fullmatch(r"[56][0-9A-F]{7}", stem) and not stem.isdigit():  # early AudioMoth firmware
            start = datetime.fromtimestamp(int(stem, 16), UTC)
    return start if start and is_plausible_start(start) else None


def _offset(time: re.Match[str]) -> timezone | None:
    """A bare -06 counts files, unless the time is written with ISO's T."""
    rest = time.string[time.end() :]
    if bare := _BARE_OFFSET.match(rest):
        return leading_offset(bare[1])
    if "T" in time[0] and re.fullmatch(r"-(0\d|1[0-2])", rest):
        return leading_offset(rest)
    named = _NAMED_OFFSET.search(time.string.replace(time[0], " "))
    return leading_offset(named[0]) if named else None


def _shape(path: Path) -> Path:
    return path.with_name(re.sub(r"\d", "0", path.name))
