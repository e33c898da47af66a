"""The shipped weights, on speakers, recordings and rooms that they were not trained on."""

import numpy as np
import pytest
import soundfile

from core.audio.chunk import Chunk
from core.data.vocabulary import TAGS
from core.models.registry import Registry
from core.models.runtime import load_runner
from core.simulation.composer import Composer
from core.simulation.corpus import list_clips, measured_loudspeakers, measured_rooms
from core.simulation.made import complete_bank
from core.simulation.signals import gain
from core.training.builtin import trials
from core.training.builtin.measuring.checks import (
    CASES,
    detector_on_a_day,
    labelled,
    share_right,
    shares_unchanged,
)
from core.training.builtin.measuring.television import LivingRoom, tagged
from core.training.builtin.trials import draw_trial, scores_of


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return Registry(tmp_path_factory.mktemp("no-models")).model_set()


@pytest.fixture(scope="module")
def sounds(test_data):
    return [clip.sound() for clip in list_clips(test_data / "corpus", ["test"])]


@pytest.fixture(scope="module")
def bank(sounds):
    return complete_bank(np.random.default_rng(0), sounds, examples=3)


@pytest.fixture
def composer(bank, test_data):
    return Composer(bank, np.random.default_rng(1), measured_rooms(test_data / "corpus", held_out=True))


def as_recorded(sounds, *kinds):
    return trials.as_recorded([sound for sound in sounds if sound.kind in kinds])


@pytest.mark.parametrize(
    ("kinds", "levels", "tag", "least"),
    [
        (["cry"], [3], "child_voice", 0.85),
        (["speech"], [1], "adult_speech", 0.9),
        (["child_speech"], [2], "child_voice", 0.7),  # some of these children pass for adults
        (["calm_music", "pop_music", "intense_music"], [1, 2, 3], "music", 0.8),
    ],
)
@pytest.mark.slow
def test_real_sounds_come_out_as_such(models, sounds, kinds, levels, tag, least):
    found_levels, found_tags = labelled(models, as_recorded(sounds, *kinds))
    assert np.isin(found_levels, levels).mean() >= least
    assert (found_tags == TAGS.index(tag)).mean() >= least


@pytest.mark.slow
def test_cries_are_told_from_other_childrens_voices(models, sounds):
    card = models.events.card
    cry, speech = (
        scores_of(models.events, as_recorded(sounds, kind))[:, card.classes.index("cry")]
        >= card.detector.floors["cry"]
        for kind in ("cry", "child_speech")
    )
    assert cry.mean() >= 0.85
    assert speech.mean() <= 0.05


@pytest.mark.parametrize("gain_db", [-6, 0, 6])
def test_real_lena_room_tone_is_level_0(models, test_data, gain_db):
    paths = sorted((test_data / "published" / "chaos-examples").glob("*.wav"))
    samples = np.concatenate([soundfile.read(path, dtype="float32")[0] for path in paths])
    chunk = Chunk.from_samples(samples * gain(gain_db), 16_000)
    assert load_runner(models.chaos)(chunk).argmax(axis=1).tolist() == [0] * 6
    assert load_runner(models.tags)(chunk).argmax(axis=1).tolist() == [TAGS.index("white_noise")] * 7


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_the_kind_of_sound_decides_and_not_its_loudness(models, composer, name):
    assert min(share_right(models, composer, CASES[name], scenes=100)) >= 0.8


@pytest.mark.slow
def test_gain_codec_and_sample_rate_change_little(models, composer):
    for name, shares in shares_unchanged(models, draw_trial(composer, 200).samples).items():
        assert min(shares) >= 0.9, name


@pytest.mark.slow
def test_the_detector_finds_rare_high_chaos_and_chooses_little_else(models, composer):
    result = detector_on_a_day(models.events, composer, segments=2400)
    assert result.too_quiet >= 1 / 3
    assert result.recall >= 0.85
    assert result.chosen <= 0.1


@pytest.fixture(scope="module")
def second_corpus(test_data):
    clips = list_clips(test_data / "corpus-2", ["test"])
    return [clip.sound() for clip in clips if clip.kind in ("tv", "speech")]


def test_a_lively_mother_is_an_adult(models, second_corpus):
    mother = [sound for sound in second_corpus if sound.origin == "manybabies/infant-directed speech"]
    assert (labelled(models, trials.as_recorded(mother))[1] == TAGS.index("adult_speech")).mean() >= 0.8


def test_tv_is_told_from_live_talk(models, second_corpus, test_data):
    broadcasts, voices = (
        [sound for sound in second_corpus if sound.kind == kind] for kind in ("tv", "speech")
    )
    paths = (
        measured(test_data / "corpus-2", held_out=True)
        for measured in (measured_rooms, measured_loudspeakers)
    )
    room = LivingRoom(np.random.default_rng(0), broadcasts, voices, *paths)
    tv = tagged(models.tags, [room.tv(full_range=full_range) for full_range in (False, True, True)])
    assert tv["tagged_tv"].mean() >= 0.7
    assert tv["voice"].mean() < 0.2
    assert tagged(models.tags, [room.talk() for _ in range(6)])["tv"].mean() < 0.1
