import numpy as np
import pytest
from scipy.signal import periodogram

from core.simulation.signals import equalised
from core.simulation.voices import Manner, median_pitch_hz, revoiced


def vowel():
    """Two seconds at 200 Hz, with one resonance at 1200 Hz."""
    pulses = (np.arange(32_000) % 80 == 0).astype(np.float32)
    return equalised(pulses, (50, 200, 800, 1200, 1800, 8000), (-60, -12, -12, 0, -25, -50))


@pytest.mark.parametrize(("pitch_hz", "resonance", "duration"), [(300, 1, 1), (200, 1.33, 1), (150, 1, 1.5)])
def test_pitch_resonance_and_duration_change_independently(pitch_hz, resonance, duration):
    manner = Manner((pitch_hz, pitch_hz), (resonance, resonance), (duration, duration), (0, 0))
    result = revoiced(np.random.default_rng(0), vowel(), manner)
    hz, power = periodogram(result, 16_000)
    harmonics = [power[abs(hz - number * pitch_hz) < 40].sum() for number in range(1, 20)]
    assert sum(harmonics) > 0.8 * power.sum()
    assert (1 + np.argmax(harmonics)) * pitch_hz == pytest.approx(1200 * resonance, rel=0.05)
    assert median_pitch_hz(result) == pytest.approx(pitch_hz, rel=0.03)
    assert len(result) == pytest.approx(32_000 * duration, rel=0.02)
