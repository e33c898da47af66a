"""What LENA and a heart monitor might have recorded, worked out from what the scenes hold."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.signal import lfilter

from core.data.measures import HIGHEST_LEVEL
from core.data.tracks import NewTrack, Track, TrackKind
from core.demo.days import DemoSession
from core.demo.home import MINUTE_S
from core.formats.its import ItsSegment
from core.formats.tracks.speakers import lena_track
from core.simulation.scene import Truth

WORDS_PER_S = 2.5
TURN_WITHIN_S = 5  # as in LENA
AWAKE_BPM, ASLEEP_BPM = 134, 118
RESPONSE_BPM, RESPONSE_LAG_S = 12, 20  # to high chaos that goes on
WANDER_BPM, WANDER_S = 3, 30

_ADULT, _CHILD = "FAN", "CHN"
_SPEAKERS = {"adult_speech": _ADULT, "child_voice": _CHILD, "tv": "TVN", "white_noise": "SIL"}


def simulated_lena(day: DemoSession) -> NewTrack:
    return lena_track(list(_segments(day.seconds)), simulated=True)


def simulated_heart_rate(rng: Generator, day: DemoSession) -> NewTrack:
    """A sample each second."""
    rest = np.where(np.repeat(day.asleep, MINUTE_S), ASLEEP_BPM, AWAKE_BPM)
    is_high = np.array([truth.level == HIGHEST_LEVEL for truth in day.seconds])
    noise = rng.normal(0, WANDER_BPM * np.sqrt(2 * WANDER_S), len(rest))
    change = _lagging(rest - rest[0] + RESPONSE_BPM * is_high, RESPONSE_LAG_S) + _lagging(noise, WANDER_S)
    rows = pl.DataFrame({"onset_s": np.arange(len(rest), dtype=float), "value": (rest[0] + change).round()})
    track = Track(
        name="Heart rate", kind=TrackKind.SIGNAL, last_s=len(rest), step_s=1, unit="bpm", simulated=True
    )
    return NewTrack(track, lambda: [rows])


def _lagging(values: np.ndarray, lag_s: float) -> np.ndarray:
    return lfilter([1 / lag_s], [1, 1 / lag_s - 1], values)


def _segments(seconds: Sequence[Truth]) -> Iterator[ItsSegment]:
    onset_s, unanswered = 0, None
    for speaker, run in groupby(seconds, lambda truth: _SPEAKERS.get(truth.tag or "", "NON")):
        truths = list(run)
        offset_s = onset_s + len(truths)
        words = WORDS_PER_S * len(truths) * (speaker == _ADULT)
        vocalises = speaker == _CHILD and not any("cry" in truth.kinds for truth in truths)
        speaks = bool(words or vocalises)
        answers = bool(
            speaks
            and unanswered
            and unanswered.label != speaker
            and onset_s - unanswered.offset_s <= TURN_WITHIN_S
        )
        yield (segment := ItsSegment(onset_s, offset_s, speaker, words, int(answers), int(vocalises)))
        if speaks:
            unanswered = None if answers else segment
        onset_s = offset_s
