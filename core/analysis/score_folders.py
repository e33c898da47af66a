"""The folders of one-off scoring: one for each audio file, and never one that holds another file's scores."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from core.checksum import sha256_of
from core.files import replacing
from core.formats.table_writers import write_csv
from core.safe_names import disk_key, free_name

CSV_DECIMALS = 7
SUMMARY, TABLES = "summary.json", ("segments.csv", "tags.csv")


def path_checksum(audio: Path) -> str:
    """Tells a file from its namesakes, without saying where it lies."""
    return hashlib.sha256(os.fsencode(audio.resolve())).hexdigest()


def score_folders(paths: Sequence[Path], out: Path) -> list[Path]:
    """Each file's stem. One that collides, in this run or with an earlier run's folder, gets a number."""
    stems = [re.sub(r"^\.+$", "_", path.stem) for path in paths]
    earlier = {disk_key(entry.name): entry for entry in out.iterdir()}
    reserved, used, folders = set(map(disk_key, stems)), set(), []

    def folder_named(name: str) -> Path:
        return out / name if (out / name).exists() else earlier.get(disk_key(name), out / name)

    def is_taken(path: Path, stem: str, name: str) -> bool:
        key = disk_key(name)
        return key in used or (name != stem and key in reserved) or not _is_for(folder_named(name), path)

    for path, stem in zip(paths, stems, strict=True):
        name = free_name(stem, partial(is_taken, path, stem))
        used.add(disk_key(name))
        folders.append(folder_named(name))
    return folders


def write_scores(
    folder: Path, segments: pl.DataFrame, tags: pl.DataFrame, summary: Mapping[str, Any]
) -> None:
    """The old tables go once the new are written, so an interrupted run never leaves one of each."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for name, table in zip(TABLES, (segments, tags), strict=True):
            rounded = table.with_columns(pl.col(pl.Float32, pl.Float64).round(CSV_DECIMALS))
            write_csv(drafts.enter_context(replacing(folder / name)), [rounded])
        with replacing(folder / SUMMARY) as file:
            file.write(json.dumps(summary, indent=2).encode() + b"\n")
            for name in TABLES:
                (folder / name).unlink(missing_ok=True)


def _is_for(folder: Path, audio: Path) -> bool:
    """Free, or holding the scores of this path or of this content."""
    if not any((folder / name).exists() for name in (SUMMARY, *TABLES)):
        return not folder.is_file()
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        return summary.get("path_sha256") == path_checksum(audio) or summary["sha256"] == sha256_of(audio)
    except OSError, ValueError, KeyError, AttributeError:
        return False
