"""What any model set must get right, measured on held-out sounds. The cards and the tests both read these."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
import soundfile
import soxr
from numpy.typing import NDArray

from core.audio.chunk import CHUNK_S, MODEL_RATE_HZ, Chunk, Samples
from core.data.vocabulary import SEGMENT_S, TAGS
from core.models.card import Model, ModelSet
from core.models.runtime import load_runner
from core.scoring.detector import LOUD_OVER_MEAN, detect, event_evidence, session_mean_rms
from core.scoring.signals import signal_table
from core.simulation.composer import Composer
from core.simulation.scene import Scene
from core.simulation.signals import gain
from core.training.builtin.trials import scores_of

HIGH_SHARE = 0.02
DAY_SHARES = {"quiet": 0.2, "background": 0.25, "one sound": 0.35, "over background": 0.1, "two sounds": 0.1}
DAY_DBFS, DAY_SPREAD_DB = -36, 4  # of ordinary sounds, over a floor at LENA's -59 dBFS
LOUD_EVENT_DBFS, FAINT_EVENT_DBFS = (-22, -12), (-44, -36)


class Case(NamedTuple):
    """A sound at a range of levels, perhaps over a sleep machine, and the labels it must get."""

    kind: str
    level_dbfs: tuple[float, float]
    level: int
    tag: str
    far: bool | None = None
    over_sleep_machine_db: tuple[float, float] | None = None


CASES = {
    "A sleep machine, however loud": Case("sleep_machine", (-45, -10), 1, "white_noise"),
    "A cry 0 to 10 dB over a sleep machine": Case("cry", (-35, -12), 3, "child_voice", None, (0, 10)),
    "Loud, gentle, close speech": Case("speech", (-20, -12), 1, "adult_speech", far=False),
    "A faint, distant scream": Case("child_scream", (-48, -40), 3, "child_voice", far=True),
    "A faint, distant cry": Case("cry", (-48, -40), 3, "child_voice", far=True),
    "Room tone": Case("room_tone", (-70, -56), 0, "white_noise"),
}


class DetectorResult(NamedTuple):
    recall: float
    chosen: float  # the share of all segments
    too_quiet: float  # the share of high segments that the loudness rule misses
    recall_of_too_quiet: float


def labelled(models: ModelSet, scenes: Samples, rate_hz: int = MODEL_RATE_HZ) -> NDArray[np.int64]:
    """[2, scenes]: each scene's level, and the index of its top tag."""
    return np.stack(
        [scores_of(model, scenes, rate_hz).argmax(axis=1) for model in (models.chaos, models.tags)]
    )


def share_right(models: ModelSet, composer: Composer, case: Case, scenes: int) -> tuple[float, float]:
    """The shares of such scenes that get the right level, and the right tag."""

    def render() -> Samples:
        level_dbfs = composer.rng.uniform(*case.level_dbfs)
        sources = [composer.floor(-60), composer.source(case.kind, level_dbfs, far=case.far)]
        if case.over_sleep_machine_db:
            above_db = composer.rng.uniform(*case.over_sleep_machine_db)
            sources.append(composer.source("sleep_machine", level_dbfs - above_db))
        return Scene(tuple(sources)).mix().clip(-1, 1)

    levels, tags = labelled(models, np.stack([render() for _ in range(scenes)]))
    return float(np.mean(levels == case.level)), float(np.mean(tags == TAGS.index(case.tag)))


def shares_unchanged(models: ModelSet, scenes: Samples) -> dict[str, tuple[float, float]]:
    """For each way of storing the same scenes, the shares of levels and of tags that stay the same."""
    before, joined = labelled(models, scenes), scenes.reshape(-1)
    mp3 = io.BytesIO()
    soundfile.write(mp3, joined.clip(-0.99, 0.99), MODEL_RATE_HZ, format="MP3")
    mp3.seek(0)

    def unchanged(samples: Samples, rate_hz: int = MODEL_RATE_HZ) -> tuple[float, float]:
        levels, tags = (labelled(models, samples.reshape(len(scenes), -1), rate_hz) == before).mean(axis=1)
        return float(levels), float(tags)

    return {
        "+6 dB": unchanged((joined * gain(6)).clip(-1, 1)),
        "-6 dB": unchanged(joined * gain(-6)),
        "MP3": unchanged(soundfile.read(mp3, len(joined), dtype="float32", fill_value=0)[0]),
        "22.05 kHz": unchanged(soxr.resample(joined, MODEL_RATE_HZ, 22_050), 22_050),
        "44.1 kHz": unchanged(soxr.resample(joined, MODEL_RATE_HZ, 44_100), 44_100),
    }


def detector_on_a_day(events: Model, composer: Composer, segments: int) -> DetectorResult:
    """The day's first HIGH_SHARE of segments are high chaos, and every third of those is faint."""
    settings, high = events.card.detector, round(HIGH_SHARE * segments)
    assert settings is not None
    day, tables = _day(composer, high, segments), []
    while scenes := list(islice(day, CHUNK_S // SEGMENT_S)):
        chunk = Chunk.from_samples(np.concatenate(scenes), MODEL_RATE_HZ)
        evidence = event_evidence(chunk, load_runner(events)(chunk), events.card.classes, settings)
        tables.append(signal_table(chunk).hstack(evidence).with_columns(onset_s=0, offset_s=SEGMENT_S))
    table = pl.concat(tables)
    mean_rms = session_mean_rms(table)
    chosen = detect(table, settings, mean_rms)["candidate"].to_numpy()
    too_quiet = table["rms_max"].to_numpy()[:high] <= LOUD_OVER_MEAN * mean_rms
    shares = chosen[:high], chosen, too_quiet, chosen[:high][too_quiet]
    return DetectorResult(*(float(np.mean(share)) for share in shares))


def _day(composer: Composer, high: int, segments: int) -> Iterator[Samples]:
    rng = composer.rng
    for index in range(segments):
        while True:
            sources = [composer.floor(-59)]
            if index < high:
                level_dbfs = rng.uniform(*(LOUD_EVENT_DBFS if index % 3 else FAINT_EVENT_DBFS))
                sources.append(composer.source(composer.kind(), level_dbfs))
            else:
                layout = str(rng.choice(list(DAY_SHARES), p=list(DAY_SHARES.values())))
                kinds = [composer.background()] if "background" in layout else []
                kinds += [
                    composer.kind()
                    for _ in range({"quiet": 0, "background": 0, "two sounds": 2}.get(layout, 1))
                ]
                sources += [composer.source(kind, rng.normal(DAY_DBFS, DAY_SPREAD_DB)) for kind in kinds]
            scene = Scene(tuple(sources))
            if (scene.truth(0, SEGMENT_S).level == 3) == (index < high):
                break
        yield scene.mix().clip(-1, 1)
