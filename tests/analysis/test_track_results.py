"""Tracks beside chaos: responses to onsets, the regular grid, agreement, and the summary's words."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

from core.analysis.export.folder import export
from core.analysis.summaries.selection import Scope, Selection
from core.analysis.summaries.summary import Summary
from core.analysis.tracks.agreement import agreement
from core.analysis.tracks.response import Response
from core.data.records import Decision, SpanKind
from core.library.derived.grid import GRID_MEASURES
from core.library.derived.onsets import EVENTS, LAGS_S, pooled, sums_around_onsets
from tests.scores import MORNING, add_scored, runs
from tests.tracks import add_lena, add_signal, talk

HIGH = "chaos_high_share"


def bursts(rng, hours):
    """Whether each 5 s is high chaos: short bursts, which come more often as the day goes on."""
    steps = hours * 720
    begins = rng.random(steps) < np.linspace(0.002, 0.012, steps)
    return np.convolve(begins, np.ones(4))[:steps] > 0


def onsets_of(is_high):
    return [at for at in range(12, len(is_high)) if is_high[at] and not is_high[at - 12 : at].any()]


def grid_of(is_high, values):
    steps = np.arange(len(is_high))
    columns = {"step": steps, "hour": steps // 720, "value": values} | dict.fromkeys(EVENTS, 0.0)
    return pl.DataFrame(columns | {HIGH: is_high.astype(float), "sleep": False})


def test_the_sums_equal_a_plain_loop():
    rng = np.random.default_rng(0)
    is_high, values = bursts(rng, 2), np.where(rng.random(1440) < 0.2, np.nan, rng.normal(size=1440))
    padded, expected = np.pad(values, 100, constant_values=np.nan), np.zeros((3, len(LAGS_S)))
    calm = [at for at in range(12, 1429) if not is_high[at - 12 : at + 12].any()]
    for onset in onsets_of(is_high):
        controls = np.array([at for at in calm if at // 720 == onset // 720])
        for index, lag in enumerate(100 + LAGS_S // 5):
            if not np.isnan(padded[onset + lag]):
                expected[:, index] += 1, padded[onset + lag], np.nanmean(padded[controls + lag])
    found = pooled([sums_around_onsets(grid_of(is_high, values), ["value"])])
    assert expected[0].all()
    assert found[HIGH, "value"] == pytest.approx(expected, abs=1e-4)


def test_a_planted_response_is_recovered_in_size_and_lag(study):
    """Heart rate climbs through the day, as chaos does. From 20 s to 50 s after an onset it is 8 higher."""
    rng = np.random.default_rng(1)
    for family in "ABCDE":
        is_high = bursts(rng, 3)
        rate = rng.uniform(110, 140) + np.linspace(0, 6, 3 * 3600) + rng.normal(0, 3, 3 * 3600)
        for onset in onsets_of(is_high):
            rate[5 * onset + 20 : 5 * onset + 50] += 8
        session = add_signal(study, add_scored(study, 1 + 2 * is_high, family=family), rate)
    response = Response.of(study, "track_heart_rate_mean")
    during = response.course.filter(pl.col("lag_s").is_between(20, 45))
    assert during["difference"].mean() == pytest.approx(8, abs=0.4)
    assert response.lag_s == 20
    assert response.first_minute.low < 4 < response.first_minute.high < 5
    assert abs(response.windows["Minute before"]["difference"]) < 0.5
    assert "half of its peak 20 s after the onset" in response.sentences[-1]
    study.sessions.decide([session], Decision.REJECTED, "dropped")
    assert sorted(Response.of(study, "track_heart_rate_mean").sums) == list("ABCD")
    assert "No onset of TV" in Response.of(study, "track_heart_rate_mean", "tv_share").sentences[0]


@pytest.mark.slow
def test_without_a_response_about_5_percent_of_studies_find_one():
    """1,000 signals that wander slowly and rise with the hour, as chaos does, over 12 families' days."""
    rng, families = np.random.default_rng(2), []
    names = [f"signal {number}" for number in range(1000)]
    for _ in range(12):
        is_high = bursts(rng, 2)
        signals = rng.normal(size=(1440, len(names))).cumsum(axis=0) + np.arange(1440)[:, None] // 720 * 30
        grid = grid_of(is_high, 0.0).hstack(pl.DataFrame(signals, names))
        families.append(pooled([sums_around_onsets(grid, names)]))
    found = [
        Response(HIGH, GRID_MEASURES[0], {str(at): one[HIGH, name] for at, one in enumerate(families)})
        for name in names
    ]
    share = np.mean([one.first_minute.is_clear for one in found])
    print(f"{share:.1%} found a response")
    assert 0.03 < share < 0.07


