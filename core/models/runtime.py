"""Turns a model into a function from a chunk to scores."""

import pkgutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from core.audio.chunk import Chunk
from core.checksum import sha256_of
from core.errors import HubbubError
from core.models.card import Model

if TYPE_CHECKING:
    import onnxruntime

Scores = NDArray[np.float32]
Runner = Callable[[Chunk], Scores]
"""One row per window of the task's grid, one column per class of the card.

A row depends on its own window's audio alone. Several threads call a runner at once.
"""

# A card picks its code from this list only, so a model's files can never run anything.
RUNTIMES = {
    "builtin": "core.models.builtin.runner:load",
    "khante-cnn": "core.models.published.chaos_runner:load",
    "yamnet": "core.models.published.yamnet:load",
    "ast": "core.models.published.ast_runner:load",
    "waveform": "core.models.waveform_runner:load",
    "forest": "core.models.forest_runner:load",
}

_runners: dict[str, Runner] = {}
_loading = threading.Lock()


def load_runner(model: Model) -> Runner:
    with _loading:
        if model.cache_key not in _runners:
            _verify(model)
            _runners[model.cache_key] = pkgutil.resolve_name(RUNTIMES[model.card.runtime])(model)
        return _runners[model.cache_key]


def onnx_session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    """A session on one thread, since the pipeline runs a chunk per core. Uses CUDA where present."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that loaded it before Hubbub
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    available = onnxruntime.get_available_providers()
    providers = [name for name in ("CUDAExecutionProvider", "CPUExecutionProvider") if name in available]
    return onnxruntime.InferenceSession(graph, options, providers=providers)


def _verify(model: Model) -> None:
    if model.card.runtime not in RUNTIMES:
        raise HubbubError(f"Model '{model.name}' needs a newer Hubbub ({model.card.runtime}). Upgrade it.")
    for name, checksum in model.card.weights.items():
        path = model.folder / name
        if not path.is_file() or sha256_of(path) != checksum:
            raise HubbubError(f"Model '{model.name}': {name} is missing or damaged. Install the model again.")
