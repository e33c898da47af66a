"""One study gives the same figure on a page, in its download and in every table."""

import json
from datetime import date, timedelta

import polars as pl
import pytest

from core.analysis.export.folder import export
from core.analysis.summaries.comparison import MENU, Comparison
from core.analysis.summaries.selection import Scope, Selection
from core.analysis.summaries.summary import Summary
from core.data.records import SpanKind
from core.library.derived.period_sums import Omit
from dashboard.charts.comparison import over_time
from tests.scores import MORNING, add_scored, runs


def exported(study, folder, *names, omit=Omit.NOTHING):
    export(study, folder, names, scope=Scope(omit=omit))
    return [pl.read_csv(folder / f"{name}.csv") for name in names]


@pytest.mark.parametrize(
    ("omit", "high_min"),
    [(Omit.NOTHING, 15), (Omit.SLEEP, 14), (Omit.CRYING, 13), (Omit.STEADY_NOISE, 12), (~Omit.NOTHING, 9)],
)
def test_episodes_add_up_to_the_high_chaos_of_the_day(study, tmp_path, omit, high_min):
    session = add_scored(study, runs((3, 10)), sounds={"cry": [(120, 240)], "white_noise": [(300, 480)]})
    study.spans.mark(session, SpanKind.SLEEP, 0, 60)
    add_scored(study, runs((3, 6)), MORNING + timedelta(minutes=9))
    episodes, daily = exported(study, tmp_path, "episodes", "daily", omit=omit)
    assert episodes.filter(~pl.col("overlap"))["high_s"].sum() / 60 == high_min
    assert daily["chaos_high_min"].item() == high_min


def test_every_compared_figure_is_in_the_download(study, tmp_path):
    for days, calm_min in enumerate((10, 20, 45)):
        add_scored(study, runs((1, calm_min), (3, 5), (2, 4)), MORNING + timedelta(days))
    [families] = exported(study, tmp_path, "families")
    selection = Selection.of(study, scope=Scope())
    for title, choice in MENU.items():
        shown = Comparison(selection, choice).families["value"].item()
        assert families.select(choice.value).item() == pytest.approx(shown, abs=1e-4), title
    calm = families.select("longest_calm_min", "longest_calm_overall_min", "longest_calm_start")
    assert calm.row(0) == (25, 45, "2026-03-04T09:00:00-06:00")


@pytest.mark.parametrize(
    ("unit", "apart_days", "late_days"), [("Days", 1, 0), ("Weeks", 7, 2), ("Months", 30, 6)]
)
def test_a_missed_or_late_visit_keeps_the_later_ones_in_their_place(study, unit, apart_days, late_days):
    for family, visits, late in ("A", (0, 1, 2), 0), ("B", (0, 2), late_days):
        for visit in visits:
            start = MORNING + timedelta(visit * apart_days + (late if visit else 0))
            add_scored(study, runs((3, 3 - visit), (1, 7 + visit)), start, family, about={"site": "east"})
    comparison = Comparison(Selection.of(study, scope=Scope()), MENU["High chaos"], "site")
    rows = comparison.over_time.select("x", pl.col("mean").round(3), "families").rows()
    assert rows == [(0, 30, 2), (1, 20, 1), (2, 10, 2)]
    assert over_time(comparison, comparison.over_time)["layout"]["xaxis"]["title"]["text"].startswith(unit)


def test_sleep_is_said_to_be_left_out_only_where_it_is_marked(study, tmp_path):
    def about():
        exported(study, tmp_path / "out", "daily", omit=scope.omit)
        facts = json.loads((tmp_path / "out" / "about.json").read_text("utf-8"))
        return facts["settings"]["without"], facts["methods"]

    def covered(day):
        return Summary.of(study, first.family, date(2026, 3, day), scope=scope).sentences[0]

    scope = Scope(omit=Omit.SLEEP | Omit.CRYING)
    first, second = (add_scored(study, runs((1, 10)), MORNING + timedelta(days)) for days in (0, 1))
    without, methods = about()
    assert without == ["crying"]
    assert "all hours, without crying, with any sleep (none is marked), on" in methods
    study.spans.mark(first, SpanKind.SLEEP, 0, 60)
    assert "without sleep (marked in 1 of 2 sessions) or crying, on" in about()[1]
    assert covered(2) == "This covers 9 min of recording, without sleep or crying."
    assert covered(3) == "This covers 10 min of recording, without crying, with any sleep (none is marked)."
    study.spans.mark(second, SpanKind.SLEEP, 0, 60)
    without, methods = about()
    assert without == ["sleep", "crying"]
    assert "without sleep or crying, on" in methods


def test_an_hour_is_the_mean_of_the_days_that_recorded_it(study):
    add_scored(study, runs((3, 20), (1, 70), (3, 30)))
    for days in 1, 2:
        session = add_scored(study, runs((3, 20), (1, 40)), MORNING + timedelta(days))
    summary = Summary.of(study, session.family, since=MORNING.date(), scope=Scope())
    assert summary.by_hour.select("hour", "chaos_low_min", "chaos_high_min").rows() == [
        (9, 40, 20),
        (10, 30, 30),
    ]
    assert "most of all in the hour from 10:00" in summary.sentences[2]


@pytest.mark.parametrize("kind", SpanKind)
@pytest.mark.parametrize(("which", "onset_s"), [(0, 420), (1, 120)])
def test_a_mark_on_either_of_two_overlapping_sessions_removes_those_minutes(
    study, tmp_path, kind, which, onset_s
):
    def high_min():
        daily, episodes, segments = exported(
            study, tmp_path / "out", "daily", "episodes", "segments", omit=Omit.SLEEP
        )
        minutes = daily["chaos_high_min"].item(0)
        counts = (pl.col("family") == "A") & ~pl.col("overlap")
        assert episodes.filter(counts)["high_s"].sum() / 60 == minutes
        assert len(segments.filter(counts, excluded=False, sleep=False)) / 12 == minutes
        assert daily["chaos_high_min"].item(1) == 10
        return minutes

    pair = [add_scored(study, runs((3, 10)), MORNING + timedelta(minutes=late)) for late in (0, 5)]
    add_scored(study, runs((3, 10)), family="B")
    assert high_min() == 15
    study.spans.mark(pair[which], kind, onset_s, onset_s + 120)
    assert high_min() == 13
    assert study.spans.of(pair[1 - which]) == []
    if kind is not SpanKind.WITHDRAWN:
        study.spans.unmark(pair[which], *study.spans.of(pair[which]))
        assert high_min() == 15
