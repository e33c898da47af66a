"""Synthesised rooms, machines, water and impacts. Each function makes one new example of its kind."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from core.audio.chunk import Samples
from core.simulation.acoustics import OCTAVES_HZ
from core.simulation.signals import (
    RATE_HZ,
    add_at,
    at_level,
    count,
    equalised,
    faded,
    log_uniform,
    noise,
    ringing,
    times_s,
    wander,
)

SECONDS = 8
LENGTH = count(SECONDS)


def room_tone(rng: Generator) -> Samples:
    tone = _sloped_noise(rng, rng.uniform(-7, 0.5), ripple_db=rng.uniform(0, 4))
    tone += at_level(rng.standard_normal(LENGTH, np.float32), rng.uniform(-40, -5))
    if rng.random() < 0.4:
        tone += at_level(_motor(rng, rng.choice(np.array([50, 60, 100, 120])), 0, 5), rng.uniform(-22, -4))
    if rng.random() < 0.2:  # the recorder's own electronics
        tone += at_level(_motor(rng, log_uniform(rng, 200, 4000), 0, 3), rng.uniform(-30, -12))
    return tone * _swell(rng, 1.5, rng.uniform(0, 0.08))


def sleep_machine(rng: Generator) -> Samples:
    """White, pink or brown noise, pure or through a small loudspeaker, at times swelling like surf."""
    sound = _sloped_noise(rng, rng.choice(np.array([0, -3, -3, -6, rng.uniform(-6, 1)])), ripple_db=0)
    if rng.random() < 0.5:
        points_hz = np.geomspace(log_uniform(rng, 100, 400), 8000, 12)
        sound = equalised(sound, [points_hz[0] / 4, *points_hz], [-35, *rng.normal(0, 3, 12)])
    return sound * _swell(rng, 0.5, 0.35 * (rng.random() < 0.15))


def hum(rng: Generator) -> Samples:
    """A fridge's compressor or a fan's blades, over moving air."""
    air = noise(
        rng, SECONDS, OCTAVES_HZ, np.array([-6, 0, 0, -3, -8, -14, -21, -29, -38]) + rng.normal(0, 4, 9)
    )
    pitch_hz = rng.choice(np.array([50, 60, 100, 120, log_uniform(rng, 35, 220)]))
    flutter = 1 + rng.uniform(0, 0.3) * np.sin(2 * np.pi * rng.uniform(4, 25) * times_s(SECONDS))
    return at_level(air * flutter) + at_level(_motor(rng, pitch_hz, 0.002, 16), rng.uniform(-6, 10))


def washer(rng: Generator) -> Samples:
    turning = np.sin(np.pi * rng.uniform(0.6, 1.5) * times_s(SECONDS)) ** 4
    slosh = noise(rng, SECONDS, (100, 400, 2000, 8000), (-10, 0, -6, -22)) * turning * _swell(rng, 14, 0.5)
    return at_level(hum(rng)) + at_level(slosh, rng.uniform(-4, 3))


def vacuum(rng: Generator) -> Samples:
    air = noise(
        rng, SECONDS, OCTAVES_HZ, np.array([-25, -14, -6, -2, 0, -1, -3, -7, -15]) + rng.normal(0, 3, 9)
    )
    whine = at_level(_motor(rng, rng.uniform(280, 620), 0.004, 12, slope=0.2), rng.uniform(-9, -1))
    return (air + whine) * _swell(rng, 1.2, 0.15)


def blender(rng: Generator) -> Samples:
    grinding = noise(rng, SECONDS, (100, 800, 4000, 8000), (-20, 0, 0, -8)) * _swell(rng, 90, 0.4)
    return at_level(grinding) + at_level(
        _motor(rng, rng.uniform(130, 300), 0.02, 25, 0.1), rng.uniform(-2, 5)
    )


def running_water(rng: Generator) -> Samples:
    """Spray, and many small bubbles, each a short rising note."""
    spray = noise(rng, SECONDS, (100, 500, 2000, 8000), np.array([-22, -5, 0, -4]) + rng.normal(0, 3, 4))
    bubbles, lowest_hz = np.zeros(LENGTH, np.float32), rng.uniform(300, 900)
    for start in rng.integers(0, LENGTH, rng.integers(300, 1200)):
        pitch_hz = log_uniform(rng, lowest_hz, 5000)
        time_s = times_s(25 / pitch_hz)
        note = np.sin(2 * np.pi * pitch_hz * time_s * (1 + time_s * pitch_hz / 200))
        add_at(bubbles, note * np.exp(-time_s * pitch_hz / 6) * rng.lognormal(0, 0.7), start)
    return at_level(spray * _swell(rng, 150, 0.3)) + at_level(bubbles, rng.uniform(-6, 3))


def breathing(rng: Generator) -> Samples:
    breaths = np.sin(np.pi * rng.uniform(0.8, 1.5) * times_s(SECONDS)) ** 4
    return at_level(noise(rng, SECONDS, (150, rng.uniform(600, 1800), 8000), (-20, 0, -25)) * breaths)


def rustle(rng: Generator) -> Samples:
    """Clothing against the recorder."""

    def rub() -> Samples:
        cloth = noise(
            rng, rng.uniform(0.15, 1.2), (40, 300, 8000), (0, rng.uniform(-12, 0), rng.uniform(-35, -8))
        )
        return at_level(cloth * np.hanning(len(cloth)) * np.exp(0.7 * wander(rng, len(cloth), 60)))

    return _scattered(rng, rub, (0.2, 1.6))


def soft_taps(rng: Generator) -> Samples:
    """Footsteps."""
    pitch_hz, pace_s = rng.uniform(70, 220), rng.uniform(0.45, 0.7)
    return _scattered(rng, lambda: _impact(rng, pitch_hz, 0.025, click_db=-8), (pace_s, pace_s * 1.12))


def knock(rng: Generator) -> Samples:
    pitch_hz, pace_s = log_uniform(rng, 110, 500), rng.uniform(0.14, 0.28)

    def raps() -> Samples:
        return _scattered(rng, lambda: _impact(rng, pitch_hz, 0.02, -10), (pace_s, pace_s * 1.1), 4 * pace_s)

    return _scattered(rng, raps, (1.4, 3))


def dishes(rng: Generator) -> Samples:
    return _scattered(
        rng, lambda: _impact(rng, rng.uniform(1100, 3200), rng.uniform(0.02, 0.1), -4), (0.05, 1.1)
    )


def rattle(rng: Generator) -> Samples:
    centre_hz, pace_s = rng.uniform(2500, 6000), rng.uniform(0.12, 0.25)

    def shake() -> Samples:
        beads = noise(rng, 0.12, (500, centre_hz, 8000), (-30, 0, -5))
        return at_level(beads * np.exp(wander(rng, len(beads), 700) - times_s(0.12) / 0.035))

    return _scattered(rng, shake, (pace_s, pace_s * 1.3), 4)


def crash(rng: Generator) -> Samples:
    """A bang, then pieces that scatter."""
    sound = np.zeros(count(2), np.float32)
    add_at(sound, noise(rng, 0.8, (100, 3000, 8000), (0, 0, -4)) * np.exp(-times_s(0.8) / 0.1) * 2, 0)
    for delay_s in rng.exponential(0.22, 30):
        piece = _impact(rng, rng.uniform(1500, 5000), 0.04, -3)
        add_at(sound, piece * np.exp(-3 * delay_s) * rng.random(), count(delay_s))
    return sound


def doorbell(rng: Generator) -> Samples:
    pitch_hz, sound = log_uniform(rng, 480, 1100), np.zeros(count(4), np.float32)
    if rng.random() < 0.25:  # a hammer on a bell
        strike = ringing(pitch_hz * np.array([1.5, 3.1, 4.6]), rng.uniform(0.3, 1, 3), 0.25)
        for start_s in np.arange(0, rng.uniform(0.6, 2), rng.uniform(0.035, 0.06)):
            add_at(sound, strike, count(start_s))
        return sound
    partials = np.array([[1, 2.76, 5.4], [1, 3, 5], [1, 2, 3]][rng.integers(3)])
    pace_s, decay_s = rng.uniform(0.3, 0.8), rng.uniform(0.3, 0.8)
    for index, step in enumerate([1, 0.8] * rng.integers(1, 3)):
        add_at(sound, ringing(pitch_hz * step * partials, (1, 0.3, 0.15), decay_s), count(index * pace_s))
    return sound


def alarm(rng: Generator) -> Samples:
    """The beeps of a timer, a microwave or a phone."""
    pitch_hz, beep_s = log_uniform(rng, 800, 4000), log_uniform(rng, 0.06, 0.5)
    beep = faded(ringing(pitch_hz * np.arange(1, 4), (1, *rng.uniform(0, 0.4, 2)), 1)[: count(beep_s)], 0.004)
    burst = np.tile(np.pad(beep, (0, count(beep_s * rng.uniform(0.5, 1.5)))), rng.integers(2, 5))
    return np.tile(np.pad(burst, (0, count(rng.uniform(0, 0.8)))), 4)[:LENGTH]


def fire_alarm(rng: Generator) -> Samples:
    """A smoke alarm's piercing threes, or a building's harsh horn."""
    if rng.random() < 0.6:
        tone = _motor(rng, rng.uniform(2800, 3500), 0.001, 2, slope=3)
    else:
        tone = _motor(rng, log_uniform(rng, 100, 520), 0.001, 40, slope=0)
        tone = equalised(tone, (400, rng.uniform(1800, 3200), 8000), (-25, 0, -12))
    beats = times_s(SECONDS) / rng.choice([1, 1, rng.uniform(0.25, 0.7)]) + rng.uniform(0, 4)
    return tone * ((beats % 1 < rng.uniform(0.5, 0.8)) & (beats % 4 < rng.choice([3, 4])))


def traffic(rng: Generator) -> Samples:
    """Cars that pass, each tyres and an engine, over a road's rumble."""
    road = noise(rng, SECONDS, (40, 100, 1000, 8000), (-6, 0, -rng.uniform(8, 18), -45))
    for _ in range(rng.integers(1, 4)):
        tyres = noise(rng, SECONDS, (60, 400, rng.uniform(800, 1200), 8000), (0, -4, 0, -rng.uniform(20, 35)))
        engine = at_level(_motor(rng, rng.uniform(25, 80), 0.08, 25), rng.uniform(-14, 0))
        distance = np.hypot(1, (times_s(SECONDS) - rng.uniform(0, SECONDS)) / rng.uniform(0.6, 2))
        road += (tyres + engine) * rng.uniform(1, 4) / distance
    return road


