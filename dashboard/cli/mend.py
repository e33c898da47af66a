"""`hubbub sessions`, `hubbub families` and `hubbub folders`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.data.records import Decision
from core.errors import HubbubError
from dashboard.cli.console import progress_bar, say, warn
from dashboard.cli.options import LibraryOption, StudyOption, open_study

if TYPE_CHECKING:
    from core.library.sessions.removal import Remains
    from core.library.study import Study

sessions = typer.Typer(help="List sessions, accept or reject them, and mend mistakes.", no_args_is_help=True)
families = typer.Typer(help="Rename or delete a family, or correct its time zone.", no_args_is_help=True)
folders = typer.Typer(
    help="The server folders that the dashboard may add recordings from.", no_args_is_help=True
)

Number = Annotated[int, typer.Argument(metavar="NUMBER", help="As `hubbub sessions list` shows it.")]
Numbers = Annotated[
    list[int], typer.Argument(metavar="NUMBER...", help="As `hubbub sessions list` shows them.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


@sessions.command("list")
def list_sessions(library: LibraryOption = None, study: StudyOption = "main") -> None:
    """Each session's number, state and start, and what needs a look."""
    from core.analysis.summaries.decisions import decision_in_words
    from dashboard.adding.session_text import session_line, statuses

    opened = open_study(library, study)
    listed = opened.sessions.refreshed(opened.sessions.all())
    states, flags = statuses(opened, listed), opened.sessions.flags(listed)
    for session in listed:
        say(f"{session.id:4}  {states[session.id]:10}  {session_line(session)}")
        for flag in filter(None, (*flags[session.id], decision_in_words(session))):
            say(f"      {flag}")
    if not listed:
        say("There are no sessions yet. Add some with `hubbub add`.")


