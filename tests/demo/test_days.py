import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import soundfile

from core.audio.chunk import Chunk
from core.data.vocabulary import TAGS
from core.demo.days import write_demo_sessions
from core.demo.routines import ACTIVITIES, VISITS
from core.demo.sounds import SPEECH_FOLDER, demo_bank
from core.errors import HubbubError
from core.models.registry import Registry
from core.models.runtime import load_runner


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return next(write_demo_sessions(tmp_path_factory.mktemp("demo")))


def label_at(intervals, time_s):
    return next((label for onset_s, offset_s, label in intervals if onset_s <= time_s < offset_s), None)


def test_the_study_has_the_promised_size():
    assert max(visit.minutes for visit in VISITS) >= 600
    assert sum(visit.minutes for visit in VISITS) <= 1200
    assert sorted(Counter(visit.family.name for visit in VISITS).values()) == [3, 3, 3, 4]
    assert sum(path.stat().st_size for path in SPEECH_FOLDER.iterdir()) < 3e6


def test_every_routine_names_known_activities():
    for visit in VISITS:
        entries = f"{visit.family.routine}, {visit.changes}".strip(", ").split(", ")
        assert {name for entry in entries for name in entry.split()[1].split("+")} <= set(ACTIVITIES)


def test_the_first_session_is_short_labelled_and_marked(first):
    assert soundfile.info(first.path).duration == pytest.approx(1800, abs=0.1)
    assert list(first.path.parent.iterdir()) == [first.path]
    assert "simulated" in first.path.name
    assert first.notes.startswith("Simulated")
    assert (first.chaos_labels[0].onset_s, first.chaos_labels[-1].offset_s) == (0, 1800)


def test_the_builtin_models_recognise_the_demo(first, tmp_path):
    models = Registry(tmp_path).model_set()
    chunk = Chunk.from_samples(soundfile.read(first.path, 1800 * 16_000, dtype="float32")[0], 16_000)
    levels, tags = (load_runner(model)(chunk).argmax(axis=1) for model in (models.chaos, models.tags))
    assert (
        np.mean([str(level) == label_at(first.chaos_labels, 5 * i) for i, level in enumerate(levels)]) > 0.7
    )
    assert np.mean([TAGS[tag] == label_at(first.tag_labels, 4 * i) for i, tag in enumerate(tags)]) > 0.7


def test_given_clips_replace_their_kind_only(tmp_path):
    (tmp_path / "Running water").mkdir()
    hiss = np.random.default_rng(0).normal(0, 0.1, (44_100, 2))
    soundfile.write(tmp_path / "Running water" / "tap.flac", hiss, 44_100)
    bank = demo_bank(np.random.default_rng(0), tmp_path)
    assert [(s.group, len(s.samples)) for s in bank.by_kind["running_water"]] == [("tap.flac", 16_000)]
    assert {layer.kind for layers in ACTIVITIES.values() for layer in layers} <= set(bank.by_kind)


@pytest.mark.parametrize("name", ["unsorted", "missing"])
def test_a_folder_without_usable_sounds_is_named(tmp_path, name):
    (tmp_path / "unsorted").mkdir()
    soundfile.write(tmp_path / "unsorted" / "clip.wav", np.zeros(100), 16_000)
    with pytest.raises(HubbubError, match=r"has no sounds for the demo.*cry"):
        next(write_demo_sessions(tmp_path / "out", tmp_path / name))


def test_the_demo_needs_no_training_libraries():
    script = "import sys, core.demo.days; print({'torch', 'librosa', 'onnx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.slow
def test_the_whole_study_from_corpus_clips_fits_in_a_gigabyte(test_data, tmp_path):
    sessions = list(write_demo_sessions(tmp_path, test_data / "corpus"))
    assert [round(soundfile.info(s.path).duration / 60) for s in sessions] == [v.minutes for v in VISITS]
    assert sum(session.path.stat().st_size for session in sessions) < 1e9
    assert max(len(session.sleep) for session in sessions) == 4
