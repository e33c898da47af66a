import tracemalloc

import numpy as np
import pytest
from msgspec import structs
from polars.testing import assert_frame_equal

from core.audio.chunk import Chunk
from core.audio.probe import probe
from core.models.card import Model
from core.models.registry import Registry
from core.scoring import pipeline
from core.scoring.cache import AudioScores
from core.scoring.outputs import Output, outputs_of
from core.scoring.pipeline import local_scorer
from tests.recordings import sound, write_audio, write_recording


@pytest.fixture
def models(tmp_path):
    return Registry(tmp_path).model_set().models


def scored(path, folder, models, chunk_s=20, threads=2, progress=lambda share: None):
    scores = AudioScores(folder)
    with local_scorer(threads, chunk_s) as scorer:
        scorer.score(probe(path), scores, models, progress)
    return [scores.read(output.key) for output in outputs_of(models)]


@pytest.fixture
def scored_onsets(monkeypatch):
    onsets, real = [], pipeline.score_chunk

    def counting(chunk, outputs):
        onsets.append(chunk.onset_s)
        return real(chunk, outputs)

    monkeypatch.setattr(pipeline, "score_chunk", counting)
    return onsets


@pytest.mark.parametrize(("name", "rate_hz"), [("a.wav", 16_000), ("a.flac", 22_050), ("a.ogg", 44_100)])
def test_block_size_never_changes_a_result(tmp_path, models, name, rate_hz):
    path = write_audio(tmp_path / name, sound(47.3, rate_hz), rate_hz)
    whole = scored(path, tmp_path / "whole", models, 600, threads=1)
    for chunk_s in 20, 40:
        for expected, table in zip(
            whole, scored(path, tmp_path / str(chunk_s), models, chunk_s), strict=True
        ):
            assert_frame_equal(table, expected, abs_tol=1e-4)


@pytest.mark.parametrize("frames", [1, 63_999, 64_001, 80_000, 320_000, 320_001])
def test_windows_tile_the_file_to_its_last_sample(tmp_path, models, frames):
    path = write_audio(tmp_path / "a.wav", sound(21)[:frames])
    for table, window_s in zip(scored(path, tmp_path / "s", models), (5, 5, 4, 5), strict=True):
        assert table["onset_s"].to_list() == list(np.arange(0, frames / 16_000, window_s))
        assert table["offset_s"].to_list() == pytest.approx([*table["onset_s"][1:], frames / 16_000])


def test_asking_again_scores_nothing(tmp_path, models, scored_onsets):
    path = write_recording(tmp_path / "a.wav", 45)
    scored(path, tmp_path / "s", models)
    scored(path, tmp_path / "s", models)
    assert sorted(scored_onsets) == [0, 20, 40]


def test_a_slow_model_gets_short_chunks(tmp_path, models, scored_onsets):
    slow = Model(structs.replace(models[0].card, cpu_seconds_per_hour=1500), models[0].folder)
    scored(write_recording(tmp_path / "a.wav", 90), tmp_path / "s", [slow], chunk_s=600)
    assert sorted(scored_onsets) == [0, 40, 80]


@pytest.mark.parametrize("name", ["a.wav", "a.ogg"])
def test_a_stopped_run_resumes_within_the_file(tmp_path, models, scored_onsets, name):
    path = write_recording(tmp_path / name, 100)

    def stop_after_two_chunks(share):
        if share > 0.3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        scored(path, tmp_path / "s", models, progress=stop_after_two_chunks)
    scored_onsets.clear()
    resumed = scored(path, tmp_path / "s", models)
    assert sorted(scored_onsets) == [40, 60, 80]
    for table, expected in zip(resumed, scored(path, tmp_path / "fresh", models), strict=True):
        assert_frame_equal(table, expected)


def test_undecodable_audio_has_no_rows():
    chunk = Chunk(600, 16_000, np.pad(sound(20), 16_000), gaps=((606.0, 616.0),))
    assert Output().table(chunk)["onset_s"].to_list() == [600, 615]


@pytest.mark.slow
def test_memory_does_not_grow_with_length(tmp_path, models):
    def peak_bytes(duration_s):
        path = write_recording(tmp_path / f"{duration_s}.wav", duration_s)
        tracemalloc.start()
        scored(path, tmp_path / str(duration_s), models, threads=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(20)  # loads the models
    assert peak_bytes(1000) < 1.3 * peak_bytes(100)
