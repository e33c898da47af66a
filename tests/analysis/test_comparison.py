from datetime import timedelta

import numpy as np
import pytest
from scipy import stats

from core.analysis.estimates.estimates import Estimates
from core.analysis.summaries.comparison import EVERYONE, MENU, Comparison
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


def test_each_family_counts_once_however_many_days_it_has(study, selection):
    estimates = Estimates.of(study, selection, MENU["High chaos"], "site")
    [mean], comparison, shares = estimates.findings.means, estimates.comparison, [10, 20, 40]
    _, high = stats.t.interval(0.95, 2, np.mean(shares), stats.sem(shares))
    assert (*mean.model, mean.families) == pytest.approx((70 / 3, 0, high, 3))
    assert comparison.without_attribute == 1
    assert comparison.by_hour.select("x", "mean").rows() == [(9, pytest.approx(70 / 3))]
    assert comparison.over_time.select("x", "families").rows() == [(0, 3), (1, 2), (2, 1), (3, 1)]


def test_a_visit_with_one_family_has_no_interval(study, selection):
    means = Estimates.of(study, selection, MENU["High chaos"], "visit").findings.means
    assert means[0].model.value == pytest.approx(85 / 4)
    assert [one.model.has_ends for one in means] == [True, True, False, False]


def test_the_longest_calm_stretch_is_a_mean_of_days(selection):
    assert Comparison(selection, MENU["Longest calm stretch"]).families["value"].to_list() == [
        54,
        48,
        36,
        57,
    ]


def test_a_line_against_a_score(study, selection):
    findings = Estimates.of(study, selection, MENU["High chaos"], "score").findings
    [slope], [start] = findings.contrasts, findings.line(EVERYONE, [0])
    expected = stats.linregress([0, 10, 20, 30], [10, 20, 40, 5])
    assert (slope.model.value, start.model.value) == pytest.approx((expected.slope, expected.intercept))
