import librosa
import numpy as np
import pytest

from core.audio.front_ends.log_mel import FLOOR_DB, log_mel_patches


def test_a_patch_matches_librosa():
    second = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)
    second -= second.mean()
    power = librosa.feature.melspectrogram(
        y=second, sr=16_000, n_fft=512, hop_length=245, center=False,
        n_mels=64, fmin=20, fmax=7600, htk=True, norm=None,
    )  # fmt: skip
    expected = 10 * np.log10(power.T * 2 / (512**2 * 0.375))  # 0.375 is a Hann window's mean square
    np.testing.assert_allclose(log_mel_patches(second)[0], expected, atol=0.01)


def test_the_bands_of_a_sine_add_up_to_its_level():
    sine = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(16_000, dtype=np.float32) / 16_000)
    power = 10 ** (log_mel_patches(sine)[0] / 10)
    assert 10 * np.log10(power.sum(axis=1).mean()) == pytest.approx(-23.01, abs=0.05)


@pytest.mark.parametrize(("length", "patches"), [(1, 1), (16_000, 1), (16_001, 2), (40_000, 3)])
def test_a_constant_offset_is_silence_at_any_length(length, patches):
    result = log_mel_patches(np.full(length, 0.25, np.float32))
    assert result.shape == (patches, 64, 64)
    np.testing.assert_allclose(result, FLOOR_DB, atol=0.01)
