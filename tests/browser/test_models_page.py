import re

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from tests.models.published.stand_ins import chaos_layers, write_chaos_files
from tests.owner import library_of


@pytest.mark.slow
def test_import_compare_and_switch(page, serve, study, tmp_path):
    soundfile.write(tmp_path / "day.wav", np.random.default_rng(0).normal(0, 0.01, 60 * 16_000), 16_000)
    study.sessions.add(tmp_path / "day.wav", study.families.create("F1", "UTC"))
    weights, scaler = write_chaos_files(tmp_path, chaos_layers(0))
    server = serve(library_of(study).folders.root)
    page.goto(f"{server.link}&next=/models")

    page.get_by_role("tab", name="Get published models").click()
    page.get_by_role("textbox", name="Weights").fill(str(scaler))
    page.get_by_role("textbox", name="Scaler").fill(f'"{scaler}"')
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("scaler.pkl is damaged, cut short or not a Keras")).to_be_visible()
    page.get_by_role("textbox", name="Weights").fill(str(weights))
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Installed chaos-cnn.")).to_be_visible()

    page.get_by_role("tab", name="Compare two models").click()
    page.get_by_role("combobox", name="Second model").click()
    page.get_by_role("option", name="chaos-cnn").click()
    expect(page).to_have_url(re.compile("chaos-cnn"))
    page.get_by_role("button", name="Score and compare").click()
    expect(page.get_by_text("Chaos: same answer")).to_be_visible()

    page.get_by_role("combobox", name="Chaos").click()
    page.get_by_role("option", name="chaos-cnn").click()
    expect(page.get_by_text("Nothing needs to be scored again")).to_be_visible()
    page.get_by_role("button", name="Use these models").click()
    expect(page.get_by_text("This study now uses: chaos-cnn")).to_be_visible()
    assert study.models.chaos.name == "chaos-cnn"
