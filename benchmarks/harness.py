"""What the benchmarks share: long recordings of real sounds, and timed commands."""

import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import psutil
import soundfile
import soxr

TEST_DATA = Path(os.environ.get("HUBBUB_TEST_DATA", Path(__file__).parents[2] / "shared"))
HUBBUB = (sys.executable, "-m", "dashboard")
PLAIN = (sys.executable, TEST_DATA / "tools/plain_pipeline.py")


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_s: float
    peak_mb: float  # resident, over all its processes
    output: str


def run(*command: str | Path) -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, before_s, peak = time.perf_counter(), _children_cpu_s(), 0
        process = psutil.Popen(command, stdout=output, stderr=errors)
        family, looks = [process], 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                if (looks := looks + 1) % 50 == 0:  # listing processes is slow
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(errors.read())
        return Run(seconds, _children_cpu_s() - before_s, peak / 1e6, output.read())


def _children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


def real_minutes(minutes: int, rate_hz: int) -> np.ndarray:
    """Clips from all over the corpus, end to end, over a recorder's faint noise."""
    rng, paths = np.random.default_rng(0), sorted(TEST_DATA.glob("corpus/*/*.ogg"))
    clips = [
        soxr.resample(*soundfile.read(paths[i], 200_000), rate_hz) for i in rng.integers(len(paths), size=200)
    ]
    samples = np.resize(np.concatenate(clips), minutes * 60 * rate_hz) / 2
    return (samples + rng.normal(0, 0.001, len(samples))).astype(np.float32)


def write_audio(path: Path, minutes: int, rate_hz: int, channels: int = 1) -> Path:
    """Ten minutes of real sounds, repeated. The suffix picks the format."""
    mono = real_minutes(min(minutes, 10), rate_hz)
    block = np.stack([mono, 0.7 * np.roll(mono, 5)][:channels], axis=1)
    if path.suffix == ".mp3":
        return _write_mp3(path, block, rate_hz, minutes // 10)
    with soundfile.SoundFile(path, "w", rate_hz, channels) as file:
        while file.frames < minutes * 60 * rate_hz:
            file.write(block[: minutes * 60 * rate_hz - file.frames])
    return path


def _write_mp3(path: Path, block: np.ndarray, rate_hz: int, repeats: int) -> Path:
    """Encoding is slow, so the same frames are written again and again."""
    layout = "mono" if block.shape[1] == 1 else "stereo"
    with av.open(str(path), "w", container_options={"write_xing": "0", "id3v2_version": "0"}) as container:
        stream = container.add_stream("libmp3lame", rate=rate_hz, layout=layout, bit_rate=64_000)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block.T), "fltp", layout)
        frame.sample_rate, frame.pts = rate_hz, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    path.write_bytes(path.read_bytes() * repeats)
    return path
