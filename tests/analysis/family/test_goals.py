from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from core.analysis.export.folder import export
from core.analysis.family.goals import change_goal, goal_measures, set_goal
from core.analysis.family.progress import GoalProgress, Outcome
from core.analysis.family.routines import parse_hours
from core.analysis.summaries.summary import Summary
from core.data.goals import ClockHours
from core.data.records import Decision, SpanKind
from core.errors import AccessError, HubbubError
from core.library.access.permissions import Role
from tests.dinners import AFTER, BEFORE, FIRST_DAY, START, add_dinner, add_dinners
from tests.owner import library_of
from tests.scores import add_scored, runs, write_scores
from tests.team import PASSWORD
from tests.tracks import add_lena, add_signal, talk


def dinner_goal(study, measure="TV", **details):
    return set_goal(
        study, study.families.get("A"), measure, **{"start": START, "routine": "dinner"} | details
    )


def test_the_baseline_never_absorbs_a_success(study, tmp_path):
    family = add_dinners(study)[0].family
    assert "within this family's usual variation" in Summary.of(study, family).sentences[-1]
    goal = dinner_goal(study)
    progress = GoalProgress.of(study, goal)
    assert (tuple(progress.baseline.values()), tuple(progress.later.values())) == (BEFORE, AFTER)
    spread = np.std(BEFORE, ddof=1) * 1.25**0.5
    assert progress.usual_range == pytest.approx(stats.t.interval(0.95, 3, 20, spread))
    assert (progress.title, progress.headline) == ("Less TV at dinner", "20 min before, 2 min now")
    assert (progress.tally, progress.change) == ("Met on 4 of 4 days", -1)
    for day in progress.later:
        summary = Summary.of(study, family, day)
        assert list(summary.changes[0].earlier) == list(progress.baseline)
        assert "less high chaos" in summary.sentences[-1]
        assert "4 days before the goal began" in summary.sentences[-1]

    export(study, tmp_path / "out", ["goals"])
    table = pl.read_csv(tmp_path / "out" / "goals.csv")
    assert table.select("value", "outcome").rows() == [
        *((value, "baseline") for value in BEFORE),
        *((value, "met") for value in AFTER),
    ]

    ended = change_goal(study, goal, end=START + timedelta(1))
    assert tuple(GoalProgress.of(study, ended).later.values()) == AFTER[:2]
    assert len(Summary.of(study, family).changes[0].earlier) == 7


def test_withdrawals_rejections_and_other_models_reach_the_baseline(study):
    sessions = add_dinners(study, (18, 22, 20, 2))
    goal = dinner_goal(study, start=FIRST_DAY + timedelta(3))
    assert GoalProgress.of(study, goal).met == 1
    study.spans.mark(sessions[0], SpanKind.WITHDRAWN, 220 * 60, 240 * 60)
    study.sessions.decide([sessions[1]], Decision.REJECTED, "Left in a drawer")
    progress = GoalProgress.of(study, goal)
    assert (list(progress.baseline.values()), progress.tally) == ([20], "Too few earlier days to judge")

    other = library_of(study).registry.model_set(
        chaos="builtin-chaos", tags="builtin-tags", events="builtin-events"
    )
    switched = study.holding_models(
        type(study.settings)(**vars(study.settings) | {"model_names": other.names})
    )
    write_scores(
        switched, sessions[3].recordings[0].content_hash, runs((1, 300)), sounds={"tv": [(12_600, 13_020)]}
    )
    progress = GoalProgress.of(switched, goal)
    assert (progress.baseline, list(progress.later.values())) == ({}, [7])


def test_a_day_without_the_hours_is_missing_and_a_nearly_whole_one_is_scaled(study):
    add_dinners(study, BEFORE)
    for day, minutes in ((4, 200), (5, 250), (6, 260)):  # to 17:20, 18:10 and 18:20
        add_dinner(study, day, 5, minutes)
    progress = GoalProgress.of(study, dinner_goal(study, target=5))
    assert list(progress.later.values()) == [None, None, 6]
    assert [progress.outcome(day) for day in progress.later] == [Outcome.MISSING] * 2 + [Outcome.NOT_MET]
    assert progress.tally == "Met on 0 of 1 day"


