"""A TV is a programme of speech, music and effects, played through a loudspeaker."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.random import Generator

from core.audio.chunk import Samples
from core.simulation.acoustics import through_loudspeaker
from core.simulation.signals import add_at, at_level, count, faded
from core.simulation.sounds import Sound, SoundBank, excerpt, looped

VOICES = ("speech", "speech", "speech", "speech", "raised_voice", "child_speech")
BEDS = ("pop_music", "pop_music", "calm_music", "calm_music", "intense_music", "toy_music", "crowd")
EFFECTS = ("applause", "laughter", "crash", "siren", "traffic", "dog", "doorbell", "knock")
FULL_RANGE_SHARE = 0.4
PROGRAMME_S = 8


def programme(rng: Generator, bank: SoundBank, seconds: float) -> Samples:
    """Voices, mostly over music, from a small loudspeaker."""
    track = running_talk(rng, lambda: _draw(rng, bank, VOICES), seconds)
    return through_loudspeaker(rng, _produced(rng, bank, track, bed_chance=0.9))


def broadcasts(
    rng: Generator, bank: SoundBank, direct: Sequence[Sound], loudspeakers: Sequence[Samples], examples: int
) -> Iterator[Sound]:
    """Talk shows made of the bank's voices, and real broadcasts whose `direct` sound is given."""

    def played(origin: str, track: Samples, weight: float) -> Sound:
        full_range = rng.random() < FULL_RANGE_SHARE
        heard = through_loudspeaker(rng, track, full_range=full_range, measured=loudspeakers)
        return Sound.of("tv", origin, "tv", heard, weight)

    for _ in range(examples):
        talk = running_talk(rng, lambda: _draw(rng, bank, VOICES[:-1]), PROGRAMME_S)
        yield played("talk show", _produced(rng, bank, talk, bed_chance=0.2), 0.8)
        for _ in range(3 if direct else 0):
            track = running_talk(rng, lambda: direct[int(rng.integers(len(direct)))].samples, PROGRAMME_S)
            yield played("broadcast", _produced(rng, bank, track, 0.7) if rng.random() < 0.3 else track, 2.2)


def running_talk(rng: Generator, draw: Callable[[], Samples], seconds: float) -> Samples:
    """Lines at one level, with hardly a pause."""
    track, start = np.zeros(count(seconds), np.float32), 0
    while start < len(track):
        line = excerpt(rng, draw(), count(rng.uniform(1.5, 6)))
        add_at(track, at_level(line), start)
        start += max(len(line) + count(rng.uniform(-0.1, 0.3)), count(0.1))
    return track


def _produced(rng: Generator, bank: SoundBank, talk: Samples, bed_chance: float) -> Samples:
    if rng.random() < bed_chance:
        talk += at_level(looped(rng, _draw(rng, bank, BEDS), len(talk)), rng.uniform(-16, -3))
    for _ in range(rng.poisson(bed_chance * len(talk) / count(8))):
        effect = faded(excerpt(rng, _draw(rng, bank, EFFECTS), count(rng.uniform(0.5, 2))), 0.1)
        add_at(talk, at_level(effect, rng.uniform(-10, -2)), int(rng.integers(len(talk))))
    return talk


def _draw(rng: Generator, bank: SoundBank, kinds: tuple[str, ...]) -> Samples:
    return bank.draw(rng, str(rng.choice([kind for kind in kinds if kind in bank.by_kind]))).samples
