"""Scores chaos as Khante et al. do, with their network or any other trained on their features.

The model's one weights file is an ONNX graph from patches of unscaled log-mels, shaped
(patch, 1, 100, 96), to each patch's four probabilities.
"""

import numpy as np

from core.audio.chunk import Chunk
from core.audio.front_ends.khante_features import patches, segment_log_mels
from core.models.card import Model
from core.models.runtime import Runner, Scores, onnx_session

RUNTIME = "khante-cnn"
GRAPH_FILE = "network.onnx"


def load(model: Model) -> Runner:
    session = onnx_session(model.folder / GRAPH_FILE)
    input_name = session.get_inputs()[0].name

    def run(chunk: Chunk) -> Scores:
        # A segment at a time keeps every step's data in the processor's cache.
        outputs = [session.run(None, {input_name: patches(bands)})[0] for bands in segment_log_mels(chunk)]
        return pooled_probabilities(np.array(outputs))

    return run


def pooled_probabilities(by_patch: Scores) -> Scores:
    """The geometric mean over (segment, patch, level), rescaled so that a segment's levels sum to 1."""
    means = np.exp(np.log(by_patch.astype(np.float64) + 1e-30).mean(axis=1))
    return (means / means.sum(axis=1, keepdims=True)).astype(np.float32)
