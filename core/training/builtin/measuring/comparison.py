"""Trains Khante's three baselines and our networks on the very same scenes, and tests them alike."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.typing import NDArray

from core.audio.chunk import MODEL_RATE_HZ, Chunk, Samples
from core.audio.front_ends.forest_features import VOLUME_COLUMNS, acoustic_features
from core.audio.front_ends.khante_features import segment_log_mels
from core.data.tasks import LABEL_TASKS, TASKS
from core.data.vocabulary import Task
from core.simulation.composer import Composer
from core.training.builtin.batches import draw_batch
from core.training.builtin.calibration import Thresholds
from core.training.builtin.cards import write_models
from core.training.builtin.examples import example, recorded_scene, stacked
from core.training.builtin.fit import fit
from core.training.builtin.measuring.checks import labelled
from core.training.builtin.student import JointNetwork
from core.training.builtin.trials import Trial
from core.training.networks.forests import fit_forest
from core.training.networks.paper_cnn import fit_paper_cnn

SCENES = 8000
EPOCHS, BATCH = 12, 64
CNN_VALIDATION_SCENES = 300

Row = tuple[str, Task, dict[str, float]]  # model, task, macro F1 by trial

log = logging.getLogger(__name__)


def compare(composer: Composer, trials: Mapping[str, Trial], seed: int) -> Iterator[Row]:
    examples, features = [], []
    for _ in range(SCENES):
        scene, samples = recorded_scene(composer)
        examples.append(example(scene, samples))
        features.append(_features(samples))
    scenes, train = stacked(examples), _by_name(features)
    tests = {name: _by_name([_features(each) for each in trial.samples]) for name, trial in trials.items()}
    del features

    def row(model: str, task: Task, predicted: Mapping[str, NDArray[np.int64]]) -> Row:
        return model, task, {name: trial.macro_f1(task, predicted[name]) for name, trial in trials.items()}

    for task, chances in zip(LABEL_TASKS, (scenes.levels, scenes.top_tags[:, 0]), strict=True):
        labels, known = chances.argmax(axis=1), chances.any(axis=1)
        for model, columns in (("Volume forest", VOLUME_COLUMNS), ("53-feature forest", slice(None))):
            forest = fit_forest(train[task][known, columns], labels[known], seed=seed)
            yield row(
                model, task, {name: forest.predict(test[task][:, columns]) for name, test in tests.items()}
            )

    cut, log_mels = CNN_VALIDATION_SCENES, train["log_mel"]
    cnn = fit_paper_cnn(
        log_mels[cut:],
        scenes.level[cut:],
        (log_mels[:cut], scenes.level[:cut]),
        epochs=EPOCHS,
        seed=seed,
        progress=lambda epoch, accuracy: log.info(f"the paper's CNN, epoch {epoch}: accuracy {accuracy:.3f}"),
    )
    yield row(
        "The paper's CNN", "chaos", {n: cnn.probabilities(t["log_mel"]).argmax(1) for n, t in tests.items()}
    )

    torch.manual_seed(seed)
    network = fit(
        JointNetwork(), lambda step: draw_batch(examples, (), BATCH, seed, step), EPOCHS * SCENES // BATCH
    )
    with TemporaryDirectory() as folder:
        models = write_models(network, Thresholds({}, {}), Path(folder))
        ours = {name: labelled(models, trial.samples) for name, trial in trials.items()}
    for index, task in enumerate(LABEL_TASKS):
        yield row("Hubbub's networks", task, {name: labels[index] for name, labels in ours.items()})


def _features(samples: Samples) -> dict[str, NDArray[np.floating]]:
    log_mel = next(segment_log_mels(Chunk.from_samples(samples, MODEL_RATE_HZ))).astype(np.float16)
    windows = {task: samples[: TASKS[task].window_s * MODEL_RATE_HZ] for task in LABEL_TASKS}
    return {"log_mel": log_mel, **{task: acoustic_features(w, MODEL_RATE_HZ) for task, w in windows.items()}}


def _by_name(features: list[dict[str, NDArray[np.floating]]]) -> dict[str, NDArray[np.floating]]:
    return {name: np.stack([each[name] for each in features]) for name in features[0]}
