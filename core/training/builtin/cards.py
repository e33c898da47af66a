"""Writes the built-in models: their weights, and cards that say how far to trust them."""

from pathlib import Path

from core.audio.front_ends.log_mel import FRONT_END
from core.data.vocabulary import LEVEL_COLUMNS, TAGS
from core.models.builtin.runner import WeightFiles
from core.models.card import DetectorSettings, Model, ModelCard, ModelSet, TvContext
from core.simulation.rubric import EVENTS, KINDS, UPROAR
from core.training.builtin.calibration import Thresholds
from core.training.builtin.student import JointNetwork
from core.training.weights import save_classifier

GENERATION = 2
TITLES = {"chaos": "Hubbub chaos CNN", "tags": "Hubbub compact AST", "events": "Hubbub sound events"}
CLASSES = {"chaos": LEVEL_COLUMNS, "tags": TAGS, "events": EVENTS}
HEADS = {"chaos": "segment-head.onnx", "tags": "tag-head.onnx", "events": "segment-head.onnx"}
# The trunk that all three share is counted once, with chaos.
CPU_SECONDS_PER_HOUR = {"chaos": 1.1, "tags": 0.1, "events": 0.01}
# Any one high-chaos class chooses a segment, so their false alarms add up. Set on a validation day.
HIGH_CHAOS_FLOOR = 0.6
TV_CONTEXT = TvContext(window_s=60, from_score=0.4, voice_from_score=0.65)

TRAINING_DATA = (
    "Simulated homes, labelled by a rule after Khante et al.'s Table 1 and by teacher models, not by people. "
    "They mix synthesised sounds with public collections, among them ESC-50 (Piczak), Kitchen20 (Moreaux "
    "et al.), Donate-a-cry (Veres), BabbleCor (Cychosz et al.), ManyBabies 1, speechocean762 (Zhang et al.), "
    "LibriSpeech (Panayotov et al.), RAVDESS (Livingstone and Russo), UrbanSound8K (Salamon et al.), "
    "AudioSet (Gemmeke et al.), GTZAN (Tzanetakis and Cook) and Emotify (Aljanaki et al.); docs/models.md "
    "credits them all. Training went on from generation 1. The trunk also learnt to imitate layers of "
    "OpenAI's Whisper-base encoder; no weight of Whisper's is in it."
)
LICENCE = (
    "For non-commercial use, as is some training data: ESC-50 and UrbanSound8K (CC BY-NC 3.0), RAVDESS and "
    "Emotify (CC BY-NC-SA). Several collections state no licence, and some hold excerpts of commercial "
    "music, film and TV. docs/models.md lists each one."
)
LIMITS = (
    "Not validated on infant-worn audio. The figures come from public clips and simulated homes; expect less "
    "at home.",
    "No TV recorded in a real room was in the data: real broadcasts were played in simulated rooms.",
    "The real child speech is read aloud by children aged 6 to 9. Talk at 3 to 5 is made by shifting pitch.",
    "A TV that plays only music is often taken for music.",
    "Quiet and steady noise differ mainly in level. A sleep machine under -44 dBFS may count as quiet, and a "
    "recorder whose own noise is over -47 dBFS never does.",
)
OWN_LIMITS = {
    "chaos": ("It leans towards High so as to find it, and overstates High's minutes on a calm day.",),
    "tags": (
        "Dogs count as percussive, and singing and drums as music. Traffic, birds and other animals have no "
        "class and get the nearest.",
        "While a TV is on, a voice that is no louder than it is often missed.",
    ),
    "events": ("Cries were learnt mostly from young infants. Soft fussing does not count as a cry.",),
}


def write_models(network: JointNetwork, thresholds: Thresholds, folder: Path) -> ModelSet:
    folder.mkdir(parents=True, exist_ok=True)
    models = []
    for task, classifier in network.classifiers().items():
        name = f"builtin-{GENERATION}-{task}"
        card = ModelCard(
            name=name,
            title=f"{TITLES[task]}, generation {GENERATION}",
            task=task,
            runtime="builtin",
            front_end=FRONT_END,
            classes=CLASSES[task],
            weights=save_classifier(
                classifier, folder, WeightFiles("trunk.onnx", HEADS[task], f"{name}.npz")
            ),
            training_data=TRAINING_DATA,
            licence=LICENCE,
            limits=LIMITS + OWN_LIMITS[task],
            thresholds=thresholds.tags if task == "tags" else {},
            detector=_detector(thresholds.events) if task == "events" else None,
            quiet_follows_floor=task == "chaos",
            tv_context=TV_CONTEXT if task == "tags" else None,
            cpu_seconds_per_hour=CPU_SECONDS_PER_HOUR[task],
        )
        models.append(Model(card, folder))
        models[-1].write_card()
    return ModelSet(*models)


def _detector(floors: dict[str, float]) -> DetectorSettings:
    high_chaos = (*(name for name, kind in KINDS.items() if kind.level == 3), UPROAR)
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
