"""Rebuilds a chaos network from the configuration and weights in its Keras 2 .h5 file."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from core.audio.front_ends.khante_features import BANDS, PATCH_FRAMES
from core.data.vocabulary import LEVELS
from core.errors import HubbubError
from core.models.published.graph import Graph

PATCH_SHAPE = (1, PATCH_FRAMES, BANDS)
MAX_WEIGHTS_PER_ARRAY = 50_000_000  # a hundred times the published network
# ONNX Runtime convolves channels in blocks of up to 16. A part-filled block costs as much as a full one,
# and makes pooling fall back to a slower layout.
CHANNEL_BLOCK = 16

Config = dict[str, Any]


class _UnsupportedError(Exception):
    pass


def add_keras_network(graph: Graph, patches: str, path: Path) -> str:
    """Append the file's network to `graph`, and return its probabilities for `patches`."""
    try:
        with h5py.File(path, "r") as file:
            if "model_config" not in file.attrs:
                raise _UnsupportedError("it does not describe a Keras network")
            network = _Network(graph, patches)
            for layer in _chain(json.loads(file.attrs["model_config"])):
                network.append(layer["class_name"], layer["config"], file["model_weights"])
            return network.probabilities()
    except _UnsupportedError as error:
        raise HubbubError(
            f"{path.name} is not a chaos network that Hubbub can run: {error}. "
            "Give the authors' Final_Chaos_Model.h5, or a file of the same layout."
        ) from error
    except (OSError, RuntimeError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise HubbubError(
            f"{path.name} is damaged, cut short or not a Keras 2 .h5 model ({error}). Get a fresh copy."
        ) from error


def _chain(model: Config) -> list[Config]:
    """The layers after the input, each fed by the one before."""
    if model["class_name"] not in ("Functional", "Model", "Sequential"):
        raise _UnsupportedError(f"it is a {model['class_name']} model")
    layers = model["config"]["layers"]
    shape = tuple(layers[0]["config"]["batch_input_shape"][1:])
    if shape != PATCH_SHAPE:
        raise _UnsupportedError(f"its input is {shape}, not {PATCH_SHAPE}")
    if model["class_name"] != "Sequential":
        sources = [[link[0] for call in layer["inbound_nodes"] for link in call] for layer in layers[1:]]
        sources.append([link[0] for link in model["config"]["output_layers"]])
        if sources != [[layer["config"]["name"]] for layer in layers]:
            raise _UnsupportedError("its layers do not form a single chain")
    return layers[1:] if layers[0]["class_name"] == "InputLayer" else layers


def _expect(config: Config, **allowed: tuple[Any, ...]) -> None:
    """A setting that an older Keras does not write has its default, which comes first."""
    for setting, values in allowed.items():
        if config.get(setting, values[0]) not in values:
            raise _UnsupportedError(f"layer '{config['name']}' has {setting}={config[setting]}")


class _Network:
    """Feature maps carry spare, all-zero channels up to a whole block; `_shape` does not count them."""

    def __init__(self, graph: Graph, patches: str) -> None:
        self._graph, self._value = graph, patches
        self._shape: tuple[int, ...] = PATCH_SHAPE
        self._spare = 0
        self._softmax_output = ""

    def append(self, kind: str, config: Config, weights: h5py.Group) -> None:
        builders: dict[str, Callable[[Config], None]] = {
            "Activation": self._activation,
            "BatchNormalization": self._batch_norm,
            "Conv2D": self._convolution,
            "Dense": self._dense,
            "Dropout": lambda _: None,
            "Flatten": self._flatten,
            "MaxPooling2D": self._max_pool,
        }
        if kind not in builders:
            raise _UnsupportedError(f"layer '{config['name']}' is of an unknown kind ({kind})")
        _expect(config, dtype=("float32",))
        group = weights[config["name"]]
        self._unread = [group[name] for name in group.attrs["weight_names"]]
        builders[kind](config)
        if self._unread:
            raise _UnsupportedError(f"layer '{config['name']}' has more weights than its settings call for")

    def probabilities(self) -> str:
        if self._shape != (len(LEVELS),) or self._value != self._softmax_output:
            raise _UnsupportedError(f"it does not end in a softmax over {len(LEVELS)} levels")
        return self._value

    def _next_weights(self, *shape: int) -> NDArray[np.float32]:
        dataset = self._unread.pop(0)
        if dataset.shape != shape or dataset.size > MAX_WEIGHTS_PER_ARRAY:
            raise _UnsupportedError(f"{dataset.name} has shape {dataset.shape}, where {shape} is needed")
        values = dataset[()].astype(np.float32)
        if not np.isfinite(values).all():
            raise ValueError(f"{dataset.name} holds values that are not numbers")
        return values

    def _optional_weights(self, present: bool, size: int, default: float) -> NDArray[np.float32]:
        return self._next_weights(size) if present else np.full(size, default, np.float32)

    def _apply(self, operation: str, *operands: Any, **attributes: Any) -> None:
        self._value = self._graph.add(operation, self._value, *operands, **attributes)

    def _activation(self, config: Config) -> None:
        flat = len(self._shape) == 1
        _expect(config, activation=("linear", "relu", "softmax") if flat else ("linear", "relu"))
        if config["activation"] == "relu":
            self._apply("Relu")
        elif config["activation"] == "softmax":
            self._apply("Softmax")
            self._softmax_output = self._value

    def _batch_norm(self, config: Config) -> None:
        _expect(config, axis=(1, [1]), renorm=(False,))
        size = self._shape[0]
        gamma = self._optional_weights(config["scale"], size, 1)
        beta = self._optional_weights(config["center"], size, 0)
        mean, variance = self._next_weights(size), self._next_weights(size)
        padded = [np.pad(values, (0, self._spare)) for values in (gamma, beta, mean)]
        variance = np.pad(variance, (0, self._spare), constant_values=1)
        self._apply("BatchNormalization", *padded, variance, epsilon=float(config["epsilon"]))

    def _convolution(self, config: Config) -> None:
        _expect(config, data_format=("channels_first",), padding=("same", "valid"))
        _expect(config, strides=([1, 1],), dilation_rate=([1, 1],), groups=(1,))
        (channels, *sizes), filters, kernel_size = self._shape, config["filters"], config["kernel_size"]
        self._spare = -filters % CHANNEL_BLOCK
        kernel = self._next_weights(*kernel_size, channels, filters).transpose(3, 2, 0, 1)
        kernel = np.pad(kernel, [(0, self._spare), (0, 0), (0, 0), (0, 0)])
        bias = np.pad(self._optional_weights(config["use_bias"], filters, 0), (0, self._spare))
        margins = [size - 1 if config["padding"] == "same" else 0 for size in kernel_size]
        pads = [margin // 2 for margin in margins] + [margin - margin // 2 for margin in margins]

        def convolve(start: int, stop: int, *bias: NDArray[np.float32]) -> str:
            source = self._value
            if stop - start < channels + -channels % CHANNEL_BLOCK:
                source = self._graph.slice(source, start, stop, axis=1)
            return self._graph.add("Conv", source, kernel[:, start:stop], *bias, pads=pads)

        in_blocks = channels - channels % CHANNEL_BLOCK
        if 0 < in_blocks < channels:
            self._value = self._graph.add("Add", convolve(0, in_blocks, bias), convolve(in_blocks, channels))
        else:
            self._value = convolve(0, channels, bias)
        self._shape = (filters, *(np.add(sizes, margins) - kernel_size + 1).tolist())
        self._activation(config)

    def _max_pool(self, config: Config) -> None:
        _expect(config, data_format=("channels_first",), padding=("valid",))
        (channels, *sizes), pool, strides = self._shape, config["pool_size"], config["strides"]
        self._apply("MaxPool", kernel_shape=pool, strides=strides)
        self._shape = (channels, *(np.subtract(sizes, pool) // strides + 1).tolist())

    def _flatten(self, config: Config) -> None:
        if self._spare:
            self._value, self._spare = self._graph.slice(self._value, 0, self._shape[0], axis=1), 0
        if config.get("data_format") == "channels_first" and len(self._shape) > 1:
            self._apply("Transpose", perm=[0, 2, 3, 1])  # Keras moves the channels last only when told so
        self._apply("Flatten")
        self._shape = (math.prod(self._shape),)

    def _dense(self, config: Config) -> None:
        if len(self._shape) > 1:
            raise _UnsupportedError(f"layer '{config['name']}' comes before the features are flattened")
        kernel = self._next_weights(self._shape[0], config["units"])
        self._apply("Gemm", kernel, self._optional_weights(config["use_bias"], config["units"], 0))
        self._shape = (config["units"],)
        self._activation(config)
