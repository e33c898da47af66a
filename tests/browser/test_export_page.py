import zipfile
from datetime import datetime

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.scores import add_scored, runs


def downloaded(page, table):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    return download.value.suggested_filename, pl.read_csv(zipfile.ZipFile(download.value.path()).read(table))


@pytest.mark.slow
def test_freeze_mend_and_share(library, study, serve, page):
    about = {"arm": "control", "seen_on": "2026-02-01", "consent_to_share": "yes"}
    ash = add_scored(study, runs((1, 5), (3, 2)), family="Ash", about=about, sounds={"cry": [(300, 330)]})
    add_scored(study, runs((2, 5)), family="Birch", about=about | {"consent_to_share": "no"})
    cedar = add_scored(study, runs((2, 5)), family="Cedar")
    study.set_daytime(7, 19, 0)
    server = serve(library.folders.root)
    page.goto(f"{server.link}&next=/export?study=main")

    page.get_by_text("Freeze the study").click()
    page.get_by_role("textbox", name="Name").fill("paper *1*")
    page.get_by_role("button", name="Freeze", exact=False).last.click()
    expect(page.get_by_text("Freeze 'paper *1*': 3 sessions")).to_be_visible()

    study.editing.set_start(ash, datetime(2026, 3, 9, 9))
    study.removal.delete_family(cedar.family)
    page.get_by_text("What has changed in the study since").click()
    expect(page.get_by_text("Not in this export: 1 change.")).to_be_visible()
    expect(page.get_by_text("after the deletion of 1 family and 1 session")).to_be_visible()
    assert downloaded(page, "daily.csv")[1].select("family", "date").rows() == [
        ("Ash", "2026-03-02"),
        ("Birch", "2026-03-02"),
    ]

    page.get_by_text("For a collaborator").click()
    expect(page.get_by_text("1 family. Held back: 1.")).to_be_visible()
    page.goto(f"{page.url}&attribute=arm&attribute=seen_on")
    expect(page.get_by_text("'seen_on' is left out, because it holds dates.")).to_be_visible()
    name, daily = downloaded(page, "daily.csv")
    assert (name, daily.select("family", "day", "^family_.*$").rows()) == (
        "hubbub-shared.zip",
        [(study.pseudonyms()["Ash"], 0, "control")],
    )

    page.get_by_role("button", name="Remove this freeze").click()
    page.get_by_role("button", name="Remove for good").click()
    expect(page.get_by_text("Removed the freeze")).to_be_visible()
    assert study.freezes.all() == []