def test_the_grid_is_regular_across_a_pause_and_keeps_the_totals(study, tmp_path):
    parts = [(0, 300, 0), (300, None, 422.5)]
    session = add_scored(study, runs((1, 5), (3, 5)), sounds={"tv": [(60, 120)]}, parts=parts)
    add_signal(study, add_lena(study, session, talk(10)), np.arange(400))
    study.spans.mark(session, SpanKind.WITHDRAWN, 20, 40)
    export(study, tmp_path, ["grid_1s", "grid_5s", "grid_60s"])
    for step_s in (1, 5, 60):
        grid = pl.read_csv(tmp_path / f"grid_{step_s}s.csv", infer_schema_length=None)
        assert grid["elapsed_s"].to_list() == list(range(0, 723, step_s))
        totals = grid.select(pl.sum("lena_adult_words", "lena_turns", "counted_min")).row(0)
        assert totals == pytest.approx((580, 58, 580 / 60), abs=1e-3)
    grid = pl.read_csv(tmp_path / "grid_1s.csv", infer_schema_length=None)
    rows = grid.select("chaos_level", "tv_share", "lena_turns", "track_heart_rate_mean")[
        [14, 30, 61, 350, 500]
    ]
    assert rows.rows() == [(1, 0, 1, 14), (None,) * 4, (1, 1, 0, 61), (None,) * 4, (3, 0, 0, None)]
    assert grid["local_time"][350] == "2026-03-02T09:05:50.000-06:00"


def test_agreement_equals_scikit_learns_kappa(study):
    rng = np.random.default_rng(3)
    chance = np.repeat(rng.uniform(0.1, 0.7, 6), 900)
    ours = rng.random(5400) < chance
    theirs = np.where(rng.random(5400) < 0.8, ours, rng.random(5400) < 0.2)
    heard = [(4 * at, 4 * at + 4) for at in np.flatnonzero(ours)]
    session = add_scored(study, runs((1, 420)), sounds={"adult_speech": heard})
    segments = [(4 * at, 4 * at + 2, "FAN" if says else "SIL", 0, 0, 0) for at, says in enumerate(theirs)]
    add_lena(study, session, [*segments, (21598, 21600, "SIL", 0, 0, 0)])
    speech, tv = agreement(Selection.of(study, scope=Scope()), by_family=True).iter_rows(named=True)
    by_hour = np.corrcoef(ours.reshape(6, -1).mean(axis=1), theirs.reshape(6, -1).mean(axis=1))[0, 1]
    assert [speech[name] for name in ("covered_min", "hubbub_share", "kappa", "hourly_r")] == pytest.approx(
        [360, ours.mean(), cohen_kappa_score(ours, theirs), by_hour]
    )
    assert (tv["kappa"], tv["hourly_r"]) == (None, None)


def test_the_summary_says_what_the_days_tracks_measured(study):
    session = add_scored(study, runs((1, 20), (3, 10)), sounds={"tv": [(0, 600)]})
    add_signal(study, add_lena(study, session, talk(20)), np.repeat([120, 150], [1200, 600]))
    add_scored(study, runs((1, 10)), MORNING + timedelta(days=1))
    assert Summary.of(study, session.family, MORNING.date()).sentences[-2:] == [
        "LENA, over 20 min: 3,600 adult words, 360 turns and 720 child vocalisations an hour. "
        "50% of the adult speech was over TV or noise.",
        "Heart rate, over 30 min: 130 on average (150 in high chaos).",
    ]
    assert "LENA" not in " ".join(Summary.of(study, session.family).sentences)
