"""Tags sound with an Audio Spectrogram Transformer, MIT's or a fine-tuned one.

The model's one weights file is an ONNX graph from one window's filter bank, shaped (frames, 128), to an
output named `scores` with a column per class of the card.
"""

import numpy as np

from core.audio.chunk import MODEL_RATE_HZ, Chunk
from core.audio.front_ends.kaldi_features import filter_bank
from core.data.vocabulary import TAG_WINDOW_S
from core.models.card import Model
from core.models.runtime import Runner, Scores, onnx_session

RUNTIME = "ast"
GRAPH_FILE = "network.onnx"


def load(model: Model) -> Runner:
    session = onnx_session(model.folder / GRAPH_FILE)
    features = session.get_inputs()[0]
    size, frame_count = TAG_WINDOW_S * MODEL_RATE_HZ, features.shape[0]

    def run(chunk: Chunk) -> Scores:
        samples = chunk.resampled()
        banks = (
            filter_bank(samples[start : start + size], frame_count) for start in range(0, len(samples), size)
        )
        return np.vstack([session.run(["scores"], {features.name: bank})[0] for bank in banks])

    return run
