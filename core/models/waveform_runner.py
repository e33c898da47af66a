"""Runs a model whose one weights file is an ONNX graph from a window's 16 kHz samples to its scores."""

import numpy as np

from core.audio.chunk import MODEL_RATE_HZ, Chunk, Samples
from core.data.tasks import TASKS
from core.models.card import Model
from core.models.runtime import Runner, onnx_session

RUNTIME = "waveform"
FRONT_END = "samples-16k-1"
GRAPH_FILE = "network.onnx"


def load(model: Model) -> Runner:
    session, window_s = onnx_session(model.folder / GRAPH_FILE), TASKS[model.card.task].window_s
    return lambda chunk: np.vstack(
        [session.run(None, {"samples": one[None]})[0] for one in windows(chunk, window_s)]
    )


def windows(chunk: Chunk, window_s: int) -> Samples:
    """[windows, samples]. A shorter last one is completed with silence."""
    size = window_s * MODEL_RATE_HZ
    return np.stack(
        [np.pad(one, (0, size - len(one))) for one in chunk.centred_windows(window_s, MODEL_RATE_HZ)]
    )
