from collections import Counter
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise
from math import log2

import numpy as np
import polars as pl
import pytest

from core.analysis.summaries.selection import Scope, Selection
from core.data.records import SpanKind
from core.library.derived.period_sums import Omit
from tests.scores import MORNING, add_scored, runs


def days(study, scope=None):
    return Selection.of(study, scope=scope or Scope()).by_day(sequences=True).rows(named=True)


def test_a_day_worked_by_hand(study):
    levels = runs((0, 10), (1, 20), (3, 2), (1, 5), (2, 3))
    add_scored(
        study, levels, sounds={"tv": [(600, 1920)], "cry": [(1800, 1860)], "child_voice": [(1800, 1920)]}
    )
    [day] = days(study)
    expected = {
        "recorded_min": 40,
        "counted_min": 40,
        "chaos_none_min": 10,
        "chaos_low_share": 25 / 40,
        "chaos_high_min": 2,
        "calm_min": 35,
        "chaos_mean": (25 + 2 * 3 + 3 * 2) / 40,
        "tv_min": 22,
        "tv_in_low_min": 20,
        "tv_in_high_min": 2,
        "infant_cry_min": 1,
        "child_voice_min": 2,
        "other_child_voice_in_high_min": 1,
        "level_mean_dbfs": -60 + 12 * 37 / 40,
        "level_sd_db": 12 * ((25 + 4 * 3 + 9 * 2) / 40 - (37 / 40) ** 2) ** 0.5,
        "epochs": 80,
        "low_bouts": 2,
        "low_bout_mean_min": 12.5,
        "high_bouts": 1,
        "longest_calm_min": 30,
        "low_to_low": 48,
        "low_to_high": 1,
        "high_to_low": 1,
        "medium_to_low": 0,
        "changes_per_hour": 4 / 79 * 120,
        # From none: 19 stays and 1 move. Low: 48, 1 and 1. High: 3 and 1. Medium: only stays.
        "entropy_rate_bits": (
            19 * log2(20 / 19) + log2(20) + 48 * log2(50 / 48) + 2 * log2(50) + 3 * log2(4 / 3) + 2
        )
        / 79,
    }
    assert {name: day[name] for name in expected} == pytest.approx(expected)
    assert day["longest_calm_utc"].isoformat() == "2026-03-02T15:00:00+00:00"


def test_flicker_counts_in_minutes_but_makes_no_bouts(study):
    add_scored(study, [1, 1, 3, 1, 2, 1] * 40)
    [day] = days(study)
    assert day["chaos_high_min"] == pytest.approx(40 * 5 / 60)
    assert (day["high_bouts"], day["entropy_rate_bits"], day["longest_calm_min"]) == (0, 0, 20)


def test_nothing_is_joined_across_a_pause_or_an_exclusion(study):
    session = add_scored(study, runs((1, 30)), parts=[(0, 600, 0), (600, 1800, 900)])
    study.spans.mark(session, SpanKind.EXCLUDED, 1200, 1260)
    [day] = days(study)
    assert (day["low_bouts"], day["longest_calm_min"], day["low_to_low"]) == (3, 14, 58 - 3)
    assert (day["recorded_min"], day["excluded_min"], day["counted_min"]) == (30, 1, 29)


def test_a_calm_stretch_runs_on_through_hours_and_into_the_next_session(study):
    add_scored(study, runs((3, 10), (0, 80)))
    add_scored(study, runs((1, 45), (2, 5)), MORNING + timedelta(minutes=90))
    assert days(study)[0]["longest_calm_min"] == 125


@pytest.mark.parametrize(
    ("omit", "counted_min", "high_min"),
    [
        (Omit.NOTHING, 40, 10),
        (Omit.SLEEP, 28, 10),
        (Omit.STEADY_NOISE, 26, 10),
        (Omit.CRYING, 36, 6),
        (~Omit.NOTHING, 16, 6),
    ],
)
def test_measures_without_sleep_steady_noise_or_crying(study, omit, counted_min, high_min):
    # Quiet for 6 minutes, then a sleep machine for 18, with a cry over its last 4.
    sounds = {"white_noise": [(0, 1440)], "cry": [(1200, 1440)]}
    session = add_scored(study, runs((0, 6), (1, 14), (3, 10), (2, 10)), sounds=sounds)
    study.spans.mark(session, SpanKind.SLEEP, 0, 720)
    [day] = days(study, Scope(omit=omit))
    assert (day["counted_min"], day["chaos_high_min"], day["omitted_min"]) == (
        counted_min,
        high_min,
        40 - counted_min,
    )
    if not omit:
        assert (day["quiet_min"], day["steady_noise_min"], day["white_noise_min"], day["sleep_min"]) == (
            6,
            18,
            24,
            12,
        )


def test_the_daytime_window_keeps_a_night_from_looking_calm(study):
    daytime = runs((3, 72), (1, 648))
    add_scored(study, daytime, datetime(2026, 3, 2, 7), "Short")
    add_scored(study, np.concatenate([runs((0, 420)), daytime, runs((0, 300))]), datetime(2026, 3, 2), "Long")
    long, short = Selection.of(study).by_family().rows(named=True)
    assert long["chaos_high_share"] == short["chaos_high_share"] == pytest.approx(0.1)
    assert (long["recorded_min"], long["outside_daytime_min"]) == (1440, 720)


