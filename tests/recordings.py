"""Small recordings, made on the spot."""

import struct

import av
import numpy as np
import soundfile

from tests.tracks import its_segments

RATE_HZ = 16_000

_FFMPEG_CODECS = {".mp3": "libmp3lame", ".m4a": "aac", ".wma": "wmav2", ".opus": "libopus", ".aac": "aac"}


def sound(duration_s, rate_hz=RATE_HZ, seed=0):
    """Noise below 2 kHz whose level changes every second, so that any span matches in one place only."""
    random, count = np.random.default_rng(seed), round(duration_s * rate_hz)
    noise = np.interp(np.arange(count) * 2000 / rate_hz, *_knots(random, int(duration_s * 2000) + 2))
    levels = random.uniform(0.02, 0.2, int(duration_s) + 1)
    return (noise * levels[np.arange(count) // rate_hz]).clip(-0.9, 0.9).astype(np.float32)


def _knots(random, count):
    return np.arange(count), random.standard_normal(count)


def write_audio(path, samples, rate_hz=RATE_HZ, subtype=None, *, variable_bit_rate=False, options=None):
    """The suffix picks the format. `samples` are (frames,) or (frames, channels)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix not in _FFMPEG_CODECS:
        with path.open("wb") as file:
            soundfile.write(file, samples, rate_hz, subtype, format=path.suffix[1:].upper())
        return path
    planes = np.ascontiguousarray(np.atleast_2d(samples.T), np.float32)
    layout = "mono" if len(planes) == 1 else "stereo"
    with av.open(str(path), "w", container_options=options or {}) as container:
        stream = container.add_stream(_FFMPEG_CODECS[path.suffix], rate=rate_hz, layout=layout)
        stream.cctx.bit_rate = 64_000
        if variable_bit_rate:
            stream.cctx.options = {"abr": "1"}
        frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
        frame.sample_rate, frame.pts = rate_hz, 0
        packets = stream.encode(frame) + stream.encode(None)
        if path.suffix == ".mp3":
            _state_whole_delay(packets[0])
        container.mux(packets)
    return path


def _state_whole_delay(first):
    """Below 32 kHz the encoder's delay spans two packets, and FFmpeg would tag only the first's share."""
    skipped = first.get_sidedata("skip_samples")
    skipped.update(struct.pack("<I", -first.pts) + bytes(skipped)[4:])
    first.set_sidedata(skipped)


def write_recording(path, duration_s=12, seed=0):
    return write_audio(path, sound(duration_s, seed=seed))


def set_wav_size(path, size):
    with path.open("r+b") as file:
        file.seek(file.read(4096).index(b"data") + 4)
        file.write(struct.pack("<I", size))


def append_wav_chunk(path, name, content):
    with path.open("ab") as file:
        file.write(name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2))


def stamp_like_audiomoth(path, text):
    comment = f"Recorded at {text} by AudioMoth".encode()
    append_wav_chunk(path, b"LIST", b"INFOICMT" + struct.pack("<I", len(comment)) + comment)


def write_its(path, parts, standard_offset_s=-21600, uses_dst=1, segments=()):
    """`parts` are (UTC start, audio onset, audio offset). For `segments`, see `tests.tracks`."""
    recordings = "".join(
        f'<Recording num="{number}" startClockTime="{start}Z" startTime="PT{onset_s:.2f}S" '
        f'endTime="PT{offset_s:.2f}S"><Conversation type="AICF">'
        f"{its_segments(one for one in segments if onset_s <= one[0] < offset_s)}</Conversation></Recording>"
        for number, (start, onset_s, offset_s) in enumerate(parts, start=1)
    )
    path.write_text(
        '<?xml version="1.0"?><!DOCTYPE ITS SYSTEM "its.dtd"><ITS><ProcessingUnit><UPL_Header>'
        "<TransferredUPL><RecordingInformation><Audio>"
        f'<TimeZone StandardSecondsOffset="{standard_offset_s}" UsesDST="{uses_dst}"/>'
        '</Audio></RecordingInformation><PrimaryChild DOB="2025-11-23" Gender="F"/></TransferredUPL>'
        f"</UPL_Header>{recordings}<Bar>{recordings}</Bar></ProcessingUnit></ITS>"
    )
    return path
