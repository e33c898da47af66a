"""Google's YAMNet as the high-chaos detector's event model.

yamnet_classes.csv has a row per output, in order. Its groups are model-labelled, following the rules and
examples of Khante et al.; their own list was not published.
"""

import csv
import math
import shutil
import threading
from pathlib import Path
from typing import Any

import numpy as np

from core.audio.chunk import MODEL_RATE_HZ, Chunk, Samples
from core.data.vocabulary import SEGMENT_S
from core.errors import HubbubError
from core.extras import require_extra
from core.models.card import DetectorSettings, Figure, Model, ModelCard
from core.models.install import install
from core.models.published import pinned
from core.models.registry import Registry
from core.models.runtime import Runner, Scores

LICENCE = "Apache-2.0 (Google)"
PATCH_SAMPLES, PATCH_HOP = 15_600, 7_680
HARMLESS_OFFSET = 0.001  # hardly reaches its lowest band, so such audio gets exactly Google's scores
TOP_K, SCORE_FLOOR = 10, 0.0001  # Khante et al., section 4.1.3


def class_table() -> list[dict[str, str]]:
    with Path(__file__).with_name("yamnet_classes.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def load(model: Model) -> Runner:
    require_extra("published", "ai_edge_litert")
    from ai_edge_litert.interpreter import Interpreter

    weights = (model.folder / pinned.YAMNET_WEIGHTS.name).read_bytes()
    names = [row["name"] for row in class_table()]
    columns = [names.index(name) for name in model.card.classes]
    per_thread = threading.local()

    def run(chunk: Chunk) -> Scores:
        if not hasattr(per_thread, "interpreter"):
            per_thread.interpreter = Interpreter(model_content=weights, num_threads=1)
            per_thread.interpreter.allocate_tensors()
        segments = chunk.centred_windows(SEGMENT_S, MODEL_RATE_HZ, HARMLESS_OFFSET)
        return np.stack([_clip_scores(per_thread.interpreter, segment)[columns] for segment in segments])

    return run


def _clip_scores(interpreter: Any, clip: Samples) -> Scores:
    """The mean over half-overlapping patches, the last completed with zeros."""
    source, result = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]
    count = 1 + max(0, math.ceil((len(clip) - PATCH_SAMPLES) / PATCH_HOP))
    padded = np.pad(clip, (0, PATCH_SAMPLES + (count - 1) * PATCH_HOP - len(clip)))
    rows = []
    for start in range(0, count * PATCH_HOP, PATCH_HOP):
        interpreter.set_tensor(source, padded[start : start + PATCH_SAMPLES])
        interpreter.invoke()
        rows.append(interpreter.get_tensor(result)[0])
    return np.mean(rows, axis=0)


def import_yamnet(registry: Registry, weights: Path, name: str = "yamnet", *, replace: bool = False) -> Model:
    pinned.require_files(weights)
    if not pinned.YAMNET_WEIGHTS.matches(weights):
        raise HubbubError(
            f"{weights.name} is damaged, cut short or not Google's YAMNet: its checksum differs. "
            f"Give the .tflite file from {pinned.YAMNET_WEIGHTS.urls[0]}"
        )

    def write(folder: Path) -> ModelCard:
        shutil.copyfile(weights, folder / pinned.YAMNET_WEIGHTS.name)
        return _card(name)

    return install(registry, name, write, replace=replace)


def _card(name: str) -> ModelCard:
    kept = [row for row in class_table() if not row["group"].startswith("left_out")]

    def names(column: str, value: str) -> tuple[str, ...]:
        return tuple(row["name"] for row in kept if row[column] == value)

    reported = "reported by Khante et al. for their own grouping of YAMNet's classes, on 12.9 h of recordings"
    return ModelCard(
        name=name,
        title="YAMNet",
        task="events",
        runtime="yamnet",
        front_end="yamnet-patches-1",
        classes=tuple(row["name"] for row in kept),
        weights={},
        training_data="AudioSet: 10 s clips from YouTube, labelled for Google.",
        licence=LICENCE,
        citation="Plakal and Ellis (2019). YAMNet. TensorFlow Model Garden, research/audioset/yamnet.",
        accuracy=(Figure("Detector recall", 0.653, reported), Figure("Detector precision", 0.267, reported)),
        limits=(
            "The grouping of classes is Hubbub's own and model-labelled, so its candidates will differ from "
            "the paper's.",
            "This is Google's 8-bit file. Scores come in steps of 1/256 and vary a little by processor.",
            "It confuses crying with babbling, and sleep machines with vehicles; the detector prunes both.",
        ),
        detector=DetectorSettings(
            top_k=TOP_K,
            floor=SCORE_FLOOR,
            high_chaos=names("group", "high_chaos"),
            cry=names("rule", "cry"),
            babble=names("rule", "babble"),
            vehicle=names("rule", "vehicle"),
        ),
    )
