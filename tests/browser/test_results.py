import re
import zipfile
from datetime import datetime
from io import BytesIO

import numpy as np
import openpyxl
import polars as pl
import pytest
import soundfile
from msgspec.structs import replace as with_fields
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from core.analysis.export.annotations import ANNOTATIONS
from core.analysis.export.contents import TABLES
from core.files import private_folder
from core.library.access.permissions import Role
from core.library.library import Library
from core.models.card import Model
from tests.owner import library_of
from tests.scores import add_scored, runs
from tests.serving import serving

RATE_HZ, BURST_S, TONE_HZ = 8000, 18_000, 1000
ODD_NAME = "<b>x</b>"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Ten hours from 12:00. At 17:00 exactly there is one segment of high chaos, which is a tone."""
    folder = tmp_path_factory.mktemp("results")
    with soundfile.SoundFile(folder / "day.wav", "w", RATE_HZ, 1, "PCM_16") as file:
        file.truncate(BURST_S * RATE_HZ)
        file.write(0.3 * np.sin(2 * np.pi * TONE_HZ * np.arange(5 * RATE_HZ) / RATE_HZ))
        file.truncate(36_000 * RATE_HZ)
    study, levels = Library(folder / "library").study(), runs((1, 600))
    levels[BURST_S // 5] = 3
    sounds = {"cry": [(BURST_S, BURST_S + 5)]}
    add_scored(study, levels, datetime(2026, 3, 2, 12), "Ash", path=folder / "day.wav", sounds=sounds)
    add_scored(study, runs((2, 200), (3, 100)), family=ODD_NAME, about={"note": "<img src=x>"})
    with serving(library_of(study).folders.root) as server:
        yield study, server


@pytest.fixture(scope="module")
def tab(browser, home):
    """Its own zone is far from the family's."""
    with browser.new_context(
        viewport={"width": 1366, "height": 1000}, timezone_id="Asia/Tokyo", base_url=home[1].url
    ) as context:
        context.set_default_timeout(60_000)
        context.request.get(home[1].link, max_redirects=0)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        yield page
        assert not faults


def at(tab, hours, pixels_down=28):
    """A point on the timeline of the whole day, by default in the lane of high chaos."""
    expect(tab.locator("[data-view]")).to_have_attribute("data-view", "0 36000")
    box = tab.locator(".nsewdrag").first.bounding_box()
    return box["x"] + box["width"] * (hours - 12) / 10, box["y"] + pixels_down


def downloaded(tab, name):
    with tab.expect_download() as download:
        tab.get_by_role("link", name=name).click()
    return download.value.suggested_filename, BytesIO(download.value.path().read_bytes())


@pytest.mark.slow
def test_from_the_list_of_families_to_hearing_a_burst(tab, home):
    tab.goto("/families")
    names = tab.locator(".hb-name a")
    expect(names).to_have_text([ODD_NAME, "Ash"])
    expect(tab.get_by_text("note: <img src=x>")).to_be_visible()
    tab.get_by_role("button", name="Recorded").click()
    expect(names).to_have_text(["Ash", ODD_NAME])
    names.first.click()
    tab.wait_for_url("**/family?*")
    tab.get_by_test_id("stSidebarNav").get_by_role("link", name="Day").click()

    x, y = at(tab, 17)
    expect(tab.locator(".xtick").first).to_contain_text("12:00")
    with tab.expect_response(re.compile("/api/clip")) as clip:
        tab.mouse.click(x + 2, y)
    tab.wait_for_function("document.querySelector('audio')?.played.length")
    samples, rate_hz = soundfile.read(BytesIO(tab.request.get(clip.value.url).body()))
    assert (
        len(samples) / rate_hz,
        samples[: 5 * rate_hz].std(),
        samples[5 * rate_hz :].std(),
    ) == pytest.approx((15, 0.212, 0), abs=1e-3)
    tab.locator("audio").evaluate("(audio) => { audio.pause(); audio.currentTime = 1 }")
    expect(tab.locator(".hb-player strong")).to_have_text("17:00:00 · High chaos · −24 dBFS · Infant crying")
    picture = np.array(
        Image.open(BytesIO(tab.request.get(tab.get_by_alt_text("Spectrogram").get_attribute("src")).body()))
    )
    assert (1 - picture[:, 100].argmax() / len(picture)) * 8000 == pytest.approx(TONE_HZ, abs=100)
    assert "listened" in home[0].activity()["action"]


