from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

from core.analysis.summaries.comparison import MENU, Comparison
from core.analysis.summaries.intervals import fit_line
from core.analysis.summaries.selection import Scope, Selection
from tests.scores import MORNING, add_scored, runs

HIGH_MINUTES = {"A": [6, 6, 6, 6], "B": [12], "C": [30, 18], "D": [3]}


@pytest.fixture
def selection(study):
    for number, (family, days) in enumerate(HIGH_MINUTES.items()):
        about = {"score": str(10 * number)} | ({"site": "east"} if family != "D" else {})
        for visit, high in enumerate(days):
            levels, start = runs((1, 60 - high), (3, high)), MORNING + timedelta(visit)
            add_scored(study, levels, start, family, about=about, attributes={"visit": str(visit + 1)})
    return Selection.of(study, scope=Scope())


def test_each_family_counts_once_however_many_days_it_has(selection):
    comparison = Comparison(selection, MENU["High chaos"], "site")
    [group] = comparison.groups.rows(named=True)
    shares = [10, 20, 40]
    _, high = stats.t.interval(0.95, 2, np.mean(shares), stats.sem(shares))
    assert (group["mean"], group["low"], group["high"], group["families"]) == pytest.approx(
        (70 / 3, 0, high, 3)
    )
    assert comparison.without_attribute == 1
    assert comparison.by_hour.select("x", "mean").rows() == [(9, pytest.approx(70 / 3))]
    assert comparison.over_time.select("x", "families").rows() == [(0, 3), (1, 2), (2, 1), (3, 1)]


def test_groups_by_a_sessions_attribute(selection):
    groups = Comparison(selection, MENU["High chaos"], "visit").groups
    assert groups["mean"].to_list() == pytest.approx([85 / 4, 20, 10, 10])
    assert groups["low"].is_null().to_list() == [False, False, True, True]


def test_the_longest_calm_stretch_is_a_mean_of_days(selection):
    assert Comparison(selection, MENU["Longest calm stretch"]).families["value"].to_list() == [
        54,
        48,
        36,
        57,
    ]


def test_a_line_against_a_score(selection):
    line = Comparison(selection, MENU["High chaos"], "score").line
    expected = stats.linregress([0, 10, 20, 30], [10, 20, 40, 5])
    assert (line.slope, line.intercept) == pytest.approx((expected.slope, expected.intercept))


def test_the_slopes_interval_holds_its_level_when_days_of_a_family_are_alike():
    rng, family = np.random.default_rng(0), np.repeat(np.arange(12), 8)
    covered = []
    for _ in range(400):
        x = rng.normal(size=12)[family] + rng.normal(0, 0.2, 96)
        line = fit_line(pl.Series(family), x, 2 * x + rng.normal(size=12)[family] + rng.normal(0, 0.2, 96))
        covered.append(line.low < 2 < line.high)
    assert 0.92 < np.mean(covered) < 0.985


def test_no_line_rests_on_one_family():
    assert fit_line(pl.Series(list("ABCD")), np.array([1.0, 1, 1, 5]), np.arange(4.0)) is None
