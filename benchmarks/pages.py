"""How quick the dashboard is with a large cohort. Run `python -m benchmarks.pages [FAMILIES]`.

Times are a real browser's, from a click until the page has run and all its charts are drawn.
"""

import os
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.cohort import HOURS, build_cohort, silent_wav
from benchmarks.crowd import browse_together
from benchmarks.harness import HUBBUB, run
from core.library.jobs import UNFINISHED
from core.library.study import Study
from dashboard.navigation import PAGES
from tests.owner import library_of
from tests.serving import serving

SESSIONS_EACH, ROUNDS = 10, 3
PEOPLE, CROWD_S = 20, 30

# Old elements stay on screen until a new page has run, so the title is part of being done.
DRAWN = """(before) => document.querySelector('[data-test-script-state=notRunning]')
    && ![undefined, before].includes(document.querySelector('[data-testid=stMain] h1')?.textContent)
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
    && [...document.querySelectorAll('.stBidiComponent')].every(
        (node) => node.querySelector('.hb-plot') ? node.querySelector('[data-drawn]') : node.textContent)"""
ZOOMED = "() => document.querySelector('.hb-plot').dataset.view.split(' ')[0] > 0"
PLAYING = """() => document.querySelector('audio')?.played.length
    && document.querySelector('.hb-spectrogram img').complete"""


def main(families: int = 200) -> None:
    with tempfile.TemporaryDirectory() as folder:
        study = build_cohort(Path(folder), families, SESSIONS_EACH)
        root = library_of(study).folders.root
        print(
            f"{families} families, {families * SESSIONS_EACH:,} sessions of {HOURS} h, {os.cpu_count()} cores"
        )
        daily = run(*HUBBUB, "export", "--library", root, "--what", "daily", "--out", Path(folder) / "out")
        print(f"Daily export, start-up included: {daily.seconds:.1f} s, {daily.peak_mb:.0f} MB", flush=True)

        with serving(root) as server:
            with sync_playwright() as playwright:
                chromium = os.environ.get("HUBBUB_CHROMIUM") or shutil.which("chromium")
                page = playwright.chromium.launch(executable_path=chromium).new_page(
                    viewport={"width": 1366, "height": 1000}
                )
                page.set_default_timeout(120_000)
                first_s = timed(page, lambda: page.goto(server.link))
                print(f"First page after the server starts: {first_s:.1f} s", flush=True)
                rows = count()  # each round opens a session that nobody has looked at yet
                tour(page, rows, 1)
                idle = tour(page, rows, ROUNDS)
                with scoring(study, Path(folder)):
                    busy = tour(page, rows, ROUNDS - 1)
                reload_s = statistics.median(timed(page, page.reload, before="") for _ in range(ROUNDS))
            print(f"\n{'Seconds: median (worst)':28}{'warm':>14}{'while scoring':>16}")
            for name, times in idle.items():
                cells = (f"{statistics.median(one):.2f} ({max(one):.2f})" for one in (times, busy[name]))
                print(f"{name:28}{next(cells):>14}{next(cells):>16}")
            print(f"Reloading the tab on Overview: {reload_s:.1f} s\n", flush=True)
            print(browse_together(server, study, PEOPLE, CROWD_S))


def tour(page: Page, rows: Iterator[int], rounds: int) -> dict[str, list[float]]:
    """Starts and ends on Overview."""
    times = defaultdict(list)
    for _ in range(rounds):
        times["Day"].append(timed(page, clicker(page.locator(".hb-visit a").nth(next(rows)))))
        times["Zoom"].append(timed(page, clicker(page.get_by_label("Zoom in")), ZOOMED))
        box = page.locator(".nsewdrag").bounding_box()
        times["Click to listen"].append(
            timed(page, lambda box=box: page.mouse.click(box["x"] + 300, box["y"] + 40), PLAYING)
        )
        for one in (*(one for one in PAGES[1:] if one.name != "day"), PAGES[0]):
            if one.tab_of and not page.locator(f".st-key-tabs a[href^={one.name}]").count():
                timed(page, clicker(page.locator(f"[data-testid=stSidebarNav] a[href$={one.tab_of}]")))
            link = page.locator(f".st-key-tabs a[href^={one.name}], a[href$='/{one.name}']").first
            times[one.title].append(timed(page, clicker(link)))
    return times


def clicker(locator) -> Callable[[], None]:
    """Finding the element is not timed."""
    handle = locator.element_handle()
    return lambda: handle.evaluate("(node) => node.click()")


def timed(page: Page, act: Callable[[], object], done: str = DRAWN, before: str | None = None) -> float:
    if before is None:
        before = page.evaluate("document.querySelector('[data-testid=stMain] h1')?.textContent")
    started = time.perf_counter()
    act()
    page.wait_for_function(done, arg=before, polling=20)
    seconds = time.perf_counter() - started
    assert not page.get_by_test_id("stException").count(), f"{page.url} failed"
    return seconds


@contextmanager
def scoring(study: Study, folder: Path) -> Iterator[None]:
    """Keeps the server's worker scoring, with every new session changing the library."""
    stop = threading.Event()

    def feed() -> None:
        for number in count():
            while len(study.jobs.all(*UNFINISHED)) > 1:
                if stop.wait(0.5):
                    return
            if stop.is_set():
                return
            study.sessions.add(
                silent_wav(folder / f"new-{number}.wav", 3600 + 10 * number), study.families.all()[-1]
            )

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield
    finally:
        stop.set()
        feeder.join()
        for job in study.jobs.all(*UNFINISHED):
            study.jobs.cancel(job.id)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