@pytest.mark.slow
def test_zooming_stays_in_the_address_and_marks_sleep(tab, home):
    tab.goto("/day?family=Ash")
    tab.mouse.move(*at(tab, 13))
    tab.mouse.down()
    tab.mouse.move(*at(tab, 14), steps=4)
    tab.mouse.up()
    hint = tab.locator(".hb-toolbar .hb-hint")
    expect(hint).to_contain_text(re.compile(r"1[23]:(59|0[01]) to 1[34]:(59|0[01])"))
    expect(tab.locator(".hb-player")).to_be_hidden()
    zoomed = hint.text_content()
    tab.reload()
    expect(hint).to_have_text(zoomed)

    tab.get_by_text("Mark sleep or excluded time").click()
    tab.get_by_role("button", name="Mark", exact=True).click()
    expect(tab.locator(".annotation", has_text="Sleep")).to_be_visible()
    [span] = home[0].spans.of(home[0].sessions.all(home[0].families.get("Ash"))[0])
    assert (span.onset_s, span.offset_s) == pytest.approx((3600, 7200), abs=90)
    tab.get_by_role("button", name="Remove").click()
    expect(tab.locator(".annotation", has_text="Sleep")).to_have_count(0)

    tab.get_by_role("button", name="17:00:00").click()
    expect(hint).to_contain_text("16:59:00 to 17:01:05")
    tab.locator(".hb-player").get_by_label("Close").click()
    tab.locator(".nsewdrag").dblclick()
    expect(hint).to_contain_text("12:00 to 22:00")
    expect(tab.locator(".hb-player")).to_be_hidden()


@pytest.mark.slow
def test_withdrawing_asks_first(tab, home):
    study, session = home[0], home[0].sessions.all()[0]
    learnt = with_fields(
        study.models.chaos.card, name="ours", trained_on_audio=(session.recordings[0].content_hash,)
    )
    Model(learnt, private_folder(library_of(study).folders.models / "ours")).write_card()
    tab.goto(f"/day?session={session.id}")
    tab.get_by_text("Mark sleep or excluded time").click()
    tab.get_by_text("Withdrawn", exact=True).click()
    tab.get_by_label("From and to").fill("09:00 to 10:00")
    tab.get_by_role("textbox", name="Note").fill("Asked by phone")
    tab.get_by_role("button", name="Mark", exact=True).click()
    expect(tab.get_by_text("This cannot be undone.")).to_be_visible()
    assert not study.spans.of(session)
    tab.get_by_role("button", name="Withdraw", exact=True).click()
    expect(tab.locator(".annotation", has_text="Withdrawn")).to_be_visible()
    expect(tab.get_by_text("Model ours may have learnt from audio that")).to_be_visible()
    assert study.spans.of(session)[0].note == "Asked by phone"
    moment = tab.request.get(f"/api/moment?session={session.id}&onset_s=100&offset_s=101").json()
    assert "clip" not in moment
    assert [segment["scores"] for segment in moment["segments"]] == [[], [], []]


@pytest.mark.slow
def test_each_download(tab):
    tab.goto("/summary?family=Ash")
    name, file = downloaded(tab, "Download PDF")
    assert name == "Ash-2026-03-02.pdf"
    assert "Chaos was high for 5 s" in PdfReader(file).pages[0].extract_text()

    for title, file_name in (
        ("Day", "eaf/Ash/day.eaf"),
        ("Sounds", "hourly.csv"),
        ("Compare", "families.csv"),
    ):
        menu = tab.get_by_test_id("stSidebarNav")
        if title == "Sounds":
            menu.get_by_text("Family", exact=True).click()
            menu = tab.locator(".st-key-tabs")
        menu.get_by_text(title, exact=True).click()
        expect(tab.locator(f"a[href*='what={file_name.split('/')[0].removesuffix('.csv')}']")).to_be_visible()
        assert (
            file_name
            in zipfile.ZipFile(
                downloaded(tab, "Download the" if title != "Day" else "Download this")[1]
            ).namelist()
        )

    tab.goto("/export?segments=false&tags=false")
    readers = {
        "CSV": pl.read_csv,
        "Parquet": pl.read_parquet,
        "Excel": lambda file: openpyxl.load_workbook(file)["data"],
    }
    for (title, read), suffix in zip(readers.items(), ("csv", "parquet", "xlsx"), strict=True):
        tab.get_by_text(title, exact=True).click()
        expect(tab.locator(f"a[href*='format={suffix}']")).to_be_visible()
        table = read(BytesIO(zipfile.ZipFile(downloaded(tab, "Download")[1]).read(f"daily.{suffix}")))
        assert (table["A2"].value if suffix == "xlsx" else table["family"][0]) == ODD_NAME
    everything = tab.request.get(
        "/api/export.zip?family=Ash&" + "&".join(f"what={name}" for name in TABLES | ANNOTATIONS)
    )
    archive = zipfile.ZipFile(BytesIO(everything.body()))
    assert archive.testzip() is None
    assert {re.split(r"[./]", name)[0] for name in archive.namelist()} >= {*TABLES, *ANNOTATIONS}


