"""Sorts one family's files into sessions. Only files that look like pieces of one recording are joined."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from core.audio.info import AudioInfo
from core.errors import HubbubError
from core.formats.file_series import are_tracks_of_one_take, is_next_number, numbering, steps_between
from core.library.intake.batch_files import BatchFile, duration_s, read_files, with_shared_its
from core.library.intake.clock_placement import STAMP_SLACK_S, missing_between
from core.library.intake.pairing import Pairing
from core.library.intake.request import AudioFile, Batch, SessionRequest
from core.wording import listed

_LONGEST_PAUSE_S = 3600  # as in LENA's software
_LONGEST_WEARING_S = 26 * 3600
_FULL_FILE_BYTES = (2 * 10**9, 2**31, 4 * 10**9, 2**32)
_MOST_AT_ONCE = 16  # tracks or recorders

Group = list[BatchFile]


@dataclass(frozen=True)
class Wishes:
    """What the user said about the files."""

    start: datetime | None = None
    join: bool | None = None  # None: those that look split
    arranged: Sequence[Sequence[Path]] = ()  # sessions put together by hand; the first takes the start


def group_files(
    paths: Iterable[Path],
    details: SessionRequest,
    wishes: Wishes,
    pairing: Pairing,
    is_in_study: Callable[[AudioInfo], bool],
) -> Batch:
    batch, placed = Batch(), {path for session in wishes.arranged for path in session}
    files, holes = read_files(paths, pairing, batch, trusts_names=details.trusts_file_names, preferred=placed)
    by_path = {file.path: file for file in files}
    arranged = [[by_path[path] for path in session if path in by_path] for session in wishes.arranged]
    arranged = [with_shared_its(group, pairing) for group in arranged if group]
    others = with_shared_its([file for file in files if file.path not in placed], pairing)
    groups = arranged + _groups(others, holes, wishes)
    batch.notes += _doubts(groups)

    meant = arranged[:1] or (_takers(groups, details, wishes, is_in_study) if wishes.start else groups)
    start = wishes.start
    if start and meant and _follows_hole(meant[0][0], holes):
        batch.problems.append("The start was not used, as the file that it belongs to is unreadable.")
        start = None
    if start and len(groups) > len(meant):
        batch.notes.append(
            f"The start that you gave is used only for the session of {meant[0][0].path.name}."
        )
    if not wishes.start and len(meant) > 1 and (details.naps or details.off_child):
        raise HubbubError("Naps and times off the child belong to one session. Add the sessions one by one.")
    meant_paths = {group[0].path for group in meant}
    for group in groups:
        audio = [AudioFile(str(file.path), its=file.its) for file in group]
        request = replace(
            details,
            copies=tuple(str(copy) for file in group for copy in file.copies),
            trusts_file_names=details.trusts_file_names and any(file.stamp for file in group),
        )
        if group[0].path in meant_paths:
            audio[0] = replace(audio[0], start=start)
        else:
            request = replace(request, naps="", off_child="")
        batch.requests.append(replace(request, files=tuple(audio)))
    return batch


def _groups(files: list[BatchFile], holes: list[Path], wishes: Wishes) -> list[Group]:
    lengths_s = defaultdict(list)
    for file in files:
        lengths_s[file.stamp].append(file.info.duration_s)
    # Split files may repeat the first one's stamp, but then the last is shorter. Tracks are equally long.
    of_tracks = {stamp for stamp, lengths in lengths_s.items() if stamp and max(lengths) - min(lengths) < 1}
    groups: list[Group] = []
    for file in files:
        if file.continues_its:
            fitting = groups[-1:]
        elif file.its or wishes.join is False or (_follows_hole(file, holes) and not file.stamp):
            fitting = []  # after a missing piece, nobody knows when the next began
        elif wishes.join:
            fitting = [group for group in groups[-1:] if not group[0].its]
        else:
            is_track = file.stamp in of_tracks and not numbering(file.name).says_part
            fitting = [
                group
                for group in groups[-_MOST_AT_ONCE:]
                if not (group[0].its or (is_track and group[-1].stamp == file.stamp))
                and _continues(group, file, has_start=bool(wishes.start))
            ]
        if fitting:
            min(fitting, key=lambda group: _distance(group, file)).append(file)
        else:
            groups.append([file])
    return groups


def _follows_hole(file: BatchFile, holes: list[Path]) -> bool:
    return any(is_next_number(hole, file.name) for hole in holes)


def _continues(group: Group, file: BatchFile, *, has_start: bool) -> bool:
    """One start for several files is a sign that they are one day, so fewer other signs are needed."""
    last, own = group[-1], numbering(file.name)
    if (numbering(last.name).folder, numbering(last.name).track) != (own.folder, own.track):
        return False
    if duration_s([*group, file]) > _LONGEST_WEARING_S and not (has_start and own.says_part):
        return False
    if group[0].stamp and last.stamp and file.stamp and file.stamp != last.stamp:
        pause_s, is_same_day = _pause_s(group, file), file.stamp - group[0].stamp < timedelta(1)
        return is_same_day and pause_s >= -STAMP_SLACK_S and (has_start or pause_s <= _LONGEST_PAUSE_S)
    if not is_next_number(last.name, file.name) or own.says_separate:
        return False
    last_s, last_bytes = last.info.duration_s, last.path.stat().st_size
    is_no_longer = file.info.duration_s <= last_s + 1
    if own.says_part or (is_no_longer if file.stamp and last.stamp else has_start):
        return True
    # Numbered files may as well be different days, so there must be a sign that the recorder cut the last.
    is_round = 60 < last_s <= 4 * 3600 and min(last_s % 900, -last_s % 900) <= 1 and is_no_longer
    return is_round or any(0.98 < last_bytes / limit <= 1.001 for limit in _FULL_FILE_BYTES)


def _pause_s(group: Group, file: BatchFile) -> float:
    """From the group's end to the file's start, or 0 if their clocks do not say."""
    stamp = group[-1].stamp
    if not (stamp and file.stamp):
        return 0
    return (file.stamp - stamp).total_seconds() - duration_s(one for one in group if one.stamp == stamp)


def _distance(group: Group, file: BatchFile) -> tuple[bool, int]:
    """Of recorders that ran side by side, a file goes on from the one that is named like it."""
    own, other = (list(filter(str.isalpha, one.name.stem)) for one in (file, group[-1]))
    return own != other, round(abs(_pause_s(group, file)))


def _takers(
    groups: list[Group], details: SessionRequest, wishes: Wishes, is_in_study: Callable[[AudioInfo], bool]
) -> list[Group]:
    """The session that the one start is meant for, or the tracks of it. Where that is in doubt, it asks."""
    takers = [
        group for group in groups if details.overrides_its or not group[0].its or group[0].its.is_anonymised
    ]
    if len(takers) < 2:
        return takers or groups[:1]
    takers = [group for group in takers if not all(is_in_study(file.info) for file in group)] or takers[:1]
    if len(takers) == 1 or all(_began_together(takers[0][0], group[0]) for group in takers[1:]):
        return takers
    may_choose = wishes.join is not False and not any(group[0].its for group in takers)
    if may_choose and (day := takers[0] if wishes.join else _split_day(takers)):
        return [day]
    names = listed([group[0].path.name for group in takers[:3]] + (["others"] if takers[3:] else []))
    raise HubbubError(
        f"One start cannot fit several sessions ({names}). If the files are one recording, choose "
        '"All are one session" or give --join. Otherwise add them one by one, or use a spreadsheet.'
    )


def _split_day(groups: list[Group]) -> Group | None:
    """The only group that is plainly a day in pieces. What follows a missing piece has lost its time."""
    heads = [
        group
        for index, group in enumerate(groups)
        if not any(missing_between(other[-1].name, group[0].name) for other in groups[:index])
    ]
    in_parts = [group for group in heads if numbering(group[0].name).says_part]
    split = heads if len(heads) == 1 else in_parts or [group for group in heads if len(group) > 1]
    if len(split) != 1:
        return None
    day = split[0]
    has_rival = any(steps_between(day[-1].name, group[0].name) for group in heads if group is not day)
    return day if not has_rival and (in_parts or day is max(heads, key=duration_s)) else None


def _began_together(one: BatchFile, other: BatchFile) -> bool:
    if one.stamp and other.stamp:
        return one.stamp == other.stamp
    return are_tracks_of_one_take(one.name, other.name) and one.info.frames == other.info.frames


def _doubts(groups: list[Group]) -> list[str]:
    """Why files that look as if they belong together are in different sessions."""
    notes, last_of_series = [], dict[object, BatchFile]()
    for group in groups:
        first, own = group[0], numbering(group[0].name)
        before = last_of_series.get(own.series)
        if before and not (first.stamp or first.its) and (gap := missing_between(before.name, first.name)):
            notes.append(
                f"{gap}, so nobody knows when {first.path.name} began. It starts a session of its own. "
                "Add the missing audio with the rest, or give that session its start later."
            )
        elif own.says_part and not (before or first.stamp) and (own.number or 0) > 1 and len(group) > 1:
            notes.append(f"{first.path.name} begins a session, without the parts before it.")
        last_of_series[numbering(group[-1].name).series] = group[-1]
    for earlier, (later, *_) in pairwise(groups):
        overlaps = earlier[0].stamp and later.stamp and earlier[0].stamp <= later.stamp
        if (overlaps and _pause_s(earlier, later) < -STAMP_SLACK_S) or are_tracks_of_one_take(
            earlier[0].name, later.name
        ):
            notes.append(
                f"{earlier[0].path.name} and {later.path.name} seem to have been recorded at the same time, "
                "so each is a session of its own. If they hold the same sound, keep only one."
            )
    return notes
