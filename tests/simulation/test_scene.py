import numpy as np
import pytest

from core.data.vocabulary import TAGS
from core.simulation.rubric import KINDS, chaos_level
from core.simulation.scene import Scene, Source
from core.simulation.signals import at_level, count


def source(kind, level_dbfs, onset_s=0, offset_s=5):
    samples = np.zeros(count(5), np.float32)
    samples[count(onset_s) : count(offset_s)] = np.random.default_rng(0).normal(
        size=count(offset_s - onset_s)
    )
    return Source(kind, at_level(samples, level_dbfs))


def truth(*sources, onset_s=0, offset_s=5):
    return Scene((source("room_tone", -60), *sources)).truth(onset_s, offset_s)


@pytest.mark.parametrize(
    ("heard", "level"),
    [
        ([], 0),
        ([("breathing", -55)], 0),
        ([("sleep_machine", -10)], 1),
        ([("speech", -12)], 1),
        ([("child_scream", -48)], 3),
        ([("tv", -35)], 2),
        ([("tv", -15)], 3),
        ([("speech", -20), ("vacuum", -30)], 2),
        ([("tv", -30), ("vacuum", -30), ("child_speech", -30)], 3),
        ([("child_speech", -30)] * 3, 2),
    ],
)
def test_levels_follow_khantes_table(heard, level):
    assert chaos_level(heard) == level


def test_every_tag_has_a_kind():
    assert {kind.tag for kind in KINDS.values()} == {*TAGS, None}


def test_a_quiet_room_is_level_0_and_white_noise():
    assert truth()[:2] == (0, "white_noise")


def test_a_short_cry_outranks_a_louder_sleep_machine_only_where_it_sounds():
    sources = source("sleep_machine", -25), source("cry", -28, 4, 5)
    assert truth(*sources)[:2] == (3, "child_voice")
    assert truth(*sources, offset_s=4)[:2] == (1, "white_noise")


def test_a_masked_sound_does_not_count():
    assert truth(source("vacuum", -20), source("cry", -45)) == (2, "appliance", {"vacuum"})


def test_medium_sounds_are_cacophony_only_at_the_same_time():
    kinds = "child_speech", "dishes", "doorbell"
    assert truth(*(source(kind, -30, 1, 2) for kind in kinds)).level == 3
    assert truth(*(source(kind, -30, i, i + 1) for i, kind in enumerate(kinds))).level == 2
