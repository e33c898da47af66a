"""Tables of labels: a lab's own, and those that ELAN, Raven, Datavyu and ChildProject write."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from core.errors import HubbubError
from core.formats.annotations.marks import Annotations, Mark, may_be_in_ms
from core.formats.cells import heading_key
from core.formats.tables import Row, Table, read_table

_OPTIONAL = {
    "audio": (
        "file",
        "filename",
        "audio_file",
        "recording",
        "recording_filename",
        "begin file",
        "begin path",
    ),
    "family": ("family_id",),
    "coder": ("annotator", "rater"),
    "queue": ("sampling", "chosen"),
    "tier": ("tier name",),
    "file offset (s)": (),
}
_LABELS = ("label", "level", "chaos", "chaoslevel", "class", "code", "speakertype", "annotation", "tags")
_ONSETS, _OFFSETS = ("onset", "start", "begin"), ("offset", "end", "stop")
# In the order of trust, where a table has several.
_UNITS = {"s": 1, "sec": 1, "seconds": 1, "ms": 1000, "msec": 1000, "milliseconds": 1000, "ssmsec": 1}
_UNITS |= {"hhmmssms": 1}
_REQUIRED = {"onset_s": _ONSETS, "offset_s": _OFFSETS, "label": _LABELS}  # to name what a table lacks
_NO_TIER_OF_ELAN = re.compile(r"(begintime|endtime|duration).*|file(path)?|")
_OF_DATAVYU = re.compile(r"(?i)(.+?)[._ ]onset")


class _Layout(NamedTuple):
    """The columns of one set of labels, by their place."""

    onset: int
    offset: int
    label: int
    per_second: int | None  # None where nothing gives the unit
    tier: str = ""


def read_label_table(path: Path, content: bytes) -> Annotations:
    def columns(headings: list[str]) -> dict[str, int]:
        return {headings[index]: index for layout in _layouts(headings) for index in layout[:3]}

    table = read_table(path, _REQUIRED, _OPTIONAL, content=content, in_place_of_required=columns)
    marks = []
    for layout in _layouts(table.headings):
        # Tiers side by side leave cells empty.
        rows = [row for row in table.rows if not layout.tier or row.cell(layout.label)]
        found = [_mark(row, layout) for row in rows]
        _check_times(table, layout, rows, found)
        marks += found
    return Annotations(path.name, marks, notes=list(dict.fromkeys(table.notes)))


def _layouts(headings: list[str]) -> list[_Layout]:
    keys = list(map(heading_key, headings))
    onsets, offsets = _time_columns(keys, _ONSETS), _time_columns(keys, _OFFSETS)
    if not (onsets and offsets):
        return list(_of_datavyu(headings, keys))
    (onset, per_second), (offset, of_offset) = onsets[0], offsets[0]
    if per_second and of_offset and per_second != of_offset:
        raise HubbubError(
            f'"{headings[onset]}" and "{headings[offset]}" differ in their unit. Use one for both.'
        )
    per_second = per_second or of_offset or (1000 if "ordinal" in keys else None)
    is_elans = keys[onset].startswith("begintime") and keys[onset].endswith(("msec", "hhmmssms"))
    if is_elans and not {"tier", "tiername", "annotation", "label"} & set(keys):  # a column for each tier
        tiers = [index for index, key in enumerate(keys) if not _NO_TIER_OF_ELAN.fullmatch(key)]
        return [_Layout(onset, offset, index, per_second, headings[index]) for index in tiers]
    labels = [keys.index(key) for key in (*_LABELS, "code01") if key in keys]
    return [_Layout(onset, offset, label, per_second) for label in labels[:1]]


def _time_columns(keys: list[str], words: tuple[str, ...]) -> list[tuple[int, int | None]]:
    units: dict[str, int | None] = {**_UNITS, "": None}
    names = {f"{word}{time}{unit}": units[unit] for unit in units for word in words for time in ("", "time")}
    names[f"segment{words[0]}"] = 1000  # ChildProject's
    return [(keys.index(name), unit) for name, unit in names.items() if name in keys]


def _of_datavyu(headings: list[str], keys: list[str]) -> Iterator[_Layout]:
    """Each of its columns becomes name.ordinal, name.onset, name.offset and one for each code."""
    names = {found[1]: index for index, text in enumerate(headings) if (found := _OF_DATAVYU.fullmatch(text))}
    for name, onset in names.items():
        key = heading_key(name)
        if f"{key}offset" not in keys:
            continue
        offset = keys.index(f"{key}offset")
        others = (at for at in range(offset + 1, len(keys)) if not _is_code(keys[at], key))
        codes = range(offset + 1, next(others, len(keys)))
        per_second = 1000 if f"{key}ordinal" in keys else None
        for code in codes:
            yield _Layout(onset, offset, code, per_second, name if len(codes) == 1 else headings[code])


def _is_code(key: str, column_key: str) -> bool:
    return key.startswith(column_key) and not key.endswith(("ordinal", "onset"))


def _mark(row: Row, layout: _Layout) -> Mark:
    def seconds(index: int) -> float:
        if (value := row.seconds(row.table.headings[index])) is None:
            raise row.error(f"{row.table.headings[index]} is empty. Fill it in, or remove the row.")
        return value if ":" in row.cell(index) else value / (layout.per_second or 1)

    onset_s, offset_s = seconds(layout.onset), seconds(layout.offset)
    is_point = offset_s == onset_s and (layout.tier or "Selection" in row.table.headings)
    if offset_s <= onset_s and not is_point:
        raise row.error(
            f"it does not end after it starts. {row.table.headings[layout.offset]} is the time of the end, "
            "not the length."
        )
    if (in_file_s := row.decimal("file offset (s)")) is not None:  # Raven counts on through its files
        onset_s, offset_s = in_file_s, round(in_file_s + offset_s - onset_s, 6)
    details = {name: row.text(name) for name in ("family", "coder", "queue")}
    audio = row.required_text("audio") if "audio" in row.table.columns else ""
    tier = layout.tier or row.text("tier")
    return Mark(row.cell(layout.label), onset_s, offset_s, row.origin, tier, audio, **details)


def _check_times(table: Table, layout: _Layout, rows: list[Row], marks: list[Mark]) -> None:
    times = [row.cell(index) for row in rows for index in (layout.onset, layout.offset)]
    if layout.per_second is None and not any(":" in text for text in times) and may_be_in_ms(marks):
        onset, offset = table.headings[layout.onset], table.headings[layout.offset]
        raise HubbubError(
            f'{table.name}: are "{onset}" and "{offset}" in seconds or milliseconds? Name them onset_s and '
            "offset_s, or onset_ms and offset_ms, and the labels' column label."
        )
    is_ravens = "audio" in table.columns and table.headings[table.columns["audio"]].startswith("Begin ")
    if is_ravens and "file offset (s)" not in table.columns and len({mark.audio for mark in marks}) > 1:
        raise HubbubError(f"{table.name} counts its times over several files. In Raven, add File Offset (s).")
    if times and all(re.fullmatch(r"\d+:\d\d:00(\.0+)?", text) for text in times):
        table.notes.append(
            "All times were read as hours and minutes. A spreadsheet turns a typed 2:30 into 2:30:00, so if "
            "they are minutes and seconds, remove this import and write them as 0:02:30."
        )
