"""Volume, and the signal features of Khante's detector (section 4.1.2), per 5 s segment."""

import numpy as np
import polars as pl
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from core.audio.chunk import Chunk, Samples
from core.data.vocabulary import SEGMENT_S

SIGNALS_KEY = "signals-1"  # stored libraries hold this name, and their audio may be gone
OFFSET_COLUMN = "dc_offset"  # tables from Hubbub 0.1.0 lack it, and count the offset as sound
FLOOR_DBFS = -120.0
SILENT_SWING = 1e-4  # three steps of 16-bit audio: dither at most
CLIPPED_AMPLITUDE = 0.99

# The paper's frames, 23 ms long.
PAPER_RATE_HZ, FRAME, HOP = 22_050, 512, 256
PASSED_SHARE = 0.9  # of the band below half the rate; above it, filters roll off


def segment_samples(chunk: Chunk, index: int) -> Samples:
    length = SEGMENT_S * chunk.rate_hz
    return chunk.samples[index * length : (index + 1) * length]


def signal_table(chunk: Chunk) -> pl.DataFrame:
    hop = max(1, round(HOP * chunk.rate_hz / PAPER_RATE_HZ))
    rows = [
        _measure(centred, segment_samples(chunk, index), hop)
        for index, centred in enumerate(chunk.centred_windows(SEGMENT_S))
    ]
    rms, peak, swing, rms_mean, rms_max, clipped_share, offset = np.array(rows, dtype=np.float32).T
    return pl.DataFrame(
        {
            "level_dbfs": _dbfs(rms),
            "peak_dbfs": _dbfs(peak),
            "rms_mean": rms_mean,
            "rms_max": rms_max,
            "clipped_share": clipped_share,
            "digital_silence": swing < SILENT_SWING,
            OFFSET_COLUMN: offset,
        }
    )


def noise_features(segment: Samples, rate_hz: int) -> tuple[float, int]:
    """The lowest spectral flatness and the zero crossings, at the rate that the paper's thresholds assume."""
    segment = segment - np.median(segment)  # a mean would give the silence of a noise gate an offset
    wave = segment if rate_hz == PAPER_RATE_HZ else soxr.resample(segment, rate_hz, PAPER_RATE_HZ)
    frames = sliding_window_view(np.pad(wave, HOP), FRAME)[::HOP]
    hann = np.hanning(FRAME + 1)[:-1].astype(np.float32)
    power = np.maximum(np.abs(np.fft.rfft(frames * hann)) ** 2, 1e-10)
    if rate_hz < PAPER_RATE_HZ:  # the bands that the recording cannot hold would make any noise look tonal
        power = power[:, np.fft.rfftfreq(FRAME, 1 / PAPER_RATE_HZ) < PASSED_SHARE * rate_hz / 2]
    flatness = np.exp(np.log(power).mean(axis=1)) / power.mean(axis=1)
    return float(flatness.min()), int(np.count_nonzero(np.diff(wave < 0)))


def _measure(segment: Samples, as_recorded: Samples, hop: int) -> tuple[float, ...]:
    # A frame is two hops, so each hop's energy is summed once and used twice.
    hops, rest = np.split(segment, [len(segment) // hop * hop])
    hops = hops.reshape(-1, hop)
    energy = np.concatenate([[0], np.einsum("ij,ij->i", hops, hops), [rest @ rest]])
    frame_rms = np.sqrt((energy[:-1] + energy[1:]) / (2 * hop))
    lowest, highest = segment.argmin(), segment.argmax()
    low, high = float(segment[lowest]), float(segment[highest])
    peak, clipped = max(-low, high), 0.0
    # A recorder clips the sound and its offset together.
    if max(peak, np.abs(as_recorded[[lowest, highest]]).max()) >= CLIPPED_AMPLITUDE:
        sizes = np.abs(as_recorded)
        peak, clipped = min(peak, max(float(sizes.max()), 1)), float(np.mean(sizes >= CLIPPED_AMPLITUDE))
    rms, offset = np.sqrt(energy.sum() / len(segment)), as_recorded[highest] - high
    return rms, peak, high - low, frame_rms.mean(), frame_rms.max(), clipped, offset


def _dbfs(amplitude: Samples) -> Samples:
    return 20 * np.log10(np.maximum(amplitude, np.float32(10 ** (FLOOR_DBFS / 20))))
