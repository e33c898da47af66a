"""How adding, listing and exporting grow with a study, as ratios of CPU time from one run.

python -m benchmarks.commands [adding] [exporting]
"""

import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.cohort import HOURS, build_cohort
from benchmarks.harness import HUBBUB, run
from tests.recordings import write_recording

FEW, MANY = 100, 1000


def adding(folder: Path) -> None:
    """One family's files, a session each. What a command takes for a single file is its start-up."""
    added, listed = {}, {}
    for count in 1, FEW, MANY:
        audio, library = folder / f"audio-{count}", ("--library", folder / f"library-{count}")
        for number in range(count):
            start = datetime(2026, 4, 1) + timedelta(minutes=10 * number)
            write_recording(audio / f"{start:%Y%m%d_%H%M%S}.wav", 2, number)
        options = "--family", "007", "--timezone", "America/Chicago", "--separate", "--start-from-names"
        added[count] = run(*HUBBUB, "add", audio, *options, *library).cpu_s
        listed[count] = run(*HUBBUB, "sessions", "list", *library).cpu_s
    for name, cpu_s in ("add --separate", added), ("sessions list", listed):
        print(
            f"{name}: {cpu_s[1]:.1f}, {cpu_s[FEW]:.1f} and {cpu_s[MANY]:.1f} CPU-s "
            f"for 1, {FEW} and {MANY} files. The last take {cpu_s[MANY] / cpu_s[FEW]:.1f} times as long."
        )
    growth = (added[MANY] - added[1]) / (added[FEW] - added[1]) * (FEW - 1) / (MANY - 1)
    print(f"Beyond start-up, adding a file costs {growth:.2f} times as much among {MANY} as among {FEW}.")


def exporting(folder: Path) -> None:
    for days in 2, 20:
        build_cohort(own := folder / f"study-{days}", days // 2, 2)
        export = *HUBBUB, "export", "--library", own / "library", "--out", own / "out", "--format"
        run(*export, "csv")  # the first works out what the others find on disk
        csv, xlsx = run(*export, "csv"), run(*export, "xlsx")
        print(
            f"export of {days * HOURS} h: xlsx takes {xlsx.cpu_s / csv.cpu_s:.1f} times as long as CSV "
            f"({xlsx.cpu_s:.1f} against {csv.cpu_s:.1f} CPU-s; "
            f"{xlsx.peak_mb:.0f} against {csv.peak_mb:.0f} MB)"
        )


PARTS = {"adding": adding, "exporting": exporting}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
