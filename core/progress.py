"""How long work reports to a command, a page or the queue."""

from collections.abc import Callable

Progress = Callable[[float], object]
"""Takes the share that is done. It may raise, to stop the work."""

StepProgress = Callable[[str, int, int | None], object]
"""Takes the current step, how much of it is done, and its total where that is known."""


def no_progress(share: float) -> None:
    pass


def no_steps(step: str, done: int, total: int | None) -> None:
    pass


def part_of(progress: Progress, first: float, last: float) -> Progress:
    return lambda share: progress(first + share * (last - first))
