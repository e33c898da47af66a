"""The options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from core.library.library import Library
    from core.library.study import Study

LibraryOption = Annotated[
    Path | None,
    typer.Option(
        "--library", metavar="DIR", help="The library's folder. Default: HUBBUB_LIBRARY, or your data folder."
    ),
]
StudyOption = Annotated[str, typer.Option("--study", metavar="NAME", help="The study within the library.")]


def open_library(folder: Path | None) -> Library:
    from core.library.library import Library

    return Library(folder)


def open_study(library: Path | None, study: str, *, create: bool = False) -> Study:
    return open_library(library).study(study, create=create)
