"""Installs Khante et al.'s chaos CNN from its Keras file and its pickled scaler."""

from pathlib import Path

from core.audio.front_ends.khante_features import FRONT_END
from core.data.vocabulary import LEVEL_COLUMNS
from core.extras import require_extra
from core.models.card import Figure, Model, ModelCard
from core.models.install import install
from core.models.published import pinned
from core.models.published.chaos_runner import GRAPH_FILE, RUNTIME
from core.models.published.scaler import read_scaler
from core.models.registry import Registry
from core.progress import StepProgress, no_steps

LICENCE = "MIT (Daily Activity Lab, 2023)"
CITATION = (
    "Khante, Thomaz and de Barbaro (2023). Auditory chaos classification in real-world environments. "
    "Frontiers in Digital Health."
)
_REPORTED = "reported by the authors on their own recordings, leaving one family out"


def import_chaos_cnn(
    registry: Registry,
    weights: Path,
    scaler: Path,
    name: str = "chaos-cnn",
    *,
    replace: bool = False,
    progress: StepProgress = no_steps,
) -> Model:
    require_extra("published", "h5py", "onnx")
    from core.models.published.graph import Graph
    from core.models.published.keras_network import PATCH_SHAPE, add_keras_network

    pinned.require_files(weights, scaler)

    def write(folder: Path) -> ModelCard:
        shape = ("patches", *PATCH_SHAPE)
        # A wrong network is refused before minutes go into reading the scaler.
        add_keras_network(Graph("log_mels", shape), "log_mels", weights)
        mean, scale = read_scaler(scaler, progress)
        graph = Graph("log_mels", shape)
        scaled = graph.add("Div", graph.add("Sub", graph.input, mean), scale)
        graph.save(folder / GRAPH_FILE, probabilities=add_keras_network(graph, scaled, weights))
        return _card(name, pinned.CHAOS_WEIGHTS.matches(weights))

    return install(registry, name, write, replace=replace)


def _card(name: str, is_published: bool) -> ModelCard:
    trained_on = "Infant-worn LENA recordings from 22 families, labelled by the authors' research assistants."
    limits = (
        "The published model was validated mostly on infants under 6.5 months, in English-speaking homes.",
        "It takes loud sleep machines for medium or high chaos and has no check for digital silence. "
        "chaos_level corrects both; model_level keeps its own answer.",
        "The infant's own crying counts as high chaos.",
    )
    reported = (
        Figure("Macro F1, all labelled audio", 0.701, _REPORTED),
        Figure("Macro F1, unfiltered audio", 0.539, _REPORTED),
    )
    other_file = "These weights are not the authors' published file, so the paper's figures do not apply."
    return ModelCard(
        name=name,
        title="Khante's chaos CNN" if is_published else "Chaos CNN of Khante's design, other weights",
        task="chaos",
        runtime=RUNTIME,
        front_end=FRONT_END,
        classes=LEVEL_COLUMNS,
        weights={},
        training_data=trained_on if is_published else "Unknown: imported from a local file.",
        licence=LICENCE if is_published else "Unknown",
        citation=CITATION,
        accuracy=reported if is_published else (),
        limits=limits if is_published else (other_file, *limits),
        corrects_steady_noise=True,
    )
