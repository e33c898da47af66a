import subprocess
import sys

import numpy as np
import pytest

from core.audio.chunk import Chunk
from core.data.tasks import TASKS
from core.data.vocabulary import TAGS
from core.models.builtin.runner import Linear, embeddings, probabilities, weight_files
from core.models.registry import BUILTIN_FOLDER, BUILTIN_GENERATIONS, Registry
from core.models.runtime import load_runner


@pytest.fixture(params=BUILTIN_GENERATIONS)
def models(tmp_path, request):
    return Registry(tmp_path).model_set(request.param)


def changing_noise(seconds, rate_hz=16_000):
    rng = np.random.default_rng(0)
    loudness = np.repeat(10 ** rng.uniform(-3, -1, seconds * 4), rate_hz // 4)
    return (rng.standard_normal(len(loudness)) * loudness).astype(np.float32)


def test_a_window_depends_on_its_own_audio_alone(models):
    samples = changing_noise(43)
    for model in models.models:
        run, size = load_runner(model), TASKS[model.card.task].window_s * 16_000
        alone = [run(Chunk.from_samples(samples[i : i + size], 16_000)) for i in range(0, len(samples), size)]
        np.testing.assert_allclose(run(Chunk.from_samples(samples, 16_000)), np.vstack(alone), atol=1e-5)


@pytest.mark.parametrize("rate_hz", [8000, 16_000, 44_100])
@pytest.mark.parametrize("length", [1, 300, 20 * 44_100, 20 * 44_100 + 1])
def test_every_window_gets_probabilities(models, rate_hz, length):
    chunk = Chunk.from_samples(np.resize(changing_noise(2), length), rate_hz)
    for model in models.models:
        scores = load_runner(model)(chunk)
        assert scores.shape == (chunk.window_count(TASKS[model.card.task].window_s), len(model.card.classes))
        assert scores.dtype == np.float32
        assert ((scores >= 0) & (scores <= 1)).all()
    np.testing.assert_allclose(load_runner(models.chaos)(chunk).sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("seconds", [1 / 16_000, 0.4, 10])
@pytest.mark.parametrize("noise_dbfs", [-np.inf, -60])
def test_silence_and_faint_hiss_are_level_0_however_short(models, seconds, noise_dbfs):
    hiss = np.random.default_rng(0).standard_normal(round(seconds * 16_000)) * 10 ** (noise_dbfs / 20)
    chunk = Chunk.from_samples(hiss, 16_000)
    assert (load_runner(models.chaos)(chunk).argmax(axis=1) == 0).all()
    assert (load_runner(models.tags)(chunk).argmax(axis=1) == TAGS.index("white_noise")).all()


def test_scores_are_a_linear_layer_on_the_embeddings(models):
    chunk = Chunk.from_samples(changing_noise(10), 16_000)
    for model in models.models:
        weight, bias = Linear.read(model.folder / weight_files(model).linear)
        expected = probabilities(embeddings(model, chunk) @ weight.T + bias, model.card.task)
        np.testing.assert_allclose(load_runner(model)(chunk), expected, atol=1e-5)


def test_scoring_imports_nothing_heavy(tmp_path):
    script = """
import sys, pathlib, numpy
from core.audio.chunk import Chunk
from core.models.registry import Registry
from core.models.runtime import load_runner
for model in Registry(pathlib.Path(sys.argv[1])).model_set().models:
    load_runner(model)(Chunk.from_samples(numpy.zeros(100), 44_100))
print(sorted({"torch", "librosa", "scipy", "sklearn", "onnx"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == "[]"


def test_the_weights_are_small_and_the_cards_complete(models):
    assert sum(path.stat().st_size for path in BUILTIN_FOLDER.glob("generation-*/*")) < 15e6
    assert set(models.tags.card.thresholds) == set(TAGS)
    detector = models.events.card.detector
    named = {*detector.floors, *detector.high_chaos, *detector.cry, *detector.babble, *detector.vehicle}
    assert named <= set(models.events.card.classes)
    for model in models.models:
        assert "non-commercial" in model.card.licence
        assert any("Not validated on infant-worn" in limit for limit in model.card.limits)
