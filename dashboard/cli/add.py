"""`hubbub add` and `hubbub add-study`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from core.errors import HubbubError
from dashboard.cli.console import progress_bar, say, warn
from dashboard.cli.options import LibraryOption, StudyOption, open_study

if TYPE_CHECKING:
    from core.library.intake.request import Batch
    from core.library.study import Study

TimezoneOption = Annotated[
    str, typer.Option(metavar="ZONE", help="Of a new family, such as America/Chicago.", show_default=False)
]
NamesOption = Annotated[bool, typer.Option("--start-from-names", help="Trust dates and times in file names.")]
PreviewOption = Annotated[bool, typer.Option("--preview", help="Show what would be added, and add nothing.")]


def add(
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO_OR_FOLDER...", readable=False)],
    family: Annotated[str, typer.Option(metavar="ID", help="It is created if it is new.")],
    start: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="In the family's time, such as 2026-03-07T09:00."),
    ] = None,
    timezone: TimezoneOption = "",
    join: Annotated[
        bool | None,
        typer.Option("--join/--separate", help="One session, or one a file. Default: join what looks split."),
    ] = None,
    start_from_names: NamesOption = False,
    override_its: Annotated[
        bool, typer.Option("--override-its", help="Shift a LENA session to --start, keeping its pauses.")
    ] = False,
    nap: Annotated[list[str] | None, typer.Option(metavar="13:00-14:30", help="May be repeated.")] = None,
    off: Annotated[
        list[str] | None, typer.Option(metavar="17:00-17:20", help="When the recorder was off the child.")
    ] = None,
    note: Annotated[str, typer.Option(help="Kept with the session.", show_default=False)] = "",
    preview: PreviewOption = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Register a family's recordings, in place, and queue them for scoring."""
    from core.formats.clock import parse_start

    if tables := [path for path in audio if path.suffix.lower() in (".csv", ".tsv", ".xlsx")]:
        raise HubbubError(
            f"{tables[0]} is a spreadsheet. Add the recordings it lists with `hubbub add-study`."
        )
    if override_its and not start:
        raise HubbubError("--override-its needs the true start. Give it with --start.")
    opened = open_study(library, study, create=True)
    batch = opened.intake.from_files(
        audio,
        family,
        start=parse_start(start) if start else None,
        join=join,
        timezone=timezone,
        trusts_file_names=start_from_names,
        overrides_its=override_its,
        naps=",".join(nap or []),
        off_child=",".join(off or []),
        notes=note,
    )
    _exit_if(_show_preview(opened, batch) if preview else _add(opened, batch))


def add_study(
    source: Annotated[Path, typer.Argument(metavar="SPREADSHEET_OR_FOLDER", exists=True)],
    audio: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where a spreadsheet's files are. Default: beside it.")
    ] = None,
    timezone: TimezoneOption = "",
    dates: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="How to read 07/03/2026.")
    ] = None,
    start_from_names: NamesOption = False,
    yes: Annotated[bool, typer.Option("--yes", help="Add without asking.")] = False,
    preview: PreviewOption = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Add many families from a spreadsheet (file, family, start, ...) or a ChildProject data set."""
    opened = open_study(library, study, create=True)
    if source.is_dir():
        batch = opened.intake.from_childproject(source, timezone=timezone)
    else:
        batch = opened.intake.from_spreadsheet(
            source, audio, date_order=dates, timezone=timezone, trusts_file_names=start_from_names
        )
    if preview or not yes:
        problems = _show_preview(opened, batch)
        if preview or not batch.requests:
            return _exit_if(problems)
        if not (sys.stdin.isatty() and typer.confirm("Add these sessions?")):
            raise HubbubError("Nothing was added. Run it again with --yes to add these sessions.")
    return _exit_if(_add(opened, batch))


def _show_preview(study: Study, batch: Batch) -> list[str]:
    from core.data.attributes import attributes_text
    from dashboard.adding.session_text import session_line

    preview = study.intake.preview(batch)
    for plan in preview.plans:
        say(f"Would add {session_line(plan.session)}")
        details = plan.request.family_attributes | plan.request.attributes
        if details:
            say(f"  {attributes_text(details)}")
        for note in plan.notes:
            say(f"  {note}")
    for note in preview.notes:
        say(note)
    for problem in preview.problems:
        warn(problem)
    return preview.problems


def _add(study: Study, batch: Batch) -> list[str]:
    from dashboard.adding.session_text import session_line

    with progress_bar("Reading the files") as progress:
        added = study.intake.add(batch, progress)
    for session in added.sessions:
        say(f"Added {session_line(session)}")
        for recording in session.recordings:
            for note in recording.notes:
                say(f"  {recording.name}: {note}")
    for note in added.notes:
        say(note)
    if added.sessions:
        say("To score what is waiting, run `hubbub work`, or leave the dashboard running.")
    for problem in added.problems:
        warn(problem)
    return added.problems


def _exit_if(problems: list[str]) -> None:
    if problems:
        raise typer.Exit(1)