@pytest.mark.parametrize(
    ("evening", "hours", "real_min"),
    [
        (date(2026, 4, 6), "23:30 to 03:30", 240),
        (date(2026, 3, 7), "23:30 to 03:30", 180),
        (date(2026, 10, 31), "23:30 to 03:30", 300),
        (date(2026, 10, 31), "23:00 to 03:00", 300),
    ],
)
def test_a_night_belongs_to_its_evening_across_a_clock_change(study, evening, hours, real_min):
    """High chaos fills the first fifth of the real time, and all that lies outside."""
    lead = 90 if "30" in hours else 60
    levels = runs((3, lead + real_min / 5), (0, real_min * 4 / 5), (3, 30))
    family = add_scored(study, levels, datetime(evening.year, evening.month, evening.day, 22)).family
    goal = set_goal(study, family, "High chaos", start=evening, hours=hours)
    assert goal.hours.real_minutes(evening, family.zone) == real_min
    assert GoalProgress.of(study, goal).counted == {evening: 48}


def test_only_the_latest_days_are_the_baseline_and_short_ones_do_not_use_up_its_places(study):
    for day in range(18):
        start = datetime(2026, 4, 1 + day, 9 if day in (12, 15) else 17)
        family = add_scored(study, runs((3, day + 1), (0, 59 - day)), start).family
    goal = set_goal(study, family, "chaos_high_min", start=date(2026, 4, 18), hours="17-18")
    assert list(GoalProgress.of(study, goal).baseline.values()) == [*range(2, 13), 14, 15, 17]


@pytest.mark.slow
def test_every_measure_can_be_a_goal(study):
    add_dinners(study, (18, 2))
    found = {
        name: GoalProgress.of(study, dinner_goal(study, name, start=FIRST_DAY + timedelta(1))).headline
        for name in goal_measures(study, study.families.get("A"))
    }
    assert found["household_high_share"] == "18 min before, 2 min now"
    assert found["longest_calm_min"] == "32 min before, 48 min now"
    assert found["high_bouts"] == "1.0 per hour before, 1.0 per hour now"


@pytest.mark.parametrize("hours", ["09:30 to 10:30", pytest.param("10:00 to 11:00", marks=pytest.mark.slow)])
def test_a_goal_on_a_track_counts_only_the_time_that_it_covers(study, hours):
    first, second, third, fourth = (
        add_scored(study, runs((1, 120)), datetime(2026, 4, day, 9), sounds={"tv": [(0, 7200)] * (day == 1)})
        for day in (1, 2, 3, 4)
    )
    add_lena(study, first, talk(120))
    add_lena(study, second, talk(70))
    add_lena(study, fourth, talk(120)[::4])  # only the woman speaks

    def progress(measure):
        goal = set_goal(study, third.family, measure, start=date(2026, 4, 2), hours=hours, direction="more")
        return GoalProgress.of(study, goal)

    turns = progress("LENA: Turns")
    assert turns.title == f"More turns by LENA from {hours}"
    assert [*turns.baseline.values(), *turns.later.values()] == [360, None, None, 0]
    assert progress("lena_tv_min").headline == "12 min before, 0 min now"
    assert progress("lena_adult_speech_over_noise_share").headline == "100.0% before, 0.0% now"

    fourth = add_signal(study, fourth, np.full(120, 130), step_s=60)
    pulse = progress("Heart rate")
    assert (pulse.baseline, pulse.counted) == ({}, {date(2026, 4, 4): 130})
    assert GoalProgress.of(study, pulse.goal, until=date(2026, 4, 3)).counted == {}
    study.tracks.remove(fourth, "Heart rate")
    assert GoalProgress.of(study, change_goal(study, pulse.goal, end=date(2026, 4, 4))) is None


