"""Writes the built-in models: their weights, and cards that say how far to trust them."""

from collections.abc import Mapping
from pathlib import Path

from core.audio.log_mel import FRONT_END
from core.models.builtin.runner import WeightFiles
from core.models.card import DetectorSettings, Figure, Model, ModelCard, ModelSet
from core.models.registry import MODEL_SETS
from core.simulation.rubric import EVENTS, KINDS, UPROAR
from core.training.builtin.calibration import Thresholds
from core.training.builtin.fit import JointNetwork
from core.training.weights import save_classifier
from core.vocabulary import LEVEL_COLUMNS, TAGS, Task

TITLES = {"chaos": "Hubbub chaos CNN", "tags": "Hubbub compact AST", "events": "Hubbub sound events"}
CLASSES = {"chaos": LEVEL_COLUMNS, "tags": TAGS, "events": EVENTS}
HEADS = {"chaos": "segment-head.onnx", "tags": "tag-head.onnx", "events": "segment-head.onnx"}
# The trunk that all three share is counted once, with chaos.
CPU_SECONDS_PER_HOUR = {"chaos": 1.05, "tags": 0.1, "events": 0.01}
# Any one high-chaos class chooses a segment, so their false alarms add up. Set on a validation day.
HIGH_CHAOS_FLOOR = 0.6

TRAINING_DATA = (
    "Simulated homes, labelled by a rule after Khante et al.'s Table 1 and not by people. They mix "
    "synthesised sounds with public audio: ESC-50 (Piczak), Kitchen20 (Moreaux et al.), "
    "Donate-a-cry (Veres), speechocean762 (Zhang et al.), GTZAN (Tzanetakis and Cook), "
    "LibriSpeech (Panayotov et al.), RAVDESS "
    "(Livingstone and Russo), UrbanSound8K (Salamon et al.), Moodist, Speech Commands noises (Warden), baby "
    "laughter from giulbia/baby_cry_detection, and room responses from Chrome's Web Audio samples. The "
    "trunk also learnt to imitate layers of OpenAI's Whisper-base encoder; no weight of Whisper's is in it."
)
LICENCE = (
    "For non-commercial use, as is some training data: ESC-50 and UrbanSound8K (CC BY-NC 3.0) and RAVDESS "
    "(CC BY-NC-SA 4.0). The rest: LibriSpeech (CC BY 4.0), Donate-a-cry (ODbL 1.0), Kitchen20 and the room "
    "responses (Apache-2.0), Moodist (Pixabay licence or CC0), speechocean762 (free for any purpose). The "
    "copies of GTZAN, the Speech Commands noises and the baby laughter state no licence."
)
LIMITS = (
    "Not validated on infant-worn audio. Every figure comes from simulated scenes; expect less at home.",
    "TV, infant babble, children's screams and sleep machines are simulated: no real one was in the data.",
    "The real child speech is read aloud by children aged 6 to 9. Younger voices are made by shifting pitch.",
    "No real child-directed speech was in the data. A lively parent may be taken for a child.",
    "A TV that plays only speech or only music is often taken for that speech or music.",
    "Quiet and steady noise differ mainly in level, at about -50 dBFS. A recorder whose own noise is louder "
    "than that never scores as quiet.",
)
OWN_LIMITS = {
    "chaos": ("Probabilities assume a day of 20% None, 40% Low, 30% Medium and 10% High.",),
    "tags": (
        "Dogs count as percussive. Traffic, birds and other animals have no class and get the nearest.",
    ),
    "events": (
        "Cries were learnt mostly from phone recordings of young infants. Soft fussing may be missed.",
    ),
}


def write_models(
    network: JointNetwork, thresholds: Thresholds, figures: Mapping[Task, list[Figure]], folder: Path
) -> ModelSet:
    folder.mkdir(parents=True, exist_ok=True)
    models = []
    for task, classifier in network.classifiers().items():
        name = MODEL_SETS["builtin"][task]
        card = ModelCard(
            name=name,
            title=TITLES[task],
            task=task,
            runtime="builtin",
            front_end=FRONT_END,
            classes=CLASSES[task],
            weights=save_classifier(
                classifier, folder, WeightFiles("trunk.onnx", HEADS[task], f"{name}.npz")
            ),
            training_data=TRAINING_DATA,
            licence=LICENCE,
            accuracy=tuple(figures.get(task, ())),
            limits=LIMITS + OWN_LIMITS[task],
            thresholds=thresholds.tags if task == "tags" else {},
            detector=_detector(thresholds.events) if task == "events" else None,
            cpu_seconds_per_hour=CPU_SECONDS_PER_HOUR[task],
        )
        models.append(Model(card, folder))
        models[-1].write_card()
    return ModelSet(*models)


def _detector(floors: dict[str, float]) -> DetectorSettings:
    high_chaos = (*(name for name, kind in KINDS.items() if kind.level == 3), "dog", "traffic", UPROAR)
    raised = {name: max(floors.get(name, 0), HIGH_CHAOS_FLOOR) for name in high_chaos if name != "cry"}
    return DetectorSettings(
        top_k=10,
        floor=0.5,
        floors=floors | raised,
        high_chaos=high_chaos,
        cry=("cry",),
        babble=("babble", "baby_laugh"),
        vehicle=("traffic",),
    )
