"""Retakes docs/images. Run `python -m docs.screenshots LIBRARY`, with the demo scored in that library."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.pages import DRAWN, PLAYING
from core.analysis.family.goals import family_of
from core.library.library import Library
from tests.serving import serving

IMAGES = Path(__file__).with_name("images")


def main(folder: Path) -> None:
    longest = max(Library(folder).study("demo").sessions.all(), key=lambda session: session.recorded_s)
    family = f"study=demo&family={longest.family.name}"
    with serving(folder) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            base_url=server.url
        )
        page.set_default_timeout(120_000)
        page.request.get(server.link, max_redirects=0)

        show(page, f"/day?{family}&session={longest.id}", 1250)
        lanes = page.locator(".nsewdrag").bounding_box()
        page.mouse.click(lanes["x"] + lanes["width"] * 0.199, lanes["y"] + 28)
        page.wait_for_function(PLAYING)
        page.locator("audio").evaluate("(audio) => { audio.pause(); audio.currentTime = 2 }")
        save(page, "day")
        show(page, f"/summary?{family}&day={longest.local_start:%Y-%m-%d}", 1000)
        save(page, "summary")
        followed = Library(folder).study("demo")
        show(page, f"/family?study=demo&family={family_of(followed, followed.goals.all()[0]).name}", 1100)
        save(page, "family")


def show(page: Page, address: str, height: int) -> None:
    page.set_viewport_size({"width": 1400, "height": height})
    page.goto(address)
    page.locator("[data-drawn]").first.wait_for()
    page.wait_for_function(DRAWN, arg="")


def save(page: Page, name: str) -> None:
    page.mouse.move(1390, 300)
    page.wait_for_timeout(1000)  # for the pointer's label to fade
    IMAGES.mkdir(exist_ok=True)
    page.screenshot(path=IMAGES / f"{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
