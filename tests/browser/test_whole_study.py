"""A coordinator's way through a study."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from core.data.visits import local_today
from tests.browser.test_add_recordings import type_in
from tests.recordings import write_recording

# Each child's age today, and the ages at which it was recorded, in days.
CHILDREN = {"001": (230, (92, 183)), "002": (230, (90,)), "003": (180, (95,)), "004": (230, (185,))}


def attach(page, label, text):
    field = page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input[type=file]")
    field.set_input_files({"name": "table.csv", "mimeType": "text/csv", "buffer": text.encode()})


@pytest.mark.slow
def test_from_a_roster_and_a_folder_to_who_is_overdue(serve, library, study, page, tmp_path):
    roster, files = ["record_id,mother_name,dob,arm,left_study"], ["file,family,start"]
    for number, (name, (age_days, recorded_at)) in enumerate(CHILDREN.items()):
        birth = local_today() - timedelta(age_days)
        roster.append(f"{name},Ms Secret,{birth},{('control', 'coached')[number % 2]},")
        for days in recorded_at:
            write_recording(tmp_path / "audio" / f"{name}-at-{days}.wav", 10, seed=len(files))
            files.append(f"{name}-at-{days}.wav,{name},{birth + timedelta(days)} 09:00")
    roster.append("005,Ms Secret,03/04/2020,control,yes")
    study.set_daytime(7, 19, 0)
    server = serve(library.folders.root)
    page.goto(server.link)

    page.get_by_role("link", name="Enrol families from a roster").click()
    attach(page, "Roster or questionnaire", "\n".join(roster))
    expect(page.get_by_text("could be 3 April or 4 March")).to_be_visible()
    page.get_by_text("Month first").click()
    type_in(page, "Where they live", "chicago")
    expect(page.get_by_text("5 new families, 16 new values")).to_be_visible()
    assert study.families.all() == []
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported table.csv")).to_be_visible()

    page.get_by_role("link", name="Study settings").click()
    type_in(page, "Visits at", "3, 6, 9")
    page.get_by_role("button", name="Save the visits").click()
    expect(page.get_by_text("Saved 3 visits")).to_be_visible()

    page.goto(f"{server.url}/add_recordings")
    page.locator("input[webkitdirectory]").set_input_files(tmp_path / "audio")
    page.get_by_text("Many, from a spreadsheet").click()
    attach(page, "Spreadsheet", "\n".join(files))
    page.get_by_role("button", name="Add 5 sessions").click()
    expect(page.get_by_role("link", name="Mend").first).to_be_visible()

    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".hb-done")).to_have_count(5)
    for kind, who in {"Overdue": "002 6 months", "Due now": "003 6 months", "Missed": "004 3 months"}.items():
        expect(page.get_by_role("region", name=kind).get_by_role("listitem")).to_contain_text([who])
        expect(page.get_by_role("region", name=kind).get_by_role("listitem")).to_have_count(1)
    expect(page.get_by_role("row", name="005")).to_contain_text("Left the study")
    assert "Secret" not in page.content()
    assert {family.timezone for family in study.families.all()} == {"America/Chicago"}

    page.get_by_role("region", name="Overdue").get_by_role("link", name="002").click()
    page.wait_for_url("**/family?*family=002*")
