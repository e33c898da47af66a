import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from core.library.access.permissions import Role
from dashboard.context import cookie_name
from tests.dinners import AFTER, START, add_dinners
from tests.pdfs import pdf_text
from tests.team import PASSWORD


def choose(page, label, option):
    page.get_by_role("combobox", name=label).fill(option)
    page.get_by_role("option", name=option, exact=True).click()


@pytest.mark.slow
def test_a_clinician_sets_a_goal_sees_it_met_and_hands_over_the_sheet(library, study, serve, page):
    sessions = add_dinners(study)
    for name in ("keeper", "cleo", "rita"):
        library.accounts().add(name, PASSWORD)
    study.members.set("cleo", Role.CLINICIAN, families=["A"])
    study.members.set("rita", Role.RESEARCHER)
    server = serve(library.folders.root)

    def sign_in(name):
        token = library.sign_ins.with_password(name, PASSWORD)
        page.context.add_cookies([{"name": cookie_name(library), "value": token, "url": server.url}])

    sign_in("cleo")
    page.goto(server.url)
    expect(page.locator(".hb-days tbody tr")).to_have_count(len(sessions))
    expect(page.get_by_text("Most chaotic episodes")).to_have_count(0)
    page.get_by_role("button", name="Set a goal").click()
    choose(page, "Measure", "TV")
    choose(page, "During", "Dinner")
    expect(page.get_by_role("textbox", name="This family's hours")).to_have_value("17:30 to 18:30")
    page.get_by_role("textbox", name="What the family will try").fill("TV off at the table")
    page.get_by_role("dialog").get_by_role("spinbutton", name="year").click()
    page.keyboard.type(f"{START:%Y%m%d}")
    page.get_by_role("dialog").get_by_text("Set a goal").click()  # closes the calendar
    page.get_by_role("button", name="Set goal").click()
    expect(page.get_by_text("20 min before, 2 min now")).to_be_visible()
    expect(page.get_by_text("Met on 4 of 4 days")).to_be_visible()

    page.get_by_role("button", name="Parent's sheet").click()
    for language, words in (
        ("English", "TV at dinner: 20 minutes before, 2 now"),
        ("Español", "Televisión en la cena: 20 minutos antes, 2 ahora"),
    ):
        with page.expect_download() as download:
            page.get_by_role("link", name=language).click()
        text = pdf_text(download.value.path().read_bytes())
        assert words in text
        assert "TV off at the table" in text
    page.keyboard.press("Escape")

    for number, minutes in enumerate(AFTER):
        day = START + timedelta(number)
        page.locator(f".hb-days td:first-child a[href$='{day}']").click()
        expect(page.get_by_text(f"This day: {minutes} min, met.")).to_be_visible()
        expect(page.get_by_text(re.compile("less high chaos .* before the goal began"))).to_be_visible()
        page.go_back()

    # Whoever may browse is led to the Day instead, at the time that they clicked.
    sign_in("rita")
    page.goto(f"{server.url}/family?family=A")
    page.get_by_role("button", name="High", exact=True).click()
    page.locator(".hb-strip").first.click()
    expect(page.get_by_text(re.compile(r"^1[56]:\d\d to 1[67]:\d\d \(1 h 00 min\)"))).to_be_visible()
    assert f"session={sessions[1].id}&" in page.url
