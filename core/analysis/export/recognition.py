"""Finds an export's files where no manifest lists them, as version 0.1 left them."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from core.analysis.export.contents import TABLES

COPYING_S = 60  # a copied folder's files are dated in any order
_ENDS_BYTES = 1 << 18  # of a long file, only the ends are read

# What Hubbub writes in each. Praat, ELAN and Excel spell these otherwise when they save a file.
_SIGNS = {
    "data_dictionary.csv": rb"\Atable,column,definition(,type)?\n",
    "load_tables.R": rb"\A# Loads this export",
    "left_out.csv": rb"\Afamily,session,date,left_out_because\n",
    "about.json": rb'\A\{\n  "hubbub_version"',
    **{f"{table}.csv": rb"\A.*,models,simulated\n" for table in TABLES},
    **{f"{table}.parquet": rb'"hubbub_version"' for table in TABLES},
    **{f"{table}.xlsx": rb"hubbub_version" for table in TABLES},
    "textgrid/*/*.TextGrid": rb'(?s)\AFile type = "ooTextFile" \n.*Model output from Hubbub',
    "eaf/*/*.eaf": rb"(?s)\A<\?xml version='1.0'.*Model output from Hubbub",
    "audacity/*/*.txt": rb"\A0.000000\t0.000000\tModel output from Hubbub",
    "childproject/hubbub_import.csv": rb"\A(set,recording_filename,|\n?\Z)",
    "childproject/annotations/hubbub_*/metannots.yml": rb"Model output from Hubbub",
    "childproject/annotations/hubbub_*/raw/*.csv": rb"\Asegment_onset,.*,excluded,sleep\n",
}


def exported_files(folder: Path) -> list[Path]:
    """By name and content, since earlier exports may have left more than the README lists.

    The README was written last, so a later file is somebody's own work.
    """
    readme = folder / "README.txt"
    if not readme.is_file() or not re.search(rb"\AStudy\s(?s:.*)exported\sby\sHubbub", _sample(readme)):
        return []
    finished = readme.stat().st_mtime + COPYING_S
    files = [
        path
        for pattern, sign in _SIGNS.items()
        for path in folder.glob(pattern)
        if path.is_file() and path.stat().st_mtime <= finished and re.search(sign, _sample(path))
    ]
    return [*files, readme]


def _sample(path: Path) -> bytes:
    if path.suffix == ".xlsx":
        with suppress(zipfile.BadZipFile, IndexError), zipfile.ZipFile(path) as book:
            return book.read([name for name in book.namelist() if "worksheets/sheet" in name][-1])
        return b""
    with path.open("rb") as file:
        head = file.read(_ENDS_BYTES)
        file.seek(max(len(head), path.stat().st_size - _ENDS_BYTES))
        return head + file.read()
