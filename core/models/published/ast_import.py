"""Installs MIT's AudioSet AST as a tagger: `ast` exactly, and `ast-fast` cut to 4 s and 8 bits."""

import tempfile
import tomllib
from pathlib import Path

import numpy as np
from msgspec.structs import replace as with_fields

from core.audio.chunk import MODEL_RATE_HZ, Chunk, Samples
from core.audio.front_ends.kaldi_features import FRONT_END
from core.data.vocabulary import TAG_WINDOW_S, TAGS
from core.errors import HubbubError
from core.extras import require_extra
from core.models.card import Figure, Model, ModelCard
from core.models.install import install
from core.models.published import ast_runner, pinned
from core.models.registry import Registry
from core.progress import StepProgress, no_steps

LICENCE = "BSD-3-Clause (Yuan Gong, MIT)"
# AudioSet models score their broad classes far higher than their specific ones.
THRESHOLDS = {
    **dict.fromkeys(("adult_speech", "music", "white_noise"), 0.2),
    **dict.fromkeys(("child_voice", "tv", "percussive", "appliance"), 0.1),
}


def tag_table() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("ast_tags.toml").read_text(encoding="utf-8"))


def import_ast(registry: Registry, source: Path, name: str = "ast", *, replace: bool = False) -> Model:
    """`source` is the weights file, with its config.json beside it, or their folder."""
    weights = _weights_file(source)

    def write(folder: Path) -> ModelCard:
        _write_graph(weights, folder, fast=False)
        return _card(name, pinned.AST_WEIGHTS.matches(weights))

    return install(registry, name, write, replace=replace)


def import_ast_fast(
    registry: Registry,
    source: Path,
    sounds: Samples,
    name: str = "ast-fast",
    *,
    replace: bool = False,
    progress: StepProgress = no_steps,
) -> Model:
    """`sounds` is the demo's audio at 16 kHz, on which the card's agreement with `ast` is measured."""
    weights = _weights_file(source)

    def write(folder: Path) -> ModelCard:
        card = _card(name, pinned.AST_WEIGHTS.matches(weights))
        _write_graph(weights, folder, fast=True)
        with tempfile.TemporaryDirectory(dir=folder) as exact_folder:
            _write_graph(weights, Path(exact_folder), fast=False)
            figures = _agreement(Model(card, Path(exact_folder)), Model(card, folder), sounds, progress)
        cut = (
            "Its position table is cut to 4 s and its weights to 8 bits. Nobody has published the accuracy "
            "of that, so cite `ast` for MIT's results. Agreement with `ast` is not accuracy."
        )
        return with_fields(card, title=f"{card.title}, fast", accuracy=figures, limits=(cut, *card.limits))

    return install(registry, name, write, replace=replace)


def _weights_file(source: Path) -> Path:
    require_extra("published", "onnx", "safetensors")
    return source / pinned.AST_WEIGHTS.name if source.is_dir() else source


def _write_graph(weights: Path, folder: Path, *, fast: bool) -> None:
    from core.models.published import ast_network as ast

    tensors = ast.open_tensors(weights)
    config = ast.read_settings(weights.with_name(pinned.AST_CONFIG.name), ast.AstConfig)
    preprocessor = weights.with_name(pinned.AST_PREPROCESSOR.name)
    normalisation = (
        ast.read_settings(preprocessor, ast.Normalisation) if preprocessor.exists() else ast.Normalisation()
    )
    table, columns = tag_table(), {label: column for column, label in config.id2label.items()}
    if missing := [label for labels in table.values() for label in labels if label not in columns]:
        raise HubbubError(
            f"{pinned.AST_CONFIG.name} does not list AudioSet's classes ('{missing[0]}' is missing). "
            "Give the files of MIT/ast-finetuned-audioset-10-10-0.4593."
        )
    frames = ast.WINDOW_FRAMES if fast else None
    network = ast.AstNetwork(tensors, config, normalisation, frames=frames, int8=fast, source=weights.name)
    add, logits = network.graph.add, network.logits()
    members = [add("Gather", logits, [columns[label] for label in table[tag]], axis=1) for tag in TAGS]
    highest = add("Concat", *(add("ReduceMax", member, [1]) for member in members), axis=1)
    network.graph.save(folder / ast_runner.GRAPH_FILE, scores=add("Sigmoid", highest), logits=logits)


def _agreement(exact: Model, fast: Model, sounds: Samples, progress: StepProgress) -> tuple[Figure, ...]:
    runners, size = [ast_runner.load(model) for model in (exact, fast)], TAG_WINDOW_S * MODEL_RATE_HZ
    starts, rows = range(0, len(sounds), size), []
    for done, start in enumerate(starts, 1):
        window = Chunk.from_samples(sounds[start : start + size], MODEL_RATE_HZ)
        rows.append([runner(window)[0] for runner in runners])
        progress("Comparing with the exact model", done, len(starts))
    first, second = np.swapaxes(rows, 0, 1)
    thresholds = np.array([THRESHOLDS[tag] for tag in TAGS])
    method = f"measured at install, on {len(starts)} windows of the demo's simulated sounds"
    figures = {
        "Same top tag as ast": first.argmax(axis=1) == second.argmax(axis=1),
        "Same tags present as ast": ((first >= thresholds) == (second >= thresholds)).all(axis=1),
        "Mean score difference from ast": np.abs(first - second),
    }
    return tuple(Figure(name, round(float(values.mean()), 3), method) for name, values in figures.items())


def _card(name: str, is_published: bool) -> ModelCard:
    limits = (
        "Not fine-tuned on infant-worn audio: each class is the highest of several AudioSet classes. "
        "Khan et al. got F1 0.11 from public data alone, and 0.84 after adding labels from the same homes.",
        "AudioSet's Speech and Music also fire for children and TV, so those two seldom come out on top.",
        "The scores from which a class counts as present are not calibrated on this model, "
        "so the steady-noise correction may miss sleep machines.",
    )
    other_file = "These weights are not MIT's published file."
    return ModelCard(
        name=name,
        title="MIT's AudioSet AST" if is_published else "AST with other weights",
        task="tags",
        runtime=ast_runner.RUNTIME,
        front_end=FRONT_END,
        classes=TAGS,
        weights={},
        training_data=(
            "ImageNet, then AudioSet: 10 s clips from YouTube, labelled for Google."
            if is_published
            else "Unknown: imported from a local file."
        ),
        licence=LICENCE if is_published else "Unknown",
        citation="Gong, Chung and Glass (2021). AST: Audio Spectrogram Transformer. Interspeech.",
        accuracy=(
            (Figure("AudioSet mean average precision", 0.459, "reported by its authors, over 527 classes"),)
            if is_published
            else ()
        ),
        limits=limits if is_published else (other_file, *limits),
        thresholds=THRESHOLDS,
    )