@pytest.mark.parametrize(
    ("text", "stretches"),
    [
        ("17:30-18:30", [(1050, 1110)]),
        ("5:30 PM to 6:30 pm", [(1050, 1110)]),
        ("17.30 – 18.30; 7-8", [(420, 480), (1050, 1110)]),
        ("8 pm to 6 am", [(1200, 1800)]),
        ("00:00 to 24:00", [(0, 1440)]),
    ],
)
def test_hours_as_people_type_them(text, stretches):
    assert list(parse_hours(text).stretches) == stretches


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 1439), st.integers(1, 900), st.dates(date(2026, 3, 6), date(2026, 3, 9)))
def test_real_minutes_are_those_that_the_clock_shows(first, length, day):
    zone, midnight = ZoneInfo("America/Chicago"), datetime(day.year, day.month, day.day)
    zero_s = midnight.replace(tzinfo=zone).timestamp()
    shown = (datetime.fromtimestamp(zero_s + 60 * at, zone).replace(tzinfo=None) for at in range(2500))
    inside = sum(first <= (moment - midnight).total_seconds() / 60 < first + length for moment in shown)
    assert ClockHours(((first, first + length),)).real_minutes(day, zone) == inside


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({"hours": "5:30 to 6:30"}, "would put dinner in the morning"),
        ({"hours": "17:30"}, "not a stretch of time"),
        ({"hours": "17:30-25:00"}, "not a stretch of time"),
        ({"hours": "17-18, 17:30-19"}, "overlap"),
        ({"hours": "18:30-17:30"}, "ends before it starts"),
        ({"routine": "Story time"}, "Give the hours of 'Story time'"),
        ({"target": 61}, "at most 60"),
        ({"target": float("nan")}, "is a number"),
        ({"measure": "Barking"}, "no measure 'Barking'"),
        ({"direction": "up"}, "less or more"),
        ({"start": date(226, 4, 1)}, "year 226"),
    ],
)
def test_a_slip_is_named_and_stores_nothing(study, details, words):
    study.families.create("A", "UTC")
    with pytest.raises(HubbubError, match=words):
        dinner_goal(study, **details)
    assert study.goals.all() == []


def test_a_family_keeps_its_own_hours_for_a_routine(study):
    study.families.create("A", "UTC")
    first = dinner_goal(study, hours="19:15-20:00")
    assert dinner_goal(study, "Music", routine="Dinner").hours == first.hours
    assert (
        str(set_goal(study, study.families.create("B", "UTC"), "TV", routine="dinner").hours)
        == "17:30 to 18:30"
    )
    assert str(set_goal(study, add_dinner(study, 0, 5, family="C").family, "TV").hours) == "14:00 to 19:00"


def test_goals_and_notes_are_logged_and_follow_their_family(library, study):
    family = study.families.create("A", "UTC")
    people = {name: library.accounts().add(name, PASSWORD) for name in ("keeper", "cleo", "ulla")}
    study.members.set("cleo", Role.CLINICIAN, families=["A"])
    study.members.set("ulla", Role.UPLOADER)
    own, uploaders = (library.study("main", people[name]) for name in ("cleo", "ulla"))

    goal = dinner_goal(own)
    assert dinner_goal(own) == goal  # a second click
    own.family_notes.write(family, "Moving house.")
    with pytest.raises(HubbubError, match="changed these notes meanwhile"):
        study.family_notes.write(family, "Mine.", replacing="")
    for refused in (uploaders.goals.all, lambda: uploaders.removal.delete_family(family)):
        with pytest.raises(AccessError):
            refused()

    family = study.editing.edit_family(family, name="B")
    change_goal(own, change_goal(own, goal, target=5), end=START)
    assert ([one.target for one in own.goals.all(family)], own.family_notes.of(family)) == (
        [5],
        "Moving house.",
    )
    assert study.activity(1).drop("at").row(0) == (
        "cleo",
        "ended a goal",
        "B: less tv_share (target 5) at 17:30 to 18:30 from 2026-04-10 until 2026-04-10",
    )
    study.removal.delete_family(family)
    stored = library.folders.catalog.read_bytes()
    assert b"Moving house" not in stored
    assert b"tv_share" not in stored
