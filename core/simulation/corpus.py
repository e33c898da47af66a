"""The public corpus: which kind of sound each published label is, and which clips are held out."""

import csv
import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import soundfile
import soxr

from core.audio.chunk import MODEL_RATE_HZ, Samples
from core.errors import HubbubError
from core.simulation.sounds import Sound

Split = Literal["train", "validation", "test"]

TEST_PERCENT, VALIDATION_PERCENT = 12, 7
# Too few groups to spare any: a group there is a whole genre, or the only recording of its sound.
NEVER_HELD_OUT = ("gtzan", "giulbia_laugh", "speech_commands_noise")
# The first stage of training never hears these, so that it can be measured on new collections.
NEW_SOURCES = ("gtzan_music_speech", "moodist", "urbansound8k", "speech_commands_noise", "esc50/crying_baby")
TEST_ROOMS = ("cinema-hallway", "dining-far-kitchen", "living-bedroom")

# Each collection's own labels. Those not listed are not used.
LABELS = {
    "cry": "crying_baby, infant cry",
    "baby_laugh": "903 - Baby laugh",
    "child_speech": "child speech",
    "children_playing": "children_playing",
    "speech": "adult speech, read speech (train-clean-100), speech, neutral (normal)",
    "raised_voice": "angry (normal), happy (strong), fearful (strong)",
    "shouting": "angry (strong)",
    "laughter": "laughing",
    "crowd": "cafe, crowded-bar, restaurant, supermarket, crowd",
    "calm_music": "classical",
    "pop_music": "blues, country, disco, hiphop, jazz, pop, reggae, rock, music, street_music",
    "intense_music": "metal",
    "chimes": "wind-chimes, singing-bowl, church_bells",
    "soft_taps": "footsteps, keyboard_typing, mouse_click, clock_tick, water_drops, can_opening, book, peel, "
    "eat, sweep, drawer, door_wood_creaks, walk-on-gravel, clock, keyboard, paper",
    "knock": "door_wood_knock, cupboard, chopping",
    "dishes": "cutlery, plates, clean-dishes, doing_the_dishes",
    "crash": "glass_breaking, fireworks",
    "applause": "clapping",
    "dog": "dog, dog_bark, dog-barking",
    "hum": "fridge, microwave, stove-fan, dishwasher, air_conditioner, ceiling-fan, exercise_bike",
    "washer": "washing_machine, washing-machine, dryer, laundry-room",
    "cooking": "boiling-water, frying-pan, stove-burner",
    "pouring": "pouring_water",
    "running_water": "water-flowing, toilet_flush, running_tap",
    "vacuum": "vacuum_cleaner",
    "blender": "blender, juicer",
    "power_tool": "chainsaw, hand_saw, drilling, jackhammer",
    "alarm": "clock_alarm",
    "sleep_machine": "white-noise, pink-noise, brown-noise, white_noise, pink_noise",
    "weather": "rain, wind, sea_waves, waves, waterfall, heavy-rain, light-rain, rain-on-window",
    "breathing": "breathing, snoring",
    "cough": "coughing, sneezing",
    "birds": "chirping_birds, crickets, frog",
    "animal": "cat, cow, hen, pig, rooster, sheep",
    "crow": "crow, crows",
    "siren": "siren, car_horn, ambulance-siren",
    "traffic": "engine, train, helicopter, busy-street, highway, road, traffic",
}
# The music/speech collection has no genres, so these go by what the group's name says. Nobody listened.
GROUPS = {
    "calm_music": "ballad bartok brahms classical copland debussy glass guitar loreena madradeus vlobos "
    "winds",
    "intense_music": "beat bigband hendrix led march misirlou prodigy redhot rock",
    None: "chant fem_rock kid voices",
}
_KIND_OF_LABEL = {label: kind for kind, labels in LABELS.items() for label in labels.split(", ")}
_KIND_OF_GROUP = {name: kind for kind, names in GROUPS.items() for name in names.split()}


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
        """By group alone, so a speaker or recording is never on both sides, even across collections."""
        percentile = int(hashlib.sha256(self.group.encode()).hexdigest(), 16) % 100
        if self.source in NEVER_HELD_OUT or percentile >= TEST_PERCENT + VALIDATION_PERCENT:
            return "train"
        return "test" if percentile < TEST_PERCENT else "validation"

    @property
    def is_new_source(self) -> bool:
        return self.source in NEW_SOURCES or self.origin in NEW_SOURCES

    def sound(self) -> Sound:
        return Sound.of(self.kind, self.origin, self.group, read_sound_file(self.path))


def list_clips(corpus: Path, splits: Collection[Split] = ("train", "validation", "test")) -> list[CorpusClip]:
    """The clips of `corpus`/clips.csv that have a kind in the rubric."""
    table = corpus / "clips.csv"
    if not table.is_file():
        raise HubbubError(f"{table} does not exist. Give the folder that holds the corpus and its clips.csv.")
    clips = []
    with table.open(encoding="utf-8", newline="") as rows:
        for row in csv.DictReader(rows):
            # Drops a cry's reason, a speaker's age and an ambience's folder.
            label = row["source_label"].split(":")[0].split(",")[0].split("/")[-1]
            kind = _KIND_OF_LABEL.get(label)
            if row["source"] == "gtzan_music_speech":
                kind = _KIND_OF_GROUP.get(Path(row["path"]).stem.partition("_")[2].rstrip("0123456789"), kind)
            if kind:
                clips.append(CorpusClip(corpus / row["path"], row["source"], label, row["group"], kind))
    return [clip for clip in clips if clip.split in splits]


def measured_rooms(corpus: Path, *, held_out: bool) -> list[Samples]:
    paths = sorted((corpus / "impulse_responses").glob("*.flac"))
    return [read_sound_file(path) for path in paths if (path.stem in TEST_ROOMS) == held_out]


def read_sound_file(path: Path) -> Samples:
    samples, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(samples.mean(axis=1), rate_hz, MODEL_RATE_HZ)
