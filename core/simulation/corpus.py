"""The public corpora: their clips, their measured rooms and loudspeakers, and what is held out."""

import csv
import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
import soxr
from scipy.ndimage import find_objects, label

from core.audio.chunk import MODEL_RATE_HZ, Samples
from core.errors import HubbubError
from core.simulation.published_labels import UNLABELLED, kind_of, short_label
from core.simulation.signals import at_level, count, faded, gain
from core.simulation.sounds import Sound
from core.simulation.voices import HOP, pitch_track_hz

Split = Literal["train", "validation", "test", "set aside"]

TEST_PERCENT, VALIDATION_PERCENT = 12, 7
# Too few groups to spare any: a group there is a whole genre, or the only recording of its sound.
NEVER_HELD_OUT = ("gtzan", "giulbia_laugh", "speech_commands_noise", "smart_speaker", "washrooms")
# No shipped model has heard these collections, and no setting was chosen on them.
SET_ASIDE = ("alarms", "ami", "effects", "giulbia_cry", "household_noise", "mdbdrums", "nemo", "sandeen")
TALK_SHOW = "broadcast:npr"  # this group is set aside too
TEST_ROOMS = ("cinema-hallway", "dining-far-kitchen", "living-bedroom", "Arroyo House", "Old Home")
TEST_LOUDSPEAKERS = ("Wedge Floor Monitor", "Laptop")
CHILD_FROM_HZ = 230


@dataclass(frozen=True)
class CorpusClip:
    path: Path
    source: str
    label: str
    group: str
    kind: str

    @property
    def origin(self) -> str:
        return f"{self.source}/{self.label}"

    @property
    def split(self) -> Split:
        """By group, so a speaker or recording is never on both sides, even across collections."""
        if self.source in SET_ASIDE or self.group == TALK_SHOW:
            return "set aside"
        percentile = int(hashlib.sha256(self.group.encode()).hexdigest(), 16) % 100
        if self.source in NEVER_HELD_OUT or percentile >= TEST_PERCENT + VALIDATION_PERCENT:
            return "train"
        return "test" if percentile < TEST_PERCENT else "validation"

    def sound(self) -> Sound:
        samples = read_sound_file(self.path)
        if self.source == "babblecor":
            samples = _vocalisations(samples)
        return Sound.of(self.kind, self.origin, self.group, samples)


def list_clips(
    corpus: Path, splits: Collection[Split] = ("train", "validation", "test"), *, unlabelled: bool = False
) -> list[CorpusClip]:
    """The clips of `corpus`/clips.csv that have a kind in the rubric, and on request the others too."""
    clips = []
    for row in _rows(corpus):
        path, source, published = corpus / row["path"], row["source"], row["source_label"]
        kind = kind_of(source, published, path)
        if source != "impulse_responses" and (unlabelled or kind != UNLABELLED):
            clips.append(CorpusClip(path, source, short_label(source, published, kind), row["group"], kind))
    return [clip for clip in clips if clip.split in splits]


def new_sources(corpora: Sequence[Path]) -> list[CorpusClip]:
    """The clips set aside, less those whose recording is in another collection too."""
    elsewhere = {clip.group for corpus in corpora for clip in list_clips(corpus, unlabelled=True)}
    clips = (clip for corpus in corpora for clip in list_clips(corpus, ["set aside"]))
    return [clip for clip in clips if clip.group not in elsewhere]


def measured_rooms(corpus: Path, *, held_out: bool) -> list[Samples]:
    return _responses(corpus, loudspeakers=False, held_out=held_out)


def measured_loudspeakers(corpus: Path, *, held_out: bool) -> list[Samples]:
    return _responses(corpus, loudspeakers=True, held_out=held_out)


def read_sound_file(path: Path) -> Samples:
    samples, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(samples.mean(axis=1), rate_hz, MODEL_RATE_HZ)


def _rows(corpus: Path) -> list[dict[str, str]]:
    table = corpus / "clips.csv"
    if not table.is_file():
        raise HubbubError(f"{table} does not exist. Give the folder that holds the corpus and its clips.csv.")
    with table.open(encoding="utf-8", newline="") as rows:
        return list(csv.DictReader(rows))


def _responses(corpus: Path, *, loudspeakers: bool, held_out: bool) -> list[Samples]:
    rows = (row for row in _rows(corpus) if row["source"] == "impulse_responses")
    names = {row["path"]: f"{row['source_label']} {row['path']}" for row in rows}
    return [
        read_sound_file(corpus / path)
        for path, name in sorted(names.items())
        if name.startswith("loudspeaker") == loudspeakers
        and any(test in name for test in (*TEST_ROOMS, *TEST_LOUDSPEAKERS)) == held_out
    ]


def _vocalisations(joined: Samples) -> Samples:
    """BabbleCor joins unrelated snippets with silence. Keeps those with a child's pitch, in runs."""
    power = np.square(joined[: len(joined) // HOP * HOP]).reshape(-1, HOP).mean(axis=1)
    sounding, _ = label(power > np.median(power) * gain(-28) ** 2)
    snippets = [joined[run.start * HOP : run.stop * HOP] for (run,) in find_objects(sounding)]
    rng, kept = np.random.default_rng(len(joined)), []
    for snippet in snippets:
        if len(snippet) >= count(0.2) and np.mean(pitch_track_hz(snippet) >= CHILD_FROM_HZ) >= 0.3:
            pause_s = rng.uniform(0.2, 1) if rng.random() < 0.4 else 0
            kept.append(np.pad(at_level(faded(snippet, 0.04), rng.uniform(-6, 0)), (0, count(pause_s))))
    return np.concatenate(kept) if kept else joined
