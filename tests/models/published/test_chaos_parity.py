"""The imported chaos CNN against the authors' own features, and against librosa, resampy and Keras."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile

from core.audio.chunk import Chunk
from core.audio.front_ends.khante_features import segment_log_mels
from core.models.published.chaos_import import import_chaos_cnn
from core.models.runtime import load_runner

RATES_HZ = (16_000, 22_050, 44_100, 48_000)


def read_chunk(path):
    return Chunk.from_samples(*soundfile.read(path, dtype="float32"))


@pytest.fixture(scope="module")
def oracle(tmp_path_factory, test_data, real_sounds):
    folder = tmp_path_factory.mktemp("oracle")
    for rate in RATES_HZ:
        sounds = real_sounds(rate)
        silence, muted = np.zeros(5 * rate), np.full(5 * rate, -8 / 32768)
        dropout = sounds[5 * rate : 10 * rate] * (np.arange(5 * rate) < 2 * rate)
        short_last = sounds[6 * rate : 7 * rate + 1237]
        soundfile.write(
            folder / f"{rate}.wav", np.concatenate([sounds, silence, muted, dropout, short_last]), rate
        )
    script = Path(__file__).with_name("keras_oracle.py")
    subprocess.run([sys.executable, "-B", script, test_data / "tools", folder], check=True)
    return folder


def imported(registry, folder):
    return load_runner(import_chaos_cnn(registry, folder / "model.h5", folder / "scaler.pkl"))


@pytest.mark.parametrize("piece", range(6))
def test_features_match_the_authors_examples(test_data, piece):
    examples = test_data / "published/chaos-examples"
    (features,) = segment_log_mels(read_chunk(examples / f"{piece}.wav"))
    assert np.abs(features - np.fromfile(examples / f"{piece}_mel.data").reshape(251, 96)).max() < 1e-3


@pytest.mark.slow
def test_features_and_probabilities_match_the_plain_pipeline(oracle, registry):
    run = imported(registry, oracle / "published")
    for rate in RATES_HZ:
        chunk, expected = read_chunk(oracle / f"{rate}.wav"), np.load(oracle / f"{rate}.npz")
        assert np.abs(list(segment_log_mels(chunk)) - expected["features"]).max() < 2e-3, rate
        assert np.abs(run(chunk) - expected["published"]).max() < 1e-4, rate
        # The stand-in is sure of one level, and only logs show an error in the others.
        assert np.abs(np.log(run(chunk) / expected["published"])).max() < 1e-2, rate

    chunk, expected = read_chunk(oracle / "44100.wav"), np.load(oracle / "44100.npz")["unusual"]
    unusual = import_chaos_cnn(
        registry, oracle / "unusual/model.h5", oracle / "unusual/scaler.pkl", "unusual"
    )
    assert np.abs(load_runner(unusual)(chunk) - expected).max() < 1e-4

    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(scores, run(chunk)) for scores in pool.map(run, [chunk] * 3))


@pytest.mark.parametrize("rate_hz", [8_000, 11_025, 16_001, 44_100, 48_000, 192_000])
def test_a_segment_depends_on_its_own_audio_alone_down_to_one_sample(rate_hz):
    samples = np.random.default_rng(rate_hz).normal(0, 0.1, 10 * rate_hz + 1).astype(np.float32)
    together = list(segment_log_mels(Chunk.from_samples(samples, rate_hz)))
    apart = [
        next(segment_log_mels(Chunk.from_samples(samples[n * 5 * rate_hz :], rate_hz))) for n in range(3)
    ]
    assert np.isfinite(together).all()
    np.testing.assert_array_equal(together, apart)
