from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from core.analysis.export.folder import export
from core.analysis.summaries.measures import measure
from core.analysis.summaries.selection import Scope, Selection
from core.data.records import SpanKind
from core.errors import HubbubError
from core.library.derived.period_sums import Omit
from core.library.library import Library
from core.library.upkeep.backup import back_up
from core.library.upkeep.check import check
from tests.scores import MORNING, add_scored, runs
from tests.tracks import add_lena, add_signal, talk

COUNTS = ["lena_adult_words", "lena_turns", "lena_child_vocalisations"]


def total(study, omit=Omit.NOTHING, sessions=None):
    return measure(Selection.of(study, sessions, Scope(omit=omit)).hours, ["family"]).row(0, named=True)


def value_at(study, session, at_s, name="Heart rate"):
    rows = study.tracks.rows(session, name).filter(pl.col("onset_s") <= at_s, pl.col("offset_s") > at_s)
    return rows["value"].item() if len(rows) else None


@pytest.fixture
def session(study):
    """Half an hour of low chaos, then half an hour of high with the TV on, from 09:30."""
    start = MORNING + timedelta(minutes=30)
    return add_scored(study, runs((1, 30), (3, 30)), start, sounds={"tv": [(1800, 3600)]})


def test_counts_are_summed_by_hour_and_level_and_uncovered_time_is_missing(study, session, tmp_path):
    add_lena(study, session, talk(40))
    add_scored(study, runs((1, 10)), MORNING + timedelta(days=1))
    export(study, tmp_path / "out", ["hourly", "daily", "five_minutes"], scope=Scope())
    hourly, daily, short = (
        pl.read_csv(tmp_path / f"out/{name}.csv") for name in ("hourly", "daily", "five_minutes")
    )
    assert hourly.select(COUNTS).rows() == [(1800, 180, 360), (600, 60, 120), (None, None, None)]
    assert short["lena_turns"].to_list() == [30] * 8 + [None] * 6
    day = daily.row(0, named=True)
    assert (day["lena_covered_min"], day["lena_adult_words_per_hour"], day["lena_tv_share"]) == (
        40,
        3600,
        0.2,
    )
    assert (day["lena_turns_per_hour_in_high"], day["lena_turns_per_hour_in_medium"]) == (360, None)
    assert day["lena_adult_speech_over_noise_share"] == 0.25
    assert "Turns by the track 'LENA'." in pl.read_csv(tmp_path / "out/data_dictionary.csv")["definition"]


def test_a_study_without_tracks_has_no_such_columns(study, session):
    assert not [name for name in total(study) if name.startswith(("lena", "track"))]


def test_a_mean_skips_gaps_and_what_does_not_count(study, session):
    add_signal(study, session, np.repeat([100, np.nan, 160], [1800, 1200, 600]))
    assert (total(study)["track_heart_rate_mean"], total(study)["track_heart_rate_covered_min"]) == (115, 40)
    assert total(study)["track_heart_rate_mean_in_high"] == 160
    study.spans.mark(session, SpanKind.EXCLUDED, 0, 600)
    study.spans.mark(session, SpanKind.SLEEP, 600, 1200)
    assert total(study)["track_heart_rate_mean"] == 120
    assert total(study, Omit.SLEEP)["track_heart_rate_mean"] == 130


def test_overlapping_sessions_count_once(study, session):
    add_lena(study, session, talk(60))
    add_lena(study, add_scored(study, runs((1, 60)), MORNING + timedelta(hours=1)), talk(60))
    assert total(study)["lena_turns"] == 90 * 6


def test_a_corrected_start_moves_the_audio_under_clock_times_only(study, session):
    add_signal(study, session, np.arange(3600), name="On the clock", on_clock=True)
    add_signal(study, session, np.arange(3600), name="From the start")
    add_lena(study, session, talk(60))
    before = study.tracks.rows(session, "lena")
    study.editing.set_start(session, datetime(2026, 3, 2, 9, 40))
    assert [value_at(study, session, 5, name) for name in ("on the clock", "from the start")] == [605, 5]
    assert study.tracks.rows(session, "lena").equals(before)
    assert total(study)["track_on_the_clock_covered_min"] == 50


