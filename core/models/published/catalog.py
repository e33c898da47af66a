"""The published models that Hubbub can install, by their default names."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from core.audio.chunk import Samples
from core.data.vocabulary import Task
from core.errors import HubbubError
from core.models.card import Model
from core.models.published.ast_import import import_ast, import_ast_fast
from core.models.published.chaos_import import import_chaos_cnn
from core.models.published.yamnet import import_yamnet
from core.models.registry import Registry
from core.progress import StepProgress, no_steps


@dataclass(frozen=True)
class PublishedModel:
    title: str
    task: Task
    summary: str
    import_options: str


PUBLISHED = {
    "chaos-cnn": PublishedModel(
        "Khante's chaos CNN",
        "chaos",
        "The model of the auditory chaos paper, trained on infant-worn recordings.",
        "--weights H5 --scaler PKL",
    ),
    "yamnet": PublishedModel(
        "YAMNet",
        "events",
        "Google's sound events, as the paper's high-chaos detector uses.",
        "--weights TFLITE",
    ),
    "ast": PublishedModel(
        "MIT's AudioSet AST", "tags", "The exact model. Slow without a GPU.", "--weights FOLDER"
    ),
    "ast-fast": PublishedModel(
        "MIT's AudioSet AST, fast", "tags", "The same weights, cut to 4 s and 8 bits.", "--weights FOLDER"
    ),
}


def require_published(kind: str) -> None:
    if kind not in PUBLISHED:
        raise HubbubError(f"There is no published model '{kind}'. Choose from: {', '.join(PUBLISHED)}.")


def import_published(
    registry: Registry,
    kind: str,
    weights: Path,
    scaler: Path | None = None,
    *,
    demo_sounds: Callable[[], Samples],
    name: str | None = None,
    replace: bool = False,
    progress: StepProgress = no_steps,
) -> Model:
    """Install one of PUBLISHED from local files. Only `ast-fast` calls `demo_sounds`."""
    require_published(kind)
    name = name or kind
    progress(f"Installing {name}", 0, None)
    if kind == "chaos-cnn":
        if scaler is None:
            raise HubbubError("The chaos CNN also needs its scaler (--scaler): scaler.pkl, zipped or not.")
        return import_chaos_cnn(registry, weights, scaler, name, replace=replace, progress=progress)
    if kind == "yamnet":
        return import_yamnet(registry, weights, name, replace=replace)
    if kind == "ast":
        return import_ast(registry, weights, name, replace=replace)
    return import_ast_fast(registry, weights, demo_sounds(), name, replace=replace, progress=progress)
