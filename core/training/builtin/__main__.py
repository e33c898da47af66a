"""Rebuilds the built-in models: `python -m core.training.builtin --corpus DIR --corpus DIR`."""

import logging
from pathlib import Path
from typing import Annotated

import torch
import typer

from core.errors import HubbubError
from core.models.registry import BUILTIN_FOLDER, Registry
from core.training.builtin.cards import GENERATION
from core.training.builtin.recipe import STEPS, Rebuild


def main(
    corpus: Annotated[list[Path], typer.Option(help="A folder with clips.csv. Give it once for each.")],
    out: Annotated[Path, typer.Option(help="Where the weights and cards go.")] = BUILTIN_FOLDER
    / f"generation-{GENERATION}",
    work: Annotated[Path, typer.Option(help="Finished stages found here are reused.")] = Path("build/models"),
    seed: int = 0,
    steps: Annotated[int, typer.Option(min=1, help="How long the student trains.")] = STEPS,
    workers: Annotated[int, typer.Option(min=1, help="Processes; each takes up to 7 GB.")] = 1,
    measure: Annotated[bool, typer.Option(help="Only measure the shipped weights again.")] = False,
    baselines: Annotated[bool, typer.Option(help="Compare with Khante's classifiers instead.")] = False,
) -> None:
    """Train, calibrate and measure the built-in models."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("core").setLevel(logging.INFO)
    torch.set_num_threads(1)  # sums on more threads round differently, which would undo the seed
    recipe = Rebuild(corpus, work / f"seed-{seed}", seed, steps, workers)
    try:
        if baselines:
            for model, task, f1 in recipe.comparison():
                typer.echo(f"{model}, {task}: " + ", ".join(f"{name} {f1[name]:.3f}" for name in f1))
        elif measure:
            recipe.measure(Registry(work / "none").model_set(f"builtin-{GENERATION}"))
        else:
            recipe.build(out)
    except HubbubError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    typer.run(main)
