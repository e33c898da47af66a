"""Khan's fine-tuning (sections III-D and IV), of the built-in AST or of one that transformers saved."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace as with_fields
from numpy.random import Generator
from safetensors.numpy import load_file
from torch import Tensor, nn

from core.audio.chunk import Chunk
from core.audio.front_ends import kaldi_features, log_mel
from core.data.vocabulary import TAG_WINDOW_S, TAGS
from core.errors import HubbubError
from core.models.builtin.runner import weight_files
from core.models.card import ModelCard
from core.models.published import ast_import, ast_network, ast_runner, pinned
from core.models.published.ast_network import WINDOW_FRAMES, AstConfig, AstNetwork, Normalisation
from core.models.published.download import DownloadError, download
from core.models.registry import Registry
from core.progress import Progress
from core.training.lab.public_sounds import SCHEME_WORDS, Labelled, read_public, training_set
from core.training.lab.recipe import KHAN, Features, Fitted, draft_card
from core.training.lab.request import Request
from core.training.lab.tagger_training import fit_tagger, tag_scores
from core.training.lab.targets import Targets
from core.training.networks.compact import EMBEDDING, Classifier, TagHead
from core.training.networks.torch_setup import quieten_transformers
from core.training.weights import load_classifier, save_classifier

LEARNING_RATE = 1e-5
HEAD_WIDTHS = (3072, 768)
LONGEST_MASKS = (96 / WINDOW_FRAMES, 24 / kaldi_features.BANDS)  # shares of the frames, and of the bands
MOST_NOISE = 0.1  # on features with a standard deviation of 0.5, as in the AST's own training


def fine_tuning(request: Request, registry: Registry, progress: Progress) -> AstTuning:
    kind = BuiltinAst if request.backbone_name == "builtin" else SavedAst
    return kind(request, registry, progress)


def paper_head(inputs: int) -> nn.Sequential:
    """Two fully connected layers, each normalised. The final linear layer follows it."""
    sizes = zip((inputs, HEAD_WIDTHS[0]), HEAD_WIDTHS, strict=True)
    return nn.Sequential(
        *(layer for size in sizes for layer in (nn.Linear(*size), nn.ReLU(), nn.LayerNorm(size[1])))
    )


def augmented(batch: Tensor, scaling: Normalisation) -> Tensor:
    """[examples, frames, bands], with a stretch of time and a run of bands masked, and noise added."""
    for axis, share in enumerate(LONGEST_MASKS, start=1):
        size, shape = batch.shape[axis], (len(batch), 1)
        width = torch.randint(round(share * size) + 1, shape)
        places = torch.arange(size) - (torch.rand(shape) * (size - width + 1)).floor()
        masked = ((places >= 0) & (places < width)).unsqueeze(3 - axis)
        batch = batch.masked_fill(masked.to(batch.device), scaling.mean)
    strength = torch.rand(len(batch), 1, 1, device=batch.device) * MOST_NOISE * 2 * scaling.std
    return batch + torch.rand_like(batch) * strength


class AstTuning(ABC):
    def __init__(self, request: Request, progress: Progress) -> None:
        self.request, self.public = request, read_public(request, self.features, progress)

    @abstractmethod
    def features(self, clip: Chunk) -> Features:
        """[frames, bands]"""

    @abstractmethod
    def network(
        self, scaling: Normalisation
    ) -> tuple[nn.Module, nn.Linear, Callable[[Path, str], ModelCard]]:
        """A fresh copy with the paper's head, its final layer, and what writes it."""

    def fit(
        self, features: Features, targets: Targets, rng: Generator, share: float, progress: Progress
    ) -> Fitted:
        request = self.request
        data = training_set(Labelled(features, targets), self.public, request, rng, share)
        sample = data.examples.features[rng.permutation(data.rows)[:500]].astype(np.float32)
        scaling = Normalisation(mean=float(sample.mean()), std=max(float(sample.std()), 1e-3))
        torch.manual_seed(int(rng.integers(2**31)))
        network, final, write = self.network(scaling)
        fit_tagger(
            network,
            final,
            data,
            epochs=request.epoch_count,
            learning_rate=request.learning_rate or LEARNING_RATE,
            progress=progress,
            augment=lambda batch: augmented(batch, scaling),
        )
        layers = "All layers were" if request.layers == "all" else "The last two layers were"
        method = f"{SCHEME_WORDS[request.scheme]} {layers} fine-tuned for {request.epoch_count} epochs."
        return Fitted(
            lambda tested: tag_scores(network, tested), lambda folder: write(folder, method), len(data.rows)
        )


class _WideTagHead(TagHead):
    def __init__(self, trained: nn.Module) -> None:
        super().__init__()
        self.load_state_dict(trained.state_dict())
        self.wide = paper_head(EMBEDDING)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.wide(super().forward(tokens))


