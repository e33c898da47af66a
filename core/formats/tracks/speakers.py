"""Who spoke when, by LENA, by a voice type classifier, or in a ChildProject data set."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import polars as pl

from core.data.names import printable
from core.data.tracks import USUAL_NAMES, NewTrack, Stretch, Track, TrackKind
from core.errors import HubbubError
from core.formats.annotations.rttm import turns_in
from core.formats.its import TURN_TYPES, ItsSegment
from core.formats.recording_list import listed_file
from core.formats.tables import MAX_BYTES, Row, read_table
from core.formats.text import decode_text, read_limited
from core.wording import some_of

ANNOTATION_INDEX = Path("metadata/annotations.csv")

# CHI is another child to VTC 1, and the key child to ChildProject. VTC 2 writes OCH.
_ADULTS = {"FEM": "female_adult", "MAL": "male_adult"}
_VTC_VOICES = _ADULTS | {"KCHI": "key_child", "CHI": "other_child", "OCH": "other_child"}
_CHILDPROJECT_VOICES = _ADULTS | {"CHI": "key_child", "OCH": "other_child"}
_OF_LENA = ("lena_speaker", "words", "lena_conv_turn_type", "utterances_count")
_TURNS = pl.Schema({"onset_s": pl.Float64(), "offset_s": pl.Float64(), "label": pl.String()})
_SEGMENTS = _TURNS | {"adult_words": pl.Float64(), "turns": pl.Int32(), "child_vocalisations": pl.Int32()}

Turn = tuple[float, float, str]


class Annotated(NamedTuple):
    """A track, and the audio file whose seconds it counts."""

    audio: str
    new: NewTrack
    ranges: Sequence[Stretch] = ((0, math.inf),)  # that were listened to


def lena_track(segments: Sequence[ItsSegment], *, simulated: bool = False) -> NewTrack:
    """It keeps no file name, since labs put children's names there."""
    rows = pl.DataFrame(segments, _SEGMENTS, orient="row").sort("onset_s")
    offset_s = pl.min_horizontal("offset_s", pl.col("onset_s").shift(-1))
    rows = rows.with_columns(offset_s=offset_s).filter(pl.col("onset_s") < pl.col("offset_s"))
    track = Track(
        name=USUAL_NAMES[TrackKind.LENA],
        kind=TrackKind.LENA,
        first_s=min(one.onset_s for one in segments),
        last_s=max(one.offset_s for one in segments),
        simulated=simulated,
    )
    return NewTrack(track, lambda: [rows])


def voice_track(
    turns: Sequence[Turn], name: str = USUAL_NAMES[TrackKind.VOICES], source: str = ""
) -> NewTrack:
    """Its labels are VOICES. It goes on after the last turn, as nobody may have spoken then."""
    rows = pl.DataFrame(sorted(turns), _TURNS, orient="row")
    return NewTrack(Track(name=name, kind=TrackKind.VOICES, last_s=1e9, source=source), lambda: [rows])


def read_voice_types(path: Path, content: bytes | None = None) -> Iterator[Annotated]:
    """An RTTM file, by the audio that it names. VTC's SPEECH is any of its voices, and is left out."""
    name = printable(path.name)
    text, _ = decode_text(read_limited(path, MAX_BYTES, content), name)
    by_audio, unknown = defaultdict[str, list[Turn]](list), dict[str, str]()
    for mark in turns_in(text.splitlines(), name):
        turns = by_audio[mark.audio]
        if voice := _VTC_VOICES.get(mark.text.upper()):
            turns.append((mark.onset_s, mark.offset_s, voice))
        elif mark.text.upper() not in ("SPEECH", "UNK"):
            unknown.setdefault(mark.text[:40], mark.origin)
    if unknown:
        raise HubbubError(
            f"{next(iter(unknown.values()))}: {some_of(list(unknown))} is none of VTC's voice types "
            f"({', '.join(_VTC_VOICES)}). If people wrote this file, import it as labels."
        )
    if not by_audio:
        raise HubbubError(f"{name} has no SPEAKER lines. Check that the classifier finished.")
    for audio, turns in by_audio.items():
        yield Annotated(audio, voice_track(turns, source=name))


def annotation_sets(folder: Path) -> dict[tuple[str, str], list[Row]]:
    """The rows of a ChildProject data set's index that were converted, by set and recording."""
    columns = ("set", "recording_filename", "range_onset", "range_offset", "annotation_filename")
    index = read_table(folder / ANNOTATION_INDEX, dict.fromkeys(columns, ()), {"error": ()})

    def key(row: Row) -> tuple[str, str]:
        return row.text("set"), row.text("recording_filename")

    rows = (row for row in index.rows if row.is_empty("error") and not row.is_empty("annotation_filename"))
    return {name: list(own) for name, own in groupby(sorted(rows, key=key), key)}


def converted_file(folder: Path, row: Row) -> Path:
    return (
        folder
        / "annotations"
        / listed_file(row, "set")
        / "converted"
        / listed_file(row, "annotation_filename")
    )


def read_converted(folder: Path, index_rows: list[Row]) -> Annotated | None:
    """One set's annotations of one recording. None for a set that does not say who spoke."""
    rows, ranges = list[Row](), list[Stretch]()
    for entry in index_rows:
        times, others = ("segment_onset", "segment_offset"), ("speaker_type", *_OF_LENA)
        table = read_table(converted_file(folder, entry), dict.fromkeys(times, ()), dict.fromkeys(others, ()))
        if "speaker_type" not in table.columns:
            return None
        rows += table.rows
        ranges.append(_stretch(entry, "range"))
    name, audio = index_rows[0].text("set"), index_rows[0].text("recording_filename")
    if rows and all(column in rows[0].table.columns for column in _OF_LENA):
        return Annotated(audio, lena_track(list(map(_segment, rows))), ranges)
    voices = ((row, _CHILDPROJECT_VOICES.get(row.text("speaker_type"))) for row in rows)
    turns = [(*_stretch(row, "segment"), voice) for row, voice in voices if voice]
    return Annotated(
        audio, voice_track(turns, "VTC" if name.lower() == "vtc" else name, f"set {name}"), ranges
    )


def _stretch(row: Row, of: str) -> Stretch:
    onset_ms, offset_ms = row.decimal(f"{of}_onset"), row.decimal(f"{of}_offset")
    if onset_ms is None or offset_ms is None or not 0 <= onset_ms <= offset_ms:
        raise row.error(f"{of}_onset and {of}_offset must be milliseconds, the first before the second.")
    return onset_ms / 1000, offset_ms / 1000


def _segment(row: Row) -> ItsSegment:
    words, vocalisations = row.decimal("words") or 0, round(row.decimal("utterances_count") or 0)
    is_turn = row.text("lena_conv_turn_type") in TURN_TYPES
    return ItsSegment(*_stretch(row, "segment"), row.text("lena_speaker")[:4], words, is_turn, vocalisations)
