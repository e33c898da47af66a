"""The `hubbub` command. Each command imports its work when it runs, so that `--help` is instant."""

import io
import sys

import typer

from core.library.faults import fault_in_words
from dashboard.cli import (
    add,
    export,
    freeze,
    goals,
    labels,
    mend,
    models,
    roster,
    score,
    serve,
    tracks,
    train,
    users,
    work,
)
from dashboard.cli.console import warn

app = typer.Typer(
    help="Auditory chaos and household sounds in daylong recordings.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(serve.serve)
app.command()(score.score)
app.command()(add.add)
app.command()(add.add_study)
app.command()(work.work)
app.command()(export.export)
app.command()(export.report)
app.add_typer(freeze.app, name="freeze")
app.command()(work.backup)
app.command()(work.check)
app.add_typer(mend.sessions, name="sessions")
app.add_typer(mend.families, name="families")
app.add_typer(roster.attributes, name="attributes")
app.add_typer(roster.visits, name="visits")
app.add_typer(goals.app, name="goals")
app.add_typer(tracks.app, name="tracks")
app.add_typer(mend.folders, name="folders")
app.command()(labels.evaluate)
app.command()(train.train)
app.add_typer(labels.app, name="labels")
app.add_typer(models.app, name="models")
app.add_typer(users.app, name="users")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # any file name can be printed
    try:
        app(prog_name="hubbub")
    except OSError as error:
        advice = f"{error.strerror or error}. Check the path, permissions and free space."
        warn(f"{error.filename or 'Stopped'}: {fault_in_words(error) or advice}")
        sys.exit(1)
    except Exception as error:
        if not (fault := fault_in_words(error)):
            raise
        warn(fault)
        sys.exit(1)
