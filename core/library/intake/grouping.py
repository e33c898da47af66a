"""Sorts one family's files into sessions: pairs them with .its files, and joins those that were split."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from core.audio.discover import natural_key
from core.audio.probe import probe
from core.errors import HubbubError
from core.formats.file_names import start_in_name
from core.formats.its import ItsTiming
from core.library.intake.clock_placement import STAMP_SLACK_S
from core.library.intake.pairing import Pairing
from core.library.intake.request import AudioFile, Batch, SessionRequest

_LONGEST_PAUSE_S = 3600  # as in LENA's software
_LONGEST_WEARING_S = 26 * 3600
_FULL_FILE_BYTES = (2 * 10**9, 2**31, 4 * 10**9, 2**32)
SAYS_PART = re.compile(r"(?i)(?<![a-z])(part|pt|split|segment|chunk)[ _.-]?\d+\W*$")
_SAYS_SEPARATE = re.compile(r"(?i)(day|visit|session|week|month|wave|family|child)[ _.-]?\d+\W*$")


@dataclass(frozen=True)
class _File:
    path: Path
    duration_s: float | None  # None if it cannot be added
    stamp: datetime | None = None  # by the recorder's clock
    its: ItsTiming | None = None
    continues_its: bool = False


def group_files(
    paths: Iterable[Path],
    details: SessionRequest,
    start: datetime | None,
    join: bool | None,
    pairing: Pairing,
) -> Batch:
    """Unless `join` says otherwise, one start means one session, and without one the files decide."""
    batch = Batch()
    files = _read(paths, pairing, details.trusts_file_names, batch.problems)
    groups, begins_with_hole = _groups(files, True if start and join is None else join)
    if start and begins_with_hole:
        batch.problems.append("The start was not used, as the file that it belongs to is unreadable.")
        start = None
    takers = [
        group for group in groups if details.overrides_its or not group[0].its or group[0].its.is_anonymised
    ]
    if start and len(takers) > 1 and (join is False or any(group[0].its for group in takers)):
        raise HubbubError("One start cannot fit several sessions. Add them one by one, or use a spreadsheet.")
    if len(groups) > 1 and (details.naps or details.off_child):
        raise HubbubError("Naps and times off the child belong to one session. Add the sessions one by one.")
    for group in groups:
        audio = [AudioFile(str(file.path), its=file.its) for file in group]
        if group is (takers or groups)[0]:
            audio[0] = replace(audio[0], start=start)
        batch.requests.append(replace(details, files=tuple(audio)))
    return batch


def _read(paths: Iterable[Path], pairing: Pairing, trusts_names: bool, problems: list[str]) -> list[_File]:
    """In the order in which they were recorded, as far as that can be told."""
    files = []
    for path in sorted(paths, key=natural_key):
        try:
            pairing.check(path)
            info = probe(path)
            stamp = info.embedded_start or (start_in_name(path) if trusts_names else None)
            stamp = stamp and stamp.replace(tzinfo=stamp.tzinfo or UTC)
            files.append(_File(path, info.duration_s, stamp, pairing.by_name(path)))
        except HubbubError as error:
            problems.append(str(error))
            files.append(_File(path, None))
    if all(file.stamp for file in files):
        files.sort(key=lambda file: (file.path.parent, file.stamp))
    folders = groupby(files, lambda file: file.path.parent)
    return [file for _, in_folder in folders for file in _with_shared_its(list(in_folder), pairing)]


def _with_shared_its(files: list[_File], pairing: Pairing) -> list[_File]:
    if not all(file.duration_s for file in files) or any(file.its for file in files[1:] or files):
        return files
    its = pairing.by_length([file.path for file in files], _duration_s(files))
    if its is None:
        return files
    return [replace(files[0], its=its), *(replace(file, continues_its=True) for file in files[1:])]


def _groups(files: list[_File], join: bool | None) -> tuple[list[list[_File]], bool]:
    """Also whether the first lacks its beginning. After a missing piece, nobody knows when the next began."""
    groups: list[list[_File]] = []
    unreadable: list[_File] = []
    begins_with_hole = False
    for file in files:
        if file.duration_s is None:
            unreadable.append(file)
            continue
        follows_hole = any(is_next_number(hole.path, file.path) for hole in unreadable)
        begins_with_hole |= follows_hole and not groups
        is_apart = not groups or file.its or groups[-1][0].its or (follows_hole and not file.stamp)
        if file.continues_its or (not is_apart and (_continues(groups[-1], file) if join is None else join)):
            groups[-1].append(file)
        else:
            groups.append([file])
        unreadable = []
    return groups, begins_with_hole


def _continues(group: list[_File], file: _File) -> bool:
    last = group[-1]
    if file.path.parent != last.path.parent or _duration_s([*group, file]) > _LONGEST_WEARING_S:
        return False
    first_stamp, last_stamp, own_stamp = group[0].stamp, last.stamp, file.stamp
    if first_stamp and last_stamp and own_stamp and own_stamp != last_stamp:
        repeats = [member for member in group if member.stamp == last_stamp]
        pause_s = (own_stamp - last_stamp).total_seconds() - _duration_s(repeats)
        is_same_day = (own_stamp - first_stamp).total_seconds() < 24 * 3600
        return -STAMP_SLACK_S <= pause_s <= _LONGEST_PAUSE_S and is_same_day
    if not is_next_number(last.path, file.path) or _SAYS_SEPARATE.search(file.path.stem):
        return False
    # Numbered files may as well be different days, so there must be a sign that the recorder cut the last.
    last_s, last_bytes = _duration_s([last]), last.path.stat().st_size
    is_round = last_s > 60 and min(last_s % 900, -last_s % 900) <= 1 and _duration_s([file]) <= last_s + 1
    is_full = any(0.98 < last_bytes / limit <= 1.001 for limit in _FULL_FILE_BYTES)
    return bool(SAYS_PART.search(file.path.stem) or (is_round and last_s <= 4 * 3600) or is_full or own_stamp)


def is_next_number(before: Path, after: Path) -> bool:
    """Such as REC007 and REC008, or day and day_2."""
    first, second = (
        re.fullmatch(r"(.*?)[\W_]*(\d*)\W*", path.stem.casefold(), re.DOTALL) for path in (before, after)
    )
    if not (first and second and second[2]) or before.parent != after.parent:
        return False
    if before.stem.casefold() == second[1]:
        return int(second[2]) in (1, 2)
    return first[1] == second[1] and bool(first[2]) and int(second[2]) == int(first[2]) + 1


def _duration_s(files: list[_File]) -> float:
    return sum(file.duration_s or 0 for file in files)
