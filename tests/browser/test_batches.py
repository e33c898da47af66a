"""An uploader's first batch, slips included."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.adding import layout
from tests.browser.test_add_recordings import type_in, upload
from tests.recordings import write_recording


def pick(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()


@pytest.mark.slow
def test_a_batch_is_arranged_added_split_and_joined(serve, library, study, page, tmp_path):
    names = ["bath.wav", "day_part1.wav", "day_part2.wav", "wrong.wav"]
    bath, first, second, wrong = (
        write_recording(tmp_path / name, 5, seed) for seed, name in enumerate(names)
    )
    study.families.create("006", "America/Denver")
    server = serve(library.folders.root)
    page.goto(f"{server.link}&next=/add_recordings")

    upload(page, wrong)
    page.get_by_role("button", name="Discard…").click()
    expect(page.get_by_role("dialog")).to_contain_text("wrong.wav")
    assert len(study.uploads.waiting()) == 1  # not before it is confirmed
    page.get_by_role("button", name="Discard 1 file").click()
    expect(page.get_by_text("The uploads were discarded")).to_be_visible()

    upload(page, first, second)
    page.get_by_role("button", name="List").click()
    page.get_by_role("menuitem", name="006").click()
    expect(page.get_by_role("textbox", name="Family", exact=True)).to_have_value("006")
    type_in(page, "Family", "007")
    type_in(page, "Where they live", "Chicgo")
    expect(page.get_by_text("No time zone is named Chicgo")).to_be_visible()
    type_in(page, "Where they live", "chicago")
    expect(page.get_by_text("its time zone is America/Chicago")).to_be_visible()
    upload(page, bath, shutil.copy(second, tmp_path / "Copy of day_part2.wav"))  # what was typed stays
    expect(page.get_by_text("Copy of day_part2.wav is the same as day_part2.wav")).to_be_visible()
    expect(page.get_by_role("button", name="Add 2 sessions")).to_be_visible()
    page.get_by_text("Let me arrange them").click()
    page.get_by_role("combobox", name="Session 1").click()
    for name in ("day_part1.wav", "day_part2.wav", "bath.wav"):
        page.get_by_role("option", name=name, exact=True).click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Add 1 session").click()
    page.get_by_role("link", name="Mend").click()
    (session,) = study.sessions.all()
    assert [part[0] for part in layout(session)] == ["day_part1.wav", "day_part2.wav", "bath.wav"]
    assert (session.family.timezone, study.uploads.waiting()) == ("America/Chicago", [])

    page.get_by_role("tab", name="Move, join or split").click()
    pick(page, "Split off", "bath.wav")
    page.get_by_role("button", name="Split", exact=True).click()
    expect(page.get_by_text("The session was split")).to_be_visible()
    page.get_by_role("tab", name="Move, join or split").click()
    pick(page, "Join with", "day_part1")
    page.get_by_role("button", name="Join…").click()
    confirm = page.get_by_role("dialog").get_by_role("button", name="Join")
    confirm.wait_for()
    study.editing.split(study.sessions.get(session.id), session.recordings[1].id)  # in another tab
    confirm.click()
    expect(page.get_by_text("has been changed meanwhile")).to_be_visible()
    assert len(study.sessions.all()) == 3
