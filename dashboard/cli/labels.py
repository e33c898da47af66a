"""`hubbub labels` and `hubbub evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from dashboard.cli.console import import_each, progress_bar, say, warn
from dashboard.cli.options import LibraryOption, StudyOption, open_study

app = typer.Typer(help="Bring in, list and remove labels.", no_args_is_help=True, rich_markup_mode=None)


@app.command("import")
def import_(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="A table with audio,onset_s,offset_s,label, or an annotation tool's file."
        ),
    ],
    audio: Annotated[
        str, typer.Option(metavar="NAME", help="The recording. Default: the one named like the file.")
    ] = "",
    family: Annotated[str, typer.Option(metavar="ID", help="Where recordings share a name.")] = "",
    mapping: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="THEIRS=OURS",
            help="A label's or tier's meaning, such as FEM=adult_speech or '*=ignore'. Repeatable.",
        ),
    ] = None,
    tier: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Read only this tier. Repeatable.")
    ] = None,
    offset: Annotated[
        str,
        typer.Option(
            metavar="TIME", help="Where the annotated clip starts in the recording: seconds or h:mm:ss."
        ),
    ] = "0",
    heard: Annotated[
        str,
        typer.Option(
            metavar="FROM-TO", help="The range annotated throughout, in the file's times, or 'all'."
        ),
    ] = "",
    listened_for: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOUND",
            help="A sound that was annotated in that range, or 'all'. Default: those in the file or the "
            "mapping.",
        ),
    ] = None,
    queue: Annotated[
        Literal["selected", "random", "continuous", "candidates"],
        typer.Option(help="How the clips were chosen. Only random and continuous ones validate a model."),
    ] = "selected",
    coder: Annotated[str, typer.Option(metavar="NAME", help="Who made the labels.")] = "",
    replace: Annotated[
        bool | None,
        typer.Option(
            "--replace/--keep-both",
            help="What becomes of an earlier import that this one corrects or repeats.",
        ),
    ] = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Import labels. A file comes in whole or not at all."""
    from core.formats.annotations.reading import read_annotations
    from core.formats.label_names import LabelMapping, parse_sounds, split_pair
    from core.library.imports.label_options import ImportOptions, parse_offset, parse_range
    from core.library.imports.labels import import_labels
    from core.library.sessions.labels import Queue

    opened = open_study(library, study)
    options = ImportOptions(
        audio=audio,
        family=family,
        mapping=LabelMapping.of(map(split_pair, mapping or ())),
        tiers=tuple(tier or ()),
        clip_offset_s=parse_offset(offset),
        heard_s=parse_range(heard),
        listened_for=parse_sounds(listened_for or ()),
        coder=coder,
        queue=Queue(queue),
        earlier="ask" if replace is None else "replace" if replace else "keep",
    )
    import_each(files, lambda path: import_labels(opened, read_annotations(path), options))


@app.command("list")
def list_(library: LibraryOption = None, study: StudyOption = "main") -> None:
    """List the imports, and count the labels from the Review page."""
    from core.wording import some_of

    opened = open_study(library, study)
    imports, reviewed = opened.label_imports.all(), opened.labels.table()["import_id"].null_count()
    if reviewed:
        say(f"{reviewed:>9,}  (Review page)")
    for one in imports:
        say(
            f"{one.count:>9,}  {one.name}  import {one.id}, by {one.person or 'someone'} on "
            f"{one.imported_at.astimezone():%Y-%m-%d %H:%M}; coded by {some_of(one.coders)}; "
            f"in {some_of(list(one.recordings.values()))}"
        )
    if not (imports or reviewed):
        say("This study has no labels yet.")


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="The import's file name or number, as `labels list` shows it.")],
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Remove the labels that an import brought."""
    imports = open_study(library, study).label_imports
    say(f"Removed {imports.remove(imports.named(name).id):,} labels.")


def evaluate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets metrics.csv and the other tables.")],
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another model, beside the study's own. Repeatable."),
    ] = None,
    level: Annotated[
        Literal["chaos_level", "model_level"], typer.Option(help="Which column to score.")
    ] = "chaos_level",
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Compare models with the study's labels, per family and pooled."""
    from core.analysis.estimates.correctable import CORRECTABLE
    from core.analysis.estimates.trust import trust, trust_line
    from core.analysis.evaluation.caveats import headline, notes
    from core.analysis.evaluation.files import evaluate_study, write_evaluation
    from core.analysis.evaluation.validation import validation_status

    opened = open_study(library, study).holding_models()
    with progress_bar("Scoring the labelled sessions") as progress:
        evaluations = evaluate_study(opened, model or (), level, progress)
    written = write_evaluation(opened, evaluations, out)
    for evaluation in evaluations:
        for judged in evaluation.judged:
            say(f"{judged.model.name}: {headline(evaluation, judged)}")
        for note in notes(evaluation):
            warn(note)
    say(f"{validation_status(opened)}.")
    if checked := [name for name in CORRECTABLE if trust(opened, name).error]:
        say(trust_line(opened, checked))
    say(f"Wrote {', '.join(written)} to {out}.")
