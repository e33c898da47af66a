"""Runs the built-in models, and any model adapted from them.

A model is three files, which its card lists in this order: the trunk, which turns each second into
tokens; a head, which turns a window's tokens into an embedding; and the final linear layer. Models
with the same trunk or head, and the same correction, share its work on a chunk.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.audio.chunk import MODEL_RATE_HZ, Chunk
from core.audio.front_ends.log_mel import Correction, log_mel_patches
from core.data.tasks import TASKS
from core.data.vocabulary import Task
from core.models.card import Model
from core.models.runtime import Runner, Scores, onnx_session

if TYPE_CHECKING:
    import onnxruntime

BATCH_S = 8  # frames and activations of this many seconds stay in the CPU's cache

Floats = NDArray[np.float32]

_sessions: dict[str, onnxruntime.InferenceSession] = {}


class WeightFiles(NamedTuple):
    trunk: str
    head: str
    linear: str


class Linear(NamedTuple):
    """The final layer, with calibration folded in."""

    weight: Floats  # [classes, embedding]
    bias: Floats

    @classmethod
    def read(cls, path: Path) -> Linear:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(arrays["weight"], arrays["bias"])

    def write(self, path: Path) -> None:
        np.savez(path, weight=self.weight.astype(np.float32), bias=self.bias.astype(np.float32))

    def logits(self, embedded: Floats) -> Floats:
        # Unlike a matrix product, einsum rounds a row the same way whatever rows come with it.
        return np.einsum("we,ce->wc", embedded, self.weight) + self.bias


def weight_files(model: Model) -> WeightFiles:
    return WeightFiles(*model.card.weights)


def load(model: Model) -> Runner:
    files = weight_files(model)
    linear = Linear.read(model.folder / files.linear)
    for name in (files.trunk, files.head):
        _session(model, name)
    return lambda chunk: probabilities(linear.logits(embeddings(model, chunk)), model.card.task)


def probabilities(logits: Floats, task: Task) -> Scores:
    if TASKS[task].classes_overlap:
        return np.exp(-np.logaddexp(np.float32(0), -logits))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def embeddings(model: Model, chunk: Chunk) -> Floats:
    """[windows, embedding]: what the final linear layer reads."""
    files, checksums = weight_files(model), model.card.weights
    trunk, head = _session(model, files.trunk), _session(model, files.head)
    window_s, correction = TASKS[model.card.task].window_s, model.card.correction
    same_tokens = checksums[files.trunk], correction

    def embed() -> Floats:
        tokens = chunk.shared(same_tokens, lambda: _tokens(trunk, chunk, correction))
        # Seconds past the end all point at the last row, which is silence.
        seconds = np.minimum(np.arange(chunk.window_count(window_s) * window_s), len(tokens) - 1)
        windows = tokens[seconds].reshape(-1, window_s * tokens.shape[1], tokens.shape[2])
        return head.run(None, {"tokens": windows})[0]

    return chunk.shared((same_tokens, checksums[files.head]), embed)


def embed_windows(model: Model, patches: Floats) -> Floats:
    """The same from log-mels, as [windows, seconds, frames, bands]."""
    trunk, head = (_session(model, name) for name in weight_files(model)[:2])
    tokens = trunk.run(None, {"patches": patches.reshape(-1, *patches.shape[2:])})[0]
    return head.run(None, {"tokens": tokens.reshape(len(patches), -1, tokens.shape[2])})[0]


def _tokens(trunk: onnxruntime.InferenceSession, chunk: Chunk, correction: Correction) -> Floats:
    """[seconds + 1, tokens, width], ending with a second of silence."""
    samples, step = chunk.resampled(), BATCH_S * MODEL_RATE_HZ
    patches = (
        log_mel_patches(samples[start : start + step], correction) for start in range(0, len(samples), step)
    )
    return np.concatenate([*(trunk.run(None, {"patches": batch})[0] for batch in patches), _silence(trunk)])


@cache
def _silence(trunk: onnxruntime.InferenceSession) -> Floats:
    return trunk.run(None, {"patches": log_mel_patches(np.zeros(MODEL_RATE_HZ, np.float32))})[0]


def _session(model: Model, name: str) -> onnxruntime.InferenceSession:
    checksum = model.card.weights[name]
    if checksum not in _sessions:
        _sessions[checksum] = onnx_session(model.folder / name)
    return _sessions[checksum]
