import csv
from itertools import islice

import numpy as np
import pytest
import torch
from transformers import WhisperConfig, WhisperModel

from core.models.card import Model
from core.simulation.composer import Composer
from core.simulation.corpus import list_clips
from core.simulation.made import synthesised
from core.simulation.sounds import SoundBank
from core.training.builtin import recipe
from core.training.builtin.__main__ import main
from core.training.builtin.batches import BATCH, SceneStream
from core.training.builtin.calibration import ORDINARY_DAY, calibrate, day_weights
from core.training.builtin.examples import example, recorded_scene, stacked
from core.training.builtin.fit import JointNetwork, fit
from core.training.builtin.measuring import accuracy, comparison
from core.training.builtin.training_scenes import true_to_kind


@pytest.fixture(scope="module")
def random_whisper(tmp_path_factory):
    folder, sizes = (
        tmp_path_factory.mktemp("whisper"),
        dict.fromkeys(("encoder_ffn_dim", "decoder_ffn_dim", "d_model"), 72),
    )
    WhisperModel(
        WhisperConfig(encoder_layers=4, decoder_layers=1, vocab_size=4, pad_token_id=0, **sizes)
    ).save_pretrained(folder)
    return folder


def test_each_lesson_belongs_to_the_scene_in_its_row(random_whisper):
    rng = np.random.default_rng(0)
    composer = Composer(SoundBank(synthesised(rng, ["room_tone", "sleep_machine", "cry", "dishes"], 1)), rng)
    lesson_of, repeats = {}, 0
    for batch in islice(SceneStream(composer, str(random_whisper), 10), 6):
        assert len(batch.scenes.patches) == BATCH
        for patches, lesson in zip(batch.scenes.patches, batch.lessons, strict=False):
            repeats += patches.tobytes() in lesson_of
            assert lesson_of.setdefault(patches.tobytes(), lesson.tobytes()) == lesson.tobytes()
    assert repeats > 20
    assert len(set(lesson_of.values())) == len(lesson_of)


def test_training_drops_machines_that_are_really_doors(test_data):
    clips = [c for c in list_clips(test_data / "corpus", ["validation"]) if c.kind in ("hum", "knock")]
    kept = {sound.origin for sound in true_to_kind([clip.sound() for clip in clips])}
    assert {clip.origin for clip in clips} - kept == {"kitchen20/fridge"}


def test_a_few_steps_learn_and_calibration_sets_the_days_shares(random_whisper):
    rng = np.random.default_rng(0)
    composer = Composer(
        SoundBank(synthesised(rng, ["room_tone", "sleep_machine", "hum", "cry", "dishes"], 1)), rng
    )
    torch.manual_seed(0)
    losses = []
    network = fit(
        JointNetwork(),
        SceneStream(composer, str(random_whisper), 20),
        20,
        lambda step, loss, _: losses.append(loss),
    )
    assert np.mean(losses[-4:]) < 0.9 * np.mean(losses[:4])

    scenes = stacked([example(*recorded_scene(composer)) for _ in range(100)])
    calibrate(network, scenes)
    scores = network.classifiers()["chaos"](torch.from_numpy(scenes.patches).float()).softmax(dim=1)
    np.testing.assert_allclose(day_weights(scenes.level) @ scores.detach().numpy(), ORDINARY_DAY, atol=0.01)


@pytest.fixture
def small_recipe(test_data, tmp_path, monkeypatch, random_whisper):
    """A corpus of one clip per kind, split and collection, and a recipe to match."""
    for module, sizes in {
        recipe: {"STAGE_STEPS": (5, 5), "MADE_EXAMPLES": 1, "HELD_OUT_EXAMPLES": 1},
        accuracy: {"CASE_SCENES": 5, "DAY_SEGMENTS": 150},
        comparison: {"SCENES": 100, "EPOCHS": 1, "CNN_VALIDATION_SCENES": 10},
    }.items():
        for name, size in sizes.items():
            monkeypatch.setattr(module, name, size)
    monkeypatch.setattr(recipe, "CALIBRATION_SCENES", 100)
    monkeypatch.setattr(recipe, "TEST_SCENES", 100)
    monkeypatch.setattr(recipe, "TEACHER", str(random_whisper))
    source, clips = test_data / "corpus", list_clips(test_data / "corpus")
    kept = {(clip.kind, clip.split, clip.source): clip for clip in clips}.values()
    with (tmp_path / "clips.csv").open("w", newline="") as table:
        rows = [(source / clip.path, clip.source, clip.label, clip.group) for clip in kept]
        csv.writer(table).writerows([("path", "source", "source_label", "group"), *rows])
    return tmp_path


@pytest.mark.slow
def test_the_same_seed_rebuilds_the_same_models(small_recipe):
    cards = []
    for name in ("first", "second"):
        main(small_recipe, small_recipe / name, small_recipe / f"{name}-work")
        cards.append([Model.read(path).card for path in sorted((small_recipe / name).glob("*.card.json"))])
    assert cards[0] == cards[1]
    assert [bool(card.accuracy) for card in cards[0]] == [True] * 3


@pytest.mark.slow
def test_the_comparison_reports_every_model(small_recipe, capsys):
    main(small_recipe, work=small_recipe / "work", baselines=True)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 7
    assert all("new groups 0." in line and "new sources 0." in line for line in lines)
