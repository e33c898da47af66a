"""What to train. Nothing here is heavy to import, so pages and commands can check a request at once."""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from core.data.vocabulary import LabelTask
from core.errors import HubbubError
from core.extras import require_extra

Scheme = Literal["resampled", "mixed", "public"]
Layers = Literal["all", "last-two"]


class RecipeEntry(NamedTuple):
    title: str
    tasks: tuple[LabelTask, ...]
    code: str  # "module:class", imported when training starts
    needs: tuple[str, ...] = ()  # modules of the `train` extra
    epochs: int | None = None
    backbones: tuple[str, ...] = ()  # by name, the default first; a folder will do too
    folds: int | None = None  # where one family at a time would take too long


_LAB = "core.training.lab"
_TORCH = ("torch", "onnx")
RECIPES = {
    "quick": RecipeEntry("Quick adaptation", ("chaos", "tags"), f"{_LAB}.adaptation:QuickAdaptation"),
    "fine-tune": RecipeEntry(
        "Fine-tuning", ("chaos", "tags"), f"{_LAB}.fine_tuning:FineTuning", _TORCH, folds=5
    ),
    "rf-3f": RecipeEntry("Khante's forest on volume (RF-3f)", ("chaos",), f"{_LAB}.forest:VolumeForest"),
    "rf-53f": RecipeEntry(
        "Khante's forest on 53 features (RF-53f)", ("chaos",), f"{_LAB}.forest:AcousticForest", ("librosa",)
    ),
    "cnn": RecipeEntry("Khante's CNN", ("chaos",), f"{_LAB}.cnn:KhanteCnn", _TORCH, 100),
    "ast": RecipeEntry(
        "Khan's fine-tuned AST",
        ("tags",),
        f"{_LAB}.ast:fine_tuning",
        (*_TORCH, "transformers"),
        25,
        ("builtin", "mit"),
    ),
    "whisper": RecipeEntry(
        "A tagger on Whisper's encoder",
        ("tags",),
        f"{_LAB}.whisper:WhisperTagger",
        (*_TORCH, "transformers"),
        15,
        ("whisper-base", "whisper-tiny", "whisper-small"),
    ),
}
ADAPTATIONS = ("fine-tune", "quick")  # the best first; they start from a working model, so a few labels do


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """What is left empty takes the recipe's own value, which is the paper's where it has one."""

    task: LabelTask
    recipe: str = "quick"
    name: str = ""
    folds: int | None = None  # of whole families; default: the recipe's, or one family at a time
    ablation: bool = False
    seed: int = 0
    epochs: int | None = None
    learning_rate: float | None = None
    backbone: str = ""
    layers: Layers = "all"
    scheme: Scheme = "resampled"
    public_folder: str = ""
    generation: str = "builtin"  # of the built-in models to start from: `train` fills in the study's own

    @property
    def entry(self) -> RecipeEntry:
        return RECIPES[self.recipe]

    @property
    def epoch_count(self) -> int:
        return self.epochs or self.entry.epochs or 1

    @property
    def fold_count(self) -> int | None:
        return self.folds or self.entry.folds

    @property
    def backbone_name(self) -> str:
        return self.backbone or self.entry.backbones[0]

    @property
    def folders(self) -> list[str]:
        """Those of the server that it reads."""
        return [
            name for name in (self.backbone, self.public_folder) if name and name not in self.entry.backbones
        ]

    def check(self) -> None:
        if self.recipe not in RECIPES:
            raise HubbubError(f"There is no recipe '{self.recipe}'. Choose from: {', '.join(RECIPES)}.")
        entry = self.entry
        if self.task not in entry.tasks:
            raise HubbubError(
                f"The recipe '{self.recipe}' trains models for {entry.tasks[0]}, not {self.task}."
            )
        require_extra("train", *entry.needs)
        for_taggers = (self.backbone, self.learning_rate, self.public_folder, self.scheme != "resampled")
        if (
            (any(for_taggers) and not entry.backbones)
            or (self.epochs is not None and not entry.epochs)
            or (self.layers != "all" and self.recipe != "ast")
        ):
            raise HubbubError(
                f"The recipe '{self.recipe}' does not use all of those options. See `hubbub train --help`."
            )
        if self.folds is not None and self.folds < 2:
            raise HubbubError("Use 2 folds or more, or leave it out.")
        if self.seed < 0 or (self.epochs is not None and self.epochs < 1):
            raise HubbubError("The seed is 0 or more, and the number of epochs 1 or more.")
        if self.learning_rate is not None and not 0 < self.learning_rate <= 0.1:
            raise HubbubError("The learning rate lies between 0 and 0.1.")
        if (self.scheme != "resampled") != bool(self.public_folder):
            raise HubbubError(
                "The mixed and public schemes need a folder of public sounds, and only they use one."
            )
        if self.scheme == "public" and self.ablation:
            raise HubbubError(
                "The public scheme trains on none of your labels, so there are none to leave out."
            )

    def check_folders(self) -> None:
        for folder in self.folders:
            if not Path(folder).is_dir():
                named = (
                    f", or choose from: {', '.join(self.entry.backbones)}" if folder == self.backbone else ""
                )
                raise HubbubError(f"{folder} is not a folder. Check the path{named}.")
