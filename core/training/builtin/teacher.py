"""What Whisper makes of a scene. Imitating it teaches the trunk more about voices than labels do."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch.nn import functional

from core.audio.chunk import Samples
from core.training.networks.compact import TOKENS_PER_S
from core.training.networks.torch_setup import has_fast_bfloat16
from core.training.networks.whisper_encoder import EncoderLayers
from core.vocabulary import SEGMENT_S

LESSON_WIDTH = 128
HEARD_RMS = 0.05  # the teacher hears every scene at one level

Lesson = NDArray[np.float16]  # [tokens, LESSON_WIDTH]


class Teacher:
    """Lessons are the main components of the second and fourth layers, as found in `scenes`."""

    def __init__(self, backbone: str, scenes: Sequence[Samples]) -> None:
        self._whisper = EncoderLayers(backbone)
        if has_fast_bfloat16():
            self._whisper.encoder.bfloat16()
        features = np.concatenate([self._features(samples) for samples in scenes])
        self._components = make_pipeline(StandardScaler(), PCA(LESSON_WIDTH, random_state=0))
        # Half whitened, so that the first few components do not drown out the rest.
        spread = self._components.fit_transform(features).std(axis=0)
        self._scale = 1 / np.sqrt(spread * spread.mean())

    def lesson(self, samples: Samples) -> Lesson:
        return (self._components.transform(self._features(samples)) * self._scale).astype(np.float16)

    @torch.no_grad()
    def _features(self, samples: Samples) -> NDArray[np.float32]:
        wave = torch.from_numpy(samples).float()[None]
        wave = wave * HEARD_RMS / (wave.square().mean().sqrt() + 1e-7)
        layers = torch.cat(list(islice(self._whisper.layers(wave), 1, 4, 2)), dim=1).float()
        return functional.adaptive_avg_pool1d(layers, SEGMENT_S * TOKENS_PER_S)[0].T.numpy()
