"""The mixed model and the reliability of days, against R and statsmodels."""

import numpy as np
import polars as pl
import pytest
from statsmodels.regression.mixed_linear_model import MixedLM

from core.analysis.estimates.findings import Findings
from core.analysis.estimates.reliability import reliability
from tests.r import numbers_from_r

ARMS, VISITS = ["coached", "control"], ["1", "2", "3"]


@pytest.fixture
def rows():
    """Families miss visits, more often where their values are high."""
    rng, family, visit = np.random.default_rng(1), np.repeat(np.arange(16), 3), np.tile(np.arange(3), 16)
    home = rng.normal(0, 4, 16)[family]
    value = 20 + home - 2 * visit * (family % 2) + rng.normal(0, 1 + visit)
    columns = {"family": family, "group": np.array(ARMS)[family % 2], "at": np.array(VISITS)[visit]}
    table = pl.DataFrame(columns | {"value": value, "age": 3 * visit + rng.normal(3, 0.3, 48)})
    return table.filter(rng.random(48) > 0.1 + 0.3 * (home > 2))


def test_means_changes_and_slopes_equal_those_of_nlme_and_clubsandwich(rows, tmp_path):
    rows.write_csv(tmp_path / "rows.csv")
    expected = numbers_from_r(
        tmp_path,
        """
        rows <- read.csv("rows.csv")
        rows$group <- relevel(factor(rows$group), "control")
        show <- function(formula, terms) {
          model <- do.call(nlme::lme, list(formula, rows, ~ 1 | family))
          ends <- suppressMessages(clubSandwich::conf_int(model, "CR2", coefs = terms))
          say(t(as.matrix(ends[c("beta", "CI_L", "CI_U")])))
        }
        show(value ~ 0 + factor(at):relevel(group, "coached"), 1:6)
        show(value ~ group * factor(at), 6)
        show(value ~ group * age, 3:4)
        """,
    )
    by_visit, by_age = Findings(rows, ARMS, VISITS), Findings(rows.with_columns(x="age"), ARMS, [])
    between, _, control = by_age.contrasts
    assert by_visit.leading[0].question == ("change", "coached", "control", "1", "3")
    for found, numbers in zip((by_visit.means, by_visit.leading, [control, between]), expected, strict=True):
        assert [end for one in found for end in one.model] == pytest.approx(numbers, abs=1e-4)


def test_a_slope_equals_that_of_statsmodels(rows):
    design = np.column_stack([np.ones(len(rows)), rows["age"]])
    expected = MixedLM(rows["value"].to_numpy(), design, rows["family"].to_numpy()).fit().fe_params[1]
    [slope] = Findings(rows.with_columns(x="age", group=pl.lit("all")), ["all"], []).contrasts
    assert slope.model.value == pytest.approx(expected, abs=1e-4)


def lines(family, x, value):
    rows = pl.DataFrame({"family": family, "x": x, "value": value}).with_columns(group=pl.lit("all"))
    return Findings(rows, ["all"], []).contrasts


def test_a_slopes_interval_holds_its_level_when_days_of_a_family_are_alike():
    rng, family, covered = np.random.default_rng(0), np.repeat(np.arange(12), 8), []
    for _ in range(300):
        x = rng.normal(size=12)[family] + rng.normal(0, 0.2, 96)
        [slope] = lines(family, x, 2 * x + rng.normal(size=12)[family] + rng.normal(0, 0.2, 96))
        covered.append(slope.model.low < 2 < slope.model.high)
    assert 0.92 < np.mean(covered) < 0.985


def test_no_line_rests_on_one_family_and_nothing_is_made_of_rounding():
    assert lines(list("ABCD"), [1.0, 1, 1, 5], np.arange(4.0)) == []
    family, x = np.repeat(np.arange(6), 3), np.tile([0.1, 0.2, 0.7], 6)
    assert not lines(family, x, np.full(18, 100 / 3))[0].model.is_clear
    assert not lines(family, x, family / 3)[0].model.is_clear
    assert lines(family, x, family - 2.5 * x)[0].model.value == pytest.approx(-2.5)


def test_the_reliability_of_days_equals_that_of_r(tmp_path):
    rng, family = np.random.default_rng(0), np.repeat(np.arange(20), 3)
    value = rng.normal(size=20)[family] + rng.normal(size=60)
    days = pl.DataFrame({"family": family, "value": value, "kept": rng.random(60) < 0.8})
    days.write_csv(tmp_path / "days.csv")
    even, [uneven] = numbers_from_r(
        tmp_path,
        """
        days <- read.csv("days.csv")
        found <- psych::ICC(matrix(days$value, ncol = 3, byrow = TRUE), lmer = FALSE)$results[1, ]
        say(found$ICC, found$`lower bound`, found$`upper bound`, ceiling(4 * (1 - found$ICC) / found$ICC))
        days <- subset(days, kept == "true")
        squares <- anova(lm(value ~ factor(family), days))$`Mean Sq`
        n <- table(days$family)
        size <- (sum(n) - sum(n^2) / sum(n)) / (length(n) - 1)
        say((squares[1] - squares[2]) / (squares[1] + (size - 1) * squares[2]))
        """,
    )
    days = days.with_columns(visit=pl.lit("1"))
    found = reliability(days)
    assert [*found.icc, found.days_needed] == pytest.approx(even)
    assert reliability(days.filter("kept")).icc.value == pytest.approx(uneven)
    assert reliability(days.head(12)) is None

    # Growing older is no unreliability.
    later = days.with_columns(visit=pl.lit("2"), value=pl.col("value") + 1)
    assert reliability(pl.concat([days, later])).icc.value > found.icc.value
