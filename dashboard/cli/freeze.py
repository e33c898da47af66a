"""`hubbub freeze`: what a paper used, kept for exporting again."""

from typing import Annotated

import typer

from dashboard.cli.console import say, warn
from dashboard.cli.options import LibraryOption, StudyOption, open_study

app = typer.Typer(help="Fix what a paper used, and see what has changed since.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="Such as paper-1.")]


@app.command()
def create(name: Name, library: LibraryOption = None, study: StudyOption = "main") -> None:
    """Fix the study as it is now. `hubbub export --freeze NAME` gives the same tables at any later time."""
    from core.analysis.provenance import freeze_in_words

    freeze = open_study(library, study).freezes.create(name)
    say(f"{freeze_in_words(freeze)} Export it with `hubbub export --freeze`.")


@app.command("list")
def list_freezes(library: LibraryOption = None, study: StudyOption = "main") -> None:
    """The study's freezes, oldest first."""
    from core.analysis.provenance import freeze_in_words

    say(
        "\n".join(map(freeze_in_words, open_study(library, study).freezes.all())) or "There is no freeze yet."
    )


@app.command()
def changes(name: Name, library: LibraryOption = None, study: StudyOption = "main") -> None:
    """What has changed in the study since, and what has gone from the freeze."""
    freezes = open_study(library, study).freezes
    if losses := freezes.get(name).losses:
        warn(losses)
    lines = [": ".join(filter(None, row)) for row in freezes.changes(name).rows()]
    say("\n".join(lines) or f"Nothing{' else' * bool(losses)} has changed.")


@app.command()
def remove(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Remove a freeze for good. The study stays as it is."""
    freezes = open_study(library, study).freezes
    if yes or typer.confirm(f"Remove the freeze {name} for good?", abort=True):
        freezes.remove(name)
        say(f"Removed the freeze {name}.")
