"""How many of the built-in models' errors does quick adaptation remove? `python -m benchmarks.adaptation`

A simulated lab labels 300 random clips from six families, and is tested on four others. The two sides share
no speaker or recording, and the built-in models never heard any of them. All ten families wear the same
unfamiliar recorder. Labels are made by the rubric's rules, from the sound as it reaches the recorder.

The figure is the mean over five seeds and three recorders. The method is tuned with --development alone,
which has other sounds and other seeds.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from numpy.random import Generator
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from benchmarks.harness import TEST_DATA
from core.audio.chunk import MODEL_RATE_HZ, Chunk, Samples
from core.data.tasks import TASKS
from core.data.vocabulary import LEVELS, TAGS, LabelTask
from core.models.builtin.runner import Floats, Linear, weight_files
from core.models.card import Model
from core.models.registry import BUILTIN_FOLDER, Registry
from core.simulation.composer import SHARES, Composer
from core.simulation.corpus import list_clips, measured_rooms
from core.simulation.made import PLENTIFUL, mixed, synthesised
from core.simulation.rubric import KINDS
from core.simulation.scene import Scene, Truth
from core.simulation.signals import equalised, gain
from core.simulation.sounds import Sound, SoundBank
from core.training.lab.adaptation import Adapted, adapt, embedded_each_way
from core.training.lab.targets import Targets, family_folds

SEEDS, DEVELOPMENT_SEEDS = range(5), range(100, 105)
LABELLED = (6, 50)  # families, and clips of each
UNSEEN = (4, 100)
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
    embedded: Floats
    targets: Targets


class Trial(NamedTuple):
    model: Model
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


def trials(corpus: Path, development: bool) -> Iterator[Trial]:
    models = Registry(BUILTIN_FOLDER).model_set()
    sounds = [clip.sound() for clip in list_clips(corpus, ["validation" if development else "test"])]
    rooms, groups = measured_rooms(corpus, held_out=not development), sorted({one.group for one in sounds})
    for seed in DEVELOPMENT_SEEDS if development else SEEDS:
        rng = np.random.default_rng(seed)
        first_half = set(rng.permutation(groups)[: len(groups) // 2])
        sides: dict[tuple[LabelTask, str], list[Side]] = {}
        for is_labelled, size in (True, LABELLED), (False, UNSEEN):
            own = [sound for sound in sounds if (sound.group in first_half) == is_labelled]
            rows: dict[tuple[LabelTask, str], list[Floats]] = {}
            truths: dict[LabelTask, list[Truth]] = {"chaos": [], "tags": []}
            for scene in family_scenes(rng, own, rooms, size):
                for task, found in truths.items():
                    found.append(scene.truth(0, TASKS[task].window_s))
                for name, record in RECORDERS.items():
                    stored = np.round(record(rng, scene.mix()).clip(-1, 1) * 32767) / 32768
                    chunk = Chunk.from_samples(stored, MODEL_RATE_HZ)
                    for task in truths:
                        rows.setdefault((task, name), []).append(
                            embedded_each_way(getattr(models, task), chunk)
                        )
            for (task, name), embedded in rows.items():
                all_targets = targets(truths[task], task)
                kept = all_targets.present.any(axis=1)
                sides.setdefault((task, name), []).append(
                    Side(np.array(embedded)[kept], all_targets.take(kept))
                )
        yield from (Trial(getattr(models, task), name, *pair) for (task, name), pair in sides.items())


def error_rates(trial: Trial) -> tuple[float, float]:
    """Before and after. A top tag is right when it is any of the sounds heard, as in `hubbub evaluate`."""
    built_in = Linear.read(trial.model.folder / weight_files(trial.model).linear)
    adapted = adapt(built_in, *trial.labelled, trial.model.card.task)
    embedded, wanted = trial.unseen
    before, after = (
        1 - float(wanted.present[np.arange(len(embedded)), model.logits(embedded).argmax(axis=1)].mean())
        for model in (Adapted(0, built_in), adapted)
    )
    return before, after


def same_family_rates(trial: Trial) -> tuple[float, float]:
    """On every fifth labelled clip in turn, so with the same families and sounds on both sides."""
    embedded, wanted = trial.labelled
    rates = []
    for training, test in family_folds(np.arange(len(embedded)) % 5):
        labelled, unseen = (Side(embedded[rows], wanted.take(rows)) for rows in (training, test))
        rates.append(error_rates(trial._replace(labelled=labelled, unseen=unseen)))
    before, after = np.mean(rates, axis=0)
    return before, after


def main(
    corpus: Path = TEST_DATA / "corpus",
    development: Annotated[
        bool, typer.Option(help="Use the sounds and seeds that are kept for tuning.")
    ] = False,
) -> None:
    rates: dict[str, dict[str, list[tuple[float, ...]]]] = {"chaos": {}, "tags": {}}
    with threadpool_limits(1):
        for trial in trials(corpus, development):
            found = (*error_rates(trial), *same_family_rates(trial))
            rates[trial.model.card.task].setdefault(trial.recorder, []).append(found)
    print("| Task | Recorder | Errors before | After | Removed | Removed in the labelled families |")
    print("|---|---|---|---|---|---|")
    for task, by_recorder in rates.items():
        unfamiliar = [row for name, rows in by_recorder.items() if name != "familiar" for row in rows]
        for name, rows in {**by_recorder, "**mean of the unfamiliar**": unfamiliar}.items():
            before, after, same_before, same_after = np.array(rows).T
            shares = before, after, 1 - after / before, 1 - same_after / same_before
            print(f"| {task} | {name} | {' | '.join(f'{share.mean():.1%}' for share in shares)} |")


if __name__ == "__main__":
    typer.run(main)
