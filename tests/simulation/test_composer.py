import numpy as np
import pytest
from scipy.signal import welch

from core.simulation.acoustics import recorded, with_overtones
from core.simulation.composer import Composer
from core.simulation.made import SYNTHESISERS, synthesised
from core.simulation.rubric import KINDS
from core.simulation.signals import equalised
from core.simulation.sounds import Sound, SoundBank


@pytest.fixture(scope="module")
def bank():
    return SoundBank(synthesised(np.random.default_rng(0), SYNTHESISERS, 1))


def share_above_4_khz(samples):
    hz, power = welch(samples, 16_000)
    return power[hz > 4500].sum() / power.sum()


def test_a_seed_gives_the_same_sound_scenes(bank):
    assert set(SYNTHESISERS) <= set(KINDS)
    first, second = (Composer(bank, np.random.default_rng(1)) for _ in range(2))
    for _ in range(40):
        one, other = (recorded(each.rng, each.scene().mix()) for each in (first, second))
        np.testing.assert_array_equal(one, other)
        assert one.shape == (80_000,)
        assert np.abs(one).max() < 2


def test_loudness_does_not_give_the_level_away(bank):
    composer = Composer(bank, np.random.default_rng(2))
    scenes = [composer.scene({"single": 1}) for _ in range(300)]
    levels = [scene.truth(0, 5).level for scene in scenes]
    assert abs(np.corrcoef(levels, [scene.sources[1].level_dbfs for scene in scenes])[0, 1]) < 0.2


@pytest.mark.slow
def test_a_narrow_band_does_not_give_a_cry_away(bank):
    rng = np.random.default_rng(3)
    narrow = equalised(SYNTHESISERS["cry"](rng), (3700, 4000), (0, -90))
    assert share_above_4_khz(narrow) < 1e-7
    assert share_above_4_khz(with_overtones(rng, narrow)) > 1e-5
    composer = Composer(bank, rng)
    assert sum(share_above_4_khz(composer.source("rattle", -30).samples) < 1e-4 for _ in range(100)) >= 3


def test_a_recording_cut_into_many_clips_is_drawn_no_more_often():
    tone = np.sin(np.arange(1600, dtype=np.float32))
    bank = SoundBank(Sound.of("cry", "one origin", group, tone) for group in ["long"] * 9 + ["short"])
    rng = np.random.default_rng(0)
    assert np.mean([bank.draw(rng, "cry").group == "short" for _ in range(1000)]) == pytest.approx(
        0.5, abs=0.05
    )
