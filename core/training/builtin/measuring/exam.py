"""The held-out sounds that the cards' figures come from. Every model set meets the very same ones."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from core.data.vocabulary import Task
from core.models.card import Figure, Model, ModelSet
from core.simulation.corpus import Split
from core.training.builtin.material import Material
from core.training.builtin.measuring import accuracy
from core.training.builtin.measuring.television import LivingRoom
from core.training.builtin.trials import Trial, draw_trial, single_sounds

TEST_SCENES = 3000
SPLITS: dict[str, Split] = {"new sources": "set aside", "new groups": "test"}
METHODS = {"new sources": accuracy.NEW_SOURCES, "new groups": accuracy.NEW_GROUPS}

Figures = list[list[tuple[Task, Figure]]]  # for each model set

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Exam:
    material: Material
    model_sets: Sequence[ModelSet]

    def parts(self) -> list[Callable[[], Figures]]:
        """None depends on another. A corpus with no collection set aside has no new sources."""
        names = [name for name, split in SPLITS.items() if self.material.sounds(split)]
        singles, tvs = ([partial(part, name) for name in names] for part in (self._singles, self._television))
        return [*singles, self._homes, self._voices, *tvs, self._hard_cases, self._detector]

    def trial(self, name: str) -> Trial:
        sounds, rooms = self.material.sounds(SPLITS[name]), self.material.rooms("test")
        return single_sounds(self.material.stages.rng(name), sounds, rooms, TEST_SCENES)

    def each(self, measure: Callable[[ModelSet], accuracy.Measured]) -> Figures:
        return [list(measure(models)) for models in self.model_sets]

    def _singles(self, name: str) -> Figures:
        trial = self.trial(name)
        return self.each(lambda models: accuracy.on_trial(models, trial, name, METHODS[name]))

    def _homes(self) -> Figures:
        scenes = draw_trial(self.material.composer("test", "homes"), TEST_SCENES)
        return self.each(lambda models: accuracy.in_homes(models, scenes))

    def _voices(self) -> Figures:
        sounds = [sound for split in SPLITS.values() for sound in self.material.sounds(split)]
        return self.each(lambda models: accuracy.voices(models, sounds))

    def _television(self, name: str) -> Figures:
        material, split = self.material, SPLITS[name]
        sounds, places = material.sounds(split), (material.rooms(split), material.loudspeakers(split))
        broadcasts, voices = ([sound for sound in sounds if sound.kind == kind] for kind in ("tv", "speech"))

        def measure(models: ModelSet) -> accuracy.Measured:
            if broadcasts:
                room = LivingRoom(material.stages.rng(f"{split} living room"), broadcasts, voices, *places)
                yield from accuracy.television(models.tags, room, name)

        return self.each(measure)

    def _hard_cases(self) -> Figures:
        return self.each(lambda models: accuracy.hard_cases(models, self.material.composer("test", "cases")))

    def _detector(self) -> Figures:
        return self.each(lambda models: accuracy.detector(models, self.material.composer("test", "day")))


def write_figures(models: ModelSet, parts: Iterable[Figures]) -> None:
    """Each part has the figures of these models, and then those of generation 1."""
    figures: dict[Task, list[Figure]] = defaultdict(list)
    for new, old in parts:
        for (task, figure), (_, before) in zip(new, old, strict=True):
            log.info(f"{task}: {figure.name}: {figure.value:g} (generation 1: {before.value:g})")
            figures[task].append(replace(figure, method=f"{figure.method} Generation 1: {before.value:g}."))
    for model in models.models:
        Model(replace(model.card, accuracy=tuple(figures[model.card.task])), model.folder).write_card()
