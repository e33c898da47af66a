"""Corrected figures against the truth of simulated studies, and against ppi-python."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import msgspec
import numpy as np
import polars as pl
import pytest

from benchmarks import coverage
from core.analysis.estimates import clips
from core.analysis.estimates.correctable import CORRECTABLE
from core.analysis.estimates.correction import Correction, Sample
from core.analysis.estimates.estimates import Estimates
from core.analysis.estimates.findings import Verdict
from core.analysis.estimates.plan import labelling_plan
from core.analysis.estimates.sentences import crying_remark, statement
from core.analysis.evaluation.windows import study_windows
from core.analysis.summaries.comparison import MENU
from core.analysis.summaries.measures import LEVEL_SHARES
from core.analysis.summaries.selection import Scope, Selection
from core.library.sessions.labels import Queue
from tests.erring import add_day, label_at_random
from tests.scores import MORNING, add_scored, runs


def medium(study, *grouping):
    return Estimates.of(study, Selection.of(study, scope=Scope()), MENU["Medium chaos"], *grouping)


def test_a_simple_share_agrees_with_ppi_python():
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    rng = np.random.default_rng(0)
    truth = rng.random(200_000) < 0.3
    scored = np.where(rng.random(len(truth)) < 0.85, truth, ~truth).astype(float)
    heard, answers = truth[:1000].astype(float), scored[:1000]

    def shares(value):
        return dict(zip(LEVEL_SHARES, (0 * value, 1 - value, value, 0 * value), strict=True))

    sessions = pl.DataFrame(
        {"session_id": [1], "family": "A", "start_s": 0, "seconds": 1e6} | shares(scored.mean())
    )
    labelled = pl.DataFrame({"session_id": 1, "draw": np.arange(1000), "heard": heard} | shares(answers))
    correction = Correction.by_family(Sample(CORRECTABLE["chaos_medium_share"], sessions, labelled))
    value, low, high = correction.of_labels(correction.evenly)
    assert value == pytest.approx(ppi_mean_pointestimate(heard, answers, scored).item(), abs=5e-4)
    assert (low, high) == pytest.approx(np.ravel(ppi_mean_ci(heard, answers, scored, alpha=0.05)), abs=1.5e-3)


@pytest.mark.parametrize(
    ("studies", "least", "most"), [(18, 0.8, 1), pytest.param(500, 0.93, 0.97, marks=pytest.mark.slow)]
)
def test_intervals_hold_the_truth_and_beat_the_labels_alone(studies, least, most):
    for row in coverage.summary(coverage.run(studies), "figure").iter_rows(named=True):
        assert least <= row["covers"] <= most, row
        assert row["narrower"] > 0, row


def test_a_difference_that_is_only_the_models_error_does_not_hold(study):
    rng, days = np.random.default_rng(0), []
    for number in range(12):
        arm, missed = ("coached", 0.8) if number % 2 else ("control", 0.1)
        days.append(add_day(study, rng, f"F{number}", missed, about={"arm": arm}))
    label_at_random(study, rng, days, 400, Queue.CANDIDATES)
    label_at_random(study, rng, days, 99)
    [difference] = (estimates := medium(study, "arm")).findings.leading
    assert (difference.corrected, difference.model.value) == (None, pytest.approx(-14, abs=1))
    assert statement(estimates, difference)[0].endswith("Labels to correct it: not enough yet.")

    label_at_random(study, rng, days, 900)
    [difference] = (estimates := medium(study, "arm")).findings.leading
    assert difference.corrected.low < 0 < difference.corrected.high
    assert difference.verdict is Verdict.VANISHES
    figures, conclusion = statement(estimates, difference)
    assert figures.startswith("Difference, coached minus control (12 families): −14.")
    assert conclusion.startswith("The difference does not hold after correction")


def test_labels_that_lie_unevenly_are_weighted_and_new_sessions_wait_for_theirs(study):
    rng = np.random.default_rng(0)
    first = [add_day(study, rng, f"F{number}", missed=0) for number in range(6)]
    label_at_random(study, rng, first, 1200)
    second = [add_day(study, rng, f"F{number}", missed=0.9, visit=1) for number in range(6)]
    assert medium(study).findings.means[0].corrected is None
    assert [bool(one.corrected) for one in medium(study, "visit").findings.means] == [True, False]
    assert labelling_plan(study, "chaos_medium_share").startswith("Labelling has not reached 6 sessions")

    label_at_random(study, rng, second, 240)
    [mean] = medium(study).findings.means
    truth = 100 * np.mean([day.truth == 2 for day in first + second])
    assert mean.corrected.low < truth < mean.corrected.high
    assert mean.corrected.low > 15  # about what counting every label alike would give
    assert mean.model.high < 12


def test_labels_that_the_model_learnt_from_correct_nothing(study, tmp_path):
    rng = np.random.default_rng(0)
    learnt, unseen = add_day(study, rng, "A"), add_day(study, rng, "B")
    label_at_random(study, rng, [learnt], 150)
    label_at_random(study, rng, [unseen], 20)
    (tmp_path / "training.json").write_text(json.dumps({"finished_at": datetime.now(UTC).isoformat()}))
    before = study_windows(study, "chaos")
    label_at_random(study, rng, [learnt], 60, coder="later")
    windows, model = clips.first_opinions(study_windows(study, "chaos")), study.models.chaos
    card = msgspec.structs.replace(model.card, trained_on_audio=(learnt.session.recordings[0].content_hash,))
    kept = clips.unlearnt(study, "chaos", windows, replace(model, card=card, folder=tmp_path))
    assert dict(kept["family"].value_counts().rows()) == {"B": 20, "A": len(windows) - len(before)}


def test_a_fall_with_age_that_is_all_crying_is_said_to_vanish(study):
    rng = np.random.default_rng(0)
    for number in range(6):
        for visit, crying_min in enumerate((15, 10, 5)):
            loud_min, start = crying_min + rng.integers(2, 6), MORNING.replace(month=3 + 3 * visit)
            levels, sounds = runs((3, loud_min), (1, 60 - loud_min)), {"cry": [(0, 60 * crying_min)]}
            add_scored(study, levels, start, f"F{number}", about={"birth_date": "2025-12-02"}, sounds=sounds)
    selection = Selection.of(study, scope=Scope())

    def remark(title):
        estimates = Estimates.of(study, selection, MENU[title], "age_months")
        [slope] = estimates.findings.leading
        assert slope.model.is_clear
        return crying_remark(estimates, slope)

    assert remark("High chaos").startswith("This result vanishes without the infant's crying: for household")
    assert "the infant's crying: with crying left out" in remark("Mean chaos level")
    assert remark("Infant crying") == ""


def test_visits_are_in_the_order_in_which_they_took_place(study):
    for number in range(3):
        for month, name in (3, "pre"), (6, "post"), (9, "follow-up"):
            start = MORNING.replace(month=month)
            add_scored(study, runs((2, month), (1, 9)), start, f"F{number}", attributes={"visit": name})
    assert medium(study, "visit").findings.visits == ["pre", "post", "follow-up"]


def test_a_group_of_one_family_has_no_interval_with_or_without_correction(study):
    rng = np.random.default_rng(0)
    study.set_daytime(7, 19, 0)
    days = [
        add_day(study, rng, f"F{number}", 0.5, 0, (0.3, 0.3, 0.2, 0.2), about={"arm": arm})
        for number, arm in enumerate(["coached", "coached", "coached", "control"])
    ]
    label_at_random(study, rng, days, 400)
    found = medium(study, "arm").findings
    ends = [(one.model.has_ends, one.corrected.has_ends) for one in (*found.means, *found.leading)]
    assert ends == [(True, True), (False, False), (False, False)]
