"""The high-chaos detector's recall and precision with YAMNet and with the built-in head, on the same days.

    python -m benchmarks.detector [--days 3] [--hours 2]

The days are simulated from the corpus's held-out recordings, with 2% high chaos, and are labelled by rule.
Needs the published extra and the test data (HUBBUB_TEST_DATA).
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import TEST_DATA
from core.models.published.yamnet import import_yamnet
from core.models.registry import Registry
from core.simulation.corpus import list_clips, measured_rooms
from core.training.builtin.measuring.checks import HIGH_SHARE, detector_on_a_day
from core.training.builtin.trials import real_sounds_composer


def compare(registry: Registry, days: int, segments: int) -> None:
    corpus = TEST_DATA / "corpus"
    sounds, rooms = (
        [clip.sound() for clip in list_clips(corpus, ["test"])],
        measured_rooms(corpus, held_out=True),
    )
    high_share = round(HIGH_SHARE * segments) / segments
    print(f"{days * segments} segments, {days * segments * high_share:.0f} of them high chaos\n")
    print("| Events | Recall | Precision | Segments chosen | Recall where the loudness rule misses |")
    print("|---|---|---|---|---|")
    for model in registry.model_set().events, import_yamnet(registry, TEST_DATA / "published/yamnet.tflite"):
        composers = (real_sounds_composer(np.random.default_rng(day), sounds, rooms) for day in range(days))
        results = [detector_on_a_day(model, composer, segments) for composer in composers]
        recall, chosen = np.mean([(result.recall, result.chosen) for result in results], axis=0)
        quiet = np.average(
            [day.recall_of_too_quiet for day in results], weights=[day.too_quiet for day in results]
        )
        precision = recall * high_share / chosen
        print(f"| `{model.name}` | {recall:.2f} | {precision:.2f} | {chosen:.0%} | {quiet:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=3)
    parser.add_argument("--hours", type=float, default=2, help="in each day")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Registry(Path(scratch)), arguments.days, round(arguments.hours * 720))
