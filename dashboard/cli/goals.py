"""`hubbub goals`."""

from typing import Annotated, Any

import typer

from dashboard.cli.console import progress_bar, say
from dashboard.cli.options import LibraryOption, StudyOption, open_study

app = typer.Typer(help="Set a family's goals, and see their progress.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(metavar="NUMBER", help="As `hubbub goals list` shows it.")]
Start = Annotated[
    str | None, typer.Option("--from", metavar="2026-03-07", help="Earlier days are the baseline.")
]
Routine = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Such as dinner, meals or bedtime, or the family's own word."),
]
Hours = Annotated[
    str | None, typer.Option(metavar="17:30-18:30", help="On the family's clock. Separate several by commas.")
]
More = Annotated[
    bool | None, typer.Option("--more/--less", help="The direction to aim for.", show_default=False)
]
Target = Annotated[
    float | None,
    typer.Option(metavar="N", help="The most, or with --more the least. Minutes, for a measure of time."),
]
Plan = Annotated[str | None, typer.Option(metavar="TEXT", help="What the family will try.")]


@app.command("set")
def add(
    family: str,
    measure: Annotated[str, typer.Argument(help='As in the menus, such as TV or "High chaos".')],
    start: Start = None,
    routine: Routine = None,
    hours: Hours = None,
    more: More = None,
    target: Target = None,
    plan: Plan = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Set a goal. By default it is for less of the measure, from today."""
    from core.analysis.family.goals import set_goal

    opened = open_study(library, study)
    given = _given(start, more, routine=routine, hours=hours, target=target, plan=plan)
    _say_goals(library, study, number=set_goal(opened, opened.families.get(family), measure, **given).id)


@app.command("list")
def list_goals(
    family: Annotated[str | None, typer.Option(metavar="ID", help="Only this family.")] = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Each goal's number and progress."""
    _say_goals(library, study, family=family)


@app.command()
def edit(
    number: Number,
    measure: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    start: Start = None,
    routine: Routine = None,
    hours: Hours = None,
    more: More = None,
    target: Target = None,
    no_target: Annotated[bool, typer.Option("--no-target", help="Keep only the direction.")] = False,
    plan: Plan = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Change what is given, and keep the rest."""
    from core.analysis.family.goals import change_goal

    opened = open_study(library, study)
    given = _given(start, more, measure=measure, routine=routine, hours=hours, target=target, plan=plan)
    change_goal(opened, opened.goals.get(number), **given | ({"target": None} if no_target else {}))
    _say_goals(library, study, number=number)


@app.command()
def end(
    number: Number,
    on: Annotated[
        str | None, typer.Option(metavar="2026-03-31", help="Its last day. Default: today.")
    ] = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """End a goal, keeping its progress."""
    from core.analysis.family.goals import change_goal, family_of, today_of
    from core.analysis.summaries.summary import date_named

    opened = open_study(library, study)
    goal = opened.goals.get(number)
    change_goal(opened, goal, end=date_named(on) if on else today_of(family_of(opened, goal)))
    _say_goals(library, study, number=number)


@app.command()
def remove(
    number: Number,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Remove a goal from every page and report."""
    from core.analysis.family.goals import family_of

    opened = open_study(library, study)
    goal = opened.goals.get(number)
    if yes or typer.confirm(f"Remove goal {number} of {family_of(opened, goal).name}?", abort=True):
        opened.goals.remove(goal)
        say("Removed.")


def _given(start: str | None, more: bool | None, **options: Any) -> dict[str, Any]:
    from core.analysis.summaries.summary import date_named

    options["start"] = None if start is None else date_named(start)
    options["direction"] = None if more is None else "more" if more else "less"
    return {name: value for name, value in options.items() if value is not None}


def _say_goals(
    library: LibraryOption, study: str, family: str | None = None, number: int | None = None
) -> None:
    from core.analysis.family.goals import TRACK_GONE, family_of, goal_terms
    from core.analysis.family.progress import GoalProgress

    opened = open_study(library, study).holding_models()
    goals = (
        [opened.goals.get(number)]
        if number
        else opened.goals.all(opened.families.get(family) if family else None)
    )
    with progress_bar("Measuring") as advance:
        measured = [GoalProgress.of(opened, goal, progress=advance) for goal in goals]
    for goal, one in zip(goals, measured, strict=True):
        title = one.title if one else goal.measure
        say(f"{goal.id:4}  {family_of(opened, goal).name}: {title} ({goal_terms(goal)})")
        lines = [TRACK_GONE]
        if one:
            lines = [f"{one.headline}. {one.tally}.", *one.sentences]
        say("\n".join(f"      {line}" for line in lines))
    if not goals:
        say("There are no goals yet. Set one with `hubbub goals set`.")
