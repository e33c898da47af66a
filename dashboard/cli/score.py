"""`hubbub score`: tables for some files, with no study."""

from pathlib import Path
from typing import Annotated

import typer

from dashboard.cli.console import progress_bar, say, warn
from dashboard.cli.options import LibraryOption


def score(
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO_OR_FOLDER...", help="Files or folders.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a folder of tables for each file.")],
    models: Annotated[
        str, typer.Option(metavar="SET", help="builtin (the newest generation), builtin-1 or published.")
    ] = "builtin",
    chaos_model: Annotated[str | None, typer.Option(metavar="NAME", help="Instead of the set's.")] = None,
    tag_model: Annotated[str | None, typer.Option(metavar="NAME", help="Instead of the set's.")] = None,
    event_model: Annotated[str | None, typer.Option(metavar="NAME", help="Instead of the set's.")] = None,
    library: LibraryOption = None,
) -> None:
    """Score files once, adding nothing to a study."""
    from core.analysis.one_off import OneOff
    from core.errors import HubbubError

    job = OneOff(audio, models, chaos_model, tag_model, event_model, library)
    if expected := job.expected_time():
        warn(f"This will take about {expected}.")
    failures = 0
    with progress_bar("Scoring") as progress:
        for outcome in job.write_all(out, progress):
            if isinstance(outcome, HubbubError):
                failures += 1
                warn(outcome)
            else:
                for note in outcome.notes:
                    warn(f"{outcome.file}: {note}")
                say(f"{outcome.file} -> {outcome.folder}")
    if failures:
        raise HubbubError(f"{failures} of {len(job.paths)} files could not be scored.")
