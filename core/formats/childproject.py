"""The recordings of a ChildProject data set. Each child stands for a family.

Birth dates become an age. Only the columns named here are read, also of the confidential tables.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from pathlib import Path

import soundfile

from core.errors import HubbubError
from core.formats.recording_list import ListedRecording, RecordingList, listed_file, start_of
from core.formats.tables import Row, Table, read_table

TABLES = (Path("metadata/children.csv"), Path("metadata/recordings.csv"))
AUDIO_FOLDER = Path("recordings/raw")

_KEPT_OF_CHILD = ("child_sex", "household_size", "n_of_siblings")
_KEPT_OF_RECORDING = ("recording_device_type", "noisy_setting", "might_feature_gaps", "start_time_accuracy")
_TIMING = ("date_iso", "start_time", "session_id", "session_offset", "its_filename", "lena_recording_num")
_DAYS_PER_MONTH = 365.25 / 12


def is_childproject(folder: Path) -> bool:
    return all((folder / table).is_file() for table in TABLES)


def tables(folder: Path) -> list[Path]:
    """Every table that is read."""
    return [path for table in TABLES for path in (folder / table, *_overriding(folder / table))]


def read_childproject(folder: Path) -> RecordingList:
    children = _merged(folder / TABLES[0], ("child_id",), ("child_dob", *_KEPT_OF_CHILD))
    recordings = _merged(
        folder / TABLES[1], ("recording_filename", "child_id"), (*_TIMING, *_KEPT_OF_RECORDING)
    )
    children_by_id = {child.text("child_id"): child for child in children.rows}
    found, listed = [], RecordingList(notes=[*children.notes, *recordings.notes])
    for row in recordings.rows:
        child = children_by_id.get(row.text("child_id"))
        if _is_discarded(row) or (child and _is_discarded(child)):
            continue
        try:
            if child is None:
                raise row.error(
                    f'child "{row.text("child_id")}" is not in children.csv. Add the child there.'
                )
            found.append((_recording(row, child, folder), row.decimal("session_offset")))
        except HubbubError as error:
            listed.refuse(error, row.text("child_id"), _session(row))

    def session_of(entry: tuple[ListedRecording, float | None]) -> tuple[str, str]:
        return entry[0].family, entry[0].session

    sessions = groupby(sorted(found, key=session_of), session_of)
    listed.recordings.extend(recording for _, rows in sessions for recording in _placed(list(rows)))
    return listed


@dataclass
class DataSets:
    """Says what an audio file is called in the data set that holds it, and how long it lasts there."""

    _rows: dict[Path, dict[str, Row]] = field(default_factory=dict)

    def entry(self, audio: Path, name: str) -> tuple[str, float]:
        """Its `recording_filename`, and the ms beyond which ChildProject refuses annotations."""
        if raw := next((one for one in audio.parents if one.parts[-2:] == AUDIO_FOLDER.parts), None):
            name = audio.relative_to(raw).as_posix()
            with suppress(HubbubError):
                row = self._recordings(raw.parents[1]).get(name)
                if row and (duration_ms := row.decimal("duration")):
                    return name, duration_ms
        with suppress(soundfile.SoundFileError, UnicodeError):  # as it would measure the file
            if duration_ms := soundfile.info(audio).duration * 1000:
                return name, duration_ms
        return name, math.inf

    def _recordings(self, folder: Path) -> dict[str, Row]:
        if folder not in self._rows:
            rows = _merged(folder / TABLES[1], ("recording_filename",), ("duration",)).rows
            self._rows[folder] = {row.text("recording_filename"): row for row in rows}
        return self._rows[folder]


def _overriding(table: Path) -> list[Path]:
    """In the order in which ChildProject applies them, so that the first by name has the last word."""
    return sorted(table.with_suffix("").rglob("*.csv"), key=lambda path: path.name, reverse=True)


def _merged(path: Path, required: tuple[str, ...], optional: tuple[str, ...]) -> Table:
    """With the filled cells of its overriding tables, whose rows go by the first required column."""
    key, names = required[0], [*required, *optional, "discard"]
    main = read_table(path, dict.fromkeys(required, ()), dict.fromkeys(names, ()))
    merged = Table(main.name, names, {name: index for index, name in enumerate(names)}, notes=main.notes)
    merged.rows = [Row(merged, row.number, [row.text(name) for name in names]) for row in main.rows]
    for other_path in _overriding(path):
        shown = other_path.relative_to(path.parents[1]).as_posix()
        if not other_path.exists():  # a link to content that DataLad has not fetched
            merged.notes.append(
                f"{shown} is not on this computer, so the dates may be made-up ones. Fetch it."
            )
            continue
        other = read_table(other_path, {key: ()}, dict.fromkeys(names, ()))
        by_key, used = (
            {row.text(key): row for row in other.rows},
            [name for name in other.columns if name != key],
        )
        for row in merged.rows:
            for name in used:
                if (theirs := by_key.get(row.text(key))) and not theirs.is_empty(name):
                    row.cells[merged.columns[name]] = theirs.text(name)
        merged.notes += other.notes
        if used:
            merged.notes.append(f"{shown} overrides {path.name} in: {', '.join(used)}.")
    return merged


def _is_discarded(row: Row) -> bool:
    return row.text("discard") in ("1", "1.0")


def _recording(row: Row, child: Row, folder: Path) -> ListedRecording:
    start, leftovers = start_of(row, ("start_time", "date_iso"))
    attributes = _kept(row, _KEPT_OF_RECORDING) | leftovers
    day, birth = row.moment("date_iso"), child.moment("child_dob")
    if (
        isinstance(day, date)
        and isinstance(birth, date)
        and 0 <= (days := day.toordinal() - birth.toordinal()) < 7000
    ):
        attributes["age_months"] = f"{days / _DAYS_PER_MONTH:.1f}"
    has_its = row.text("its_filename") not in ("", "NA")
    part_number = row.decimal("lena_recording_num")
    return ListedRecording(
        row.origin,
        listed_file(row, "recording_filename"),
        child.required_text("child_id"),
        start,
        session=_session(row),
        its=folder / "annotations" / "its" / "raw" / listed_file(row, "its_filename") if has_its else None,
        its_part_number=int(part_number) if part_number else None,
        attributes=attributes,
        family_attributes=_kept(child, _KEPT_OF_CHILD),
    )


def _session(row: Row) -> str:
    return "" if row.text("session_id") == "NA" else row.text("session_id")


def _kept(row: Row, columns: tuple[str, ...]) -> dict[str, str]:
    return {column: row.text(column) for column in columns if row.text(column) not in ("", "NA")}


def _placed(rows: list[tuple[ListedRecording, float | None]]) -> list[ListedRecording]:
    """`session_offset`, in ms, places the rows that have no start of their own or repeat the session's."""
    offsets_ms = sorted(
        ((ms, recording) for recording, ms in rows if ms is not None), key=lambda entry: entry[0]
    )
    if len(offsets_ms) < len(rows) or not rows[0][0].session:
        return [recording for recording, _ in rows]
    first_ms, first = next((entry for entry in offsets_ms if entry[1].start), offsets_ms[0])
    return [
        replace(recording, start=first.start, after_start_s=(ms - first_ms) / 1000)
        if recording.start in (None, first.start)
        else recording
        for ms, recording in offsets_ms
    ]
