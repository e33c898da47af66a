import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000
# Emulating a GPU takes a fifth of the browser's time, and no page needs one.
WITHOUT_GPU = ["--disable-gpu", "--disable-gpu-rasterization", "--disable-software-rasterizer"]
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    chromium = (
        os.environ.get("HUBBUB_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if not chromium:
        pytest.skip("install Chromium, or set HUBBUB_CHROMIUM to it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=WITHOUT_GPU)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 900}, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()
