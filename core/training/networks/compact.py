"""The built-in networks: one convolutional trunk, a CNN head for 5 s and a transformer head for 4 s."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.audio.front_ends.log_mel import BANDS
from core.data.vocabulary import TAG_WINDOW_S

WIDTH = 128
TOKENS_PER_S = 4
EMBEDDING = 2 * WIDTH
ATTENTION_HEADS = 4


def _convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def _mixer() -> _Residual:
    """Capacity is cheapest here, where a second is only four tokens."""
    back = nn.Linear(3 * WIDTH, WIDTH)
    for parameter in back.parameters():
        nn.init.zeros_(parameter)
    return _Residual(nn.Linear(WIDTH, 3 * WIDTH), nn.ReLU(), back)


class Trunk(nn.Module):
    """[seconds, frames, bands] in dBFS -> [seconds, TOKENS_PER_S, WIDTH]."""

    def __init__(self, mixers: int = 0) -> None:
        """The first generation has no `mixers`. New ones start by changing nothing."""
        super().__init__()
        self.convolutions = nn.Sequential(
            _convolution(2, 16, stride=2, size=5),
            _convolution(16, 32, stride=2),
            _Residual(_convolution(32, 32)),
            _convolution(32, 64, stride=2),
            _Residual(_convolution(64, 64), _convolution(64, 64)),
            _convolution(64, 128, stride=2),
            _Residual(_convolution(128, 128)),
        )
        self.across_bands = nn.Linear(128 * BANDS // 16, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.mixers = nn.Sequential(*(_mixer() for _ in range(mixers)))

    def forward(self, patches: Tensor) -> Tensor:
        # The second view is free of gain, microphone colour and steady noise, so faint sounds stand out.
        views = [(patches + 60) / 25, (patches - patches.mean(dim=1, keepdim=True)) / 8]
        features = self.convolutions(torch.stack(views, dim=1))
        return self.mixers(self.norm(self.across_bands(features.permute(0, 2, 3, 1).flatten(2))))


class SegmentHead(nn.Module):
    """Convolutions along a 5 s segment's tokens, pooled. Chaos and events both read its embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            *(
                _Residual(nn.Conv1d(WIDTH, WIDTH, 3, padding=1, bias=False), nn.BatchNorm1d(WIDTH), nn.ReLU())
                for _ in range(2)
            )
        )
        self.embed = nn.Sequential(nn.Linear(2 * WIDTH, EMBEDDING), nn.ReLU(), nn.LayerNorm(EMBEDDING))

    def forward(self, tokens: Tensor) -> Tensor:
        features = self.convolutions(tokens.transpose(1, 2))
        return self.embed(torch.cat([features.mean(dim=2), features.amax(dim=2)], dim=1))


class TransformerBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.query_key_value = nn.Linear(WIDTH, 3 * WIDTH)
        self.output = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = _Residual(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        head_width = WIDTH // ATTENTION_HEADS
        projected = self.query_key_value(self.norm(tokens))
        split = projected.reshape(-1, tokens.shape[1], 3, ATTENTION_HEADS, head_width)
        query, key, value = split.permute(2, 0, 3, 1, 4).unbind()
        attention = functional.softmax(query @ key.transpose(2, 3) / head_width**0.5, dim=3)
        return self.feed_forward(tokens + self.output((attention @ value).transpose(1, 2).flatten(2)))


class TagHead(nn.Module):
    """With the trunk as its convolutional stem, a compact audio spectrogram transformer over 4 s."""

    def __init__(self) -> None:
        super().__init__()
        self.positions = nn.Parameter(0.02 * torch.randn(TAG_WINDOW_S * TOKENS_PER_S, WIDTH))
        self.blocks = nn.Sequential(TransformerBlock(), TransformerBlock(), nn.LayerNorm(WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        features = self.blocks(tokens + self.positions)
        return torch.cat([features.mean(dim=1), features.amax(dim=1)], dim=1)


class Classifier(nn.Module):
    """One model end to end: [windows, seconds, frames, bands] -> logits."""

    def __init__(self, trunk: Trunk, head: SegmentHead | TagHead, linear: nn.Linear) -> None:
        super().__init__()
        self.trunk, self.head, self.linear = trunk, head, linear

    def forward(self, patches: Tensor) -> Tensor:
        tokens = self.trunk(patches.flatten(0, 1))
        return self.linear(self.head(tokens.reshape(len(patches), -1, WIDTH)))
