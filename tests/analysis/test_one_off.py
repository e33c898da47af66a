import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hubbub
from core.analysis import one_off
from core.analysis.score_folders import score_folders
from core.data.records import SpanKind
from core.progress import no_progress
from tests.owner import library_of
from tests.recordings import sound, write_audio, write_recording
from tests.serving import run_hubbub

SEGMENT_COLUMNS = (
    "onset_s offset_s chaos_level model_level p0 p1 p2 p3 level_dbfs peak_dbfs candidate infant_cry"
)
TAG_COLUMNS = "onset_s offset_s tag child_voice adult_speech tv percussive white_noise music appliance"


def test_the_command_writes_the_promised_files_and_goes_on_after_bad_ones(tmp_path):
    write_recording(tmp_path / "in" / "one" / "day.wav", 12)
    write_recording(tmp_path / "in" / "two" / "day.flac", 7, seed=1)
    (tmp_path / "in" / "empty.wav").touch()
    (tmp_path / "in" / "text.mp3").write_text("not audio")
    write_audio(tmp_path / "in" / "all-nan.wav", np.full(160_000, np.nan), subtype="FLOAT")

    finished = run_hubbub("score", tmp_path / "in", tmp_path / "absent.wav", "--out", tmp_path / "out")

    assert finished.returncode == 1
    assert all(name in finished.stderr for name in ("empty.wav", "text.mp3", "absent.wav", "4 of 6 files"))
    assert "all-nan.wav holds no audio that can be decoded" in finished.stderr
    assert "Traceback" not in finished.stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["day", "day-2"]
    segments, tags = (pl.read_csv(tmp_path / "out" / "day" / name) for name in ("segments.csv", "tags.csv"))
    assert segments.columns[:12] == SEGMENT_COLUMNS.split()
    assert tags.columns == TAG_COLUMNS.split()
    assert (segments["offset_s"].to_list(), tags["offset_s"].to_list()) == ([5, 10, 12], [4, 8, 12])
    probabilities = segments.select("p0", "p1", "p2", "p3").to_numpy()
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert probabilities.argmax(axis=1).tolist() == segments["model_level"].to_list()
    assert [tags.columns[3 + top] for top in tags[:, 3:].to_numpy().argmax(axis=1)] == tags["tag"].to_list()
    summary = json.loads((tmp_path / "out" / "day" / "summary.json").read_text())
    assert (summary["duration_s"], summary["model_set"]) == (12, "builtin-2")
    assert sum(summary["minutes_by_chaos_level"].values()) == pytest.approx(0.2, abs=0.002)


@pytest.mark.parametrize("step", ["probe", "sha256_of"])
def test_an_unexpected_error_costs_only_its_own_file(tmp_path, monkeypatch, step):
    paths = [write_recording(tmp_path / f"{name}.wav", seed=seed) for seed, name in enumerate("abc")]
    healthy = getattr(one_off, step)
    monkeypatch.setattr(one_off, step, lambda path: len(None) if path == paths[0] else healthy(path))

    job = one_off.OneOff(paths, "builtin", None, None, None, None)
    failure, *written = job.write_all(tmp_path / "out", lambda _: None)

    assert "a.wav was not scored: something unexpected went wrong (TypeError" in str(failure)
    assert [(one.folder / "segments.csv").exists() for one in written] == [True, True]


def test_colliding_stems_get_distinct_folders(tmp_path):
    names = [
        "a/day.wav",
        "b/DAY.wav",
        "day-2.wav",
        "c/day.mp3",
        "...",
        "...wav",
        "\u00e9.wav",
        "e\u0301.wav",
        "day..wav",
    ]
    found = [folder.name for folder in score_folders([Path(name) for name in names], tmp_path)]
    assert found == ["day", "DAY-3", "day-2", "day-4", "_", "...wav", "\u00e9", "e\u0301-2", "day.-2"]


def test_a_later_run_replaces_only_the_same_files_scores(tmp_path):
    def folder_of(path):
        [written] = one_off.OneOff([path], "builtin", None, None, None, None).write_all(out, no_progress)
        return written.folder.name

    out = tmp_path / "out"
    first, second = (write_recording(tmp_path / f"{seed}/day.wav", 5, seed) for seed in range(2))
    assert [folder_of(path) for path in (first, second, second, first)] == ["day", "day-2", "day-2", "day"]
    assert folder_of(write_recording(first, 10)) == "day"
    assert len(pl.read_csv(out / "day/segments.csv")) == 2
    assert folder_of(second.rename(tmp_path / "day.wav")) == "day-2"
    assert folder_of(write_recording(tmp_path / "DAY.wav", 5, seed=3)) == "DAY-3"

    (out / "mine").mkdir()
    (out / "mine/tags.csv").write_text("my own")
    assert folder_of(write_recording(tmp_path / "mine.wav", 5)) == "mine-2"


def test_a_failed_write_leaves_the_old_tables_whole(tmp_path):
    old, new = (hubbub.score(write_recording(tmp_path / "a.wav", seconds)) for seconds in (5, 10))
    old.write(out := tmp_path / "out")
    before = {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(pl.exceptions.ComputeError):
        hubbub.Scored(new.segments, pl.DataFrame({"nested": [[1]]}), new.summary).write(out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_very_loud_is_judged_against_the_whole_recording(tmp_path):
    hum = np.sin(2 * np.pi * 120 * np.arange(1280 * 16_000, dtype=np.float64) / 16_000).astype(np.float32)
    gain = np.full(1280, 0.002, np.float32)
    gain[100] = 0.05  # 25 times its own ten minutes, but no louder than what follows
    gain[640:] = 0.05
    gain[1000] = 0.5
    segments = hubbub.score(write_audio(tmp_path / "a.wav", hum * gain.repeat(16_000))).segments
    assert segments.filter(pl.col("candidate_reason").str.contains("very loud"))["onset_s"].to_list() == [
        1000
    ]


def test_digital_silence_is_level_zero_and_no_candidate(tmp_path):
    segments = hubbub.score(write_audio(tmp_path / "a.wav", np.zeros(160_000))).segments
    assert segments.select("chaos_level", "candidate").rows() == [(0, False)] * 2


def test_a_withdrawn_span_stays_withdrawn_outside_its_study(tmp_path, study):
    path = write_audio(tmp_path / "a.wav", sound(20))
    study.spans.mark(study.sessions.add(path, study.families.create("a", "UTC")), SpanKind.WITHDRAWN, 6, 9)
    scored = hubbub.score(path, library=library_of(study).folders.root)
    assert scored.segments["level_dbfs"].is_null().to_list() == [False, True, False, False]
    assert scored.tags["tag"].is_null().to_list() == [False, True, True, False, False]
