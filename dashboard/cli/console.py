"""What commands print. Users' text is never read as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from core.errors import HubbubError


def say(text: object) -> None:
    print(text, flush=True)


def warn(text: object) -> None:
    print(text, file=sys.stderr, flush=True)


def import_each(paths: Iterable[Path], import_file: Callable[[Path], Any]) -> None:
    """Says each result's summary and notes. A faulty file stops no other, but makes the command fail."""
    failed = False
    for path in paths:
        try:
            imported = import_file(path)
            say(" ".join([imported.summary, *imported.notes]))
        except HubbubError as error:
            failed = True
            warn(error)
    if failed:
        raise typer.Exit(1)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done, from 0 to 1. In a log file it prints each tenth."""
    if not sys.stderr.isatty():
        yield _tenths(title)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(escape(title), total=1)
        yield lambda share: bar.update(task, completed=share)


def _tenths(title: str) -> Callable[[float], None]:
    shown = 0

    def show(share: float) -> None:
        nonlocal shown
        if shown < int(share * 10) < 10:
            shown = int(share * 10)
            warn(f"{title}: {shown * 10}%")

    return show
