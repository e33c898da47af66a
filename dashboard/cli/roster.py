"""`hubbub attributes` and `hubbub visits`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from core.errors import HubbubError
from dashboard.cli.console import say, warn
from dashboard.cli.mend import Number, Yes
from dashboard.cli.options import LibraryOption, StudyOption, open_study

attributes = typer.Typer(
    help="Enrol families, and add what you know of them.", no_args_is_help=True, rich_markup_mode=None
)
visits = typer.Typer(help="Plan visits, and see who is due.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(help="As `hubbub attributes list` shows it.")]
MOST_LISTED = 20
_VISIT = re.compile(r"(?:(?P<name>.+)=)?(?P<after>\d+(?:\.\d+)?)(?:,-(?P<early>\d+))?(?:,\+(?P<late>\d+))?")


@attributes.command("import")
def import_(
    file: Annotated[
        Path, typer.Argument(help="A row for each family, or each family and visit. REDCap exports work.")
    ],
    yes: Yes = False,
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="Of new families whose rows give none.")] = "",
    dates: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="How to read 07/03/2026.")
    ] = None,
    enrol: Annotated[bool, typer.Option(help="Enrol the families that are new, or pass over them.")] = True,
    visit: Annotated[str, typer.Option(metavar="NAME", help="The visit of rows that name none.")] = "",
    visit_as: Annotated[
        list[str] | None,
        typer.Option(metavar="THEIRS=OURS", help="The study's name for a visit. Repeatable."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this column, or those like 'chaos_*'. Repeatable."),
    ] = None,
    of_family: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="It holds at every visit, though asked at one. Repeatable."),
    ] = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Merge a roster or a questionnaire, after showing what would change. Empty cells erase nothing."""
    from dataclasses import replace

    from core.formats.tables import DateOrderError
    from core.library.roster.merging import MergeOptions
    from core.library.roster.reading import read_roster
    from core.wording import some_of

    try:
        roster = read_roster(file, date_order=dates)
    except DateOrderError as error:
        raise HubbubError(f"{error} Or give --dates day-first or --dates month-first.") from None
    options = MergeOptions(
        timezone, enrol, visit, _pairs(visit_as or []), tuple(column or ()), tuple(of_family or ())
    )
    opened = open_study(library, study, create=True)
    merge = opened.attributes.preview(roster, options)
    for note in merge.notes:
        warn(note)
    if merge.is_empty:
        say(f"The study has all of {roster.name} already. Nothing was changed.")
        return
    private = [one.name for one in merge.columns if one.private]
    for title, names in {
        "New families": list(merge.new_families),
        "Of the family": [one.name for one in merge.columns if one.of_family and not one.private],
        "By visit": [one.name for one in merge.columns if not one.of_family and not one.private],
        "Private, and never exported": private,
    }.items():
        if names:
            say(f"{title}: {some_of(names, MOST_LISTED)}.")
    for one in merge.corrections[:MOST_LISTED]:
        change = "changes" if one.name in private else f"was {one.old}, becomes {one.new}"
        say(f"  {one.family}{f' at {one.visit}' if one.visit else ''}: {one.name} {change}")
    if not yes:
        say(f"{merge.summary}.")
        if merge.without_timezone and sys.stdin.isatty():
            options = replace(
                options, timezone=typer.prompt("The new families' time zone, such as America/Chicago")
            )
        if not typer.confirm("Import?"):
            raise HubbubError("Nothing was changed.")
    say(f"Imported {roster.name}: {opened.attributes.merge(roster, options)}.")


@attributes.command("list")
def list_attributes(library: LibraryOption = None, study: StudyOption = "main") -> None:
    """Each attribute, how many families have it, and whether it is private."""
    uses = open_study(library, study).attributes.uses()
    for use in uses:
        say(f"{use.families:5,}  {use.name}  (of the {use.of}{'; private' if use.private else ''})")
    if not uses:
        say("This study has no attributes yet. Add some with `hubbub attributes import`.")


