"""Finds models by name: the built-in ones, and those installed in a library."""

from dataclasses import dataclass
from pathlib import Path

from core.data.vocabulary import Task
from core.errors import HubbubError
from core.models.card import CARD_SUFFIX, Model, ModelSet

BUILTIN_FOLDER = Path(__file__).parent / "builtin"

# Oldest first. A generation never changes once it is released, since studies go on scoring with it.
BUILTIN_GENERATIONS: dict[str, dict[Task, str]] = {
    "builtin-1": {"chaos": "builtin-chaos", "tags": "builtin-tags", "events": "builtin-events"},
    "builtin-2": {"chaos": "builtin-2-chaos", "tags": "builtin-2-tags", "events": "builtin-2-events"},
}
NEWEST_BUILTIN = list(BUILTIN_GENERATIONS)[-1]
BUILTIN_MODELS = frozenset(name for names in BUILTIN_GENERATIONS.values() for name in names.values())

MODEL_SETS: dict[str, dict[Task, str]] = {  # what a new study is offered
    "builtin": BUILTIN_GENERATIONS[NEWEST_BUILTIN],
    "published": {"chaos": "chaos-cnn", "tags": "ast", "events": "yamnet"},
}
NAMED_SETS = BUILTIN_GENERATIONS | MODEL_SETS


def set_title(names: dict[str, str]) -> str:
    """The set's name where it has one, with its generation if built in. Otherwise its three models."""
    return next((title for title, known in NAMED_SETS.items() if known == names), ", ".join(names.values()))


@dataclass(frozen=True)
class Registry:
    """`folder` holds one subfolder per installed model."""

    folder: Path

    def installed(self) -> dict[str, Model]:
        """Without those whose card is damaged, which stand in the way of no other."""
        return self._read_cards()[0]

    def damaged(self) -> dict[str, str]:
        """What is wrong with each card that cannot be read, by the model's name."""
        return self._read_cards()[1]

    def _read_cards(self) -> tuple[dict[str, Model], dict[str, str]]:
        cards = [*BUILTIN_FOLDER.glob(f"generation-*/*{CARD_SUFFIX}")]
        for folder in self.folder.glob("[!.]*/"):
            cards += [*folder.glob(f"*{CARD_SUFFIX}")] or [folder / f"{folder.name}{CARD_SUFFIX}"]
        models, problems = {}, {}
        for path in sorted(cards):
            try:
                model = Model.read(path)
                models[model.name] = model
            except HubbubError as error:
                problems[path.name.removesuffix(CARD_SUFFIX)] = str(error)
        return models, problems

    def trained_on(self, content_hashes: set[str]) -> list[str]:
        models = self.installed().values()
        return [model.name for model in models if content_hashes & set(model.card.trained_on_audio)]

    def get(self, name: str, task: Task) -> Model:
        models = {known: model for known, model in self.installed().items() if model.card.task == task}
        if name not in models:
            raise HubbubError(
                self.damaged().get(name)
                or f"No {task} model named '{name}' is installed (there is: {', '.join(models)}). "
                "Get it with `hubbub models fetch` or `hubbub models import`."
            )
        return models[name]

    def model_set(
        self,
        name: str = "builtin",
        *,
        chaos: str | None = None,
        tags: str | None = None,
        events: str | None = None,
    ) -> ModelSet:
        """A named set, with any of its models replaced."""
        if name not in NAMED_SETS:
            raise HubbubError(f"There is no model set '{name}'. Choose from: {', '.join(NAMED_SETS)}.")
        names = NAMED_SETS[name]
        return ModelSet(
            self.get(chaos or names["chaos"], "chaos"),
            self.get(tags or names["tags"], "tags"),
            self.get(events or names["events"], "events"),
        )
