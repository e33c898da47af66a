"""What Khante's random forests read: 3 features of volume, or 53 classical acoustic ones."""

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from core.audio.chunk import Samples

RATE_HZ = 22_050  # the paper's recordings; other rates are converted, so that frames last as long
FRAME, HOP = 512, 256
VOLUME_COLUMNS = slice(0, 3)  # where the volume features stand among the 53


def volume_features(segment: Samples, rate_hz: int) -> Samples:
    """Mean and standard deviation of the frames' RMS, and the peak."""
    return _volume(_at_paper_rate(segment, rate_hz))


def acoustic_features(segment: Samples, rate_hz: int) -> Samples:
    """The volume features, then mean and standard deviation of 20 MFCCs and five other measures."""
    import librosa

    samples = _at_paper_rate(segment, rate_hz)
    magnitude = np.abs(librosa.stft(samples, n_fft=FRAME, hop_length=HOP))
    mel = librosa.feature.melspectrogram(S=magnitude**2, sr=RATE_HZ)
    centroid = librosa.feature.spectral_centroid(S=magnitude, sr=RATE_HZ)
    frames = np.vstack(
        [
            librosa.feature.mfcc(S=librosa.power_to_db(mel), n_mfcc=20),
            librosa.feature.zero_crossing_rate(samples, frame_length=FRAME, hop_length=HOP),
            librosa.feature.spectral_flatness(S=magnitude),
            librosa.feature.spectral_rolloff(S=magnitude, sr=RATE_HZ),
            centroid,
            librosa.feature.spectral_bandwidth(S=magnitude, sr=RATE_HZ, centroid=centroid),
        ]
    )
    return np.concatenate([_volume(samples), frames.mean(axis=1), frames.std(axis=1)], dtype=np.float32)


def _at_paper_rate(segment: Samples, rate_hz: int) -> Samples:
    segment = segment - segment.mean()  # a recorder's constant offset is no sound
    samples = segment if rate_hz == RATE_HZ else soxr.resample(segment, rate_hz, RATE_HZ)
    return np.pad(samples, (0, max(FRAME - len(samples), 0)))


def _volume(samples: Samples) -> Samples:
    rms = np.sqrt(sliding_window_view(np.pad(samples, FRAME // 2) ** 2, FRAME)[::HOP].mean(axis=1))
    return np.array([rms.mean(), rms.std(), np.abs(samples).max()], np.float32)
