"""Reads what each chosen file says about itself, and leaves out those that are copies of another."""

import filecmp
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from core.audio.discover import natural_key
from core.audio.probe import AudioInfo, probe
from core.audio.sound_print import sound_print
from core.errors import HubbubError
from core.formats.file_names import read_as_time, starts_in_names
from core.formats.file_series import numbering, without_copy_mark
from core.formats.its import ItsTiming, lena_name
from core.library.intake.duplicates import has_same_sound
from core.library.intake.pairing import Pairing
from core.library.intake.request import Batch
from core.wording import listed


@dataclass(frozen=True)
class BatchFile:
    info: AudioInfo
    name: Path  # its path, less any mark of a copy that would hide its place in a series
    stamp: datetime | None = None  # by the recorder's clock
    its: ItsTiming | None = None
    continues_its: bool = False
    copies: tuple[Path, ...] = ()

    @property
    def path(self) -> Path:
        return self.info.path


def read_files(
    paths: Iterable[Path], pairing: Pairing, batch: Batch, *, trusts_names: bool, preferred: Collection[Path]
) -> tuple[list[BatchFile], list[Path]]:
    """In the order in which they were recorded, as far as that can be told; and the unreadable ones."""
    files, unreadable = [], []
    for path in sorted(paths, key=natural_key):
        try:
            pairing.check(path)
            info = probe(path)
            files.append(BatchFile(info, path, info.embedded_start, pairing.by_name(path)))
        except HubbubError as error:
            batch.problems.append(str(error))
            unreadable.append(path)
    files = _without_copies(files, preferred, batch.notes)
    pairing.copies.update(copy for file in files for copy in file.copies)
    unmarked = Counter(without_copy_mark(file.path) for file in files)
    named = _starts_in_names(files, batch.notes) if trusts_names else {}
    for index, file in enumerate(files):
        name, stamp = without_copy_mark(file.path), file.stamp or named.get(file.path)
        stamp = stamp and stamp.replace(tzinfo=stamp.tzinfo or UTC)
        files[index] = replace(file, name=name if unmarked[name] == 1 else file.path, stamp=stamp)
    files.sort(key=lambda file: natural_key(file.name))
    if all(file.stamp for file in files):
        files.sort(key=lambda file: (file.path.parent, file.stamp))
    return files, unreadable


def with_shared_its(files: list[BatchFile], pairing: Pairing) -> list[BatchFile]:
    """One .its file may cover the pieces that bear its LENA name, or else all the audio of a folder."""
    shared = []
    for _, in_folder in groupby(files, lambda file: file.path.parent):
        runs = [list(run) for _, run in groupby(in_folder, lambda file: lena_name(file.path))]
        paired = [file for run in runs for file in (_sharing(run, pairing) if len(runs) > 1 else run)]
        shared += _sharing(paired, pairing)
    return shared


def duration_s(files: Iterable[BatchFile]) -> float:
    return sum(file.info.duration_s for file in files)


def _sharing(files: list[BatchFile], pairing: Pairing) -> list[BatchFile]:
    if any(file.its for file in files[1:] or files):
        return files
    its = pairing.by_length([file.path for file in files], duration_s(files))
    if its is None:
        return files
    return [replace(files[0], its=its), *(replace(file, continues_its=True) for file in files[1:])]


def _starts_in_names(files: list[BatchFile], notes: list[str]) -> dict[Path, datetime]:
    starts = starts_in_names({file.path: file.info.duration_s for file in files})
    counted = [
        file.path.name
        for file in files
        if not (file.stamp or file.path in starts) and read_as_time(file.path)
    ]
    if counted:
        names = listed(counted) if len(counted) <= 3 else f"{counted[0]} and {len(counted) - 1} others"
        notes.append(f"The digits in {names} seem to count files, so they were not taken as a time of day.")
    return starts


def _without_copies(files: list[BatchFile], preferred: Collection[Path], notes: list[str]) -> list[BatchFile]:
    series_sizes = Counter(numbering(file.path).series for file in files)

    def misfit(file: BatchFile) -> tuple[int, ...]:
        path = file.path
        place = (-series_sizes[numbering(path).series], without_copy_mark(path) != path)
        return (path not in preferred, not file.its, *place, not file.stamp, len(path.parts), len(path.name))

    of_length = defaultdict(list)
    for file in sorted(files, key=misfit):
        of_length[file.info.rate_hz, file.info.frames].append(file)
    kept = {file.path: file for file in files}
    for alike in (alike for alike in of_length.values() if len(alike) > 1):
        originals: dict[str, list[BatchFile]] = defaultdict(list)
        for file in alike:
            others = originals[sound_print(file.info)]
            original = next((other for other in others if _is_copy(file, other)), None)
            if original is None:
                others.append(file)
            elif _holds_a_place(file.path, original.path):
                notes.append(
                    f"{file.path.name} is the same as {original.path.name}, and only keeps its time."
                )
            else:
                copies = (*kept[original.path].copies, kept.pop(file.path).path)
                kept[original.path] = replace(original, copies=copies)
                copy, other = _told_apart(file.path, original.path)
                notes.append(f"{copy} is the same as {other}, so it is left out.")
    return list(kept.values())


def _is_copy(file: BatchFile, other: BatchFile) -> bool:
    if file.stamp and other.stamp and file.stamp != other.stamp:
        return False
    return filecmp.cmp(file.path, other.path, shallow=False) or has_same_sound(file.info, other.info)


def _holds_a_place(copy: Path, original: Path) -> bool:
    """In a numbered series it still took its time, as the silent files of a dead microphone do."""
    own, other = numbering(copy), numbering(original)
    is_numbered = all(
        path.stem[-1].isdigit() and without_copy_mark(path) == path for path in (copy, original)
    )
    return is_numbered and own.series == other.series and own.number != other.number


def _told_apart(*paths: Path) -> list[str]:
    are_namesakes = len({path.name for path in paths}) == 1
    return [f"{path.parent.name}/{path.name}" if are_namesakes else path.name for path in paths]
