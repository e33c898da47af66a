"""Writes the demo study's recordings, a minute at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from numpy.random import Generator
from scipy.signal import fftconvolve

from core.audio.chunk import MODEL_RATE_HZ, Samples
from core.data.vocabulary import SEGMENT_S, TAG_WINDOW_S
from core.demo.routines import ACTIVITIES, ASLEEP, FAR, NEAR, VISITS, Household, Layer, Visit
from core.demo.sounds import demo_bank
from core.files import replacing
from core.simulation.acoustics import room_response
from core.simulation.rubric import KINDS
from core.simulation.scene import Scene, Source
from core.simulation.signals import add_at, at_level, count, faded, gain
from core.simulation.sounds import Sound, SoundBank, looped

SEED = 2026
MINUTE_S = 60
DRIFT_MINUTES = 2  # no two days keep to the routine exactly


class Interval(NamedTuple):
    onset_s: float
    offset_s: float
    label: str


@dataclass(frozen=True)
class DemoSession:
    """Its labels come from the rubric that the scenes were made with, not from a listener."""

    path: Path
    family: str
    timezone: str
    start: datetime  # on the family's clock
    family_attributes: dict[str, str]
    attributes: dict[str, str]
    notes: str
    sleep: tuple[tuple[float, float], ...]
    chaos_labels: tuple[Interval, ...]
    tag_labels: tuple[Interval, ...]


def write_demo_sessions(folder: Path, sounds: Path | None = None) -> Iterator[DemoSession]:
    """Yields each session once its file is whole. The same sounds always give the same files."""
    bank = demo_bank(np.random.default_rng(SEED), sounds)
    homes: dict[str, Home] = {}
    for index, visit in enumerate(VISITS):
        rng = np.random.default_rng([SEED, index])
        if visit.family.name not in homes:
            homes[visit.family.name] = Home(rng, bank, visit.family)
        yield _write(rng, homes[visit.family.name], visit, folder)


class Home:
    """A family's room, machines and voices."""

    def __init__(self, rng: Generator, bank: SoundBank, family: Household) -> None:
        self._bank, self._floor_dbfs = bank, family.floor_dbfs
        self._rooms = {NEAR: room_response(rng, 14), FAR: room_response(rng, 0)}
        self._machines = {kind: bank.draw(rng, kind) for kind in bank.by_kind if KINDS[kind].steady}
        self._heard: dict[tuple[int, bool], Samples] = {}

    def minute(self, rng: Generator, layers: Iterable[Layer]) -> Scene:
        sounding = [Layer("room_tone", 1, self._floor_dbfs, NEAR)]
        sounding += [layer for layer in layers if rng.random() < layer.chance]
        return Scene(tuple(Source(layer.kind, self._track(rng, layer)) for layer in sounding))

    def _track(self, rng: Generator, layer: Layer) -> Samples:
        track, steady = np.zeros(count(MINUTE_S), np.float32), KINDS[layer.kind].steady
        length = len(track) if layer.chance == 1 else count(rng.uniform(10, 25 + 35 * layer.chance))
        start = int(rng.integers(len(track) - length + 1))
        end = start + length
        level = gain(layer.level_dbfs + (0 if steady else rng.uniform(-2, 2)))
        if steady:
            samples = looped(rng, self._in_room(self._machines[layer.kind], layer.far) * level, length)
            add_at(track, samples if layer.chance == 1 else faded(samples, 0.3), start)
            return track
        while start < end:
            samples = self._in_room(self._bank.draw(rng, layer.kind), layer.far)
            add_at(track, samples * level, start)
            start += len(samples) + count(rng.exponential(layer.pause_s))
        return track

    def _in_room(self, sound: Sound, far: bool) -> Samples:
        key = id(sound), far
        if key not in self._heard:
            runs_on = KINDS[sound.kind].steady or KINDS[sound.kind].tag in ("tv", "music")
            length = len(sound.stored) + (0 if runs_on else count(0.2))
            self._heard[key] = at_level(fftconvolve(sound.samples, self._rooms[far])[:length])
        return self._heard[key]


def _write(rng: Generator, home: Home, visit: Visit, folder: Path) -> DemoSession:
    family, activities = visit.family, _activities_by_minute(rng, visit)
    path = folder / f"{family.name.lower()}-{visit.start:%Y-%m-%d}-simulated.wav"
    levels: list[str | None] = []
    tags: list[str | None] = []
    with (
        replacing(path) as file,
        soundfile.SoundFile(file, "w", MODEL_RATE_HZ, 1, "IMA_ADPCM", format="WAV") as audio,
    ):
        for names in activities:
            scene = home.minute(rng, (layer for name in names for layer in ACTIVITIES[name]))
            audio.write((scene.mix().clip(-1, 1) * 32767).astype(np.int16))
            if visit.labelled:
                levels += [str(scene.truth(s, s + SEGMENT_S).level) for s in range(0, MINUTE_S, SEGMENT_S)]
                tags += [scene.truth(s, s + TAG_WINDOW_S).tag for s in range(0, MINUTE_S, TAG_WINDOW_S)]
    asleep = _intervals((ASLEEP if ASLEEP in names else None for names in activities), MINUTE_S)
    number = sum(other.family is family and other.start <= visit.start for other in VISITS)
    return DemoSession(
        path=path,
        family=family.name,
        timezone=family.timezone,
        start=visit.start,
        family_attributes=family.attributes,
        attributes={"visit": str(number)},
        notes=f"Simulated. {visit.notes}",
        sleep=tuple((span.onset_s, span.offset_s) for span in asleep),
        chaos_labels=_intervals(levels, SEGMENT_S),
        tag_labels=_intervals(tags, TAG_WINDOW_S),
    )


def _activities_by_minute(rng: Generator, visit: Visit) -> list[list[str]]:
    entries = f"{visit.family.routine}, {visit.changes}".strip(", ").split(", ")
    routine = sorted(entry.split() for entry in entries)
    drift = int(rng.integers(-DRIFT_MINUTES, DRIFT_MINUTES + 1))
    clock = [f"{visit.start + timedelta(minutes=minute + drift):%H:%M}" for minute in range(visit.minutes)]
    return [[names for begins, names in routine if begins <= now][-1].split("+") for now in clock]


def _intervals(labels: Iterable[str | None], window_s: int) -> tuple[Interval, ...]:
    """Runs of windows with the same label."""
    intervals, onset_s = [], 0
    for label, run in groupby(labels):
        offset_s = onset_s + window_s * len(list(run))
        if label:
            intervals.append(Interval(onset_s, offset_s, label))
        onset_s = offset_s
    return tuple(intervals)
