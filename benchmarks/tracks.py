"""How quickly tracks come in and are drawn. Run `python -m benchmarks.tracks [HOURS...]`."""

import resource
import statistics
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import HUBBUB, run
from core.library.library import Library
from tests.page_runner import run_page
from tests.scores import MORNING, add_scored
from tests.tracks import add_lena, add_signal, talk

RATE_HZ, SESSION_HOURS, ROUNDS = 50, 16, 3


def main(*lengths_h: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        library, rng = Library(Path(folder) / "library"), np.random.default_rng(0)
        study, table = library.study(), Path(folder) / "sensor.csv"
        levels = np.repeat(rng.choice(4, SESSION_HOURS * 60, p=[0.3, 0.4, 0.2, 0.1]), 12)
        session = add_scored(study, levels)
        for hours in lengths_h or (24, 72):
            write_table(table, hours, rng)
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            done = run(*HUBBUB, "tracks", "import", table, "--replace", "--library", library.folders.root)
            cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
            print(
                f"{hours} h at {RATE_HZ} Hz, {table.stat().st_size / 1e6:.0f} MB: {done.seconds:.1f} s, "
                f"{cpu_s:.1f} CPU-s, {done.peak_mb:.0f} MB of memory",
                flush=True,
            )
        add_signal(study, add_lena(study, session, talk(SESSION_HOURS * 60)), rng.normal(130, 9, 57_600))
        bare = add_scored(study, levels, MORNING + timedelta(days=7))
        run_page(library, "day", session=add_scored(study, levels[:99], family="B").id)  # for the imports
        for title, one in (("no tracks", bare), ("three tracks", session)):
            first_s, *later_s = (day_cpu_s(library, one.id) for _ in range(1 + ROUNDS))
            print(f"Day with {title}: {first_s:.2f} CPU-s at first, then {statistics.median(later_s):.2f}")


def write_table(path: Path, hours: int, rng: np.random.Generator) -> None:
    """With local clock times, which are the slowest to read."""
    with path.open("wb") as file:
        for hour in range(hours):
            first, step = MORNING + timedelta(hours=hour), timedelta(seconds=1 / RATE_HZ)
            times = pl.datetime_range(first, first + timedelta(hours=1), step, closed="left", eager=True)
            rows = pl.DataFrame({"time": times, "Motion (g)": rng.gamma(2, 0.1, len(times)).round(3)})
            rows.write_csv(file, include_header=not hour, datetime_format="%F %T%.3f")


def day_cpu_s(library: Library, session_id: int) -> float:
    started = time.process_time()
    assert not run_page(library, "day", session=session_id).exception
    return time.process_time() - started


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
