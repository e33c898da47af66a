"""A tagger on the layers of Whisper's frozen encoder, after Whisper-AT (Gong et al. 2023).

As there, one transformer layer reads each encoder layer along time, and another reads across the layers.
It is narrower than theirs, and has not learnt from AudioSet.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from core.audio.chunk import MODEL_RATE_HZ, Chunk
from core.data.vocabulary import TAG_WINDOW_S
from core.models import waveform_runner
from core.models.card import ModelCard
from core.models.registry import Registry
from core.progress import Progress
from core.training.lab.public_sounds import SCHEME_WORDS, Labelled, TrainingSet, read_public, training_set
from core.training.lab.recipe import Features, Fitted, draft_card
from core.training.lab.request import Request
from core.training.lab.tagger_training import (
    EACH_SOUND,
    Loss,
    fit_tagger,
    tag_scores,
)
from core.training.lab.targets import Targets
from core.training.networks.compact import WIDTH, TransformerBlock
from core.training.networks.whisper_encoder import EncoderLayers
from core.training.weights import export_graph

LEARNING_RATE = 1e-3
BATCH = 32
CITATION = "Gong, Khurana, Karlinsky and Glass (2023). Whisper-AT. Interspeech."


class LayerTagger(nn.Module):
    """[windows, layers, seconds, width] -> logits."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: Features, classes: int) -> None:
        super().__init__()
        sample = torch.tensor(features)
        self.register_buffer("mean", sample.mean(dim=(0, 2))[:, None])
        self.register_buffer("spread", sample.std(dim=(0, 2))[:, None] + 1e-3)
        self.layers, self.seconds = features.shape[1:3]
        self.narrow = nn.Sequential(nn.Dropout(0.2), nn.Linear(features.shape[3], WIDTH))
        self.along_time, self.across_layers = TransformerBlock(), TransformerBlock()
        self.norm, self.final = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, classes)

    def forward(self, layers: Tensor) -> Tensor:
        tokens = self.narrow((layers - self.mean) / self.spread).reshape(-1, self.seconds, WIDTH)
        by_layer = self.along_time(tokens).mean(dim=1).reshape(-1, self.layers, WIDTH)
        return self.final(self.norm(self.across_layers(by_layer).mean(dim=1)))


class WhisperTagger:
    def __init__(self, request: Request, registry: Registry, progress: Progress) -> None:
        self.request, self.encoder = request, EncoderLayers(request.backbone_name)
        self.public = read_public(request, self.features, progress)

    def features(self, clip: Chunk) -> Features:
        return self.encoder.features(clip)

    def fit(
        self, features: Features, targets: Targets, rng: Generator, share: float, progress: Progress
    ) -> Fitted:
        request = self.request
        data = training_set(Labelled(features, targets), self.public, request, rng, share)
        tagger = fit_layer_tagger(data, request, rng, progress)

        def write(folder: Path) -> ModelCard:
            graph = nn.Sequential(self.encoder.cpu(), tagger, nn.Sigmoid()).eval()
            export_graph(
                graph, "samples", (TAG_WINDOW_S * MODEL_RATE_HZ,), folder / waveform_runner.GRAPH_FILE
            )
            is_named = request.backbone_name in request.entry.backbones
            start = f"OpenAI's {request.backbone_name}" if is_named else "a Whisper from a local folder"
            method = f"{SCHEME_WORDS[request.scheme]} It reads the frozen encoder of {start}."
            licence = f"Whisper's weights: {'Apache-2.0 (OpenAI)' if is_named else 'unknown'}."
            return draft_card(
                request, waveform_runner.RUNTIME, waveform_runner.FRONT_END, method, licence, CITATION
            )

        return Fitted(lambda tested: tag_scores(tagger, tested), write, len(data.rows))


def fit_layer_tagger(
    data: TrainingSet, request: Request, rng: Generator, progress: Progress, loss: Loss = EACH_SOUND
) -> LayerTagger:
    torch.manual_seed(int(rng.integers(2**31)))
    features, targets = data.examples
    tagger = LayerTagger(features[np.unique(data.rows)], targets.present.shape[1])
    rate = request.learning_rate or LEARNING_RATE
    fit_tagger(
        tagger,
        tagger.final,
        data,
        epochs=request.epoch_count,
        learning_rate=rate,
        progress=progress,
        loss=loss,
        batch=BATCH,
    )
    return tagger
