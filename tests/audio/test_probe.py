import contextlib
import os
import sys
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from core.audio.decode import iter_chunks
from core.audio.discover import find_audio
from core.audio.probe import probe, require_unchanged
from core.errors import HubbubError
from tests.recordings import RATE_HZ, set_wav_size, sound, stamp_like_audiomoth, write_audio, write_recording


@pytest.mark.parametrize(
    ("name", "rate_hz", "channels", "frames", "start"),
    [
        ("test-44100Hz-le-1ch-4bytes-rf64.wav", 44100, 1, 4410, None),
        ("test-44100Hz-le-1ch-4bytes-early-eof.wav", 44100, 1, 236, None),
        ("test-48000Hz-2ch-64bit-float-le-wavex.wav", 48000, 2, 480, None),
        ("test-8000Hz-le-2ch-1byteu.wav", 8000, 2, 800, None),
        ("wav_ima_adpcm.wav", 16000, 1, 16272, None),
        ("wav_ms_adpcm.wav", 16000, 1, 16000, None),
        ("mp3_mpeg_layer_iii.mp3", 16000, 1, 16000, None),
        ("STE-000.wav", 48000, 2, 242624, datetime(2023, 11, 5, 17, 54, 35)),
        ("A101_3.WAV", 48000, 2, 48044, datetime(2018, 12, 31, 12, 40, 6)),
        ("metadata.wav", 32000, 1, 479022, datetime(2020, 4, 4, 10, 25, tzinfo=UTC)),
        ("audiomoth_gps.wav", 48000, 1, 95999, datetime(2024, 5, 28, 10, tzinfo=UTC)),
    ],
)
def test_public_sample_files(test_data, name, rate_hz, channels, frames, start):
    info = probe(test_data / "formats" / "wav" / name)
    assert (info.rate_hz, info.channels, info.frames, info.embedded_start) == (
        rate_hz,
        channels,
        frames,
        start,
    )
    assert sum(len(chunk.samples) for chunk in iter_chunks(info)) == frames
    assert bool(info.notes) == ("early-eof" in name)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("09:00:00 07/03/2026 (UTC-3:30)", datetime(2026, 3, 7, 9, tzinfo=timezone(-timedelta(hours=3.5)))),
        ("09:00:00 07/03/2026", datetime(2026, 3, 7, 9, tzinfo=UTC)),
        ("00:00:05 01/01/1970 (UTC)", None),
        ("99:00:00 07/03/2026 (UTC)", None),
    ],
)
def test_audiomoth_starts(tmp_path, text, start):
    stamp_like_audiomoth(path := write_recording(tmp_path / "a.wav", 1), text)
    assert probe(path).embedded_start == start


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"These are my notes.\n" * 500, "is not audio"),
        (np.random.default_rng(0).bytes(200_000), "is not audio"),
        (b"RIFF\0\0\0\0WAVEfmt ", "is not audio"),
        (b"\0\0\0\x10ftypM4A \0\0\0\0", "without playable sound"),
    ],
    ids=range(5),
)
def test_bad_files_are_refused_by_name_and_cause(tmp_path, content, cause):
    (path := tmp_path / "bad.mp3").write_bytes(content)
    with pytest.raises(HubbubError, match=rf"bad\.mp3 .*{cause}"):
        probe(path)


def test_missing_soundless_and_overlong_files_are_refused(tmp_path):
    with pytest.raises(HubbubError, match="does not exist"):
        probe(tmp_path / "gone.wav")
    with pytest.raises(HubbubError, match="no sound"):
        probe(path := write_audio(tmp_path / "a.wav", np.zeros(0), 1000, "PCM_U8"))
    os.truncate(path, 44 + 73 * 3600 * 1000)
    set_wav_size(path, 73 * 3600 * 1000)
    with pytest.raises(HubbubError, match="73 h 00 min, and the limit is 72 hours"):
        probe(path)


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\nreal.mp3\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_cannot_open_another_file(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    write_recording(tmp_path / "real.mp3", 2)
    (tmp_path / "list.m3u8").write_text(playlist)
    with pytest.raises(HubbubError, match="is not audio"):
        probe("list.m3u8")


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".m4a"])
def test_any_file_name_works(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    names = ["día 1 (ü) 録音 %d.raw", "-", "no suffix", "wrong.ogg"]
    if sys.platform == "linux":
        names += ["concat:a|b", "file:x.wav", "two\nlines", os.fsdecode(b"caf\xe9.wav")]
    path = write_recording(tmp_path / f"a{suffix}", 2)
    for name in names:
        path = path.rename(name)
        assert len(next(iter_chunks(probe(path))).samples) == 2 * RATE_HZ


@pytest.mark.parametrize("name", ["a.wav", "adpcm.wav", "a.flac", "a.mp3", "a.m4a", "a.wma", "a.ogg"])
def test_random_damage_gives_sound_or_a_message(tmp_path, name):
    path = write_audio(tmp_path / name, sound(2), subtype="IMA_ADPCM" if "adpcm" in name else None)
    healthy, random = np.fromfile(path, np.uint8), np.random.default_rng(0)
    for _ in range(40):
        data = healthy[: random.choice([len(healthy), random.integers(1, len(healthy))])].copy()
        data[random.integers(0, min(len(data), random.choice([64, 10**6])), 3)] = random.integers(0, 256, 3)
        data.tofile(path)
        with contextlib.suppress(HubbubError):
            assert all(np.isfinite(chunk.padded).all() for chunk in iter_chunks(probe(path), 20))


def test_a_usb_stick_gives_its_recordings_in_natural_order(tmp_path):
    wanted = ["A/day.WAV", "A/day_2.wav", "A/Day_10.wav", "B/REC1.WMA"]
    clutter = [
        "A/._day.WAV",
        ".Trashes/old.wav",
        "$RECYCLE.BIN/x.mp3",
        "__MACOSX/a.wav",
        "A/Thumbs.db",
        "A/day.its",
    ]
    for name in wanted + clutter:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_audio([tmp_path, tmp_path / "A"]) == [tmp_path / name for name in wanted]
    (tmp_path / "empty").mkdir()
    with pytest.raises(HubbubError, match="no audio files"):
        find_audio([tmp_path / "empty"])


@pytest.mark.parametrize("suffix", [".m4a", ".mp3"])
def test_tags_that_are_not_utf_8_do_no_harm(tmp_path, suffix):
    path = write_audio(tmp_path / f"a{suffix}", sound(3))
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xe9\xe8\xe0\xff", 1))
    assert probe(path).duration_s == pytest.approx(3, abs=0.1)


def test_a_file_that_was_replaced_or_removed_since_it_was_probed_says_so(tmp_path):
    require_unchanged(info := probe(write_audio(tmp_path / "a.wav", sound(3))))
    for change in lambda path: write_audio(path, sound(4)), lambda path: path.unlink():
        change(info.path)
        with pytest.raises(HubbubError, match="changed while it was being read"):
            require_unchanged(info)
