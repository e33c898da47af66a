"""`hubbub score` with the built-in models, beside the published chaos method, as ratios from one run.

    python -m benchmarks.scoring [speed] [formats] [small] [memory]

Needs the dev extra, the test data (HUBBUB_TEST_DATA) and 5 GB of free disk.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import av
import soundfile

from benchmarks.harness import HUBBUB, PLAIN, Run, real_minutes, run, write_audio

HOURS = 6
FORMATS = (("wav", 22_050, 1), ("wav", 44_100, 2), ("flac", 16_000, 1), ("mp3", 16_000, 1))


def score(folder: Path, audio: Path, *, cached: bool = False) -> Run:
    """The whole command, from start-up to the written tables."""
    if not cached:
        shutil.rmtree(folder / "library", ignore_errors=True)
    return run(*HUBBUB, "score", audio, "--out", folder / "out", "--library", folder / "library")


def settled_score(folder: Path, audio: Path) -> Run:
    """The quicker of two, since the first competes with the system writing the new file to disk."""
    return min((score(folder, audio) for _ in range(2)), key=lambda one: one.seconds)


def bare_decode_seconds(path: Path) -> float:
    started = time.perf_counter()
    if path.suffix == ".mp3":
        with av.open(str(path)) as container:
            for _ in container.decode(audio=0):
                pass
    else:
        for _ in soundfile.blocks(path, 2**20, dtype="float32"):
            pass
    return time.perf_counter() - started


def speed(folder: Path) -> None:
    run(*PLAIN, "standin", folder)
    plain_s = HOURS * float(run(*PLAIN, "time", folder, write_audio(folder / "a.wav", 10, 16_000)).output)
    audio = write_audio(folder / "a.wav", HOURS * 60, 16_000)
    ours = score(folder, audio)
    print(f"plain_pipeline.py time, chaos alone: {plain_s:.0f} s for {HOURS} h")
    print(f"hubbub score, everything: {ours.seconds:.1f} s, {plain_s / ours.seconds:.1f} times as fast")
    print(f"asking again: {score(folder, audio, cached=True).seconds:.1f} s")


def formats(folder: Path) -> None:
    reference_s = settled_score(folder, write_audio(folder / "a.wav", HOURS * 60, 16_000)).seconds
    for suffix, rate_hz, channels in FORMATS:
        audio = write_audio(folder / f"a.{suffix}", HOURS * 60, rate_hz, channels)
        ours, decode_s = settled_score(folder, audio), bare_decode_seconds(audio)
        allowed_s = 1.5 * reference_s + decode_s
        print(
            f"{suffix}, {rate_hz} Hz, {channels} ch: {ours.seconds:.1f} s and {ours.peak_mb:.0f} MB; "
            f"{ours.seconds / allowed_s:.2f} of 1.5 x {reference_s:.1f} s "
            f"+ {decode_s:.1f} s of decoding"
        )
        audio.unlink()


def small(folder: Path) -> None:
    (folder / "small").mkdir()
    for number, samples in enumerate(real_minutes(34, 16_000).reshape(-1, 160_000)[:200]):
        soundfile.write(folder / "small" / f"{number}.wav", samples, 16_000)
    print(f"200 files of 10 s: {score(folder, folder / 'small').seconds:.1f} s")
    print(f"hubbub --help: {min(run(*HUBBUB, '--help').seconds for _ in range(3)):.2f} s")


def memory(folder: Path) -> None:
    short, long = (score(folder, write_audio(folder / "a.wav", minutes, 16_000)) for minutes in (144, 1440))
    print(
        f"24 h: {long.seconds:.0f} s, peak {long.peak_mb:.0f} MB, "
        f"{long.peak_mb / short.peak_mb:.2f} times a 2.4 h file's"
    )


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (speed, formats, small, memory)}
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as scratch:
            benchmarks[name](Path(scratch))
