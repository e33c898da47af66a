"""Training as a job in the study's queue."""

import re

import msgspec
import polars as pl
from msgspec.structs import replace as with_fields

from core.data.tasks import TASKS
from core.data.vocabulary import LabelTask
from core.errors import HubbubError
from core.library.access.permissions import Permission
from core.library.jobs import UNFINISHED
from core.library.study import Study
from core.models.card import Model
from core.models.install import check_name
from core.safe_names import numbered_name
from core.training.lab.examples import Examples
from core.training.lab.request import ADAPTATIONS, RECIPES, Request

KIND = "train"
FEWEST_LABELS = 10
FEWEST_PER_CLASS = 5  # for a recipe that does not start from a working model


def queue_training(study: Study, request: Request) -> tuple[int, str]:
    """Returns the job's id and the model's name. What can be refused is refused now."""
    request, _ = checked(study, request)
    job_id = study.jobs.queue(KIND, request.name, {"request": msgspec.to_builtins(request)})
    return job_id, request.name


def trainable_tasks(study: Study, recipe: str) -> list[LabelTask]:
    """Those of the recipe that have labels. With none, its first, whose refusal then says what to do."""
    tasks = RECIPES[recipe].tasks
    return [task for task in tasks if len(Examples.of(study, task).rows) >= FEWEST_LABELS] or [tasks[0]]


def adopt(study: Study, model: Model) -> None:
    names = study.settings.chosen_model_names | {model.card.task: model.name}
    study.use_models(study.registry.model_set(**names))


def checked(study: Study, request: Request, job_id: int | None = None) -> tuple[Request, Examples]:
    """The request with a free name, and what it would learn from."""
    study.require(Permission.TRAIN)
    request.check()
    if request.folders:
        study.require_runs_library()
    request.check_folders()
    waiting = (job.title for job in study.jobs.all(*UNFINISHED, kind=KIND) if job.id != job_id)
    registry = study.registry
    taken = {name.lower() for name in (*registry.installed(), *registry.damaged(), *waiting)}
    stem = "-".join([*re.findall("[a-z0-9]+", study.name.lower()[:30]), request.task, request.recipe])
    name = request.name or numbered_name(stem, taken.__contains__)
    check_name(name)
    if name.lower() in taken:
        raise HubbubError(f"There is already a model named '{name}'. Choose another name.")
    examples = Examples.of(study, request.task)
    _require_enough(examples, request)
    return with_fields(request, name=name), examples


def class_counts(examples: Examples) -> dict[str, int]:
    counts = dict(examples.rows.group_by("truth").agg(pl.len()).iter_rows())
    return {name: counts.get(index, 0) for index, name in enumerate(TASKS[examples.task].class_names)}


def _require_enough(examples: Examples, request: Request) -> None:
    if len(examples.rows) < FEWEST_LABELS:
        gone = f" The audio of {examples.without_audio:,} more is gone." if examples.without_audio else ""
        raise HubbubError(
            f"Training needs at least {FEWEST_LABELS} labelled clips for {request.task}, and the study has "
            f"{len(examples.rows)}.{gone} Label some on the Review page, or import labels."
        )
    counts = class_counts(examples)
    rare = [f"{name} ({number})" for name, number in counts.items() if number < FEWEST_PER_CLASS]
    # Khante's balanced set is as small as its rarest level; a tagger can do without some sounds.
    allowed = len(counts) - 2 if TASKS[request.task].classes_overlap else 0
    if request.recipe not in ADAPTATIONS and not request.public_folder and len(rare) > allowed:
        raise HubbubError(
            f"This recipe needs at least {FEWEST_PER_CLASS} labels of "
            f"{'two sounds' if allowed else 'every level'}. Too few: {', '.join(rare)}. Label more, or use "
            "quick adaptation."
        )
