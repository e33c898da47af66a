import pickle

import numpy as np
import pytest
import scipy.signal

import hubbub
from core.audio.clips import read_clip
from core.audio.decode import iter_chunks
from core.audio.probe import probe
from tests.recordings import sound, write_audio


def decode(path, chunk_s=600):
    return np.concatenate(
        [chunk.samples for chunk in iter_chunks(pickle.loads(pickle.dumps(probe(path))), chunk_s)]
    )


def join(folder, suffix, forms, piece_s=8):
    """The joined file and its pieces. A form is a rate and a number of channels."""
    pieces = [
        write_audio(
            folder / f"{seed}{suffix}", np.tile(sound(piece_s, rate_hz, seed), (channels, 1)).T, rate_hz
        )
        for seed, (rate_hz, channels) in enumerate(forms)
    ]
    (joined := folder / f"joined{suffix}").write_bytes(b"".join(piece.read_bytes() for piece in pieces))
    return joined, pieces


@pytest.mark.parametrize("forms", [[(16_000, 1), (48_000, 2), (16_000, 1)], [(48_000, 1), (24_000, 1)] * 2])
@pytest.mark.parametrize("suffix", [".mp3", ".ogg", ".opus", ".aac", ".wma"])
def test_each_piece_of_a_joined_file_is_heard_whole_and_in_its_place(tmp_path, suffix, forms):
    joined, pieces = join(tmp_path, suffix, forms)
    info, samples = probe(joined), decode(joined)
    rate_hz, slack_s = info.rate_hz, {".wma": 0.07 * len(forms), ".opus": 0.03}.get(suffix, 0.001)

    onset_s = 0
    for piece in pieces:
        alone = scipy.signal.resample_poly(decode(piece), rate_hz, probe(piece).rate_hz)
        second = alone[6 * rate_hz : 7 * rate_hz]
        at = scipy.signal.correlate(samples, second, "valid").argmax()
        assert at / rate_hz == pytest.approx(onset_s + 6, abs=slack_s)
        np.testing.assert_allclose(samples[at : at + rate_hz], second, atol=0.02)
        clip = read_clip(joined, at / rate_hz, at / rate_hz + 1)[0]
        assert clip.std() == pytest.approx(second.std(), rel=0.25 if suffix == ".wma" else 0.01)
        onset_s += len(alone) / rate_hz
    assert (info.duration_s, len(samples) / rate_hz) == pytest.approx((onset_s, onset_s), abs=slack_s + 0.05)
    assert info.notes == (
        f"The file is {len(forms)} recordings joined end to end, and is read as if there were no pause.",
    )
    np.testing.assert_array_equal(decode(joined, chunk_s=20), samples)


def test_a_joined_mp3_is_scored_to_its_end_and_damage_in_a_piece_keeps_its_time(tmp_path):
    joined, pieces = join(tmp_path, ".mp3", [(44_100, 1), (16_000, 1)], piece_s=30)
    data, size = bytearray(joined.read_bytes()), pieces[1].stat().st_size
    data[-size * 2 // 3 : -size // 3] = bytes(len(data[-size * 2 // 3 : -size // 3]))
    joined.write_bytes(data)

    segments = hubbub.score(joined).segments

    assert segments["onset_s"].to_list() == [0, 5, 10, 15, 20, 25, 30, 35, 50, 55]
    assert segments["level_dbfs"][-1] == pytest.approx(
        hubbub.score(pieces[1]).segments["level_dbfs"][-1], abs=0.1
    )


@pytest.mark.parametrize("channels", [1, 2])
def test_garbage_in_an_m4a_is_never_heard_and_spoils_nothing_after_it(tmp_path, channels):
    rate_hz = 44_100
    path = write_audio(tmp_path / "a.m4a", np.tile(sound(12, rate_hz), (channels, 1)).T, rate_hz)
    data, healthy = path.read_bytes(), decode(path)
    first, last = len(data) // 5, len(data) * 3 // 5
    for seed in range(25):
        garbled = tmp_path / f"{seed}.m4a"
        garbled.write_bytes(data[:first] + np.random.default_rng(seed).bytes(last - first) + data[last:])
        samples = decode(garbled)
        assert len(samples) == len(healthy)
        assert samples[8 * rate_hz :].std() == pytest.approx(healthy[8 * rate_hz :].std(), rel=0.001)
        assert abs(samples).max() <= abs(healthy).max() + 0.01
