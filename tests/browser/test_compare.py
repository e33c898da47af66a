"""From Compare to the same numbers in R."""

import re
import zipfile
from datetime import timedelta
from urllib.parse import quote

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from core.analysis.estimates.trust import trust
from tests.erring import add_day, label_at_random
from tests.r import numbers_from_r
from tests.scores import MORNING
from tests.serving import REPOSITORY

TRACES = """() => document.querySelector('.hb-plot').data.filter((one) => one.name || one.fill || one.error_y)
    .map(({ name, fill, y, error_y }) => ({ name, fill, y, is_corrected: !!error_y }))"""


@pytest.mark.slow
def test_a_plot_of_arm_by_visit_has_the_numbers_that_r_finds_in_the_export(
    serve, library, study, page, tmp_path
):
    rng, days = np.random.default_rng(0), []
    study.set_daytime(7, 19, 0)
    for number in range(10):
        arm, home = ("control", "coached")[number % 2], rng.uniform(0.15, 0.25)
        for visit in range(2 if number < 3 else 3):  # some miss the last visit, and some record it twice
            high = home - 0.05 * visit * (arm == "coached") + rng.normal(0, 0.01)
            for again in range(1 + (number % 3 == 0)):
                details = {"about": {"arm": arm}, "start": MORNING + timedelta(again)}
                days.append(
                    add_day(study, rng, f"F{number}", 0.5, visit, (0.3, 0.5 - high, 0.2, high), **details)
                )
    label_at_random(study, rng, days, 900)
    trust(study, "chaos_high_share")  # which stores the tables that a worker would have
    server = serve(library.folders.root)
    page.goto(f"{server.link}&next=/{quote('compare?measure=Household+high+chaos&by=arm')}")
    expect(page.get_by_text("Difference, coached minus control (10 families)")).to_be_visible()
    page.get_by_role("combobox", name="Over").click()
    page.get_by_role("option", name="Visit").click()
    sentence = page.get_by_text("Change from visit 1 to visit 3, coached minus control (10 families)")
    expect(sentence).to_contain_text("not enough yet. The model alone shows a clear difference.")  # no crying
    page.wait_for_function("document.querySelector('.hb-plot').data?.some((one) => one.name === 'control')")
    traces = page.evaluate(TRACES)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download these numbers").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "tables")

    [script] = re.findall(r"```r\n(.*?)```", (REPOSITORY / "docs/estimates.md").read_text("utf-8"), re.DOTALL)
    *_, change, means, lows, highs = numbers_from_r(
        tmp_path,
        f"""
        suppressMessages({{ library(nlme); library(clubSandwich) }})
        invisible(capture.output({{ {script} }}))
        say(unlist(clubSandwich::conf_int(model, "CR2")[6, c("beta", "CI_L", "CI_U")]))
        cells <- clubSandwich::conf_int(update(model, high ~ 0 + visit:relevel(arm, "coached")), "CR2")
        for (column in cells[c("beta", "CI_L", "CI_U")]) say(column)
        """,
    )
    assert [y for one in traces if one["name"] for y in one["y"]] == pytest.approx(means, abs=1e-3)
    bands = [one["y"] for one in traces if one["fill"]]
    assert [y for band in bands for y in band[:3]] == pytest.approx(lows, abs=1e-3)
    assert [y for band in bands for y in band[:2:-1]] == pytest.approx(highs, abs=1e-3)
    expect(sentence).to_contain_text(
        "{:+.1f} points (95% interval {:+.1f} to {:+.1f})".format(*change).replace("-", "−")
    )
    table = pl.read_csv(tmp_path / "tables" / "estimates.csv", infer_schema_length=None)
    row = table.filter(measure="household_high_share", estimate="change", at=3, against="control")
    assert row.select(pl.col("model", "model_low", "model_high") * 100).row(0) == pytest.approx(
        change, abs=1e-3
    )

    page.get_by_role("combobox", name="Measure").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("High chaos")  # a long list is drawn only in part
    page.get_by_role("option", name="High chaos", exact=True).click()
    value = table.filter(measure="chaos_high_share", estimate="change", at=3, against="control")["corrected"]
    expect(sentence).to_contain_text(f"by the model, and {100 * value.item():+.1f} points".replace("-", "−"))
    expect(sentence).to_contain_text("The difference holds after correction.")