def test_short_undated_and_night_sessions_are_listed_and_left_out(study):
    add_scored(study, runs((1, 240)), name="full")
    add_scored(study, runs((3, 239)), MORNING + timedelta(1), name="short")
    add_scored(study, runs((3, 300)), None, name="undated")
    add_scored(study, runs((3, 60)), datetime(2026, 3, 5, 22), name="night")
    selection = Selection.of(study)
    assert dict(selection.left_out().select("session", "left_out_because").rows()) == {
        "short": "under 4 h usable between 07:00 and 19:00",
        "undated": "start time unknown",
        "night": "nothing usable between 07:00 and 19:00",
    }
    [family] = selection.by_family().rows(named=True)
    assert (family["days"], family["days_left_out"], family["chaos_high_min"]) == (1, 3, 0)
    assert (family["left_out_days_min"], family["outside_daytime_min"], family["counted_min"]) == (
        539,
        60,
        240,
    )
    assert selection.by_day()["chaos_high_min"].to_list() == [0, 239, None, 300]


@pytest.mark.parametrize(
    ("zone", "start", "hours"),
    [
        (
            "America/Chicago",
            datetime(2026, 3, 7, 23, 30),
            [(7, 23, 30), (8, 0, 60), (8, 1, 60), (8, 3, 60), (8, 4, 30)],
        ),
        (
            "America/Chicago",
            datetime(2026, 10, 31, 23, 30),
            [(31, 23, 30), (1, 0, 60), (1, 1, 60), (1, 1, 60), (1, 2, 30)],
        ),
        ("Asia/Kathmandu", datetime(2026, 3, 7, 22), [(7, 22, 60), (7, 23, 60), (8, 0, 60), (8, 1, 60)]),
    ],
)
def test_hours_are_the_familys_own(study, zone, start, hours):
    add_scored(study, runs((1, 240)), start, zone=zone)
    selection = Selection.of(study, scope=Scope())
    assert (
        selection.hours.select(pl.col("date").dt.day(), "hour", pl.col("recorded_s").cast(int) // 60).rows()
        == hours
    )
    assert selection.by_family(sequences=True)["longest_calm_overall_min"].item() == 240


def test_overlapping_time_counts_once_and_says_so(study):
    first = add_scored(study, runs((1, 60)))
    add_scored(study, runs((3, 60)), MORNING + timedelta(minutes=40))
    add_scored(study, runs((3, 60)), family="B")
    ours, theirs = days(study)
    assert (ours["recorded_min"], ours["overlap_min"], ours["chaos_high_min"]) == (120, 20, 40)
    assert theirs["counted_min"] == 60
    study.spans.mark(first, SpanKind.EXCLUDED, 3000, 3600)
    ours, _ = days(study)
    assert (ours["excluded_min"], ours["overlap_min"], ours["counted_min"], ours["chaos_high_min"]) == (
        20,
        10,
        90,
        40,
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_days_match_a_count_second_by_second(study, seed):
    rng = np.random.default_rng(seed)
    levels = np.repeat(rng.integers(4, size=400), rng.integers(1, 9, 400))[:1500]
    dbfs = (np.cumsum(rng.normal(size=len(levels))) / 3 - 40).astype(np.float32)
    start, length_s = (
        datetime(2026, 3, 2, 6) + timedelta(seconds=int(rng.integers(3600))),
        5 * len(levels) - 2,
    )
    tv, excluded = (
        4 * np.sort(rng.choice(1800, 2, replace=False)),
        5 * np.sort(rng.choice(300, 2, replace=False)) + 5000,
    )
    session = add_scored(study, levels, start, dbfs=dbfs, sounds={"tv": [tv]}, duration_s=length_s)
    study.spans.mark(session, SpanKind.EXCLUDED, *map(float, excluded))
    [day] = days(study, Scope(7, 19))

    clock = {second: start + timedelta(seconds=second) for second in range(length_s)}
    counted = [one for one, at in clock.items() if at.hour >= 7 and not excluded[0] <= one < excluded[1]]
    level, volume = levels[np.array(counted) // 5], dbfs[np.array(counted) // 5].astype(float)
    assert day["date"] == date(2026, 3, 2)
    assert day["chaos_high_min"] == pytest.approx((level == 3).sum() / 60)
    assert day["tv_in_low_min"] == pytest.approx(
        sum(tv[0] <= one < tv[1] and levels[one // 5] == 1 for one in counted) / 60
    )
    assert (day["level_mean_dbfs"], day["level_sd_db"]) == pytest.approx((volume.mean(), volume.std()))
    pairs = [
        (dbfs[one // 5], dbfs[after // 5])
        for one, after in pairwise(counted)
        if after == one + 1 and after % 5 == 0 and clock[one].hour == clock[after].hour
    ]
    assert day["level_autocorrelation"] == pytest.approx(np.corrcoef(np.transpose(pairs))[0, 1])

    epochs = {}
    for index, seconds in groupby(counted, lambda second: int(clock[second].timestamp()) // 30):
        if len(own := sorted(levels[second // 5] for second in seconds)) == 30:
            epochs[index] = own[15]
    steps = Counter((level, epochs[index + 1]) for index, level in epochs.items() if index + 1 in epochs)
    leaving = Counter(level for level, _ in steps.elements())
    assert day["entropy_rate_bits"] == pytest.approx(
        sum(n * log2(leaving[a] / n) for (a, _), n in steps.items()) / steps.total()
    )
    text = "".join(str(epochs.get(index, "-")) for index in range(min(epochs), max(epochs) + 1))
    assert day["high_bouts"] == sum(level == "3" for level, _ in groupby(text))
    assert (
        day["longest_calm_min"]
        == max(len(list(run)) for calm, run in groupby(text, "01".__contains__) if calm) / 2
    )
