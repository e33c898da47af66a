"""What happens to a sound on its way to the file: rooms, clothing, microphones and codecs."""

import io
from collections.abc import Sequence

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d
from scipy.signal import oaconvolve

from core.audio.chunk import Samples
from core.simulation.signals import (
    RATE_HZ,
    add_at,
    at_level,
    count,
    equalised,
    gain,
    log_uniform,
    noise,
    response,
    times_s,
)

ROOM_S = 1  # the longest room response
OCTAVES_HZ = (20, 63, 125, 250, 500, 1000, 2000, 4000, 8000)
CODECS = (("MP3", "MPEG_LAYER_III"), ("WAV", "IMA_ADPCM"), ("WAV", "ULAW"), ("WAV", "MS_ADPCM"))


def room_response(rng: Generator, direct_db: float, measured: Sequence[Samples] = ()) -> Samples:
    """A direct path `direct_db` above the room's reverberation, which is simulated or measured."""
    if measured and rng.random() < 0.3:
        recorded = measured[int(rng.integers(len(measured)))]
        tail = recorded[np.abs(recorded).argmax() + count(0.002) :][: count(ROOM_S) - count(0.002)]
    else:
        decay_s = log_uniform(rng, 0.15, 0.8)  # to -60 dB
        time_s = times_s(decay_s)
        low = noise(rng, decay_s, (800, 4000), (0, -30)) * 10 ** (-3 * time_s / decay_s)
        high = noise(rng, decay_s, (300, 2000), (-30, 0)) * 10 ** (-3 * time_s / decay_s * rng.uniform(1, 2))
        tail = (low * 0.5 + high * rng.uniform(0.4, 1)).astype(np.float32)
        tail[rng.integers(0, count(0.03), 6)] += rng.normal(0, 5, 6)  # early reflections
    room = np.zeros(count(ROOM_S), np.float32)
    room[0] = gain(direct_db)
    add_at(room, tail / np.linalg.norm(tail), count(0.002))
    return room / np.linalg.norm(room)


def colouring(rng: Generator, length: int) -> Samples:
    """FFT gains of one path: a microphone's ripple, at times with thin bass, clothing or a phone's band."""
    gains = response(length, OCTAVES_HZ, rng.normal(0, 2.5, len(OCTAVES_HZ)))
    if rng.random() < 0.35:
        corner_hz = log_uniform(rng, 60, 350)
        gains *= response(length, (corner_hz / 8, corner_hz), (-rng.uniform(20, 50), 0))
    if rng.random() < 0.25:
        gains *= response(length, (log_uniform(rng, 500, 3000), 8000), (0, -rng.uniform(6, 26)))
    if rng.random() < 0.2:
        edge_hz = rng.choice([rng.uniform(3300, 4200), rng.uniform(4200, 7200)], p=[0.75, 0.25])
        gains *= response(length, (edge_hz, edge_hz * 1.08), (0, -70))
    return gains


def with_overtones(rng: Generator, samples: Samples) -> Samples:
    """Regrows harmonics above 4 kHz, so that a narrow band does not mark the sounds recorded that way."""
    upper = equalised(samples, (1200, 1800), (-50, 0))
    overtones = equalised(np.abs(upper), (3400, 3900, 8000), (-60, 0, rng.uniform(-12, 3)))
    return samples + overtones * gain(rng.uniform(-6, 8))


def through_loudspeaker(
    rng: Generator, programme: Samples, *, full_range: bool = False, measured: Sequence[Samples] = ()
) -> Samples:
    """Broadcast compression, then a driver. A small one has little bass, resonances and some distortion."""
    envelope = np.sqrt(np.maximum(equalised(at_level(programme) ** 2, (3, 12), (0, -60)), 0.003))
    compressed = at_level(programme / envelope ** rng.uniform(0.15 if full_range else 0.3, 0.7))
    driven = np.tanh(compressed * rng.uniform(0.03, 0.15 if full_range else 0.45))
    if measured and not full_range and rng.random() < 0.35:
        return at_level(oaconvolve(driven, measured[int(rng.integers(len(measured)))])[: len(driven)])
    corner_hz = log_uniform(rng, 40, 120) if full_range else log_uniform(rng, 130, 450)
    points_hz = np.concatenate([[corner_hz / 4], np.geomspace(corner_hz, 8000, 14)])
    ripple_db = rng.normal(0, 2 if full_range else 4, 14) - np.linspace(0, rng.uniform(0, 10), 14)
    return at_level(equalised(driven, points_hz, [-45, *ripple_db]))


def recorded(rng: Generator, samples: Samples) -> Samples:
    """The mix as a recorder stores it: clipped, and at times gated, at a low rate or through a codec."""
    samples = np.clip(samples, -1, 1)
    if rng.random() < 0.22:
        samples = _gated(rng, samples)
    chance = rng.random()
    if chance < 0.06:
        rate_hz = rng.choice([8000, 8000, 11025, 12000])
        return soxr.resample(soxr.resample(samples, RATE_HZ, rate_hz), rate_hz, RATE_HZ)[: len(samples)]
    if chance < 0.13:
        return through_codec(samples, *CODECS[rng.integers(len(CODECS))])
    return (np.round(samples * 32768) / 32768).astype(np.float32, copy=False)


def _gated(rng: Generator, samples: Samples) -> Samples:
    """A noise gate, such as LENA's, chatters on quiet sound and leaves holes of 10 to 50 ms."""
    step = count(float(rng.choice([0.005, 0.01, 0.02])))
    power = np.convolve(
        np.square(samples).reshape(-1, step).mean(axis=1), np.ones(rng.integers(1, 4)), "same"
    )
    closed = power < np.minimum(np.quantile(power, rng.uniform(0.02, 0.3)), gain(-42) ** 2)
    gains = np.repeat(np.where(closed, gain(-rng.uniform(12, 35)), np.float32(1)), step)
    return samples * uniform_filter1d(gains, count(0.004)).astype(np.float32)


def through_codec(samples: Samples, container: str, codec: str) -> Samples:
    stored = io.BytesIO()
    soundfile.write(stored, np.clip(samples, -0.99, 0.99), RATE_HZ, codec, format=container)
    stored.seek(0)
    return soundfile.read(stored, len(samples), dtype="float32", fill_value=0)[0]