@sessions.command()
def accept(
    numbers: Numbers,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it is fit to use.")] = "",
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Note that sessions are fit to use. A rejected one counts again."""
    _decide(open_study(library, study), numbers, Decision.ACCEPTED, reason)


@sessions.command()
def reject(
    numbers: Numbers,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="It is listed wherever they are left out.")],
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Leave sessions out of every summary, evaluation, training and export. Nothing is deleted."""
    _decide(open_study(library, study), numbers, Decision.REJECTED, reason)


@sessions.command()
def set_start(
    number: Number,
    start: Annotated[str, typer.Argument(help="In the family's time, such as 2026-03-07T09:00.")],
    override_its: Annotated[
        bool, typer.Option("--override-its", help="The .its file's clock was wrong.")
    ] = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Shift a session to another start, keeping its pauses."""
    from core.formats.clock import parse_start
    from dashboard.adding.session_text import session_line

    opened = open_study(library, study)
    session = opened.sessions.get(number)
    if not opened.editing.set_start(session, parse_start(start), overrides_its=override_its):
        say("That is its start already.")
    say(session_line(opened.sessions.get(number)))


@sessions.command()
def move(
    number: Number,
    family: str,
    new: Annotated[bool, typer.Option("--new", help="Create the family, in the same time zone.")] = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Move a session to another family."""
    from dashboard.adding.session_text import session_line

    opened = open_study(library, study)
    opened.editing.move(opened.sessions.get(number), family, create=new)
    say(session_line(opened.sessions.get(number)))


@sessions.command()
def join(
    first: int,
    second: int,
    yes: Annotated[bool, typer.Option("--yes", help="Even if they look like different visits.")] = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Make one session of two."""
    from dashboard.adding.session_text import session_line

    opened = open_study(library, study)
    pair = opened.sessions.get(first), opened.sessions.get(second)
    say(session_line(opened.editing.join(*pair, confirmed=yes)))


@sessions.command()
def split(
    number: Number,
    file: Annotated[str, typer.Argument(help="The name of the file that begins the new session.")],
    keep_time: Annotated[
        bool, typer.Option("--keep-time", help="It followed with no pause, so its clock time is right.")
    ] = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Make two sessions of one that has several files."""
    from dashboard.adding.session_text import session_line

    opened = open_study(library, study)
    session = opened.sessions.get(number)
    named = [one for one in session.recordings[1:] if one.name == Path(file).name]
    if len(named) != 1:
        names = ", ".join(one.name for one in session.recordings)
        raise HubbubError(f"Name one file of '{session.name}' after its first. It has: {names}.")
    second = opened.editing.split(session, named[0].id, keeps_time=keep_time)
    for one in (opened.sessions.get(number), second):
        say(f"{one.id:4}  {session_line(one)}")


@sessions.command()
def relink(folder: Path, library: LibraryOption = None, study: StudyOption = "main") -> None:
    """Find audio that was moved, by its content, under a folder."""
    from core.wording import count_text

    opened = open_study(library, study)
    with progress_bar("Looking") as progress:
        say(f"Relinked {count_text(len(opened.editing.relink(folder, progress)), 'file')}.")
    for recording in opened.editing.missing_audio():
        warn(f"Still missing: {recording.location}")


@sessions.command("delete")
def delete_session(
    number: Number, yes: Yes = False, library: LibraryOption = None, study: StudyOption = "main"
) -> None:
    """Delete a session with its uploads, scores and labels."""
    opened = open_study(library, study)
    session = opened.sessions.get(number)
    if yes or typer.confirm(f"Delete {session.title} for good, also from freezes?", abort=True):
        _say_deleted(opened.removal.delete_sessions(session))


@families.command()
def edit(
    family: str,
    rename: Annotated[str | None, typer.Option(metavar="ID")] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE")] = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Change a family's id or time zone. Starts that were typed keep their time of day."""
    opened = open_study(library, study)
    edited = opened.editing.edit_family(opened.families.get(family), name=rename, timezone=timezone)
    say(f"Family {edited.name} is in {edited.timezone}.")


@families.command("delete")
def delete_family(
    family: str, yes: Yes = False, library: LibraryOption = None, study: StudyOption = "main"
) -> None:
    """Delete a family with all its uploads, scores and labels, and list what remains elsewhere."""
    opened = open_study(library, study)
    found = opened.families.get(family)
    if yes or typer.confirm(
        f"Delete family {family} and all its sessions for good, also from freezes?", abort=True
    ):
        _say_deleted(opened.removal.delete_family(found))


@families.command()
def pseudonyms(library: LibraryOption = None, study: StudyOption = "main") -> None:
    """What each family is called in a shared export. Keep this list to the study's own team."""
    say("\n".join(f"{code}  {name}" for name, code in open_study(library, study).pseudonyms().items()))


@folders.command()
def allow(folder: Path, library: LibraryOption = None, study: StudyOption = "main") -> None:
    """Let those who add recordings to a study choose from this folder and its subfolders."""
    say(f"Allowed {open_study(library, study).server_folders.allow(folder)}.")


@folders.command()
def disallow(folder: Path, library: LibraryOption = None, study: StudyOption = "main") -> None:
    """Sessions already added from it stay."""
    open_study(library, study).server_folders.disallow(folder)
    say(f"{folder} is no longer allowed.")


@folders.command("list")
def list_folders(library: LibraryOption = None, study: StudyOption = "main") -> None:
    """The allowed folders."""
    say("\n".join(map(str, open_study(library, study).server_folders.allowed())) or "No folder is allowed.")


def _decide(study: Study, numbers: list[int], decision: Decision, reason: str) -> None:
    from core.analysis.summaries.decisions import decision_in_words

    chosen = [study.sessions.get(number) for number in dict.fromkeys(numbers)]
    study.sessions.decide(chosen, decision, reason)
    for session in study.sessions.current(chosen):
        say(f"{session.title}. {decision_in_words(session)}")


def _say_deleted(remains: Remains) -> None:
    from dashboard.adding.session_text import remains_lines

    say("\n".join(["Deleted.", *remains_lines(remains)]))
