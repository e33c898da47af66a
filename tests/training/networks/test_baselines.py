import librosa
import numpy as np
import pytest
import torch

from core.audio.front_ends.forest_features import acoustic_features, volume_features
from core.training.networks.forests import fit_forest
from core.training.networks.paper_cnn import PaperCnn, fit_paper_cnn


def test_features_match_librosa_called_plainly():
    samples = np.random.default_rng(0).normal(0, 0.1, 5 * 22_050).astype(np.float32)
    samples -= samples.mean()
    rms = librosa.feature.rms(y=samples, frame_length=512, hop_length=256)
    mfcc = librosa.feature.mfcc(y=samples, n_mfcc=20, n_fft=512, hop_length=256)
    features = acoustic_features(samples, 22_050)
    assert features.shape == (53,)
    np.testing.assert_allclose(
        volume_features(samples, 22_050), [rms.mean(), rms.std(), abs(samples).max()], 1e-4
    )
    np.testing.assert_array_equal(features[:3], volume_features(samples, 22_050))
    np.testing.assert_allclose(features[3:23], mfcc.mean(axis=1), atol=1e-3)


@pytest.mark.parametrize("length", [1, 80_000])
def test_silence_of_any_length_has_finite_features(length):
    assert np.isfinite(acoustic_features(np.zeros(length, np.float32), 16_000)).all()


def test_the_volume_forest_learns_loudness():
    rng, levels = np.random.default_rng(0), np.arange(40) % 4
    features = [
        volume_features(rng.normal(0, 10.0 ** (level - 4), 8000).astype("f4"), 16_000) for level in levels
    ]
    assert fit_forest(features[:20], levels[:20], trees=10).score(features[20:], levels[20:]) == 1


@pytest.mark.slow
def test_the_cnn_has_the_papers_size_and_learns():
    assert sum(parameter.numel() for parameter in PaperCnn().parameters()) == 530_198
    torch.set_num_threads(1)
    levels = np.arange(24) % 2
    log_mels = np.random.default_rng(0).normal(size=(24, 251, 96)).astype(np.float32)
    log_mels[levels == 1, :, :48] += 3
    log_mels[levels == 0, :, 48:] += 3
    network = fit_paper_cnn(log_mels[8:], levels[8:], (log_mels[4:8], levels[4:8]), epochs=16)
    scores = network.probabilities(log_mels[:4])
    np.testing.assert_allclose(scores.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(scores.argmax(axis=1), levels[:4])
