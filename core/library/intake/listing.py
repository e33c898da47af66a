"""Sorts the rows of a spreadsheet or a ChildProject data set into sessions."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from core.audio.discover import natural_key
from core.audio.probe import probe
from core.data.records import Family
from core.errors import HubbubError
from core.formats.clock import zone_named
from core.formats.file_series import is_next_number, numbering
from core.formats.its import ItsTiming, read_its
from core.formats.recording_list import ListedRecording, RecordingList
from core.library.intake.pairing import Check, Pairing
from core.library.intake.request import AudioFile, Batch, SessionRequest
from core.wording import count_text


def group_rows(
    listed: RecordingList,
    details: SessionRequest,
    folder: Path,
    available: Callable[[], list[Path]],
    check: Check,
    chosen: Collection[Path] | None = None,
) -> Batch:
    """A file that is not where its row says under `folder` is looked for by name among the `available`.

    With `chosen`, sessions that have none of those files are passed over.
    """
    real_chosen, passed_over = {os.path.realpath(path) for path in chosen or ()}, 0
    batch, seen = Batch(problems=list(listed.problems), notes=list(listed.notes)), dict[str, str]()
    sessions, of_family = defaultdict(list), defaultdict(list)
    for row in listed.recordings:
        of_family[row.family].append(row)
        if (row.family, row.session) not in listed.broken_sessions:
            sessions[row.family, row.session or row.origin].append(row)
    _join_split(sessions)
    pairing = Pairing(check)
    by_name = cache(lambda: _by_name(available()))
    for (family, _), rows in sessions.items():
        row, files = rows[0], []
        try:
            zones = {zone_named(other.timezone) for other in of_family[family] if other.timezone}
            if len(zones) > 1:
                raise HubbubError(
                    f"family {family} has several time zones: {', '.join(sorted(zones))}. Keep one."
                )
            paths = []
            for row in rows:
                paths.append(_find(row.file, by_name, check, folder))  # noqa: PERF401 - an error names its row
            unchosen = [
                path for path in paths if chosen is not None and os.path.realpath(path) not in real_chosen
            ]
            if unchosen == paths:
                passed_over += 1
                continue
            for row, path in zip(rows, paths, strict=True):
                if path in unchosen:
                    raise HubbubError(
                        f"{path.name} was not chosen, but the rest of its session was. Choose it too."
                    )
                if (first := seen.setdefault(os.path.realpath(path), row.origin)) != row.origin:
                    raise HubbubError(f"{path.name} is also listed in {first}. List each file once.")
                probe(path)
                files.append(AudioFile(str(path), row.start, row.after_start_s, _its(row, path, pairing)))
        except HubbubError as error:
            batch.problems.append(f"{row.origin}: {error}")
            continue
        attributes = {name: text for row in reversed(rows) for name, text in row.attributes.items()}
        notes = [attributes.pop(name) for name in list(attributes) if name.casefold() in ("note", "notes")]
        request = replace(
            details,
            family=family,
            files=_in_order(files),
            timezone=zones.pop() if zones else "",
            name=row.session,
            notes="\n".join(notes),
            attributes=attributes,
            family_attributes={name: text for row in rows for name, text in row.family_attributes.items()},
        )
        batch.requests.append(request)
        batch.notes += [
            f"{other.origin} gives {name} as {text}, "
            f"but its session takes {attributes[name]} from an earlier row."
            for other in rows
            for name, text in other.attributes.items()
            if attributes.get(name, text) != text
        ]
    if passed_over:
        batch.notes.append(f"{count_text(passed_over, 'session')} in the list had none of the chosen files.")
    return batch


def settle_family_attributes(batch: Batch, known: Iterable[Family]) -> None:
    """A family keeps its first value. A later one that differs is kept with its session, and named."""
    of_family = defaultdict(dict, {family.name: dict(family.attributes) for family in known})
    for index, request in enumerate(batch.requests):
        first, differing = of_family[request.family], {}
        for name, text in request.family_attributes.items():
            if first.setdefault(name, text) != text:
                differing[f"{name} (as listed)"] = text
                batch.notes.append(
                    f"Family {request.family} has {name} {first[name]}, but the row of "
                    f"{request.files[0].path.name} says {text}. "
                    f'That is kept with the session, as "{name} (as listed)".'
                )
        batch.requests[index] = replace(request, attributes=request.attributes | differing)


def _join_split(sessions: dict[tuple[str, str], list[ListedRecording]]) -> None:
    """Rows that name no session still make one when they are plainly the parts of a split day."""
    lone = [key for key, rows in sessions.items() if not rows[0].session]
    lone.sort(key=lambda key: (key[0], natural_key(sessions[key][0].file)))
    parts: list[ListedRecording] = []
    for key in lone:
        (row,) = sessions[key]
        says_part = numbering(row.file).says_part
        is_next = parts and parts[0].family == row.family and is_next_number(parts[-1].file, row.file)
        if is_next and (row.start == parts[0].start if row.start else says_part):
            parts += sessions.pop(key)
        else:
            parts = sessions[key]


def _in_order(files: list[AudioFile]) -> tuple[AudioFile, ...]:
    files = sorted(files, key=lambda file: natural_key(file.path))
    if {file.start and bool(file.start.tzinfo) for file in files} in ({True}, {False}):
        files.sort(key=lambda file: file.start or 0)
    if len({file.start for file in files}) == 1:
        files.sort(key=lambda file: file.after_start_s)
    return tuple(files)


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _by_name(paths: list[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in paths:
        for name in {_fold(path.name), _fold(path.stem)}:
            found[name].append(path)
    return found


def _find(listed: Path, by_name: Callable[[], dict[str, list[Path]]], check: Check, folder: Path) -> Path:
    with suppress(
        HubbubError, OSError, ValueError
    ):  # it may be a path on the computer of whoever wrote the list
        check(folder / listed)
        if (folder / listed).is_file():
            return folder / listed
    # Recorders reuse names, so a namesake in a folder of another name is not this file.
    matches = [
        path
        for path in by_name().get(_fold(listed.name), [])
        if not listed.parent.name or _fold(path.parent.name) == _fold(listed.parent.name)
    ]
    if len(matches) > 1:
        raise HubbubError(f"there are {len(matches)} files named {listed.name}. Give its folder too.")
    if not matches:
        raise HubbubError(f"{listed} is not among the recordings. Check its name and folder.")
    check(matches[0])
    return matches[0]


def _its(row: ListedRecording, audio: Path, pairing: Pairing) -> ItsTiming | None:
    if row.its:
        pairing.check(row.its)
    if not (row.its and row.its.exists()):
        return pairing.by_name(audio)
    its = read_its(row.its)
    if row.its_part_number is None:
        return its
    if not 0 < row.its_part_number <= len(its.parts):
        raise HubbubError(f"{row.its.name} has no recording number {row.its_part_number}. Correct the table.")
    part = its.parts[row.its_part_number - 1]
    return replace(
        its, parts=(replace(part, onset_s=0, offset_s=part.offset_s - part.onset_s),), skipped_s=part.onset_s
    )
