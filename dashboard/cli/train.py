"""`hubbub train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dashboard.cli.console import progress_bar, say, warn
from dashboard.cli.options import LibraryOption, StudyOption, open_library, open_study

if TYPE_CHECKING:
    from core.library.study import Study

POLL_S = 0.2


def train(
    task: Annotated[
        Literal["chaos", "tags"] | None,
        typer.Option(help="Default: each that the recipe suits and that has labels."),
    ] = None,
    recipe: Annotated[
        Literal["quick", "fine-tune", "rf-3f", "rf-53f", "cnn", "ast", "whisper"],
        typer.Option(help="Adapt the built-in model; Khante's forests or CNN; Khan's AST; Whisper."),
    ] = "quick",
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="For the new model.")] = "",
    folds: Annotated[
        int | None,
        typer.Option(help="Groups of families to test on. Default: one family at a time; fine-tune: 5."),
    ] = None,
    ablation: Annotated[
        bool, typer.Option("--ablation", help="Also train on a half, a quarter and an eighth.")
    ] = False,
    backbone: Annotated[
        str,
        typer.Option(
            metavar="NAME_OR_DIR", help="ast: builtin or mit. whisper: whisper-base, -tiny or -small."
        ),
    ] = "",
    layers: Annotated[Literal["all", "last-two"], typer.Option(help="ast: which to fine-tune.")] = "all",
    scheme: Annotated[
        Literal["resampled", "mixed", "public"],
        typer.Option(help="ast, whisper: your labels, both, or public sounds."),
    ] = "resampled",
    public: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Clips in subfolders named after the sounds.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="Instead of the recipe's own.")] = None,
    learning_rate: Annotated[
        float | None, typer.Option(help="ast, whisper: instead of the recipe's own.")
    ] = None,
    seed: int = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Gets the results as tables, and the ablation's plot.")
    ] = None,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Train a model on the study's labels, and test it on families that it never heard."""
    from core.errors import HubbubError
    from core.training.lab.jobs import queue_training, trainable_tasks
    from core.training.lab.report import trained_models
    from core.training.lab.request import RECIPES, Request
    from dashboard.accuracy.training_files import write_results

    opened = open_study(library, study)
    tasks = [task] if task else trainable_tasks(opened, recipe)
    if name and len(tasks) > 1:
        raise HubbubError("This study has labels for chaos and for tags. Say which to name, with --task.")
    for one in tasks:
        is_folder = backbone and backbone not in RECIPES[recipe].backbones
        request = Request(
            task=one,
            recipe=recipe,
            name=name,
            folds=folds,
            ablation=ablation,
            seed=seed,
            epochs=epochs,
            learning_rate=learning_rate,
            backbone=str(Path(backbone).absolute()) if is_folder else backbone,
            layers=layers,
            scheme=scheme,
            public_folder=str(public.absolute()) if public else "",
        )
        job_id, model_name = queue_training(opened, request)
        _wait_for(library, opened, job_id, f"Training {model_name}")
        model, report = next(pair for pair in trained_models(opened) if pair[0].name == model_name)
        say(f"{model_name}: {report.verdict()}")
        for note in report.notes:
            warn(note)
        if out:
            say(f"Wrote {', '.join(write_results(opened, model, report, out))} to {out}.")
        say(
            f"To adopt it: hubbub models use {model_name}"
            + ("" if study == "main" else f' --study "{study}"')
        )


def _wait_for(library: Path | None, study: Study, job_id: int, title: str) -> None:
    """A running dashboard may take the job first. Either way its progress is in the queue."""
    import threading
    from concurrent.futures import ThreadPoolExecutor, wait

    from core.errors import HubbubError
    from core.library.jobs import UNFINISHED, State
    from core.library.upkeep.worker import work
    from core.training.lab.jobs import KIND

    finished = threading.Event()
    with ThreadPoolExecutor(1) as pool, progress_bar(title) as progress:
        worker = pool.submit(work, open_library(library), until=finished, kinds=[KIND])
        try:
            while (
                job := {one.id: one for one in study.jobs.all(kind=KIND)}.get(job_id)
            ) and job.state in UNFINISHED:
                progress(job.progress)
                if wait([worker], POLL_S).done:
                    worker.result()
        except KeyboardInterrupt:
            study.jobs.cancel(job_id)
            raise
        finally:
            finished.set()
    if job is None or job.state != State.DONE:
        raise HubbubError((job and job.message) or "The training was cancelled.")
