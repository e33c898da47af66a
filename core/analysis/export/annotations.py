"""A session's scores as annotation files, one for each of its audio files."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import PurePosixPath

import polars as pl

from core import __version__
from core.analysis.export.names import family_file_name
from core.data.records import Recording
from core.data.vocabulary import LEVEL_COLUMNS, LEVEL_NAMES, TAGS
from core.formats import annotation_writers
from core.formats.annotation_writers import Interval, Tiers
from core.formats.childproject import DataSets
from core.formats.table_writers import csv_bytes
from core.library.derived.timeline import Timeline
from core.library.study import Study
from core.models.card import ModelSet
from core.safe_names import disk_key, free_name, safe_name
from core.scoring.derive import is_present

ANNOTATIONS = {
    "textgrid": "Praat TextGrids",
    "eaf": "ELAN files",
    "audacity": "Audacity labels",
    "childproject": "ChildProject annotation sets",
}
_WRITERS = {
    "textgrid": (".TextGrid", annotation_writers.textgrid),
    "eaf": (".eaf", annotation_writers.eaf),
    "audacity": (".txt", annotation_writers.audacity),
}
_CHILDPROJECT_SETS = ("hubbub_chaos", "hubbub_tags")

File = tuple[str, bytes]


def annotation_files(study: Study, kind: str, timelines: Iterable[Timeline], about: str) -> Iterator[File]:
    """Paths within the export, and their content."""
    used: set[str] = set()
    index, data_sets = [], DataSets()
    for timeline in timelines:
        family = family_file_name(study, timeline.session.family)
        for recording in timeline.session.recordings:
            own = pl.col("recording_id") == recording.id
            segments, tags = (
                table.filter(own).sort("onset_s") for table in (timeline.segments, timeline.tags)
            )
            stem = PurePosixPath(recording.name).stem
            if kind in _WRITERS:
                suffix, write = _WRITERS[kind]
                name = _unused(f"{family}/{safe_name(stem)}", used)
                yield (
                    f"{kind}/{name}{suffix}",
                    write(_tiers(recording, segments, tags, timeline.models, about)),
                )
                continue
            name = f"{_unused(safe_name(stem), used)}.csv"
            their_name, their_ms = data_sets.entry(recording.path, recording.name)
            last_ms = int(min(their_ms, recording.duration_s * 1000))
            scores = (
                (segments, ["chaos_level", *LEVEL_COLUMNS, "level_dbfs", "infant_cry"]),
                (tags, ["tag", *TAGS]),
            )
            for set_name, (table, columns) in zip(_CHILDPROJECT_SETS, scores, strict=True):
                rows = table.filter(~pl.col("withdrawn")).select(
                    *(
                        (pl.col(f"{edge}_s") * 1000).round().cast(pl.Int64).alias(f"segment_{edge}")
                        for edge in ("onset", "offset")
                    ),
                    *columns,
                    "excluded",
                    "sleep",
                )
                yield f"{kind}/annotations/{set_name}/raw/{name}", csv_bytes([rows])
                index += [
                    {"set": set_name, "recording_filename": their_name, "time_seek": 0}
                    | {
                        "range_onset": round(onset_s * 1000),
                        "range_offset": min(int(offset_s * 1000), last_ms),
                    }
                    | {"raw_filename": name, "format": "csv"}
                    for onset_s, offset_s, _ in _runs(table, pl.when(~pl.col("excluded")).then(pl.lit("")))
                    if round(onset_s * 1000) < last_ms
                ]
    if kind == "childproject":
        yield f"{kind}/hubbub_import.csv", csv_bytes([pl.DataFrame(index)])
        for set_name in _CHILDPROJECT_SETS:
            facts = {
                "method": "automated",
                "segmentation": set_name,
                "segmentation_type": "permissive",
                "annotation_algorithm_version": __version__,
                "date_annotation": f"{datetime.now(UTC):%Y-%m-%d}",
                "notes": about,
            }
            text = "".join(f"{name}: {json.dumps(value)}\n" for name, value in facts.items())
            yield f"{kind}/annotations/{set_name}/metannots.yml", text.encode()


def _unused(name: str, used: set[str]) -> str:
    unique = free_name(name, lambda one: disk_key(one) in used)
    used.add(disk_key(unique))
    return unique


def _tiers(
    recording: Recording, segments: pl.DataFrame, tags: pl.DataFrame, models: ModelSet, about: str
) -> Tiers:
    marks = pl.coalesce(pl.when(mark).then(pl.lit(mark)) for mark in ("withdrawn", "excluded", "sleep"))
    tiers = {
        "chaos": _runs(
            segments, pl.col("chaos_level").replace_strict(dict(enumerate(LEVEL_NAMES)), default=None)
        ),
        "infant_cry": _runs(segments, pl.when("infant_cry").then(pl.lit("infant_cry"))),
        **{tag: _runs(tags, pl.when(is_present(tag, models.tags)).then(pl.lit(tag))) for tag in TAGS},
        "marks": _runs(segments, marks),
    }
    return Tiers(recording.name, max([recording.duration_s, *segments["offset_s"].tail(1)]), tiers, about)


def _runs(table: pl.DataFrame, label: pl.Expr) -> list[Interval]:
    """Rows that touch and share a label become one interval. Rows without a label give none."""
    begins = (pl.col("onset_s") != pl.col("offset_s").shift()) | (pl.col("label") != pl.col("label").shift())
    return (
        table.with_columns(label=label)
        .drop_nulls("label")
        .group_by(run=begins.fill_null(True).cum_sum(), maintain_order=True)
        .agg(pl.first("onset_s"), pl.last("offset_s"), pl.first("label"))
        .drop("run")
        .rows()
    )
