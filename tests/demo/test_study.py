"""The demo, with its sessions cut to minutes. Only the slow test builds it whole."""

from datetime import timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest

from core.analysis.evaluation.judging import judge
from core.analysis.evaluation.windows import study_windows
from core.analysis.family.progress import GoalProgress
from core.analysis.overview.attention import Kind, concerns
from core.analysis.overview.standing import Standing
from core.analysis.provenance import provenance_line
from core.demo import days
from core.demo.activities import ACTIVITIES
from core.demo.design import ALDER, WEARINGS
from core.demo.sensors import RESPONSE_BPM, simulated_heart_rate, simulated_lena
from core.demo.sounds import demo_bank
from core.demo.study import fill_demo, unfinished_demo
from core.library.library import Library
from core.library.upkeep.worker import work
from core.simulation.rubric import KINDS
from core.simulation.scene import Truth


def cut_short(wearing):
    """To two minutes, each session at another moment of its routine."""
    start = wearing.start + timedelta(minutes=7 * WEARINGS.index(wearing) % wearing.minutes)
    return wearing._replace(start=start, minutes=2, live_minutes=wearing.live_minutes and 1)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Cut off once, as by closing the laptop, and then finished."""
    library, bank = (
        Library(tmp_path_factory.mktemp("demo")),
        cache(lambda: demo_bank(np.random.default_rng(0))),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(days, "demo_bank", lambda *_: bank())
        patch.setattr(days, "CLIPS", 12)
        for wearings in WEARINGS[:2], WEARINGS:
            patch.setattr(days, "WEARINGS", list(map(cut_short, wearings)))
            (library.folders.root / "demo-was-generated").unlink(missing_ok=True)
            fill_demo(library, unfinished_demo(library))
    assert unfinished_demo(library) is None
    library.study("demo").set_daytime(7, 19, 0.02)
    assert work(library).problems == []
    return library.study("demo")


def test_each_familys_latest_session_is_a_whole_day():
    latest = {one.family.name: one.minutes for one in sorted(WEARINGS, key=lambda one: one.start)}
    assert len(latest) == 4
    assert min(latest.values()) >= 8 * 60
    assert {name for one in WEARINGS for names in one.routine.values() for name in names} <= set(ACTIVITIES)


def test_it_has_arms_visits_answers_and_one_missed_visit_and_one_bad_recording(demo):
    sessions = demo.sessions.all()
    assert len(sessions) == len(WEARINGS)
    assert all(one.notes.startswith("Simulated") and one.recordings[0].has_audio for one in sessions)
    assert all(abs(one.age_months - int(one.visit[0])) < 0.5 for one in sessions)
    assert all("parent_stress" in one.visit_attributes for one in sessions)
    assert sorted(family.attributes["arm"] for family in demo.families.all()) == 2 * ["coached"] + 2 * [
        "control"
    ]
    found = concerns(demo, Standing.of(demo))
    assert found.keys() == {Kind.MISSED, Kind.FLAGGED}
    assert [one[:2] for one in found[Kind.MISSED]] == [("Cedar", "6 months")]
    assert [one.family for one in found[Kind.FLAGGED] if "No signal" in one.text] == ["Dogwood"]


def test_its_labels_are_random_and_named_as_the_simulations_and_the_models_recognise_them(demo):
    (imported,) = demo.label_imports.all()
    assert ("simulation" in imported.name, imported.coders) == (True, ("simulation rule",))
    assert len(imported.recordings) == len(WEARINGS)
    assert "The simulation labelled those clips" in provenance_line(demo)
    labels = demo.labels.table()
    assert (set(labels["queue"]), set(labels["task"])) == ({"random"}, {"chaos", "crying", "tags"})
    for task in "chaos", "tags":
        rows = judge(demo, task, getattr(demo.models, task), study_windows(demo, task)).subset("unfiltered")
        assert len(rows) > 150
        assert (rows["truth"] == rows["predicted"]).mean() > 0.6


def test_one_family_has_tracks_that_are_marked_as_simulated(demo):
    titles = {(one.family.name, track.title) for one in demo.sessions.all() for track in one.tracks}
    assert titles == {("Alder", "LENA (simulated)"), ("Alder", "Heart rate (simulated)")}
    assert len(demo.tracks.rows(demo.sessions.all()[0], "Heart rate")) == 120


def day_of(*runs):
    """From (kind, seconds)."""
    seconds = [
        Truth(KINDS[kind].level, KINDS[kind].tag, frozenset([kind]))
        for kind, count in runs
        for _ in range(count)
    ]
    return days.DemoSession(ALDER, None, [False] * (len(seconds) // 60), seconds=seconds)


def test_lena_counts_an_answer_as_a_turn_and_a_cry_as_no_vocalisation():
    pause = "room_tone", 6
    day = day_of(
        ("speech", 4), ("babble", 1), ("speech", 2), pause, ("babble", 2), pause, ("cry", 3), ("speech", 2)
    )
    rows = pl.concat(simulated_lena(day).rows())
    assert rows.select(pl.sum("adult_words", "turns", "child_vocalisations")).row(0) == (20, 1, 2)


def test_the_heart_rate_rises_with_high_chaos_by_what_the_docs_say():
    day = day_of(*[("speech", 300), ("crowd", 300)] * 100)
    rows = pl.concat(simulated_heart_rate(np.random.default_rng(0), day).rows())
    mean = rows["value"].to_numpy().reshape(100, 600).mean(axis=0)
    assert mean[400:].mean() - mean[100:300].mean() == pytest.approx(RESPONSE_BPM, abs=0.5)


@pytest.mark.slow
def test_the_whole_study_fits_its_space_and_its_goal_is_met_on_every_later_day(library):
    fill_demo(library, study := unfinished_demo(library))
    assert work(library).problems == []
    assert sum(path.stat().st_size for path in library.folders.root.rglob("*")) < 1.5e9
    progress = GoalProgress.of(study, *study.goals.all())
    assert (len(progress.baseline), progress.tally, progress.change) == (4, "Met on 3 of 3 days", -1)
    found = concerns(study, Standing.of(study))
    assert {kind: len(own) for kind, own in found.items()} == {Kind.FLAGGED: 1, Kind.MISSED: 1}
