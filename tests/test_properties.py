"""What holds for any recording, at any time, anywhere."""

import secrets
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from core.analysis.summaries.selection import Scope, Selection
from core.data.records import Family, Session, SpanKind
from core.errors import HubbubError
from core.formats.clock import local_time, parse_start, to_utc
from core.library.catalog import schema
from core.library.derived.period_sums import Omit
from tests.owner import library_of
from tests.scores import add_scored, insert_session, write_scores

# Each example makes a family of its own, so one study serves them all. Shrinking a failure takes minutes.
seeded = settings(
    derandomize=True, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)

CLOCK_CHANGES = [
    ("America/Chicago", datetime(2026, 3, 8, 8, tzinfo=UTC)),
    ("America/Chicago", datetime(2026, 11, 1, 7, tzinfo=UTC)),
    ("America/Havana", datetime(2026, 11, 1, 5, tzinfo=UTC)),  # midnight comes twice
    ("Australia/Lord_Howe", datetime(2026, 4, 4, 15, tzinfo=UTC)),  # by half an hour
    ("Asia/Kathmandu", datetime(2026, 3, 2, 18, 15, tzinfo=UTC)),  # none, but midnight at +05:45
]
changes = st.sampled_from(CLOCK_CHANGES)
omissions = st.integers(0, ~Omit.NOTHING).map(Omit)
seeds = st.integers(0, 2**16)


def random_sound(seed, duration_s):
    rng, segments = np.random.default_rng(seed), duration_s // 5
    sounds = {name: np.sort(rng.integers(duration_s, size=6)) for name in ("music", "cry", "white_noise")}
    return np.repeat(rng.integers(4, size=segments), 7)[:segments], rng.normal(-45, 9, segments), sounds


@settings(seeded, max_examples=15)
@given(
    change=changes,
    wearings=st.lists(st.tuples(st.integers(-480, 240), st.integers(12, 480)), min_size=1, max_size=3),
    omit=omissions,
    hours=st.sampled_from([(0, 24, 0), (1, 3, 0), (0, 24, 0.25)]),
    seed=seeds,
)
def test_every_recorded_minute_is_counted_once(study, change, wearings, omit, hours, seed):
    """`wearings` are each session's first segment, counted from the clock change, and its number of them."""
    (zone, moment), family, sessions = change, secrets.token_hex(4), []
    for first, count in wearings:
        levels, dbfs, sounds = random_sound(seed, 5 * count)
        start = moment + timedelta(seconds=5 * first)
        sessions.append(add_scored(study, levels, start, family, zone=zone, dbfs=dbfs, sounds=sounds))
    study.spans.mark(sessions[0], SpanKind.SLEEP, 0, 40)
    selection = Selection.of(study, sessions, Scope(*hours, omit))
    [total] = selection.by_family().rows(named=True)

    on_the_clock = {segment for first, count in wearings for segment in range(first, first + count)}
    once = ("outside_daytime", "left_out_days", "omitted", "counted")
    assert sum(total[f"{name}_min"] for name in once) == pytest.approx(len(on_the_clock) / 12)
    assert total["recorded_min"] == pytest.approx(sum(count for _, count in wearings) / 12)
    assert total["overlap_min"] == pytest.approx(total["recorded_min"] - len(on_the_clock) / 12, abs=1e-6)
    assert selection.by_day()["recorded_min"].sum() == pytest.approx(total["recorded_min"])


@settings(seeded, max_examples=200)
@given(change=changes, before_s=st.integers(0, 86_400), after_s=st.integers(-7200, 7200))
def test_clock_time_round_trips(change, before_s, after_s):
    (zone, moment), after = change, timedelta(seconds=after_s)
    start = moment + after - timedelta(seconds=before_s)
    session = Session(family=Family(1, "A", zone, {}), parts=(), start=start)
    shown = local_time(session, before_s)
    assert to_utc(parse_start(shown.isoformat()), ZoneInfo("Asia/Tokyo")) == moment + after

    typed = parse_start(f"{shown:%Y-%m-%d %H:%M:%S}")
    if shown.replace(fold=1 - shown.fold).utcoffset() == shown.utcoffset():
        assert to_utc(typed, ZoneInfo(zone)) == moment + after
    else:
        with pytest.raises(HubbubError, match="came twice"):
            to_utc(typed, ZoneInfo(zone))


@settings(seeded, max_examples=10)
@given(change=changes, before_s=st.integers(0, 1200), cut=st.integers(1, 59), omit=omissions, seed=seeds)
def test_splitting_a_file_changes_no_sum(study, change, before_s, cut, omit, seed):
    """The cut is at a multiple of 20 s, where the two files have the whole file's 5 s and 4 s windows.

    There is no TV, whose context ends with its file.
    """
    (zone, moment), cut_s = change, 20 * cut
    start, (levels, dbfs, sounds) = moment - timedelta(seconds=before_s), random_sound(seed, 1200)
    whole = add_scored(study, levels, start, secrets.token_hex(4), zone=zone, dbfs=dbfs, sounds=sounds)

    family, ids = study.families.create(secrets.token_hex(4), zone), []
    with library_of(study).database.write() as connection:
        for onset_s, offset_s in (0, cut_s), (cut_s, 1200):
            content_hash, rows = secrets.token_hex(32), slice(onset_s // 5, offset_s // 5)
            own = {name: edges - onset_s for name, edges in sounds.items()}
            duration_s = write_scores(study, content_hash, levels[rows], dbfs[rows], own)
            begins = start + timedelta(seconds=onset_s)
            ids.append(insert_session(connection, study, family, content_hash, duration_s, begins, "part"))
        second = schema.parts.update().where(schema.parts.c.session_id == ids[1])
        connection.execute(second.values(session_id=ids[0], position=1))
        connection.execute(schema.sessions.delete().where(schema.sessions.c.id == ids[1]))

    def sums(session):
        return (
            study.hourly_sums.of([session], omit)
            .drop("session_id")
            .with_columns(pl.col("epochs").arr.to_list())
        )

    assert_frame_equal(sums(study.sessions.get(ids[0])), sums(whole))