class BuiltinAst(AstTuning):
    """Its trunk keeps the scaling that it was trained with."""

    def __init__(self, request: Request, registry: Registry, progress: Progress) -> None:
        self.base = registry.model_set(request.generation).tags
        super().__init__(request, progress)

    def features(self, clip: Chunk) -> Features:
        patches = log_mel.window_patches(clip.resampled(), TAG_WINDOW_S)
        return patches.reshape(-1, log_mel.BANDS).astype(np.float16)

    def network(
        self, scaling: Normalisation
    ) -> tuple[nn.Module, nn.Linear, Callable[[Path, str], ModelCard]]:
        base, card = load_classifier(self.base), self.base.card
        classifier = Classifier(base.trunk, _WideTagHead(base.head), nn.Linear(HEAD_WIDTHS[1], len(TAGS)))
        classifier.trunk.requires_grad_(self.request.layers == "all")  # its head has just two layers

        def write(folder: Path, method: str) -> ModelCard:
            method = f"{method} It started from {card.name}."
            draft = draft_card(self.request, card.runtime, card.front_end, method, card.licence, KHAN)
            return with_fields(draft, weights=save_classifier(classifier, folder, weight_files(self.base)))

        return (
            nn.Sequential(nn.Unflatten(1, (TAG_WINDOW_S, log_mel.FRAMES)), classifier),
            classifier.linear,
            write,
        )


class _SavedAstTagger(nn.Module):
    def __init__(self, trunk: Any, width: int, scaling: Normalisation) -> None:
        super().__init__()
        self.trunk, self.scaling = trunk, scaling
        self.head, self.final = paper_head(width), nn.Linear(HEAD_WIDTHS[1], len(TAGS))

    def forward(self, banks: Tensor) -> Tensor:
        pooled = self.trunk((banks - self.scaling.mean) / (2 * self.scaling.std)).pooler_output
        return self.final(self.head(pooled))


class SavedAst(AstTuning):
    """MIT's, or any in a folder. Its position table is cut to the middle 4 s, as the AST's authors do."""

    def __init__(self, request: Request, registry: Registry, progress: Progress) -> None:
        from transformers import ASTModel

        quieten_transformers()
        self.is_mits = request.backbone_name == "mit"
        folder = _mits_folder(registry, progress) if self.is_mits else Path(request.backbone)
        config = ast_network.read_settings(folder / pinned.AST_CONFIG.name, AstConfig)
        tensors = ast_network.open_tensors(folder / pinned.AST_WEIGHTS.name)
        AstNetwork(tensors, config, Normalisation(), source=str(folder)).pooled()  # refuses a missing tensor
        self.config = with_fields(config, max_length=min(WINDOW_FRAMES, config.max_length))
        self.trunk = ASTModel.from_pretrained(folder, use_safetensors=True, dtype=torch.float32)
        table, kept = (
            self.trunk.embeddings.position_embeddings.data,
            config.kept_positions(self.config.max_length),
        )
        self.trunk.embeddings.position_embeddings = nn.Parameter(table[:, kept])
        super().__init__(request, progress)

    def features(self, clip: Chunk) -> Features:
        return kaldi_features.filter_bank(clip.resampled(), self.config.max_length).astype(np.float16)

    def network(
        self, scaling: Normalisation
    ) -> tuple[nn.Module, nn.Linear, Callable[[Path, str], ModelCard]]:
        tagger = _SavedAstTagger(deepcopy(self.trunk), self.config.hidden_size, scaling)
        if self.request.layers != "all":
            trunk = tagger.trunk.requires_grad_(False)
            blocks = next(module for module in trunk.modules() if isinstance(module, nn.ModuleList))
            nn.ModuleList([*blocks[-2:], trunk.get_submodule("layernorm")]).requires_grad_(True)

        def write(folder: Path, method: str) -> ModelCard:
            self._write_graph(tagger, folder)
            start = "MIT's AudioSet AST" if self.is_mits else "an AST from a local folder"
            licence = f"Its starting weights: {ast_import.LICENCE if self.is_mits else 'unknown'}."
            method = f"{method} It started from {start}."
            return draft_card(
                self.request, ast_runner.RUNTIME, kaldi_features.FRONT_END, method, licence, KHAN
            )

        return tagger, tagger.final, write

    def _write_graph(self, tagger: _SavedAstTagger, folder: Path) -> None:
        # Saving gives the tensors their published names again, whatever transformers calls them.
        with tempfile.TemporaryDirectory(dir=folder) as saved:
            tagger.trunk.save_pretrained(saved)
            tensors = load_file(Path(saved) / pinned.AST_WEIGHTS.name)
        network = AstNetwork(
            lambda name: tensors[name.removeprefix(f"{ast_network.TRUNK}.")], self.config, tagger.scaling
        )
        add, value = network.graph.add, network.pooled()
        for layer in *tagger.head, tagger.final:
            weights = [parameter.detach().numpy() for parameter in layer.parameters()]
            if isinstance(layer, nn.Linear):
                value = add("Gemm", value, *weights, transB=1)
            else:
                value = add("LayerNormalization" if weights else "Relu", value, *weights)
        network.graph.save(folder / ast_runner.GRAPH_FILE, scores=add("Sigmoid", value))


def _mits_folder(registry: Registry, progress: Progress) -> Path:
    folder = registry.folder / ".downloads" / "ast-for-training"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for file in pinned.AST_CONFIG, pinned.AST_WEIGHTS:
            download(file, folder, lambda what, done, total: progress(min(done / (total or done or 1), 1)))
    except DownloadError as error:
        raise HubbubError(
            f"MIT's AST could not be downloaded, because {error}. Try again, or put its config.json and "
            "model.safetensors in a folder, and give that as the backbone."
        ) from error
    return folder
