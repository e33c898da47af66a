"""What Whisper's encoder makes of every training clip. Listening is slow, so it is done once."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from core.audio.chunk import MODEL_RATE_HZ, Samples
from core.data.vocabulary import SEGMENT_S
from core.simulation.signals import count, frame_power
from core.simulation.sounds import Sound
from core.training.networks.compact import TOKENS_PER_S
from core.training.networks.torch_setup import device
from core.training.networks.whisper_encoder import EncoderLayers

LAYERS = 4  # the later ones are mostly about words
HEARD_RMS = 0.05  # Whisper hears everything at one level
BATCH = 4
LONG_CLIP_S = 24
SILENT_POWER = 1e-3  # of a window's loudest moment, beside the clip's level

log = logging.getLogger(__name__)


class Window(NamedTuple):
    """Up to five seconds of one of a list of sounds."""

    sound: int
    onset_s: int
    seconds: int

    def samples(self, sounds: Sequence[Sound]) -> Samples:
        part = sounds[self.sound].stored[count(self.onset_s) : count(self.onset_s + self.seconds)]
        return np.pad(part.astype(np.float32), (0, count(self.seconds) - len(part)))


class Impression(NamedTuple):
    pooled: NDArray[np.float16]  # the mean, spread and maximum of each layer
    tokens: NDArray[np.float16]  # [tokens, width]: the second and the last layer, at the student's rate


def windows_of(sounds: Sequence[Sound]) -> list[Window]:
    """Up to two of each sound, or four of a long one, evenly spread."""
    windows = []
    for index, sound in enumerate(sounds):
        seconds = max(int(len(sound.stored) / MODEL_RATE_HZ + 0.7), 1)
        number = 4 if seconds >= LONG_CLIP_S else min(max((seconds + 1) // SEGMENT_S, 1), 2)
        onsets_s = np.linspace(0, max(seconds - SEGMENT_S, 0), number).astype(int)
        windows += [Window(index, int(onset_s), min(seconds, SEGMENT_S)) for onset_s in onsets_s]
    return [window for window in windows if frame_power(window.samples(sounds)).max() >= SILENT_POWER]


@torch.no_grad()
@torch.backends.cudnn.flags(enabled=True, allow_tf32=False)  # too coarse for a spectrogram
def listen(backbone: str, waves: Sequence[Samples]) -> list[Impression]:
    """Each of `waves` lasts a whole number of seconds."""
    whisper, by_length = EncoderLayers(backbone).to(device()), defaultdict(list)
    for index, wave in enumerate(waves):
        by_length[len(wave)].append(index)
    heard: dict[int, Impression] = {}
    for length, indices in by_length.items():
        for start in range(0, len(indices), BATCH):
            rows = indices[start : start + BATCH]
            batch = torch.from_numpy(np.stack([waves[row] for row in rows])).to(device())
            batch = batch * HEARD_RMS / (batch.square().mean(dim=1, keepdim=True).sqrt() + 1e-7)
            layers = torch.stack(list(islice(whisper.layers(batch), LAYERS)), dim=1)
            tokens = functional.adaptive_avg_pool1d(
                layers.flatten(1, 2), length // MODEL_RATE_HZ * TOKENS_PER_S
            ).unflatten(1, (LAYERS, -1))
            spread = tokens.std(dim=3) + layers[..., ::5].std(dim=3)  # slow and quick changes
            pooled = torch.cat([tokens.mean(dim=3), spread, tokens.amax(dim=3)], dim=1).flatten(1)
            taught = tokens[:, [1, -1]].flatten(1, 2).transpose(1, 2)
            arrays = (each.half().cpu().numpy() for each in (pooled, taught))
            heard |= zip(rows, map(Impression, *arrays, strict=True), strict=True)
            if len(heard) % 5000 < len(rows):
                log.info(f"Whisper has heard {len(heard)} of {len(waves)}")
    return [heard[index] for index in range(len(waves))]
