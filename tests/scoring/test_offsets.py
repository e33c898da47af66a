"""Many recorders add a constant to every sample. It is no sound, so it must change no result."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import hubbub
from core.audio.chunk import Chunk
from core.audio.decode import iter_chunks, read_chunk
from core.audio.front_ends.forest_features import acoustic_features
from core.audio.front_ends.kaldi_features import filter_bank
from core.audio.probe import probe
from core.checksum import sha256_of
from core.models.waveform_runner import windows
from core.scoring.derive import segment_table, tag_table
from core.scoring.signals import OFFSET_COLUMN, SIGNALS_KEY
from tests.owner import library_of
from tests.recordings import RATE_HZ, sound, write_audio

QUIET_DBFS = -62


def quiet_room(duration_s, rate_hz=RATE_HZ, seed=0):
    noise = np.random.default_rng(seed).normal(0, 10 ** (QUIET_DBFS / 20), duration_s * rate_hz)
    return noise.astype(np.float32)


def scored(path, samples, rate_hz=RATE_HZ):
    return hubbub.score(write_audio(path, samples, rate_hz, "FLOAT"))


@pytest.mark.parametrize(("rate_hz", "offset"), [(16_000, 0.01), (44_100, -0.05)])
def test_an_offset_changes_no_result(tmp_path, rate_hz, offset):
    samples = quiet_room(42, rate_hz)
    samples[11 * rate_hz : 12 * rate_hz] *= 20  # very loud, but not beside the offset
    samples[20 * rate_hz : 25 * rate_hz] = 0

    plain, shifted = (scored(tmp_path / f"{by}.wav", samples + by, rate_hz) for by in (0, offset))

    assert shifted.segments["level_dbfs"][[0, 4, 8]].to_list() == pytest.approx([-62, -120, -62], abs=0.1)
    assert "very loud" in shifted.segments["candidate_reason"][2]
    assert_frame_equal(shifted.segments, plain.segments, abs_tol=0.02)
    assert_frame_equal(shifted.tags, plain.tags, abs_tol=0.02)


def test_an_offset_makes_no_sound_where_damage_starts(tmp_path):
    samples = quiet_room(10) + 0.01
    samples[4 * RATE_HZ : 6 * RATE_HZ] = np.nan
    four_fifths_db = QUIET_DBFS + 10 * np.log10(0.8)
    levels = scored(tmp_path / "a.wav", samples).segments["level_dbfs"]
    assert levels.to_list() == pytest.approx([four_fifths_db] * 2, abs=0.1)


@pytest.mark.parametrize("offsets", [(0.01, 0.01), (0.01, -0.01), (0, 0.02)])
@pytest.mark.parametrize("second", ["the same", "its own", "dead"])
def test_offsets_change_no_mix_of_channels(tmp_path, second, offsets):
    left = quiet_room(45)
    right = {"the same": left, "its own": quiet_room(45, seed=1), "dead": 0 * left}[second]
    info = probe(write_audio(tmp_path / "a.wav", np.stack([left, right], 1) + offsets, subtype="FLOAT"))

    (whole,) = iter_chunks(info, minds_offsets=True)

    assert 20 * np.log10(whole.samples.std()) == pytest.approx(QUIET_DBFS, abs=0.1)
    middle = read_chunk(info, 20, 20, minds_offsets=True)
    np.testing.assert_array_equal(middle.samples, whole.samples[20 * RATE_HZ : 40 * RATE_HZ])


def test_channels_without_an_offset_are_mixed_as_for_listening(tmp_path):
    info = probe(write_audio(tmp_path / "a.wav", np.stack([sound(10), sound(10, seed=1)], 1)))
    np.testing.assert_array_equal(read_chunk(info, 0, minds_offsets=True).padded, read_chunk(info, 0).padded)


@pytest.mark.parametrize(
    "front_end",
    [
        lambda samples: windows(Chunk.from_samples(samples, RATE_HZ), 4),
        lambda samples: acoustic_features(samples, RATE_HZ),
        lambda samples: filter_bank(samples, 500),
    ],
    ids=["waveform", "forest", "ast"],
)
def test_an_offset_reaches_no_other_front_end(front_end):
    samples = quiet_room(5)
    np.testing.assert_allclose(front_end(samples + 0.01), front_end(samples), rtol=0.01, atol=1e-3)


def test_outputs_that_were_stored_with_other_rows_are_matched_by_time(tmp_path, study):
    path = write_audio(tmp_path / "a.wav", sound(20))
    whole = hubbub.score(path, library=library_of(study).folders.root).segments
    scores = library_of(study).scores[sha256_of(path)]
    scores.write(SIGNALS_KEY, scores.read(SIGNALS_KEY).drop(OFFSET_COLUMN)[[0, 2]])

    segments = segment_table(scores, study.models, tag_table(scores, study.models.tags))

    assert_frame_equal(
        segments.select("onset_s", "p0", "level_dbfs"), whole.select("onset_s", "p0", "level_dbfs")[[0, 2]]
    )


@pytest.mark.parametrize("name", ["a.wav", "a.caf"])  # sought, and read in sequence
def test_opposite_offsets_do_not_cancel_the_sound_that_is_scored(tmp_path, name):
    path = write_audio(tmp_path / name, quiet_room(10)[:, None] + [0.01, -0.01])
    assert hubbub.score(path).segments["level_dbfs"].to_list() == pytest.approx([QUIET_DBFS] * 2, abs=0.1)


def test_scores_that_counted_the_offset_are_kept_but_not_handed_out_as_new(tmp_path, library):
    path = write_audio(tmp_path / "a.wav", quiet_room(5) + 0.01)
    hubbub.score(path, library=library.folders.root)
    scores = library.scores[sha256_of(path)]
    scores.write(SIGNALS_KEY, scores.read(SIGNALS_KEY).drop(OFFSET_COLUMN).with_columns(level_dbfs=-40.0))

    again = hubbub.score(path, library=library.folders.root)

    assert again.segments["level_dbfs"].item() == pytest.approx(QUIET_DBFS, abs=0.1)
    assert scores.read(SIGNALS_KEY)["level_dbfs"].item() == -40
