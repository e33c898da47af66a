"""Whisper's frozen encoder on short windows, for a lab's tagger and as the built-in trunk's teacher."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from core.audio.chunk import Chunk
from core.data.vocabulary import TAG_WINDOW_S
from core.errors import HubbubError
from core.models import waveform_runner
from core.training.networks.torch_setup import device, quieten_transformers

FFT_SAMPLES, HOP_SAMPLES = 400, 160
FRAMES_PER_S = 50


class EncoderLayers(nn.Module):
    """[windows, samples] -> [windows, layers, seconds, width]. A window is not padded to 30 s."""

    fourier: Tensor
    filters: Tensor

    def __init__(self, backbone: str) -> None:
        """`backbone` is one of OpenAI's by name, such as whisper-base, or a folder."""
        from transformers import WhisperFeatureExtractor

        super().__init__()
        self.encoder = _load_encoder(backbone).eval().requires_grad_(False)
        # The spectrogram as a convolution, so that the front end is part of the exported graph.
        waves = np.fft.rfft(np.diag(np.hanning(FFT_SAMPLES + 1)[:-1])).T
        self.register_buffer("fourier", torch.tensor(np.vstack([waves.real, waves.imag])[:, None]).float())
        filters = WhisperFeatureExtractor(self.encoder.config.num_mel_bins).mel_filters.T
        self.register_buffer("filters", torch.tensor(np.hstack([filters, filters])).float())

    def log_mels(self, samples: Tensor) -> Tensor:
        edge = FFT_SAMPLES // 2
        padded = torch.cat(
            [samples[:, 1 : edge + 1].flip(1), samples, samples[:, -edge - 1 : -1].flip(1)], dim=1
        )
        power = functional.conv1d(padded[:, None], self.fourier, stride=HOP_SAMPLES)[:, :, :-1] ** 2
        logs = (self.filters @ power).clamp(min=1e-10).log10()
        return (torch.maximum(logs, logs.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4

    def forward(self, samples: Tensor) -> Tensor:
        by_second = [
            functional.avg_pool1d(hidden, FRAMES_PER_S).transpose(1, 2) for hidden in self.layers(samples)
        ]
        return torch.stack(by_second, dim=1)

    def layers(self, samples: Tensor) -> Iterator[Tensor]:
        """[windows, width, frames] from each layer in turn."""
        encoder, log_mels = self.encoder, self.log_mels(samples).to(self.encoder.dtype)
        hidden = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(log_mels)))).transpose(1, 2)
        hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
        for layer in encoder.layers:
            hidden = layer(hidden, None)
            yield hidden.transpose(1, 2)

    @torch.no_grad()
    def features(self, clip: Chunk, window_s: int = TAG_WINDOW_S) -> np.ndarray:
        samples = torch.tensor(waveform_runner.windows(clip, window_s)[:1], device=device())
        return self.to(device())(samples)[0].cpu().numpy()


def _load_encoder(backbone: str) -> Any:
    from safetensors import SafetensorError
    from transformers import WhisperModel

    quieten_transformers()
    source = backbone if Path(backbone).is_dir() else f"openai/{backbone}"
    try:
        loaded: Any = WhisperModel.from_pretrained(
            source,
            use_safetensors=True,
            dtype=torch.float32,
            attn_implementation="eager",
            output_loading_info=True,
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise HubbubError(
            f"{source} could not be loaded ({str(error).partition(chr(10))[0][:200]}). Check the connection "
            "to huggingface.co, or give a folder with Whisper's config.json and model.safetensors."
        ) from error
    model, found = loaded
    if any(name.startswith("encoder.") for name in found["missing_keys"]):
        raise HubbubError(
            f"{source} does not hold Whisper's encoder. Give a folder with Whisper's own files."
        )
    return model.encoder
