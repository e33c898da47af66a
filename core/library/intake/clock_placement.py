"""Puts a session's files on the clock.

Every source of time is a list of marks: a position in the files played end to end, and its clock time.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from itertools import accumulate, pairwise, starmap
from pathlib import Path
from zoneinfo import ZoneInfo

from core.audio.info import AudioInfo
from core.errors import HubbubError
from core.formats.clock import StartSource, to_utc
from core.formats.file_names import starts_in_names
from core.formats.file_series import are_tracks_of_one_take, numbering, steps_between
from core.library.intake.request import SessionRequest
from core.wording import spoken_duration

STAMP_SLACK_S = 2  # recorders and tables give whole seconds
MAX_SESSION_DAYS = 31
_LONGEST_GAP = 20  # numbers further apart are times or ids, and no series

Marks = list[tuple[float, datetime]]


@dataclass(frozen=True)
class Piece:
    file_index: int
    onset_s: float
    offset_s: float
    elapsed_s: float


@dataclass(frozen=True)
class Placement:
    start: datetime | None
    source: StartSource
    pieces: list[Piece]  # every second of every file, once
    notes: list[str]


def place(request: SessionRequest, infos: list[AudioInfo], zone: ZoneInfo) -> Placement:
    borders_s = [0.0, *accumulate(info.duration_s for info in infos)]
    its, notes = _its_marks(request, borders_s)
    given = [
        (border_s, to_utc(file.start, zone) + timedelta(seconds=file.after_start_s))
        for file, border_s in zip(request.files, borders_s, strict=False)
        if file.start
    ]
    stamps = [info.embedded_start for info in infos]
    named = (
        starts_in_names({info.path: info.duration_s for info in infos}) if request.trusts_file_names else {}
    )
    names = [named.get(info.path) for info in infos]
    has_zone = any(stamp and stamp.tzinfo for stamp in stamps)
    names_zone = any(start.tzinfo for start in named.values())
    is_its_dated = not any(file.its and file.its.is_anonymised for file in request.files)
    sources = {  # the most trusted first
        StartSource.ITS: its if is_its_dated and not (request.overrides_its and given) else [],
        StartSource.ITS_SHIFTED if its and is_its_dated else request.given_by: given,
        StartSource.METADATA_WITH_ZONE if has_zone else StartSource.METADATA: _marks(stamps, borders_s, zone),
        StartSource.FILE_NAME_WITH_ZONE if names_zone else StartSource.FILE_NAME: _marks(
            names, borders_s, zone
        ),
    }
    pauses = its or next((marks for marks in sources.values() if len(marks) > 1), [])
    pieces, overlap_s = _cut(infos, borders_s, pauses, slack_s=0 if its else STAMP_SLACK_S)
    if len({time for _, time in pauses}) < 2:
        notes += filter(None, starmap(_doubt_about_following, pairwise(infos)))
    if overlap_s > STAMP_SLACK_S and pauses is given:
        raise HubbubError(
            f"The files of the session with {infos[0].path.name} overlap by {spoken_duration(overlap_s)}. "
            "Correct their starts, or make them separate sessions."
        )
    if overlap_s > STAMP_SLACK_S:
        notes.append(
            f"The recorder's clock jumps back by {spoken_duration(overlap_s)}. "
            "The audio after the jump was placed straight after the audio before it."
        )
    if pieces[-1].elapsed_s > MAX_SESSION_DAYS * 86400:
        raise HubbubError(
            f"The session with {infos[0].path.name} would span over {MAX_SESSION_DAYS} days. "
            "Check the starts, or make the files separate sessions."
        )
    for source, marks in sources.items():
        if marks:
            position_s, time = marks[0]
            first = next(
                piece for piece in pieces if borders_s[piece.file_index] + piece.onset_s >= position_s
            )
            return Placement(time - timedelta(seconds=first.elapsed_s), source, pieces, notes)
    if its:
        notes.append("The dates in its .its file are anonymised. To keep its pauses, add it with a start.")
    return Placement(None, StartSource.UNKNOWN, _cut(infos, borders_s, [], math.inf)[0], notes)


def missing_between(before: Path, after: Path) -> str | None:
    """Says so if two files are of one series, and those between them are missing."""
    steps, own = steps_between(before, after) or 0, numbering(after)
    if own.number is None or own.says_separate or not 1 < steps <= _LONGEST_GAP:
        return None
    first, last, word = own.number - steps + 1, own.number - 1, "Part" if own.says_part else "File"
    missing = f"{word} {first} is" if first == last else f"{word}s {first} to {last} are"
    return f"{missing} missing after {before.name}"


def _doubt_about_following(before: AudioInfo, info: AudioInfo) -> str | None:
    """Where no clock says when a file began. Raises if it cannot have followed the one before."""
    if are_tracks_of_one_take(before.path, info.path):
        raise HubbubError(
            f"{before.path.name} and {info.path.name} are named like tracks that were recorded at the same "
            "time, so they cannot follow each other. Add only one, or make each a session of its own."
        )
    if gap := missing_between(before.path, info.path):
        return f"{gap}. {info.path.name} was placed straight after it, so later times may be too early."
    is_twin = info.embedded_start and (info.embedded_start, info.frames) == (
        before.embedded_start,
        before.frames,
    )
    if is_twin and not numbering(info.path).says_part:
        return (
            f"{before.path.name} and {info.path.name} have the same start and length. "
            "If they were recorded at the same time, split the session."
        )
    return None


def _marks(stamps: list[datetime | None], borders_s: list[float], zone: ZoneInfo) -> Marks:
    """A recorder's clock runs on through a clock change, so all its stamps share the first one's offset."""
    marks = [(border_s, stamp) for border_s, stamp in zip(borders_s, stamps, strict=False) if stamp]
    offset = timezone((marks and zone.utcoffset(marks[0][1].replace(tzinfo=None))) or timedelta())
    return [(at_s, stamp.replace(tzinfo=stamp.tzinfo or offset).astimezone(UTC)) for at_s, stamp in marks]


def _its_marks(request: SessionRequest, borders_s: list[float]) -> tuple[Marks, list[str]]:
    marks: Marks = []
    notes, covered = (
        [],
        [(border_s, file.its) for border_s, file in zip(borders_s, request.files, strict=False) if file.its],
    )
    for (first_s, its), (last_s, _) in pairwise([*covered, (borders_s[-1], None)]):
        assert its
        for number, part in enumerate(its.parts):
            onset_s = part.onset_s if number else 0
            start = part.start - timedelta(seconds=part.onset_s - onset_s)
            while its.is_anonymised and marks and marks[-1][1] > start:  # all its dates are one false day
                start += timedelta(1)
            if first_s + onset_s < last_s:
                marks.append((first_s + onset_s, start))
        if abs(its.parts[-1].offset_s - (last_s - first_s)) > STAMP_SLACK_S:
            notes.append(
                f"The .its file describes {spoken_duration(its.parts[-1].offset_s)} of audio, but there is "
                f"{spoken_duration(last_s - first_s)}. Check that they belong together."
            )
    return marks, notes


def _cut(
    infos: list[AudioInfo], borders_s: list[float], marks: Marks, slack_s: float
) -> tuple[list[Piece], float]:
    """The pieces, and the furthest that a mark would have put audio on top of earlier audio."""
    elapsed_at = {
        at_s: marks[0][0] + (time - marks[0][1]).total_seconds()
        for (_, before), (at_s, time) in pairwise(marks)
        if time != before  # split files often repeat the first one's stamp
    }
    pieces, paused_s, overlap_s = [], 0.0, 0.0
    for first_s, last_s in pairwise(sorted({*borders_s, *elapsed_at})):
        index = bisect_right(borders_s, first_s) - 1
        if first_s in elapsed_at:
            pause_s = elapsed_at[first_s] - first_s - paused_s
        else:  # a file that was cut short still took its full time
            pause_s = infos[index - 1].lacks_s if index else 0
        paused_s, overlap_s = paused_s + (pause_s if pause_s > slack_s else 0), max(overlap_s, -pause_s)
        offset_s = infos[index].duration_s if last_s == borders_s[index + 1] else last_s - borders_s[index]
        pieces.append(Piece(index, first_s - borders_s[index], offset_s, first_s + paused_s))
    return pieces, overlap_s
