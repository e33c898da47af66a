"""Offsets from UTC in files and their names, and WAV files that are not what they seem."""

from pathlib import Path

import numpy as np
import pytest

from core.audio.decode import read_seconds
from core.audio.probe import probe
from core.errors import HubbubError
from core.formats.file_names import start_in_name
from tests.recordings import append_wav_chunk, sound, stamp_like_audiomoth, write_audio, write_recording


@pytest.mark.parametrize("chunk", [b"guan", b"LIST"])
@pytest.mark.parametrize(
    ("spellings", "offset"),
    [
        (
            ["-6:00", "-06:00", "-0600", "-06", "-6", " -0600", " UTC-6", " (GMT-06:00)", "−06:00", "-600"],
            "-06:00",
        ),
        (["+5:30", "+0530", " UTC+5.5", ".000+05:30"], "+05:30"),
        (["Z", "z", " UTC", " GMT", "+00:00"], "+00:00"),
        ([""], ""),
    ],
)
def test_an_offset_in_a_files_time_stamp_is_honoured(tmp_path, chunk, spellings, offset):
    for number, spelling in enumerate(spellings):
        path, stamp = (
            write_recording(tmp_path / f"{number}.wav", 0.1),
            f"2026-07-07 09:00:00{spelling}".encode(),
        )
        head = (
            b"GUANO|Version:1.0\nTimestamp: "
            if chunk == b"guan"
            else b"INFOICRD" + len(stamp).to_bytes(4, "little")
        )
        append_wav_chunk(path, b"bext", bytes(320) + b"2026-07-0709:00:00")  # which has no offset
        append_wav_chunk(path, chunk, head + stamp)
        assert probe(path).embedded_start.isoformat() == f"2026-07-07T09:00:00{offset}", spelling


@pytest.mark.parametrize(
    ("stems", "offset"),
    [
        (
            ["20260707_090000Z", "2026-07-07T09_00_00.631Z", "UTC_20260707_0900", "20260707_090000_a_GMT"],
            "+00:00",
        ),
        (
            ["20260707T090000-0600", "20260707_0900-06:00", "20260707T0900-06", "20260707_090000_UTC-6"],
            "-06:00",
        ),
        (["2026-07-07T09-00-00-06-00", "20260707_0900-0600_mum", "(UTC-06) 2026-07-07 09.00"], "-06:00"),
        (["20260707_090000+0530", "20260707_0900_UTC+05_30"], "+05:30"),
        (["20260707_090000-01", "20260707_090000-0001", "20260707_0900_02", "20260707_090000_Zoe"], ""),
    ],
)
def test_an_offset_in_a_name_is_honoured_and_a_counter_is_not_one(stems, offset):
    for stem in stems:
        assert start_in_name(Path(f"{stem}.wav")).isoformat() == f"2026-07-07T09:00:00{offset}", stem


@pytest.mark.parametrize("subtype", ["PCM_16", "IMA_ADPCM", "GSM610"])
@pytest.mark.parametrize(
    "tag",
    [
        b"ID3\3\0\0\0\0\1\2" + b"x" * 130,
        b"ID3\4\0\x10\0\0\0\1x3DI\4\0\x10\0\0\0\1",
        b"ID3\3\0\0\0\0\0\1x" * 2 + bytes(99),
    ],
    ids=["plain", "footer", "two and padding"],
)
def test_a_wav_behind_an_id3_tag_is_the_same_audio(tmp_path, subtype, tag):
    plain = write_audio(tmp_path / "plain.wav", sound(3, 8000), 8000, subtype)
    (tagged := tmp_path / "tagged.wav").write_bytes(tag + plain.read_bytes())
    assert probe(tagged).duration_s == probe(plain).duration_s
    assert np.array_equal(read_seconds(probe(tagged), 1, 3), read_seconds(probe(plain), 1, 3))


def test_an_unexpanded_audiomoth_file_is_named_as_such(tmp_path):
    noise = (sound(1) * 30000).astype(np.int16)
    marker = np.array([1 if 640 >> bit & 1 else -1 for bit in range(32)] + [0] * 224, np.int16)
    files = {"20260307_090000T.WAV": noise, "renamed.wav": marker, "expanded.wav": np.zeros(9999, np.int16)}
    for name, middle in files.items():
        path = write_audio(tmp_path / name, np.concatenate([noise, middle, noise]))
        stamp_like_audiomoth(path, "09:00:00 07/03/2026 (UTC)")
        if name == "expanded.wav":
            assert probe(path).frames == 41_999
        else:
            with pytest.raises(HubbubError, match="triggered AudioMoth"):
                probe(path)
