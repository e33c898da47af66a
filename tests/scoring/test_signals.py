import librosa
import numpy as np
import pytest
import scipy.signal

from core.audio.chunk import Chunk
from core.scoring.detector import NOISE_FLATNESS
from core.scoring.signals import FLOOR_DBFS, noise_features, signal_table
from tests.recordings import sound


def measure(samples, rate_hz=16_000):
    return signal_table(Chunk.from_samples(samples, rate_hz))


@pytest.mark.parametrize("rate_hz", [8_000, 16_000, 44_100])
def test_a_half_scale_sine_has_its_textbook_levels(rate_hz):
    table = measure(0.5 * np.sin(2 * np.pi * 250 * np.arange(7 * rate_hz) / rate_hz), rate_hz)
    assert table["level_dbfs"].to_list() == pytest.approx([-9.031, -9.031], abs=0.005)
    assert table["peak_dbfs"].to_list() == pytest.approx([-6.021, -6.021], abs=0.005)


def test_digital_silence_is_finite_and_told_from_a_quiet_room():
    room = np.random.default_rng(0).normal(0, 10 ** (-70 / 20), 80_000)
    table = measure(np.concatenate([np.zeros(80_000), room]))
    assert table["level_dbfs"].to_list() == pytest.approx([FLOOR_DBFS, -70], abs=0.05)
    assert table["digital_silence"].to_list() == [True, False]


def test_clipped_share_counts_samples_at_full_scale():
    samples = np.zeros(80_000)
    samples[:4_000], samples[4_000:8_000] = 1, -1
    assert measure(samples)["clipped_share"].item() == pytest.approx(0.1)


def test_frame_rms_equals_librosas_at_the_papers_rate():
    samples = sound(8, 22_050)
    for row, segment in zip(
        measure(samples, 22_050).rows(named=True), np.split(samples, [110_250]), strict=True
    ):
        frames = librosa.feature.rms(y=segment - segment.mean(), frame_length=512, hop_length=256)
        assert (row["rms_mean"], row["rms_max"]) == pytest.approx((frames.mean(), frames.max()), rel=1e-4)


def test_noise_features_equal_librosas_at_the_papers_rate():
    samples = sound(5, 22_050)
    samples -= np.median(samples)
    flatness, crossings = noise_features(samples, 22_050)
    expected = librosa.feature.spectral_flatness(y=samples, n_fft=512, hop_length=256).min()
    assert flatness == pytest.approx(expected, rel=0.02)
    assert crossings == librosa.zero_crossings(samples, pad=False).sum()


@pytest.mark.parametrize("rate_hz", [8_000, 16_000, 22_050, 44_100])
def test_brown_noise_is_flat_and_an_engines_hum_is_not_at_any_rate(rate_hz):
    time_s = np.arange(5 * rate_hz) / rate_hz
    hum = sum(np.sin(2 * np.pi * 90 * harmonic * time_s) / 10 / harmonic for harmonic in range(1, 6))
    for seed in range(5):
        white = np.random.default_rng(seed).standard_normal(len(time_s))
        brown = scipy.signal.lfilter([1], [1, -np.exp(-2 * np.pi * 50 / rate_hz)], white)
        assert noise_features(np.float32(0.02 * brown / brown.std()), rate_hz)[0] > NOISE_FLATNESS
        assert noise_features(np.float32(hum + white / 10_000), rate_hz)[0] < NOISE_FLATNESS


def test_an_offset_changes_no_noise_feature():
    samples = sound(5) / 50
    assert noise_features(samples + 0.01, 16_000) == pytest.approx(noise_features(samples, 16_000), rel=0.01)


def test_clipping_is_judged_with_the_offset_in_place():
    wave = (0.6 * np.sin(2 * np.pi * 250 * np.arange(80_000) / 16_000) + 0.5).clip(-1, 1)
    assert measure(wave)["clipped_share"].item() == pytest.approx(np.mean(wave >= 0.99))
    assert measure((3 * wave - 1.4).clip(-1, 1))["peak_dbfs"].item() == 0
