"""Rebuilds an Audio Spectrogram Transformer, as transformers saves it, as an ONNX graph."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
import safetensors
from numpy.typing import NDArray

from core.audio.front_ends.kaldi_features import BANDS
from core.errors import HubbubError
from core.models.published.graph import Graph
from core.models.published.pinned import require_files

TRUNK = "audio_spectrogram_transformer"
WINDOW_FRAMES = 398  # what 4 s of audio gives
Positive = Annotated[int, msgspec.Meta(gt=0, le=10_000)]
Tensors = Callable[[str], NDArray[np.float32]]


class AstConfig(msgspec.Struct, frozen=True):
    """The part of config.json that shapes the network."""

    model_type: Literal["audio-spectrogram-transformer"]
    hidden_act: Literal["gelu"]
    num_mel_bins: Literal[128]
    qkv_bias: bool
    hidden_size: Positive
    intermediate_size: Positive
    num_attention_heads: Positive
    num_hidden_layers: Positive
    patch_size: Positive
    frequency_stride: Positive
    time_stride: Positive
    max_length: Positive
    layer_norm_eps: float
    id2label: dict[int, str] = {}

    def __post_init__(self) -> None:
        if self.hidden_size % self.num_attention_heads:
            raise ValueError("its attention heads do not divide hidden_size")

    def grid(self, frames: int) -> tuple[int, int]:
        """Patches along the band axis and along time."""
        size = self.patch_size
        return (BANDS - size) // self.frequency_stride + 1, (frames - size) // self.time_stride + 1

    def kept_positions(self, frames: int) -> NDArray[np.int64]:
        """The position table's rows for a shorter window: the two leading tokens, then its middle columns."""
        (rows, all_columns), (_, columns) = self.grid(self.max_length), self.grid(frames)
        first = all_columns // 2 - columns // 2
        places = 2 + np.arange(rows * all_columns).reshape(rows, all_columns)
        return np.append([0, 1], places[:, first : first + columns])


class Normalisation(msgspec.Struct, frozen=True):
    """The part of preprocessor_config.json that changes the features. The defaults are AudioSet's."""

    do_normalize: bool = True
    mean: float = -4.2677393
    std: Annotated[float, msgspec.Meta(gt=0)] = 4.5689974
    sampling_rate: Literal[16000] = 16000


def read_settings[Settings](path: Path, kind: type[Settings]) -> Settings:
    require_files(path)
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise HubbubError(
            f"{path.name} does not describe an AST that Hubbub can run ({error}). "
            "Give the file that came with the weights."
        ) from error


def open_tensors(path: Path) -> Tensors:
    require_files(path)
    try:
        return safetensors.safe_open(path, "numpy").get_tensor
    except (safetensors.SafetensorError, OSError) as error:
        raise HubbubError(
            f"{path.name} is damaged, cut short or not a safetensors file ({error}). Get a fresh copy."
        ) from error


