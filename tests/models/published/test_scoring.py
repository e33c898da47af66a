"""The imported models through the real command and the pipeline."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import soundfile

from core.analysis.one_off import score
from core.audio.chunk import Chunk
from core.data.vocabulary import LEVEL_COLUMNS, TAGS
from core.models.published.ast_import import import_ast
from core.models.published.chaos_import import import_chaos_cnn
from core.models.published.yamnet import import_yamnet
from core.models.runtime import load_runner
from core.scoring.detector import heard_classes
from tests.models.published.stand_ins import chaos_layers, write_ast_files, write_chaos_files
from tests.serving import environment, run_hubbub


def written(path, *pieces, rate_hz=16_000):
    soundfile.write(path, np.concatenate(pieces), rate_hz)
    return path


def test_score_works_with_each_model_alone_and_with_all_three(registry, tmp_path, test_data, real_sounds):
    library, (weights, scaler) = registry.folder.parent, write_chaos_files(tmp_path)
    files = ("--weights", weights, "--scaler", scaler, "--name", "chaos-cnn")
    assert run_hubbub("models", "import", "chaos-cnn", *files, "--library", library).returncode == 0
    import_ast(registry, write_ast_files(tmp_path / "ast", test_data))
    import_yamnet(registry, test_data / "published/yamnet.tflite")
    sounds = real_sounds(22_050)[:-30_000]
    audio = written(tmp_path / "day.wav", sounds, rate_hz=22_050)

    result = run_hubbub("score", audio, "--out", tmp_path, "--models", "published", "--library", library)
    assert result.returncode == 0, result.stderr
    assert json.loads((tmp_path / "day/summary.json").read_text())["model_set"] == "published"
    segments, tags = (pl.read_csv(tmp_path / "day" / name) for name in ("segments.csv", "tags.csv"))
    models, chunk = registry.model_set("published"), Chunk.from_samples(sounds, 22_050)
    np.testing.assert_allclose(segments.select(LEVEL_COLUMNS), load_runner(models.chaos)(chunk), atol=1e-5)
    np.testing.assert_allclose(tags.select(TAGS), load_runner(models.tags)(chunk), atol=1e-5)
    assert segments["infant_cry"].to_list() == [False, False, False, True]
    assert "Baby cry" in segments["candidate_reason"][3]

    builtin = registry.model_set().names
    for option, model in zip(("chaos_model", "tag_model", "event_model"), models.models, strict=True):
        alone = score(audio, library=library, **{option: model.name})
        assert alone.summary["models"] == builtin | {model.card.task: model.name}
        assert (len(alone.segments), len(alone.tags)) == (4, 5)

    without_extras = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv[3:]));"
        "from core.analysis.one_off import score;"
        "score(sys.argv[1], chaos_model='chaos-cnn', tag_model='ast', library=sys.argv[2])"
    )
    extras = ("onnx", "h5py", "safetensors", "ai_edge_litert", "torch", "tensorflow", "librosa", "resampy")
    other = written(tmp_path / "other.wav", sounds[:50_000])
    subprocess.run(
        [sys.executable, "-c", without_extras, other, library, *extras], check=True, env=environment()
    )


@pytest.mark.parametrize(
    ("level", "heard", "corrected"),
    [(3, "White noise", 1), (2, "Silence", 1), (0, "White noise", 0), (3, "Vacuum cleaner", 3)],
)
def test_steady_noise_and_silence_only_ever_lower_the_level(
    registry, tmp_path, test_data, level, heard, corrected
):
    import_chaos_cnn(registry, *write_chaos_files(tmp_path, chaos_layers(level)))
    import_ast(registry, write_ast_files(tmp_path / "ast", test_data, always=heard))
    audio = written(tmp_path / "nap.wav", np.random.default_rng(0).normal(0, 0.1, 80_000), np.zeros(80_000))
    segments = score(audio, chaos_model="chaos-cnn", tag_model="ast", library=registry.folder.parent).segments
    assert segments["model_level"].to_list() == [level, level]
    assert segments["chaos_level"].to_list() == [corrected, 0]


def test_a_cry_in_one_overlapping_tag_window_keeps_the_level(registry, tmp_path, real_sounds):
    import_chaos_cnn(registry, *write_chaos_files(tmp_path, chaos_layers(3)))
    machine = np.random.default_rng(0).normal(0, 0.02, 20 * 16_000)
    machine[8 * 16_000 : 12 * 16_000] += real_sounds(16_000)[-64_000:] * 0.8
    audio = written(tmp_path / "nap.wav", machine)
    segments = score(audio, chaos_model="chaos-cnn", library=registry.folder.parent).segments
    assert segments["chaos_level"].to_list() == [1, 3, 3, 1]


def test_yamnets_zeros_never_rank_and_ties_keep_its_class_order(registry, test_data):
    card = import_yamnet(registry, test_data / "published/yamnet.tflite").card
    smallest_step = 1 / 256 / 10  # in one patch of the ten
    scores = np.zeros((2, len(card.classes)), np.float32)
    scores[0, card.classes.index("Bark")] = smallest_step
    scores[1] = smallest_step
    scores[1, card.classes.index("Radio")] *= 2
    assert heard_classes(scores, card.classes, card.detector) == [["Bark"], ["Radio", *card.classes[:9]]]


def test_a_wrong_file_gets_one_clear_line(tmp_path):
    weights, scaler = write_chaos_files(tmp_path)
    weights.write_bytes(weights.read_bytes()[:2_000])
    result = run_hubbub("models", "import", "chaos-cnn", "--weights", weights, "--scaler", scaler)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("model.h5 is damaged, cut short")
    assert "Traceback" not in result.stderr
