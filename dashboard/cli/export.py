"""`hubbub export` and `hubbub report`: a study's results as files."""

from pathlib import Path
from typing import Annotated

import typer

from core.errors import HubbubError
from dashboard.cli.console import progress_bar, say, warn
from dashboard.cli.options import LibraryOption, StudyOption, open_study

WithoutOption = Annotated[
    list[str] | None,
    typer.Option(metavar="WHAT", help="Leave out sleep, steady-noise or crying. Separate several by commas."),
]
AllTimeOption = Annotated[
    bool, typer.Option("--all-hours", help="Ignore the study's daytime window and its minimum of hours.")
]


def export(
    out: Annotated[
        Path,
        typer.Option(metavar="DIR", help="The folder to write into. An earlier export there is replaced."),
    ],
    what: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="Any of segments, tags, joined, episodes, minutes, five_minutes, hourly, daily, families, "
            "estimates, sessions, labels, goals, textgrid, eaf, audacity and childproject, separated by "
            "commas; or all. With tracks, also grid_1s, grid_5s, grid_60s and track_agreement. "
            "Default: segments,tags,hourly,daily.",
        ),
    ] = None,
    file_format: Annotated[
        str, typer.Option("--format", metavar="FORMAT", help="csv, parquet or xlsx.")
    ] = "csv",
    family: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this family. Repeat for more.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="ATTRIBUTE", help="Estimates for its groups, or a slope on a number."),
    ] = None,
    over: Annotated[
        str | None, typer.Option(metavar="TIME", help="Estimates of change over visit or age_months.")
    ] = None,
    without: WithoutOption = None,
    all_hours: AllTimeOption = False,
    freeze: Annotated[
        str | None, typer.Option(metavar="NAME", help="The study as it was at `hubbub freeze create NAME`.")
    ] = None,
    share: Annotated[
        bool, typer.Option("--share", help="For a collaborator: pseudonyms, and no dates, files or notes.")
    ] = False,
    attribute: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --share: an attribute to keep. Repeat for more."),
    ] = None,
    consent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="With --share: only families with a yes under this attribute. Default: one named like "
            "consent_to_share.",
        ),
    ] = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Write a study's tables and annotation files, with a data dictionary."""
    from core.analysis.export import folder
    from core.analysis.export.contents import SHAREABLE
    from core.analysis.export.shared import CAUTION, disclosure_in_words
    from core.analysis.summaries.selection import Scope, omit_named
    from core.library.derived.results import damage_in_words
    from core.wording import count_text

    if not share and (attribute or consent is not None):
        raise HubbubError("--attribute and --consent are for a shared export. Add --share.")
    opened, names = open_study(library, study), _split(what) or list(folder.USUAL_TABLES)
    if freeze is not None:
        opened = opened.frozen(freeze)
    sessions = [
        one for name in dict.fromkeys(family or ()) for one in opened.sessions.all(opened.families.get(name))
    ]
    if share:
        opened = opened.shared(attribute or (), consent)
    everything = SHAREABLE if share else [*folder.TABLES, *folder.ANNOTATIONS]
    with progress_bar("Exporting") as progress:
        selection = folder.export(
            opened,
            out,
            everything if "all" in names else names,
            file_format.lower(),
            sessions=sessions if family else None,
            scope=Scope.of(opened, omit_named(_split(without)), all_time=all_hours),
            by=by,
            over=over,
            progress=progress,
        )
    say(f"Exported to {out}. README.txt there says what each file holds.")
    if opened.disclosure:
        say("\n".join([*disclosure_in_words(opened.disclosure), CAUTION]))
    if opened.freeze and opened.freeze.losses:
        warn(opened.freeze.losses)
    if selection.damaged:
        warn(damage_in_words(selection.damaged))
    if selection.rejected:
        say(f"Rejected, and so left out: {count_text(len(selection.rejected), 'session')}.")
    if selection.waiting and opened.freeze:
        say(f"Not scored in the freeze, and so left out: {count_text(len(selection.waiting), 'session')}.")
    elif selection.waiting:
        warn(
            f"Not scored yet, and so not exported: {count_text(len(selection.waiting), 'session')}. Run "
            "`hubbub work`."
        )
    if {"daily", "families", "all"} & set(names):
        days = selection.hours.unique(["family", "date", "undated_session"])
        say(
            f"Days and families are measured over {selection.scope}: {days['included'].sum():,} of "
            f"{count_text(len(days), 'day')} qualify. Add --all-hours to count everything."
            if selection.scope.has_window or selection.scope.minimum_hours
            else f"Days and families are measured over {selection.scope}."
        )


def report(
    family: Annotated[str, typer.Option(metavar="ID", help="The family.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The PDF to write, or a folder for it.")] = Path(),
    day: Annotated[
        str | None, typer.Option("--date", metavar="2026-03-07", help="Default: the latest day.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="2026-03-01", help="Every day from this one on.")
    ] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="LANGUAGE", help="Write the parent's sheet instead, in en or es.")
    ] = None,
    without: WithoutOption = None,
    all_hours: AllTimeOption = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Write a family's daily summary, or the parent's sheet, as a one-page PDF."""
    from core.analysis.summaries.selection import Scope, omit_named
    from core.analysis.summaries.summary import Summary, date_named
    from core.files import replacing
    from dashboard.report.document import Report

    opened = open_study(library, study).holding_models()
    last, first = (date_named(text) if text else None for text in (day, since))
    scope = Scope.of(opened, omit_named(_split(without)), all_time=all_hours)
    summary = Summary.of(opened, opened.families.get(family), last, first, scope)
    document = Report.of(opened, summary, parent)
    path = out if out.suffix.lower() == ".pdf" else document.path_in(out)
    with replacing(path) as file:
        file.write(document.pdf())
    say(
        "\n".join(
            [
                f"{summary.family.name}, {summary.period}",
                *summary.warnings,
                *summary.sentences,
                f"Wrote {path}",
            ]
        )
    )


def _split(values: list[str] | None) -> list[str]:
    return [
        word.strip().lower().replace("-", "_")
        for value in values or ()
        for word in value.split(",")
        if word.strip()
    ]
