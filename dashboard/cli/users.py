"""`hubbub users`: accounts and roles."""

import sys
from typing import Annotated, Literal

import typer

from dashboard.cli.console import say
from dashboard.cli.options import LibraryOption, StudyOption, open_library, open_study

app = typer.Typer(help="Manage a team's accounts and roles.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The account's name.")]
RoleName = Literal["admin", "researcher", "clinician", "uploader"]
Listen = Annotated[bool, typer.Option("--listen", help="May hear the recordings. No role includes this.")]
Families = Annotated[
    list[str] | None,
    typer.Option("--family", metavar="ID", help="A family that a clinician sees. Repeat it."),
]


@app.command()
def add(
    name: Name,
    role: Annotated[RoleName | None, typer.Option(help="Their role in the study.")] = None,
    listen: Listen = False,
    families: Families = None,
    library_admin: Annotated[
        bool,
        typer.Option("--library-admin", help="Manages accounts and studies. The first account always does."),
    ] = False,
    no_password: Annotated[
        bool, typer.Option("--no-password", help="For a server whose proxy signs people in.")
    ] = False,
    study: StudyOption = "main",
    library: LibraryOption = None,
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    opened = open_study(library, study)
    if role is None and (listen or families):
        raise typer.BadParameter("--listen and --family need a --role.")
    for family in families or ():  # before the account exists, so that a typing slip leaves nothing behind
        opened.families.get(family)
    typed = None if no_password else _ask_password()
    user = open_library(library).accounts().add(name, typed, runs_library=library_admin)
    say(f"Added {user.name}{', who runs the library' if user.runs_library else ''}.")
    if role:
        grant(name, role, listen, families, study, library)


@app.command()
def grant(
    name: Name,
    role: Annotated[RoleName, typer.Option(help="Their role in the study.")],
    listen: Listen = False,
    families: Families = None,
    study: StudyOption = "main",
    library: LibraryOption = None,
) -> None:
    """Give someone a role in a study, replacing the one they had."""
    from core.library.access.permissions import Role

    open_study(library, study).members.set(name, Role(role), may_listen=listen, families=families or ())
    say(f"{name} is now {role} in '{study}', and may {'' if listen else 'not '}listen.")


@app.command()
def revoke(name: Name, study: StudyOption = "main", library: LibraryOption = None) -> None:
    """Take away someone's access to a study."""
    open_study(library, study).members.remove(name)
    say(f"{name} no longer has access to '{study}'.")


@app.command()
def password(name: Name, library: LibraryOption = None) -> None:
    """Set a new password, which signs that person out everywhere."""
    open_library(library).accounts().set_password(name, _ask_password())
    say(f"Changed the password of {name}.")


@app.command()
def remove(name: Name, library: LibraryOption = None) -> None:
    """Remove an account, with immediate effect."""
    open_library(library).accounts().remove(name)
    say(f"Removed {name}.")


@app.command("list")
def list_accounts(library: LibraryOption = None) -> None:
    """Show the accounts and their roles."""
    opened = open_library(library)
    users = opened.accounts().all()
    for user in users:
        say(f"{user.name}{' (runs the library)' if user.runs_library else ''}")
        for name in opened.study_names(user):
            access = opened.study(name, user).grant
            say(f"  {name}: {access.role}{', may listen' if access.may_listen else ''}")
    if not users:
        say("There are no accounts: the dashboard opens through the link that `hubbub serve` prints.")


def _ask_password() -> str:
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline().rstrip("\r\n")