@attributes.command("set")
def set_attributes(
    family: str,
    values: Annotated[
        list[str],
        typer.Argument(metavar="NAME=VALUE...", help="Such as left_study=2026-05-01. No value removes it."),
    ],
    visit: Annotated[
        str, typer.Option(metavar="NAME", help="For this visit alone, such as with missed=yes.")
    ] = "",
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Set or remove some of one family's attributes."""
    opened = open_study(library, study)
    opened.attributes.set(opened.families.get(family), _pairs(values), visit)
    say(f"Saved family {family}.")


@attributes.command()
def private(
    name: Name,
    off: Annotated[bool, typer.Option("--off", help="Show and export it after all.")] = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Keep an attribute off every page, report and export."""
    open_study(library, study).attributes.set_private(name, not off)
    say(f"{name} is {'not private' if off else 'private'}.")


@attributes.command()
def remove(name: Name, yes: Yes = False, library: LibraryOption = None, study: StudyOption = "main") -> None:
    """Erase an attribute from every family, visit and session."""
    if yes or typer.confirm(f"Erase every value of {name}?", abort=True):
        open_study(library, study).attributes.remove(name)
        say(f"Removed {name}.")


@visits.command("set")
def set_visits(
    times: Annotated[
        list[str],
        typer.Argument(
            metavar="TIME...", help="Such as 3 6 9, or with a name and a window: Baseline=0,-0,+21. Or: none."
        ),
    ],
    by: Annotated[Literal["age", "enrolment"], typer.Option(help="What the times count from.")] = "age",
    unit: Literal["months", "weeks", "days"] = "months",
    early: Annotated[int, typer.Option(metavar="DAYS", help="How long before its time a visit may be.")] = 14,
    late: Annotated[int, typer.Option(metavar="DAYS", help="How long after.")] = 14,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Plan all of the study's visits. Sessions fall into them by their dates."""
    from core.data.visits import NO_VISIT, Basis, Timetable, Unit, Visit

    planned = []
    for text in [] if times == [NO_VISIT] else times:
        if not (found := _VISIT.fullmatch(text.rstrip(","))):
            raise HubbubError(f"'{text}' is no visit. Write it like 6, or like Midway=6,-7,+21.")
        days = int(found["early"] or early), int(found["late"] or late)
        planned.append(Visit(found["name"] or "", float(found["after"]), Unit(unit), *days))
    opened = open_study(library, study, create=True)
    opened.visits.set(Timetable(Basis(by), tuple(planned)))
    for visit in opened.settings.timetable.visits:
        since = "of age" if by == "age" else "after enrolment"
        window = f"from {visit.days_early} days before to {visit.days_late} after"
        say(f"{visit.name}: {visit.time_text} {since}, {window}")
    if not planned:
        say("The study has no visits.")


@visits.command("list")
def list_visits(library: LibraryOption = None, study: StudyOption = "main") -> None:
    """How each visit stands, and who needs attention."""
    from collections import Counter

    from core.analysis.overview.attention import concerns
    from core.analysis.overview.standing import Standing

    opened = open_study(library, study).holding_models()
    standing = Standing.of(opened)
    for index, name in enumerate(standing.timetable.names):
        states = Counter(row[index].state for row in standing.rows.values())
        counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
        say(f"{name}: {counts or 'no families'}")
    if not standing.timetable.visits:
        say("The study has no visits. Plan them with `hubbub visits set`.")
    for kind, own in concerns(opened, standing).items():
        say(f"\n{kind}")
        for concern in own:
            say(f"  {concern.family}  {concern.text}")


@visits.command()
def move(
    number: Number,
    visit: Annotated[str, typer.Argument(help="A visit's name, 'none', or 'by-date'.")],
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Put a session in a visit, whatever its date."""
    opened = open_study(library, study)
    opened.visits.move(opened.sessions.get(number), None if visit == "by-date" else visit)
    session = opened.sessions.get(number)
    say(f"{session.title} belongs to {session.visit or 'no visit'}.")


def _pairs(texts: list[str]) -> dict[str, str]:
    if wrong := [text for text in texts if "=" not in text]:
        raise HubbubError(f"'{wrong[0]}' needs an equals sign, as in arm=control.")
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in texts)}
