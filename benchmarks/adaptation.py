"""How many of the built-in models' errors does adaptation remove? `python -m benchmarks.adaptation`

A simulated lab labels 50 random clips from each of its families, and is tested on four others. The two
sides share no speaker or recording, and the built-in models never heard any of them. All families wear the
same recorder. Labels are made by the rubric's rules, from the sound as it reaches the recorder.

The figure is the mean over the seeds and three unfamiliar recorders. Tune with --development alone, which has
other sounds and other seeds.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from numpy.random import Generator
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from benchmarks.harness import TEST_DATA
from core.audio.chunk import MODEL_RATE_HZ, Chunk, Samples
from core.audio.front_ends.log_mel import UNCORRECTED
from core.data.tasks import LABEL_TASKS, TASKS
from core.data.vocabulary import LEVELS, TAGS, LabelTask
from core.models.registry import BUILTIN_FOLDER, Registry
from core.progress import no_progress
from core.simulation.composer import SHARES, Composer
from core.simulation.corpus import list_clips, measured_rooms
from core.simulation.made import PLENTIFUL, mixed, synthesised
from core.simulation.rubric import KINDS
from core.simulation.scene import Scene, Truth
from core.simulation.signals import equalised, gain
from core.simulation.sounds import Sound, SoundBank
from core.training.lab.adaptation import QuickAdaptation
from core.training.lab.fine_tuning import FineTuning
from core.training.lab.recipe import Features
from core.training.lab.request import Request
from core.training.lab.targets import Targets

DEVELOPMENT_SEED = 100
LABELS_EACH = 50  # of a family
UNSEEN = (4, 100)  # families, and clips of each
OWN_SOUNDS = 0.5  # the share of its side's speakers and recordings that a family has
HABITS = 0.7  # how far families differ in what they hear: the spread of each kind's log share


def _hiss(rng: Generator, samples: Samples, level_dbfs: float) -> Samples:
    return samples + rng.normal(0, gain(level_dbfs), len(samples)).astype(np.float32)


def in_a_pocket(rng: Generator, samples: Samples) -> Samples:
    """15 dB less sensitive, and under cloth."""
    return _hiss(rng, equalised(samples, (1000, 8000), (-15, -39)), -78)


def automatic_gain(rng: Generator, samples: Samples) -> Samples:
    """Pulls everything towards -22 dBFS within a third of a second, by up to 24 dB."""
    keep, power = np.exp(-1 / (0.3 * MODEL_RATE_HZ)), samples.astype(np.float64) ** 2
    envelope = np.sqrt(lfilter([1 - keep], [1, -keep], power, zi=[power.mean()])[0])
    return (samples * np.minimum(gain(-22) / (envelope + 1e-9), gain(24))).astype(np.float32)


def cheap_and_noisy(rng: Generator, samples: Samples) -> Samples:
    """No bass, a ringing case, hiss and an electrical whine."""
    coloured = equalised(samples, (100, 400, 1500, 2500, 4000, 8000), (-24, 0, 3, 14, 0, -6))
    whine = gain(-50) * np.sin(2 * np.pi * 1000 * np.arange(len(samples)) / MODEL_RATE_HZ)
    return _hiss(rng, coloured + whine.astype(np.float32), -52)


RECORDERS: dict[str, Callable[[Generator, Samples], Samples]] = {
    "in a pocket": in_a_pocket,
    "automatic gain": automatic_gain,
    "cheap and noisy": cheap_and_noisy,
    "familiar": lambda rng, samples: samples,  # shown for comparison, and not in the mean
}


class Side(NamedTuple):
    numbers: Features  # of the clips that its trial's recipe has heard
    targets: Targets


class Trial(NamedTuple):
    recipe: QuickAdaptation
    recorder: str
    labelled: Side
    unseen: Side


def family_scenes(
    rng: Generator, sounds: list[Sound], rooms: list[Samples], size: tuple[int, int]
) -> Iterator[Scene]:
    made = list(synthesised(rng, PLENTIFUL, 4))
    on_air = SoundBank([*sounds, *synthesised(rng, ["pop_music"], 2)])  # a side may have no music of its own
    made += [sound for sound in mixed(rng, on_air, 6) if sound.kind == "tv"]
    shares = dict(SHARES)
    composer = Composer(SoundBank(made), rng, rooms, shares)
    for _ in range(size[0]):
        groups = {group for group in sorted({sound.group for sound in sounds}) if rng.random() < OWN_SOUNDS}
        composer.bank = SoundBank([*made, *(sound for sound in sounds if sound.group in groups)])
        shares |= {kind: SHARES.get(kind, 1) * rng.lognormal(0, HABITS) for kind in KINDS}
        yield from (composer.scene() for _ in range(size[1]))


def targets(truths: list[Truth], task: LabelTask) -> Targets:
    """What a coder would press on the Review page. A clip with none of the seven sounds has no main one."""
    if task == "chaos":
        return Targets.single(np.array([truth.level for truth in truths]), len(LEVELS))
    heard = [
        {KINDS[kind].tag for kind in truth.kinds if kind != "room_tone"} | {truth.tag} for truth in truths
    ]
    present = np.array([[tag in tags for tag in TAGS] for tags in heard])
    return Targets(present.argmax(axis=1), present, np.ones_like(present), np.zeros(len(truths), int))


def trials(corpus: Path, development: bool, labels: int, seeds: int) -> Iterator[Trial]:
    sounds = [clip.sound() for clip in list_clips(corpus, ["validation" if development else "test"])]
    rooms, groups = measured_rooms(corpus, held_out=not development), sorted({one.group for one in sounds})
    for seed in range(seeds):
        rng = np.random.default_rng(seed + (DEVELOPMENT_SEED if development else 0))
        first_half = set(rng.permutation(groups)[: len(groups) // 2])
        recipes = {
            (task, recorder): QuickAdaptation(Request(task=task), Registry(BUILTIN_FOLDER), no_progress)
            for task, recorder in product(LABEL_TASKS, RECORDERS)
        }
        sides = defaultdict(list)
        for is_labelled, size in (True, (labels // LABELS_EACH, LABELS_EACH)), (False, UNSEEN):
            own = [sound for sound in sounds if (sound.group in first_half) == is_labelled]
            numbers, truths = defaultdict(list), defaultdict(list)
            for scene in family_scenes(rng, own, rooms, size):
                for name, record in RECORDERS.items():
                    stored = np.round(record(rng, scene.mix()).clip(-1, 1) * 32767) / 32768
                    for task in LABEL_TASKS:
                        numbers[task, name].append(
                            recipes[task, name].features(Chunk.from_samples(stored, MODEL_RATE_HZ))
                        )
                for task in LABEL_TASKS:
                    truths[task].append(scene.truth(0, TASKS[task].window_s))
            for task, name in recipes:
                wanted = targets(truths[task], task)
                kept = wanted.present.any(axis=1)
                sides[task, name].append(Side(np.array(numbers[task, name])[kept], wanted.take(kept)))
        yield from (Trial(recipe, key[1], *sides[key]) for key, recipe in recipes.items())


def error_rates(trial: Trial) -> list[float]:
    """Before, after quick adaptation and after fine-tuning. Any sound that is heard is a right top tag."""
    quick, (numbers, wanted) = trial.recipe, trial.unseen
    whole = FineTuning(
        Request(task=quick.request.task, recipe="fine-tune"), Registry(BUILTIN_FOLDER), no_progress
    )
    whole.clips = quick.clips
    fitted = (
        recipe.fit(*trial.labelled, np.random.default_rng(0), 1, no_progress) for recipe in (quick, whole)
    )
    scores = [quick.known.logits(quick.clips.embedded(numbers, UNCORRECTED))]
    scores += [one.scores(numbers) for one in fitted]
    return [1 - wanted.present[np.arange(len(numbers)), each.argmax(axis=1)].mean() for each in scores]


def main(
    corpus: Path = TEST_DATA / "corpus",
    labels: int = 300,
    seeds: int = 5,
    development: Annotated[
        bool, typer.Option(help="Use the sounds and seeds that are kept for tuning.")
    ] = False,
) -> None:
    rates: dict[str, dict[str, list[list[float]]]] = {task: defaultdict(list) for task in LABEL_TASKS}
    with threadpool_limits(1):
        for trial in trials(corpus, development, labels, seeds):
            rates[trial.recipe.request.task][trial.recorder].append(error_rates(trial))
    print("| Task | Recorder | Errors before | Removed by quick | Removed by fine-tune |")
    print("|---|---|---|---|---|")
    for task, by_recorder in rates.items():
        unfamiliar = [row for name, rows in by_recorder.items() if name != "familiar" for row in rows]
        for name, rows in {**by_recorder, "**mean of the unfamiliar**": unfamiliar}.items():
            before, *after = np.array(rows).T
            shares = before, *(1 - each / before for each in after)
            print(f"| {task} | {name} | {' | '.join(f'{share.mean():.1%}' for share in shares)} |")


if __name__ == "__main__":
    typer.run(main)
