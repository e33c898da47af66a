"""`hubbub tracks`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from core.errors import HubbubError
from dashboard.cli.console import import_each, say
from dashboard.cli.mend import Number
from dashboard.cli.options import LibraryOption, StudyOption, open_study

app = typer.Typer(
    help="LENA's counts, voice types and sensors' signals, on the clock of their sessions.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Name = Annotated[str, typer.Argument(help="The track's name, as `hubbub tracks list` shows it.")]


@app.command("import")
def import_(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help=".its files, RTTM files, tables with a time column, folders of them, or a ChildProject data "
            "set.",
        ),
    ],
    family: Annotated[str, typer.Option(metavar="ID", help="Where the file does not tell whose it is.")] = "",
    session: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="As `hubbub sessions list` shows it.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this column. Repeatable.")
    ] = None,
    name: Annotated[str, typer.Option(metavar="TEXT", help="The track's name. Default: its heading.")] = "",
    unit: Annotated[str, typer.Option(metavar="TEXT", help="Such as bpm.")] = "",
    time_column: Annotated[str, typer.Option(metavar="NAME", help="If it has an unusual heading.")] = "",
    times: Annotated[
        Literal["clock", "unix", "elapsed"] | None, typer.Option(help="Where they could be read two ways.")
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="How to read 07/03/2026.")
    ] = None,
    timezone: Annotated[
        str,
        typer.Option(
            metavar="ZONE", help="Of the sensor's clock, such as UTC or -06:00. Default: the family's."
        ),
    ] = "",
    offset: Annotated[float, typer.Option(metavar="SECONDS", help="To add to the sensor's times.")] = 0,
    states: Annotated[bool, typer.Option("--states", help="The numbers are codes for states.")] = False,
    missing: Annotated[
        list[float] | None, typer.Option(metavar="NUMBER", help="It stands for no reading. Repeatable.")
    ] = None,
    sets: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME", help="Only this ChildProject set. Repeatable."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a different track of the same name and time.")
    ] = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Add tracks to sessions. A file comes in whole or not at all."""
    from core.library.imports.tracks import import_tracks, track_files

    opened = open_study(library, study)
    options: dict[str, Any] = {
        "family": family,
        "session": None if session is None else opened.sessions.get(session),
        "columns": column or (),
        "name": name,
        "unit": unit,
        "time_column": time_column,
        "times": times,
        "dates": dates,
        "timezone": timezone,
        "offset_s": offset,
        "as_states": states,
        "missing": missing or (),
        "sets": sets or (),
        "replacing": replace,
    }
    import_each(track_files(paths), lambda path: import_tracks(opened, path, **options))


@app.command("list")
def list_(library: LibraryOption = None, study: StudyOption = "main") -> None:
    """Each session's number, its tracks, and how much of it they cover."""
    from dashboard.tracks.text import track_line

    sessions = [one for one in open_study(library, study).sessions.all() if one.tracks]
    for session in sessions:
        say(f"{session.id:4}  {session.title}")
        for track in session.tracks:
            say(f"      {track_line(session, track)}")
    if not sessions:
        say("This study has no tracks yet. Add some with `hubbub tracks import`.")


@app.command()
def shift(
    number: Number,
    name: Name,
    offset: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="To add to the times in its file. It ends any drift."),
    ] = None,
    sync: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SHOWN=HEARD",
            help="Where the track now shows an event, and where it was heard: 09:00:07=09:00:04. A second "
            "one sets the drift.",
        ),
    ] = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Correct a sensor's clock, for all the tracks of its file."""
    from dashboard.tracks.text import parse_moment_in, track_line

    opened = open_study(library, study)
    session = opened.sessions.get(number)
    track, *others = opened.tracks.named(session, name)
    if others:
        raise HubbubError(f"'{track.name}' comes from several files here. Shift each on the Day page.")
    if (offset is None) == (not sync):
        raise HubbubError("Give either --offset or --sync.")
    if offset is not None:
        opened.tracks.align(session, track, offset)
    else:
        pairs = [one.partition("=")[::2] for one in sync or ()]
        points = [
            (parse_moment_in(session, shown), parse_moment_in(session, heard)) for shown, heard in pairs
        ]
        opened.tracks.sync(session, track, points)
    session = opened.sessions.get(number)
    say(track_line(session, opened.tracks.named(session, name)[0]))


@app.command()
def remove(number: Number, name: Name, library: LibraryOption = None, study: StudyOption = "main") -> None:
    """Remove a track from a session. The file that it came from is not touched."""
    opened = open_study(library, study)
    opened.tracks.remove(session := opened.sessions.get(number), name)
    say(f"Removed '{name}' from '{session.title}'.")
