"""Khante's CNN as a recipe. Its models run like the published one."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from core.audio.chunk import Chunk
from core.audio.front_ends.khante_features import BANDS, FRONT_END, PATCH_FRAMES, segment_log_mels
from core.models.card import ModelCard
from core.models.published import chaos_runner
from core.models.published.chaos_import import CITATION
from core.models.registry import Registry
from core.progress import Progress
from core.training.lab.recipe import Features, Fitted, draft_card
from core.training.lab.request import Request
from core.training.lab.targets import Targets, balanced_levels, validation_split
from core.training.networks.paper_cnn import PaperCnn, fit_paper_cnn
from core.training.weights import export_graph


class _Probabilities(nn.Module):
    """In the shape and the full precision that the runtime wants."""

    def __init__(self, network: PaperCnn) -> None:
        super().__init__()
        self.network = network

    def forward(self, patches: Tensor) -> Tensor:
        return self.network.layers((patches - self.network.band_mean) / self.network.band_scale).softmax(
            dim=1
        )


class KhanteCnn:
    def __init__(self, request: Request, registry: Registry, progress: Progress) -> None:
        self.request = request

    def features(self, clip: Chunk) -> Features:
        return next(segment_log_mels(clip)).astype(np.float16)

    def fit(
        self, features: Features, targets: Targets, rng: Generator, share: float, progress: Progress
    ) -> Fitted:
        training, validation = validation_split(targets, rng)  # first, or repeated silence would be in both
        rows, epochs = (
            training[balanced_levels(targets.truth[training], rng, share)],
            self.request.epoch_count,
        )
        network = fit_paper_cnn(
            features[rows],
            targets.truth[rows],
            (features[validation], targets.truth[validation]),
            epochs=epochs,
            seed=int(rng.integers(2**31)),
            progress=lambda epoch, accuracy: progress(epoch / epochs),
        )

        def write(folder: Path) -> ModelCard:
            graph = _Probabilities(network).eval()
            export_graph(graph, "patches", (1, PATCH_FRAMES, BANDS), folder / chaos_runner.GRAPH_FILE)
            method = f"Trained from scratch on {len(rows):,} balanced segments, for up to {epochs} epochs."
            return draft_card(self.request, chaos_runner.RUNTIME, FRONT_END, method, citation=CITATION)

        return Fitted(network.probabilities, write, len(rows))
