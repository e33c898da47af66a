"""The published models beside their makers' own way of running them, as ratios from one run.

    python -m benchmarks.published [--only chaos|ast] [--hours 6] [--rate 16000]

Needs the dev, train and published extras, and the test data (HUBBUB_TEST_DATA). The weights are random,
in the published layouts; speed does not depend on their values.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import HUBBUB, PLAIN, TEST_DATA, real_minutes, run, write_audio
from core.audio.chunk import MODEL_RATE_HZ


def score_seconds(folder: Path, audio: Path, *options: str) -> float:
    """The whole command, from start-up to the written tables."""
    places = ("--out", folder / "scores", "--library", folder / "library")
    return run(*HUBBUB, "score", audio, *places, *options).seconds


def report(name: str, baseline_name: str, baseline: float, ours: float) -> None:
    print(f"{baseline_name}: {baseline:.1f} s per audio hour")
    print(f"hubbub score with {name}: {ours:.2f} s per audio hour, {baseline / ours:.1f} times as fast")


def chaos(folder: Path, hours: float, rate_hz: int) -> None:
    run(*PLAIN, "standin", folder)
    files = ("--weights", folder / "model.h5", "--scaler", folder / "scaler.pkl")
    run(*HUBBUB, "models", "import", "chaos-cnn", *files, "--library", folder / "library")
    baseline = float(run(*PLAIN, "time", folder, write_audio(folder / "short.wav", 10, rate_hz)).output)
    audio = write_audio(folder / "long.wav", round(hours * 60), rate_hz)
    ours = score_seconds(folder, audio, "--chaos-model", "chaos-cnn") / hours
    report("chaos-cnn", "plain_pipeline.py time", baseline, ours)


def ast(folder: Path) -> None:
    import torch
    from transformers import ASTConfig, ASTFeatureExtractor, ASTForAudioClassification

    from core.models.published.ast_import import import_ast, import_ast_fast
    from core.models.registry import Registry

    model = ASTForAudioClassification(
        ASTConfig.from_json_file(TEST_DATA / "published/ast_config.json")
    ).eval()
    model.save_pretrained(folder / "ast")
    extractor, windows, seconds = ASTFeatureExtractor(), np.split(real_minutes(1, MODEL_RATE_HZ), 15), []
    with torch.inference_mode():
        for window in windows[:7]:
            started = time.perf_counter()
            model(**extractor(window, sampling_rate=MODEL_RATE_HZ, return_tensors="pt"))
            seconds.append(time.perf_counter() - started)
    baseline = statistics.median(seconds) * 900
    stock = f"stock transformers on {torch.get_num_threads()} threads, start-up left out"

    registry = Registry(folder / "library/models")
    exact, fast = import_ast(registry, folder / "ast"), import_ast_fast(registry, folder / "ast", windows[0])
    audio = write_audio(folder / "tags.wav", 20, MODEL_RATE_HZ)  # a chunk for each of two cores
    report("ast-fast", stock, baseline, score_seconds(folder, audio, "--tag-model", "ast-fast") * 3)
    for card in exact.card, fast.card:
        print(f"{card.name} alone, at install: {card.cpu_seconds_per_hour} CPU-seconds per audio hour")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("chaos", "ast"))
    parser.add_argument("--hours", type=float, default=6, help="of audio for the chaos CNN")
    parser.add_argument("--rate", type=int, default=MODEL_RATE_HZ, help="its sample rate in Hz")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "ast":
            chaos(Path(scratch), arguments.hours, arguments.rate)
        if arguments.only != "chaos":
            ast(Path(scratch))