def test_tracks_follow_splitting_joining_and_removal(study, library):
    files = [add_scored(study, runs((1, 30)), MORNING + timedelta(minutes=at)) for at in (0, 40)]
    whole = study.editing.join(*files)
    add_signal(study, add_lena(study, whole, talk(50)), np.arange(4200), on_clock=True)
    second = study.editing.split(whole, whole.recordings[1].id, keeps_time=True)
    assert (total(study, sessions=[second])["lena_turns"], value_at(study, second, 5)) == (120, 2405)
    study.tracks.remove(whole, "heart rate")
    assert [len(one.tracks) for one in study.sessions.all()] == [1, 2]
    joined = study.editing.join(whole, second)
    assert total(study)["lena_turns"] == 300
    assert (value_at(study, joined, 5), value_at(study, joined, 2405)) == (None, 2405)
    study.tracks.remove(joined, "heart rate")
    assert len(list(library.folders.tracks.iterdir())) == 1
    study.removal.delete_family(joined.family)
    assert list(library.folders.tracks.iterdir()) == []


@pytest.mark.parametrize("imported_first", [True, False])
def test_no_shift_uncovers_withdrawn_time(study, session, imported_first):
    if not imported_first:
        study.spans.mark(session, SpanKind.WITHDRAWN, 600, 1200)
    session = add_signal(study, add_lena(study, session, talk(60)), np.arange(3600), on_clock=True)
    study.spans.mark(session, SpanKind.WITHDRAWN, 600, 1200)
    assert study.tracks.rows(session, "lena")["turns"].sum() == 300
    study.editing.set_start(session, datetime(2026, 3, 2, 9, 31))
    study.tracks.align(session, session.tracks[1], 900)
    rows = study.tracks.rows(session, "heart rate")
    assert not rows["value"].is_between(600, 1199).any()
    assert not rows["onset_s"].is_between(600, 1199).any()
    assert value_at(study, session, 1300) == 460


def test_two_sync_points_set_offset_and_drift(study, session):
    session = add_signal(study, session, np.arange(3600))
    study.tracks.align(session, session.tracks[0], 100)
    study.tracks.sync(session, session.tracks[0], [(300, 203), (3100, 3010)])
    assert [value_at(study, session, at_s) for at_s in (203.1, 1606.6, 3010.1)] == [200, 1600, 3000]
    with pytest.raises(HubbubError, match="no clock drifts"):
        study.tracks.sync(session, session.tracks[0], [(0, 0), (700, 800)])


def test_the_same_again_changes_nothing_and_other_rows_need_replacing(study, library, session):
    for _ in range(2):
        session = add_signal(study, session, [100] * 3600)
    assert len(session.tracks) == 1
    with pytest.raises(HubbubError, match="already has a different track"):
        add_signal(study, session, [120] * 3600)
    add_signal(study, session, [120] * 3600, replacing=True)
    assert (total(study)["track_heart_rate_mean"], len(list(library.folders.tracks.iterdir()))) == (120, 1)


def test_damage_is_found_and_mended_by_a_backup_or_by_importing_again(study, library, session, tmp_path):
    add_lena(study, session, talk(60))
    assert back_up(library, tmp_path / "copy") == []
    assert total(Library(tmp_path / "copy").study())["lena_turns"] == 360
    (path,) = library.folders.tracks.iterdir()
    path.write_bytes(path.read_bytes()[:-20] + bytes(20))
    study.spans.mark(session, SpanKind.SLEEP, 0, 5)
    assert ["'LENA'" in one.text for one in check(library) if one.is_damage] == [True]
    assert (total(study)["lena_turns"], total(study)["counted_min"]) == (None, 60)
    with pytest.raises(HubbubError, match="missing or damaged"):
        export(study, tmp_path / "out")
    add_lena(study, session, talk(60))
    assert total(study)["lena_turns"] == 360
