"""A model is its weights plus a card that says what they do and how far to trust them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec

from core.audio.front_ends.log_mel import UNCORRECTED, Correction
from core.checksum import sha256_of
from core.data.vocabulary import Task
from core.errors import HubbubError
from core.files import replacing

CARD_SUFFIX = ".card.json"
LEARNT_WITHDRAWN = "may have learnt from audio that a family has since withdrawn"
_SEAL_SUFFIX = ".sha256"


class DetectorSettings(msgspec.Struct, frozen=True, kw_only=True):
    """How the high-chaos detector reads an event model. Every name is one of the card's classes."""

    top_k: int
    floor: float  # a class counts as heard at or above this score
    floors: dict[str, float] = {}  # classes whose calibrated floor differs
    high_chaos: tuple[str, ...]
    cry: tuple[str, ...]
    babble: tuple[str, ...]
    vehicle: tuple[str, ...]


class TvContext(msgspec.Struct, frozen=True, kw_only=True):
    """How a tagger's TV scores are read over time, since a TV runs for minutes."""

    window_s: int
    from_score: float  # the TV is on where its mean score over the window reaches this
    voice_from_score: float  # while it is on, a voice counts as live only from this score


class Figure(msgspec.Struct, frozen=True):
    """One measured figure, with the method that gave it."""

    name: str
    value: float
    method: str


class ModelCard(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    title: str
    task: Task
    runtime: str  # a key of core.models.runtime.RUNTIMES
    front_end: str  # versioned: a new value rescores everything
    classes: tuple[str, ...]  # the order of the runner's columns
    weights: dict[str, str]  # file name beside the card -> SHA-256
    training_data: str
    licence: str
    citation: str = ""
    accuracy: tuple[Figure, ...] = ()
    limits: tuple[str, ...] = ()
    thresholds: dict[str, float] = {}  # tags: the score from which a class counts as present
    detector: DetectorSettings | None = None  # events
    corrects_steady_noise: bool = False  # chaos: the model mistakes sleep machines for chaos
    quiet_follows_floor: bool = False  # chaos: quiet is judged against the recorder's own noise
    tv_context: TvContext | None = None  # tags
    correction: Correction = UNCORRECTED  # builtin runtime: for the recorder that it was adapted to
    study_id: int | None = None  # where it was trained; it is private to that study
    trained_on_audio: tuple[str, ...] = ()  # content hashes, never to be used for its evaluation
    withdrawals_known: int = 0  # the library's last withdrawal when it was trained
    cpu_seconds_per_hour: float | None = None  # for the expected time before a long job


@dataclass(frozen=True)
class Model:
    card: ModelCard
    folder: Path

    @classmethod
    def read(cls, card_path: Path) -> Self:
        seal = card_path.with_suffix(_SEAL_SUFFIX)
        try:
            if seal.exists() and seal.read_bytes() != sha256_of(card_path).encode():
                raise ValueError("it has changed since it was installed")
            return cls(msgspec.json.decode(card_path.read_bytes(), type=ModelCard), card_path.parent)
        except (msgspec.DecodeError, ValueError, OSError) as error:
            raise HubbubError(
                f"The model card {card_path} is damaged ({error}). "
                "Copy its folder from a backup, or install the model again."
            ) from error

    def write_card(self) -> None:
        text = msgspec.json.format(msgspec.json.encode(self.card)) + b"\n"
        self._card_path.write_bytes(text)

    def seal_card(self) -> None:
        """Store the card's checksum beside it, once: its thresholds decide results."""
        if not (seal := self._card_path.with_suffix(_SEAL_SUFFIX)).exists():
            with replacing(seal) as file:
                file.write(sha256_of(self._card_path).encode())

    def damaged_weights(self) -> list[str]:
        """The names of the files that are missing, or differ from the card."""
        return [
            name
            for name, checksum in self.card.weights.items()
            if not (self.folder / name).is_file() or sha256_of(self.folder / name) != checksum
        ]

    @property
    def _card_path(self) -> Path:
        return self.folder / f"{self.card.name}{CARD_SUFFIX}"

    @property
    def name(self) -> str:
        return self.card.name

    @cached_property
    def cache_key(self) -> str:
        """Changes with anything that changes the stored outputs, and not with the name or the prose."""
        card = self.card
        identity = (
            card.runtime,
            card.front_end,
            card.classes,
            sorted(card.weights.values()),
            card.detector,
            card.correction,
        )
        return f"{card.task}-{hashlib.sha256(msgspec.json.encode(identity)).hexdigest()[:16]}"


@dataclass(frozen=True)
class ModelSet:
    chaos: Model
    tags: Model
    events: Model

    @property
    def models(self) -> tuple[Model, Model, Model]:
        return self.chaos, self.tags, self.events

    @property
    def names(self) -> dict[str, str]:
        return {model.card.task: model.name for model in self.models}

    @cached_property
    def key(self) -> str:
        """Changes with anything that changes a result."""
        chaos, tags = self.chaos.card, self.tags.card
        rules: tuple[object, ...] = (tags.thresholds, chaos.corrects_steady_noise)
        if tags.tv_context or chaos.quiet_follows_floor:  # stored results of other models keep their key
            rules += (tags.tv_context, chaos.quiet_follows_floor)
        return repr(([model.cache_key for model in self.models], rules))