@pytest.mark.slow
def test_a_long_list_grows_as_it_is_scrolled(tab, home):
    study = library_of(home[0]).create_study("large")
    for number in range(70):
        study.families.create(f"F{number}", "UTC")
    tab.goto("/families?study=large")
    names = tab.locator(".hb-name a")
    for shown in (30, 60, 70):
        expect(names).to_have_count(shown)
        names.last.scroll_into_view_if_needed()
    expect(names.last).to_have_text("F69")


@pytest.mark.slow
def test_a_diary_is_marked_from_the_page(tab):
    tab.goto("/day?study=main&family=Ash")
    tab.get_by_text("Mark sleep or excluded time").click()
    diary = b"family,start,end\nAsh,2026-03-02 19:00,21:00\nAsh,2026-03-09 19:00,21:00"
    tab.locator("input[type=file]").set_input_files(
        {"name": "diary.csv", "mimeType": "text/csv", "buffer": diary}
    )
    tab.get_by_role("button", name="Mark from the table").click()
    expect(
        tab.get_by_text("Marked 1 new stretch. Nothing was recorded at the time of row 3.")
    ).to_be_visible()
    expect(tab.locator(".annotation", has_text="Sleep")).to_be_visible()


def settle(tab, address):
    expect(tab).to_have_url(re.compile(address))
    tab.locator("[data-test-script-state=notRunning]").wait_for()


@pytest.mark.slow
def test_back_returns_to_what_was_shown_one_click_at_a_time(tab, home):
    study = library_of(home[0]).create_study("days")
    for day in (2, 3):
        add_scored(study, runs((1, 300)), datetime(2026, 3, day, 9))
    entries = tab.evaluate("history.length")
    tab.goto("/summary?study=days&hours=All")
    settle(tab, "day=2026-03-03")
    tab.get_by_role("combobox", name="Day").click()
    tab.get_by_role("option", name="2 Mar").click()
    settle(tab, "day=2026-03-02")
    tab.get_by_text("Crying", exact=True).click()
    settle(tab, "without=Crying")
    summary, sidebar = tab.url, tab.get_by_test_id("stSidebarNav")
    sidebar.get_by_text("Compare", exact=True).click()
    settle(tab, "compare.*hours=All&without=Crying")
    tab.get_by_text("Crying", exact=True).click()
    settle(tab, "compare.*hours=All$")
    sidebar.get_by_text("Day", exact=True).click()
    settle(tab, "day.*session=")
    assert "2 Mar" in tab.get_by_role("combobox", name="Session").input_value()
    assert tab.evaluate("history.length") - entries == 6

    tab.evaluate("history.go(-3)")
    expect(tab.locator("h2")).to_contain_text("2 Mar")
    expect(tab.get_by_role("link", name="Download PDF")).to_have_attribute("href", re.compile("all.*crying"))
    assert tab.url == summary
    tab.go_back()
    expect(tab.get_by_role("link", name="Download PDF")).to_have_attribute("href", re.compile("hours=all$"))


@pytest.mark.slow
def test_an_outcome_is_scrolled_into_view(tab):
    tab.set_viewport_size({"width": 390, "height": 500})
    tab.goto("/study?study=main")
    for button, outcome in ("Save", "Saved the daytime"), ("Delete study", "nothing was deleted"):
        pressed = tab.get_by_role("button", name=button, exact=True)
        pressed.evaluate(
            "(button, block) => button.scrollIntoView({block})", "start" if button == "Save" else "end"
        )
        pressed.press("Enter")
        expect(tab.get_by_text(outcome)).to_be_in_viewport()
    tab.set_viewport_size({"width": 1366, "height": 1000})


def test_without_the_right_to_listen_there_are_scores_and_no_player(tab, home):
    study = home[0]
    library_of(study).accounts().add("boss", "a long password", runs_library=True)
    library_of(study).accounts().add("rae", "a long password")
    study.members.set("rae", Role.RESEARCHER)
    tab.request.post("/sign-in", form={"name": "rae", "password": "a long password"}, max_redirects=0)
    tab.goto("/volume?study=main&family=Ash")
    tab.mouse.click(*at(tab, 17))
    expect(tab.locator(".hb-player strong")).to_contain_text("17:00:00 · High chaos")
    expect(tab.locator("audio, .hb-spectrogram")).to_have_count(0)
    session_id = study.sessions.all(study.families.get("Ash"))[0].id
    for route in ("clip", "spectrogram"):
        assert tab.request.get(f"/api/{route}?session={session_id}&onset_s=0&offset_s=5").status == 403
    assert tab.request.get(f"/api/moment?session={session_id}&onset_s=nan&offset_s=5").status == 400
