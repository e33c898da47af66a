"""How long the demo takes, from `hubbub serve --demo` on a new library. Give a folder to keep it."""

import sys
import tempfile
import time
from pathlib import Path

import psutil

from core.demo.design import WEARINGS
from core.demo.study import DEMO_STUDY
from core.library.library import Library
from tests.serving import serving

POLL_S = 0.5


def main(folder: Path) -> None:
    began, scored, peak_bytes = time.monotonic(), 0, 0
    cpu_s: dict[int, float] = {}
    with serving(folder, "--demo") as server:
        study, root = Library(folder).study(DEMO_STUDY), psutil.Process(server.process.pid)
        while scored < len(WEARINGS):
            time.sleep(POLL_S)
            processes = [one for one in (root, *root.children()) if one.is_running()]
            cpu_s |= {one.pid: sum(one.cpu_times()[:2]) for one in processes}
            peak_bytes = max(peak_bytes, sum(one.memory_info().rss for one in processes))
            before, scored = scored, sum(map(study.results.is_scored, study.sessions.all()))
            if scored and (not before or scored == len(WEARINGS)):
                each = " + ".join(f"{seconds:.0f}" for seconds in cpu_s.values())
                print(f"{scored} scored after {time.monotonic() - began:.0f} s; CPU-s by process: {each}")
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"Peak memory, all processes: {peak_bytes / 1e6:,.0f} MB. On disk: {size / 1e6:,.0f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve() if sys.argv[1:] else Path(scratch) / "library")
