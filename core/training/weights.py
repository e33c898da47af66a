"""Moves networks between torch and the files that the built-in runtime reads.

The ONNX files keep every parameter under its torch name, so they are the only copy of the weights.
"""

import warnings
from pathlib import Path

import onnx
import torch
from torch import nn

from core.audio.front_ends.log_mel import BANDS, FRAMES
from core.checksum import sha256_of
from core.data.tasks import TASKS
from core.data.vocabulary import SEGMENT_S, TAG_WINDOW_S
from core.models.builtin.runner import Linear, WeightFiles, weight_files
from core.models.card import Model
from core.training.networks.compact import TOKENS_PER_S, WIDTH, Classifier, SegmentHead, TagHead, Trunk


def load_classifier(model: Model) -> Classifier:
    """The torch network of a model whose runtime is "builtin", in evaluation mode."""
    files = weight_files(model)
    stored = _parameters(model.folder / files.trunk)
    trunk = Trunk(mixers=len({name.split(".")[1] for name in stored if name.startswith("mixers.")}))
    trunk.load_state_dict(stored)
    head = TagHead() if TASKS[model.card.task].window_s == TAG_WINDOW_S else SegmentHead()
    head.load_state_dict(_parameters(model.folder / files.head))
    weight, bias = Linear.read(model.folder / files.linear)
    linear = nn.Linear(weight.shape[1], weight.shape[0])
    linear.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return Classifier(trunk, head, linear).eval()


def save_classifier(classifier: Classifier, folder: Path, files: WeightFiles) -> dict[str, str]:
    """Writes the three files, and returns the `weights` of their card."""
    window_s = TAG_WINDOW_S if isinstance(classifier.head, TagHead) else SEGMENT_S
    export_graph(classifier.trunk, "patches", (FRAMES, BANDS), folder / files.trunk)
    export_graph(classifier.head, "tokens", (window_s * TOKENS_PER_S, WIDTH), folder / files.head)
    linear = classifier.linear
    Linear(linear.weight.detach().cpu().numpy(), linear.bias.detach().cpu().numpy()).write(
        folder / files.linear
    )
    return {name: sha256_of(folder / name) for name in files}


def export_graph(module: nn.Module, input_name: str, shape: tuple[int, ...], path: Path) -> None:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            module,
            (torch.zeros(2, *shape, device=next(module.parameters()).device),),
            path,
            input_names=[input_name],
            output_names=["output"],
            dynamic_axes={input_name: {0: "batch"}, "output": {0: "batch"}},
            do_constant_folding=False,  # folding renames parameters; ONNX Runtime folds on load
            opset_version=18,
            dynamo=False,
        )


def _parameters(path: Path) -> dict[str, torch.Tensor]:
    stored = onnx.load(path).graph.initializer
    return {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in stored}
