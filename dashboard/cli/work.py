"""`hubbub work`, `hubbub backup` and `hubbub check`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.errors import HubbubError
from dashboard.cli.console import progress_bar, say, warn
from dashboard.cli.models import switch_status
from dashboard.cli.options import LibraryOption, open_library

if TYPE_CHECKING:
    from core.library.library import Library


def work(
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Score on this Dask cluster.")
    ] = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="Also redo failed and cancelled jobs, and damaged scores.")
    ] = False,
    library: LibraryOption = None,
    study: Annotated[str | None, typer.Option(hidden=True)] = None,  # so that scripts can pass it everywhere
) -> None:
    """Score all that is waiting, in every study, then exit. It resumes where an earlier run stopped."""
    from core.library.jobs import STOPPED, UNFINISHED, State
    from core.library.sessions.scoring import queue_unscored
    from core.library.upkeep import worker
    from core.models.registry import set_title
    from core.scoring.cluster import cluster_scorer
    from core.scoring.pipeline import local_scorer
    from core.wording import count_text, spoken_duration

    opened = open_library(library)
    studies = [opened.study(name) for name in opened.study_names()]
    queues = [study.jobs for study in studies]
    switching = [study for study in studies if study.settings.next_model_names]
    opened.seal_older_files()
    for one, queue in zip(studies, queues, strict=True):
        if retry:
            with suppress(HubbubError):  # a model that is not installed; its jobs say so
                one.results.verify(one.sessions.all())
        queue_unscored(opened.gate(one.name))
        if retry and (stopped := queue.all(*STOPPED)):
            queue.retry(*(job.id for job in stopped))
    audio_s = {job.id: job.audio_s for queue in queues for job in queue.all(*UNFINISHED)}
    if (left_s := sum(queue.time_left_s() for queue in queues)) > 60 and not scheduler:
        say(f"Scoring will take about {spoken_duration(left_s)}.")
    done_s = dict.fromkeys(audio_s, 0.0)
    with (
        cluster_scorer(scheduler) if scheduler else local_scorer() as scorer,
        progress_bar("Scoring") as show,
    ):

        def progress(job_id: int, share: float) -> None:
            if audio_s.get(job_id):
                done_s[job_id] = share * audio_s[job_id]
                show(sum(done_s.values()) / sum(audio_s.values()))

        outcome = worker.work(opened, scorer, on_scoring=progress)
    say(f"Finished {count_text(outcome.done, 'job')}." if audio_s or outcome.done else "Nothing is waiting.")
    for problem in outcome.problems:
        warn(problem)
    if failed := sum(len(queue.all(State.FAILED)) for queue in queues):
        warn(f"{count_text(failed, 'job')} failed. Once the cause is mended, run `hubbub work --retry`.")
    for one in switching:
        if one.settings.next_model_names:
            warn(switch_status(one))
        else:
            say(f"Study '{one.name}' now uses: {set_title(one.settings.model_names)}.")
    if outcome.problems or any(one.settings.next_model_names for one in switching):
        raise typer.Exit(1)


def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    audio: Annotated[bool, typer.Option("--audio/--no-audio", help="Copy uploaded audio too.")] = True,
    library: LibraryOption = None,
) -> None:
    """Write a consistent copy of the library, also while the dashboard runs."""
    from core.library.upkeep.backup import back_up

    with progress_bar("Copying") as progress:
        damage = back_up(_existing(library), folder, with_audio=audio, progress=progress)
    say(
        f"Copied the library to {folder}; open it with --library. Recordings in server folders are not in it."
    )
    if damage:
        warn("\n".join(damage))
        warn("The copy holds this damage. Keep your earlier backups, and run `hubbub check --repair`.")
        raise typer.Exit(1)


def check(
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild or queue what can be rebuilt.")] = False,
    library: LibraryOption = None,
    study: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Verify the catalog, scores, models and audio of every study. It fails while damage remains."""
    from core.library.upkeep import check as checking
    from core.wording import count_text

    opened = _existing(library)
    with progress_bar("Checking") as progress:
        findings = checking.check(opened, progress)
    if repair:
        findings = checking.repair(opened, findings)
    for finding in findings:
        say(finding.text)
    if damage := [finding for finding in findings if finding.is_damage]:
        warn(f"Damage remains: {count_text(len(damage), 'problem')}.")
        if mendable := sum(finding.mend is not None for finding in damage):
            warn(f"`hubbub check --repair` can mend {mendable:,}.")
        raise typer.Exit(1)
    say("No damage remains." if repair else "No damage was found.")


def _existing(library: Path | None) -> Library:
    from core.library.folders import Folders

    if not (folders := Folders.at(library)).catalog.exists():
        raise HubbubError(
            f"There is no library in {folders.root}: it has no {folders.catalog.name}. "
            "Give its folder with --library, or restore it from a backup."
        )
    return open_library(library)
