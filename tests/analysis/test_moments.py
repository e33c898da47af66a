import numpy as np
import pytest
from scipy.stats import spearmanr

from core.analysis.summaries.binning import COLUMNS, bin_timeline
from core.analysis.summaries.moments import VolumeAndChaos, main_sounds, telling_moment_s
from core.data.records import SpanKind
from core.library.derived.episodes import episodes
from tests.scores import add_scored, runs


def test_episodes_join_short_lulls_but_not_gaps_and_say_what_was_heard(study):
    levels = runs((3, 1), (1, 0.5), (3, 1), (1, 5.5), (3, 4), (1, 1))
    session = add_scored(study, levels, sounds={"cry": [(0, 150)], "tv": [(0, 60), (480, 720)]})
    study.spans.mark(session, SpanKind.EXCLUDED, 540, 550)
    found = episodes(study.results.timeline(session))
    assert found.select("elapsed_s", "end_s", "duration_s").rows() == [
        (550, 720, 170),
        (0, 150, 120),
        (480, 540, 60),
    ]
    assert [main_sounds(row) for row in found.rows(named=True)] == [["tv"], ["infant_cry", "tv"], ["tv"]]


def test_one_segment_in_a_whole_day_shows_and_a_click_near_it_finds_it(study):
    levels = runs((0, 24 * 60))
    levels[9000] = 3
    timeline = study.results.timeline(add_scored(study, levels, sounds={"music": [(20_000, 20_004)]}))
    bins = bin_timeline(timeline, 0, 86_400)
    assert len(bins) == COLUMNS
    [burst] = bins.filter(bins["p3"] > 0).rows(named=True)
    assert burst["from_s"] <= 45_000 < burst["to_s"]
    assert bins["music"].max() > 0.5
    assert telling_moment_s(timeline, 44_700, 45_100, "3") == 45_000
    assert telling_moment_s(timeline, 19_700, 20_100, "music") == 20_000
    close = bin_timeline(timeline, 44_980, 45_020)
    high = close.filter(close["p3"] == 1)
    assert (high["from_s"].min(), high["to_s"].max()) == (45_000, 45_005)


def test_pauses_and_withdrawn_time_have_no_values(study):
    session = add_scored(study, runs((3, 10)), parts=[(0, 300, 0), (300, 600, 900)])
    study.spans.mark(session, SpanKind.WITHDRAWN, 100, 200)
    bins = bin_timeline(study.results.timeline(session), 0, 1200)
    assert bins.filter(bins["level_dbfs"].is_null()).select("from_s", "to_s").rows() == [
        (100, 200),
        (300, 900),
    ]


def test_volume_and_chaos(study):
    rng = np.random.default_rng(0)
    levels = rng.integers(4, size=600)
    dbfs = -60 + 10 * levels + rng.normal(0, 2, 600)
    levels[[100, 101, 400]], dbfs[[100, 101, 400]] = (1, 1, 3), (-10, -11, -70)
    found = VolumeAndChaos.of(study.results.timeline(add_scored(study, levels, dbfs=dbfs)))
    assert found.rank_correlation == pytest.approx(spearmanr(levels, dbfs).statistic)
    assert found.by_level["p50"].to_list() == pytest.approx(
        [np.median(dbfs[levels == level]) for level in range(4)]
    )
    assert found.loud_but_calm["elapsed_s"].to_list() == [500]
    assert found.quiet_but_chaotic["elapsed_s"].to_list() == [2000]
