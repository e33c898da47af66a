import os
import threading

import numpy as np
import psutil
import pytest
import soundfile
import soxr
from playwright.sync_api import expect

from core.checksum import sha256_of
from core.simulation.corpus import list_clips
from dashboard.charts.palette import LEVEL_COLOURS
from tests.recordings import RATE_HZ, set_wav_size, write_audio, write_its, write_recording


@pytest.fixture
def server(serve, library, study, page):
    server = serve(library.folders.root)
    page.goto(f"{server.link}&next=/add_recordings")
    return server


def upload(page, *paths):
    page.get_by_role("button", name="Choose files").wait_for()
    page.locator("input[name=files]").set_input_files(paths)


def type_in(page, label, text):
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    page.keyboard.press("Tab")


@pytest.mark.slow
def test_a_real_recording_is_uploaded_scored_and_shown(server, page, study, test_data, tmp_path):
    clips = list_clips(test_data / "corpus", ["test"])

    def minute_of(kind):
        sounds = [soundfile.read(clip.path, dtype="float32") for clip in clips if clip.kind == kind][:12]
        return np.resize(np.concatenate([soxr.resample(*sound, RATE_HZ) for sound in sounds]), 60 * RATE_HZ)

    path = write_audio(
        tmp_path / "home.flac",
        np.concatenate([np.zeros(60 * RATE_HZ), minute_of("speech"), minute_of("cry")]),
    )
    its = write_its(
        tmp_path / "home.its", [("2026-03-07T15:00:00", 0, 120), ("2026-03-07T15:03:00", 120, 180)]
    )
    upload(page, path, its)
    type_in(page, "Family", "007")
    type_in(page, "Where they live", "chicago")
    expect(page.get_by_text("its time zone is America/Chicago")).to_be_visible()
    page.get_by_role("button", name="Add 1 session").click()
    expect(page.get_by_text("Sat 2026-03-07 09:00:00 CST")).to_be_visible()
    page.get_by_role("link", name="See the day").click()

    page.wait_for_function("document.querySelector('.js-plotly-plot')?.data?.length")
    drawn = page.evaluate(
        "document.querySelector('.js-plotly-plot').data"
        ".map(one => [one.fillcolor, Math.max(...one.y) - Math.min(...one.y)])"
    )
    assert all(
        dict(drawn)[LEVEL_COLOURS[level]] > 0 for level in (0, 3)
    )  # silence and crying on the timeline
    expect(page.locator(".js-plotly-plot .hm image").first).to_be_visible()
    timeline = study.results.timeline(study.sessions.all()[0])
    assert timeline.segments["chaos_level"][:12].to_list() == [0] * 12
    assert timeline.segments["chaos_level"][24:].mode()[0] == 3
    assert timeline.tags["tag"][15:30].mode()[0] == "adult_speech"


@pytest.mark.slow
def test_an_upload_goes_on_after_a_reload_and_a_lost_connection(server, page, study, tmp_path):
    path = write_audio(tmp_path / "day.wav", np.random.default_rng(0).integers(-99, 99, 10**7, np.int16))
    offsets = []

    def cut_off_second_slice(route):
        offsets.append(int(route.request.url.rpartition("=")[2]))
        route.continue_() if offsets[-1] == 0 or len(offsets) > allowed_from else route.abort()

    allowed_from = 10**6
    page.route("**/api/upload?*offset=*", cut_off_second_slice)
    upload(page, path)
    expect(page.get_by_text("Connection lost")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    allowed_from = len(offsets) + 1  # one more failure, from which it recovers by itself
    upload(page, path, write_recording(tmp_path / "._day.wav", 1))
    expect(page.get_by_text("Uploaded and not yet added: 1 recording")).to_be_visible()
    assert offsets.count(0) == 1
    address = f"{server.url}/api/upload?name=a.wav&size=99999999&offset="
    refusals = [
        page.request.put(address + offset, data=bytes(size)) for offset, size in (("-1", 1), ("0", 2**24 + 1))
    ]
    assert [response.status for response in refusals] == [400, 413]
    assert [sha256_of(arrived) for arrived in study.uploads.waiting()] == [sha256_of(path)]


@pytest.mark.slow
def test_a_family_is_deleted_only_once_its_id_is_typed(server, page, study, library):
    path = write_recording(library.folders.audio / "day.wav")
    study.sessions.add(path, study.families.create("007", "UTC"))
    page.goto(f"{server.url}/manage")
    page.get_by_role("tab", name="Family").click()
    page.get_by_role("button", name="Delete this family").click()
    for typed, outcome in (("7", "nothing was deleted"), ("007", "Family 007 was deleted")):
        assert path.exists()
        page.get_by_label("to confirm").fill(typed)
        page.get_by_role("button", name="Delete for good").click()
        expect(page.get_by_text(outcome)).to_be_visible()
    assert (study.families.all(), path.exists()) == ([], False)


@pytest.mark.slow
def test_a_file_of_over_4_gb_takes_little_memory(server, page, study, tmp_path):
    path, size = write_recording(tmp_path / "day.wav"), 4_400_000_000
    with path.open("r+b") as file:
        for offset in range(10**6, size, 10**8):
            file.seek(offset)
            file.write(os.urandom(10**5))
        file.truncate(size)
    set_wav_size(path, 0xFFFFFFFF)
    page.get_by_role("button", name="Choose files").wait_for()
    process, finished = psutil.Process(server.process.pid), threading.Event()
    readings = [process.memory_info().rss]

    def watch():
        while not finished.wait(0.02):
            readings.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    upload(page, path)
    expect(page.get_by_text("Uploaded and not yet added")).to_be_visible(timeout=1_200_000)
    finished.set()
    (arrived,) = study.uploads.waiting()
    is_intact = sha256_of(arrived) == sha256_of(path)
    arrived.unlink()
    print(f"The server grew by {(max(readings) - readings[0]) / 1e6:.0f} MB from {readings[0] / 1e6:.0f} MB")
    assert is_intact
    assert max(readings) - readings[0] < 200e6
