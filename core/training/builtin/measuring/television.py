"""Minutes of TV, of live talk and of both, tagged as users get them: with the TV's context."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import oaconvolve

from core.audio.chunk import MODEL_RATE_HZ, Chunk, Samples
from core.data.vocabulary import TAG_WINDOW_S, TAGS
from core.models.card import Model
from core.models.runtime import load_runner
from core.scoring.derive import VOICES, is_present, tags_from
from core.simulation.acoustics import room_response, through_loudspeaker
from core.simulation.signals import add_at, at_level, count, log_uniform
from core.simulation.sounds import Sound, excerpt, looped
from core.simulation.synth_household import room_tone
from core.simulation.television import running_talk

STRETCH_S = 120
TV_DBFS, TALK_DBFS, OVER_TV_DB = (-50, -28), (-42, -22), (6, 15)
SPOKEN_SHARE = 0.4  # of a window, for it to count as talk


@dataclass
class LivingRoom:
    """Makes stretches of two minutes, each in another room. Every method returns a new one."""

    rng: Generator
    broadcasts: Sequence[Sound]  # their direct sound
    voices: Sequence[Sound]
    rooms: Sequence[Samples]
    loudspeakers: Sequence[Samples]

    def tv(self, *, full_range: bool) -> Samples:
        return self._floor() + self._programme(self.rng.uniform(*TV_DBFS), full_range=full_range)

    def talk(self) -> Samples:
        """From near or from across the room."""
        turns = self._turns(pause_s=0.6)
        return self._floor() + self._in_room(turns, self.rng.uniform(-8, 18), self.rng.uniform(*TALK_DBFS))

    def talk_over_tv(self) -> tuple[Samples, NDArray[np.bool_]]:
        """Also says which tag windows the adult speaks in."""
        rng, turns = self.rng, self._turns(pause_s=5)
        tv_dbfs = rng.uniform(*TV_DBFS)
        adult = self._in_room(turns, rng.uniform(4, 20), tv_dbfs + rng.uniform(*OVER_TV_DB))
        speaks = (turns != 0).reshape(-1, count(TAG_WINDOW_S)).mean(axis=1) >= SPOKEN_SHARE
        return self._floor() + self._programme(tv_dbfs, full_range=rng.random() < 0.5) + adult, speaks

    def _programme(self, level_dbfs: float, *, full_range: bool) -> Samples:
        direct = running_talk(self.rng, lambda: self._draw(self.broadcasts), STRETCH_S)
        played = through_loudspeaker(self.rng, direct, full_range=full_range, measured=self.loudspeakers)
        return self._in_room(played, self.rng.uniform(-10, 4), level_dbfs)

    def _turns(self, pause_s: float) -> Samples:
        rng, track, start = self.rng, np.zeros(count(STRETCH_S), np.float32), 0
        while start < len(track):
            turn = excerpt(rng, self._draw(self.voices), count(log_uniform(rng, 1, 5)))
            add_at(track, at_level(turn, rng.uniform(-6, 0)), start)
            start += len(turn) + count(rng.exponential(pause_s))
        return track

    def _in_room(self, dry: Samples, direct_db: float, level_dbfs: float) -> Samples:
        return at_level(
            oaconvolve(dry, room_response(self.rng, direct_db, self.rooms))[: len(dry)], level_dbfs
        )

    def _floor(self) -> Samples:
        return at_level(looped(self.rng, room_tone(self.rng), count(STRETCH_S)), self.rng.uniform(-66, -55))

    def _draw(self, sounds: Sequence[Sound]) -> Samples:
        return sounds[int(self.rng.integers(len(sounds)))].samples


def raw_tags(model: Model, stretch: Samples) -> pl.DataFrame:
    scores = load_runner(model)(Chunk.from_samples(stretch, MODEL_RATE_HZ))
    return pl.DataFrame(scores, schema=list(model.card.classes)).with_columns(onset_s=0, offset_s=0)


def tagged(model: Model, stretches: Sequence[Samples]) -> pl.DataFrame:
    """For each window, whether TV is its top tag, and which tags and whether any voice count as present."""
    table = pl.concat(tags_from(raw_tags(model, stretch), model) for stretch in stretches)
    present = table.select(*(is_present(tag, model) for tag in TAGS), tagged_tv=pl.col("tag") == "tv")
    return present.with_columns(voice=pl.any_horizontal(VOICES))