def _sloped_noise(rng: Generator, db_per_octave: float, ripple_db: float) -> Samples:
    octaves = np.log2(np.maximum(OCTAVES_HZ, rng.choice([20, 20, 63, 125])))
    points_db = db_per_octave * octaves + rng.normal(0, ripple_db, len(octaves))
    return noise(rng, SECONDS, (5, *OCTAVES_HZ), (points_db[0] - 20, *points_db))


def _swell(rng: Generator, changes_per_s: float, depth: float) -> Samples:
    return np.exp(depth * wander(rng, LENGTH, changes_per_s)).astype(np.float32)


def _motor(rng: Generator, pitch_hz: float, drift: float, harmonics: int, slope: float = 1) -> Samples:
    numbers = np.arange(1, min(harmonics, int(RATE_HZ / 2 / pitch_hz)) + 1)
    heights = rng.lognormal(0, 0.9, len(numbers)) / numbers**slope
    period = heights @ np.sin(
        2 * np.pi * (np.outer(numbers, np.arange(2048) / 2048) + rng.random((len(numbers), 1)))
    )
    cycles = np.cumsum(pitch_hz * (1 + drift * wander(rng, LENGTH, 3))) / RATE_HZ
    return period[(cycles * 2048).astype(int) % 2048].astype(np.float32)


def _impact(rng: Generator, pitch_hz: float, decay_s: float, click_db: float) -> Samples:
    body = at_level(ringing(pitch_hz * np.cumprod(rng.uniform(1, 1.7, 6)), rng.uniform(0.2, 1, 6), decay_s))
    click = noise(rng, 0.06, (pitch_hz, 8001), (0, -40 + 10 * np.log10(pitch_hz))) * np.exp(
        -times_s(0.06) / 0.008
    )
    add_at(body, at_level(click, click_db), 0)
    return body


def _scattered(
    rng: Generator, make: Callable[[], Samples], apart_s: tuple[float, float], seconds: float = 5
) -> Samples:
    track, start_s = np.zeros(count(seconds + 1), np.float32), 0.0
    while start_s < seconds:
        add_at(track, make() * rng.uniform(0.5, 1), count(start_s))
        start_s += rng.uniform(*apart_s)
    return track