class AstNetwork:
    """Call `pooled`, put a head on it with `linear`, `layer_norm` and `graph.add`, then `graph.save`.

    `tensors` gives weights by their names in the published file. With `frames` under the config's length,
    the middle of the position table is kept, as the AST's authors do. With `int8`, the blocks' weights
    are stored and multiplied as 8-bit integers.
    """

    def __init__(
        self,
        tensors: Tensors,
        config: AstConfig,
        normalisation: Normalisation,
        *,
        frames: int | None = None,
        int8: bool = False,
        source: str = "The model",
    ) -> None:
        self._tensors, self._config, self._normalisation = tensors, config, normalisation
        self._frames, self._int8, self._source = (
            min(frames or config.max_length, config.max_length),
            int8,
            source,
        )
        self.graph = Graph("filter_bank", (self._frames, BANDS))

    def pooled(self) -> str:
        """The window's embedding, shaped (1, hidden_size)."""
        tokens, layers = self._tokens(), self._config.num_hidden_layers
        for layer in range(layers):
            tokens = self._block(tokens, f"{TRUNK}.encoder.layer.{layer}", is_last=layer == layers - 1)
        return self.graph.add("ReduceMean", self.layer_norm(tokens, f"{TRUNK}.layernorm"), [0])

    def logits(self) -> str:
        """The output of the head that transformers' ASTForAudioClassification has."""
        normalised = self.layer_norm(self.pooled(), "classifier.layernorm")
        return self.linear(
            normalised, "classifier.dense", len(self._config.id2label), self._config.hidden_size
        )

    def layer_norm(self, value: str, name: str) -> str:
        weight, bias = (
            self._tensor(f"{name}.{part}", self._config.hidden_size) for part in ("weight", "bias")
        )
        return self.graph.add("LayerNormalization", value, weight, bias, epsilon=self._config.layer_norm_eps)

    def linear(self, value: str, name: str, outputs: int, inputs: int, *, has_bias: bool = True) -> str:
        weight = self._tensor(f"{name}.weight", outputs, inputs)
        bias = self._tensor(f"{name}.bias", outputs) if has_bias else np.zeros(outputs)
        if self._int8 and name.startswith(TRUNK):
            return self._integer_linear(value, weight, bias)
        return self.graph.add("Gemm", value, weight, bias, transB=1)

    def _tensor(self, name: str, *shape: int) -> NDArray[np.float32]:
        advice = "Give the weights and config.json of one AST model, such as MIT's AudioSet model."
        try:
            values = self._tensors(name).astype(np.float32, copy=False)
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise HubbubError(f"{self._source} has no readable tensor '{name}'. {advice}") from error
        if values.shape != shape:
            raise HubbubError(f"{self._source}: '{name}' has shape {values.shape}, not {shape}. {advice}")
        if not np.isfinite(values).all():
            raise HubbubError(f"{self._source} is damaged: '{name}' is not all numbers. Get a fresh copy.")
        return values

    def _tokens(self) -> str:
        add, config, width = self.graph.add, self._config, self._config.hidden_size
        name, size = f"{TRUNK}.embeddings", config.patch_size
        features = self.graph.input
        if self._normalisation.do_normalize:
            features = add("Div", add("Sub", features, self._normalisation.mean), 2 * self._normalisation.std)
        kernel = self._tensor(f"{name}.patch_embeddings.projection.weight", width, 1, size, size)
        bias = self._tensor(f"{name}.patch_embeddings.projection.bias", width)
        image = add("Unsqueeze", add("Transpose", features), [0, 1])
        patches = add("Conv", image, kernel, bias, strides=[config.frequency_stride, config.time_stride])

        rows, columns = config.grid(config.max_length)
        table = self._tensor(f"{name}.position_embeddings", 1, 2 + rows * columns, width)[0]
        table = table[config.kept_positions(self._frames)]
        leading = [
            self._tensor(f"{name}.{kind}_token", 1, 1, width)[0, 0] for kind in ("cls", "distillation")
        ]
        placed = add("Add", add("Transpose", add("Reshape", patches, [width, -1])), table[2:])
        return add("Concat", leading + table[:2], placed, axis=0)

    def _block(self, tokens: str, name: str, is_last: bool) -> str:
        add, config = self.graph.add, self._config
        width, inner = config.hidden_size, config.intermediate_size
        context = asking = self.layer_norm(tokens, f"{name}.layernorm_before")
        if is_last:  # only the two leading tokens are read afterwards
            tokens, asking = (self.graph.slice(value, 0, 2, axis=0) for value in (tokens, context))

        def projected(value: str, role: str) -> str:
            layer = f"{name}.attention.attention.{role}"
            return add("Unsqueeze", self.linear(value, layer, width, width, has_bias=config.qkv_bias), [0])

        inputs = projected(asking, "query"), projected(context, "key"), projected(context, "value")
        attended = add(
            "MultiHeadAttention", *inputs, domain="com.microsoft", num_heads=config.num_attention_heads
        )
        attended = self.linear(add("Squeeze", attended, [0]), f"{name}.attention.output.dense", width, width)
        tokens = add("Add", tokens, attended)
        hidden = self.layer_norm(tokens, f"{name}.layernorm_after")
        hidden = add("Gelu", self.linear(hidden, f"{name}.intermediate.dense", inner, width))
        return add("Add", tokens, self.linear(hidden, f"{name}.output.dense", width, inner))

    def _integer_linear(self, value: str, weight: NDArray[np.float32], bias: NDArray[np.floating]) -> str:
        """Each token is quantised on its own scale, since a trained network has a few with huge values."""
        add = self.graph.add
        # Seven bits of weight, because processors without VNNI saturate on eight.
        steps = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 63
        integers = np.round(weight.T / steps).astype(np.int8)
        peaks = add("Max", add("ReduceMax", add("Abs", value), [1]), 1e-12)
        product = add(
            "DynamicQuantizeMatMul", add("Div", value, peaks), integers, steps, domain="com.microsoft"
        )
        return add("Add", add("Mul", product, peaks), bias)
