import subprocess
import sys

import numpy as np
import pytest
import soundfile

from core.demo.activities import ACTIVITIES
from core.demo.days import write_demo_sessions
from core.demo.sounds import SPEECH_FOLDER, demo_bank
from core.errors import HubbubError


def test_the_shipped_speech_is_small():
    assert sum(path.stat().st_size for path in SPEECH_FOLDER.iterdir()) < 3e6


@pytest.mark.slow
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
    script = "import sys, core.demo.study; print({'torch', 'librosa', 'onnx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
