"""A model is its weights plus a card that says what they do and how far to trust them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec

from core.audio.log_mel import UNCORRECTED, Correction
from core.errors import HubbubError
from core.vocabulary import Task

CARD_SUFFIX = ".card.json"


class DetectorSettings(msgspec.Struct, frozen=True, kw_only=True):
    """How the high-chaos detector reads an event model. Every name is one of the card's classes."""

    top_k: int
    floor: float  # a class counts as heard at or above this score
    floors: dict[str, float] = {}  # classes whose calibrated floor differs
    high_chaos: tuple[str, ...]
    cry: tuple[str, ...]
    babble: tuple[str, ...]
    vehicle: tuple[str, ...]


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
    correction: Correction = UNCORRECTED  # builtin runtime: for the recorder that it was adapted to
    study_id: int | None = None  # where it was trained; it is private to that study
    trained_on_audio: tuple[str, ...] = ()  # content hashes, never to be used for its evaluation
    cpu_seconds_per_hour: float | None = None  # for the expected time before a long job


@dataclass(frozen=True)
class Model:
    card: ModelCard
    folder: Path

    @classmethod
    def read(cls, card_path: Path) -> Self:
        try:
            return cls(msgspec.json.decode(card_path.read_bytes(), type=ModelCard), card_path.parent)
        except msgspec.DecodeError as error:
            raise HubbubError(
                f"{card_path} is not a model card ({error}). Delete its folder, and install it again."
            ) from error

    def write_card(self) -> None:
        text = msgspec.json.format(msgspec.json.encode(self.card)) + b"\n"
        (self.folder / f"{self.card.name}{CARD_SUFFIX}").write_bytes(text)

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
        rules = (self.tags.card.thresholds, self.chaos.card.corrects_steady_noise)
        return repr(([model.cache_key for model in self.models], rules))
