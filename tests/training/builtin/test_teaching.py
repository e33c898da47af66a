import numpy as np
import pytest

from core.simulation.corpus import list_clips
from core.simulation.published_labels import UNLABELLED
from core.simulation.scene import Scene, Source
from core.simulation.signals import at_level, count
from core.simulation.sounds import Sound
from core.training.builtin.examples import example
from core.training.builtin.lessons import LESSON_WIDTH, lessons
from core.training.builtin.listening import Window, listen, windows_of
from core.training.builtin.teachers import NAMED, reviewed, train_teachers
from core.training.builtin.training_scenes import true_to_kind


def hiss(seconds, seed=0):
    return np.random.default_rng(seed).normal(size=count(seconds)).astype(np.float32)


def certain_of(*kinds):
    return np.eye(len(NAMED), dtype=np.float32)[[NAMED.index(kind) for kind in kinds]]


def test_training_drops_machines_that_are_really_doors(test_data):
    clips = [c for c in list_clips(test_data / "corpus", ["validation"]) if c.kind in ("hum", "knock")]
    kept = {sound.origin for sound in true_to_kind([clip.sound() for clip in clips])}
    assert {clip.origin for clip in clips} - kept == {"kitchen20/fridge"}


def test_whisper_hears_each_wave_alike_whatever_comes_with_it(random_whisper):
    waves = [hiss(1), hiss(2, 1), hiss(1, 2) * np.hanning(count(1)).astype(np.float32)]
    for wave, together in zip(waves, listen(str(random_whisper), waves), strict=True):
        (alone,) = listen(str(random_whisper), [wave * 0.1])
        assert len(together.tokens) == 4 * len(wave) / count(1)
        np.testing.assert_allclose(together.pooled, alone.pooled, atol=0.01)


def test_teachers_weed_out_loosely_labelled_clips_that_are_something_else():
    rng, heard = np.random.default_rng(0), ["cry", "hum"] * 60
    claims = [("hum", "audioset/hum"), ("cry", "donateacry/cry"), (UNLABELLED, "berklee/unlabelled")]
    claims += [(kind, f"audioset/{kind}") for kind in heard[3:]]
    sounds = [Sound.of(kind, origin, str(group), hiss(1)) for group, (kind, origin) in enumerate(claims)]
    features = np.array([[3.0 * (kind == "cry")] * 200 for kind in heard]) + rng.normal(size=(120, 200))
    windows = windows_of(sounds)
    _, opinions = train_teachers(sounds, windows, (features, features), seed=0)
    named = np.array(NAMED)[opinions.argmax(axis=1)]
    assert named[:3].tolist() == heard[:3]
    assert np.mean(named == heard) > 0.9

    weeded = reviewed(sounds, windows, certain_of(*heard))
    assert [sound.kind for sound in weeded] == [UNLABELLED, "cry", UNLABELLED, *heard[3:]]
    assert weeded[1].levels == pytest.approx((0, 0.12, 0, 0.88))


def test_a_scene_inherits_the_chance_of_each_level_being_its_highest():
    scene = Scene(
        (
            Source("speech", at_level(hiss(5), -30), (0, 0.8, 0.2, 0)),
            Source("dishes", at_level(hiss(5, 1), -30), (0, 0.5, 0.25, 0.25)),
        )
    )
    assert example(scene, scene.mix()).levels == pytest.approx([0, 0.4, 0.35, 0.25])


def test_a_lesson_lies_where_its_clip_sounds_and_takes_the_teachers_label(composer):
    sounds, windows = [Sound.of(UNLABELLED, "origin", "group", hiss(1))], [Window(0, 0, 1)] * 8
    opinions = certain_of(*["blender"] * 7, "speech")
    *machines, voice = lessons(composer, sounds, windows, np.ones((8, 4, LESSON_WIDTH)), opinions)
    for scene, answers in machines:
        loudest = (10 ** (scene.patches.astype(float) / 10)).reshape(20, -1).sum(axis=1).argmax()
        assert np.isfinite(answers[:, 0]).sum() == 4
        assert np.isfinite(answers[loudest]).all()
        assert scene.levels.tolist() == [0, 0, 0, 1]
    assert not voice.scene.levels.any()  # it may be a TV
