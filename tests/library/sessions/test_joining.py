"""Joining two sessions, and splitting one."""

from datetime import timedelta

import pytest
from typer.testing import CliRunner

from core.data.records import Decision, SpanKind
from core.data.visits import NO_VISIT, Timetable, Visit
from core.errors import HubbubError
from core.library.upkeep.worker import work
from dashboard.cli import app
from tests.adding import NINE, add, layout
from tests.recordings import stamp_like_audiomoth


@pytest.mark.parametrize(
    ("later", "visit", "doubt"),
    [(timedelta(28), "1", "28 days apart"), (timedelta(hours=1), "2", "visit differs")],
)
def test_what_looks_like_two_visits_is_joined_only_when_confirmed(study, stick, later, visit, doubt):
    a, b = stick("a.wav", "b.wav", duration_s=1)
    (first,) = add(study, [a], start=NINE, attributes={"visit": "1"}).sessions
    (second,) = add(study, [b], start=NINE + later, attributes={"visit": visit, "room": "x"}).sessions
    with pytest.raises(HubbubError, match=doubt):
        study.editing.join(second, first)
    assert len(study.sessions.all()) == 2
    whole = study.editing.join(second, first, confirmed=True)
    assert whole.attributes == {"visit": "1", "room": "x"}
    assert whole.notes == ("visit was 2 in 'b'." if visit == "2" else "")


@pytest.mark.parametrize(("moved_to", "visit"), [("6 months", "6 months"), (NO_VISIT, None)])
def test_a_moved_visit_is_named_before_joining_and_outlives_a_split(study, stick, moved_to, visit):
    study.visits.set(Timetable(visits=(Visit("", 3), Visit("", 6))))
    a, b = stick("a.wav", "b.wav", duration_s=1)
    (first,) = add(study, [a], start=NINE).sessions
    (second,) = add(study, [b], start=NINE + timedelta(hours=1)).sessions
    study.attributes.set(first.family, {"birth_date": "2025-12-07"})
    study.visits.move(second, moved_to)
    with pytest.raises(HubbubError, match=f"3 months and {moved_to}.*would have {moved_to}"):
        study.editing.join(first, second)
    study.editing.split(study.editing.join(first, second, confirmed=True), second.recordings[0].id)
    assert [one.visit for one in study.sessions.all()] == [visit, visit]


@pytest.mark.parametrize("accepted", [(0,), (1,), (0, 1)])
def test_a_joined_session_is_accepted_only_if_both_halves_were(study, stick, accepted):
    pair = add(study, stick("a.wav", "b.wav", duration_s=1), join=False).sessions
    for index in accepted:
        study.sessions.decide([pair[index]], Decision.ACCEPTED, "Heard it")
    whole = study.editing.join(*pair)
    assert (whole.decision is Decision.ACCEPTED) == (len(accepted) == 2)


def test_a_session_is_never_joined_beyond_its_limit(study, stick):
    paths = stick("a.wav", "b.wav", duration_s=1)
    pair = [add(study, [path], start=NINE + timedelta(40 * n)).sessions[0] for n, path in enumerate(paths)]
    with pytest.raises(HubbubError, match="over 31 days"):
        study.editing.join(*pair, confirmed=True)


@pytest.mark.parametrize(("option", "start"), [([], None), (["--keep-time"], "09:00:05")])
def test_splitting_keeps_marks_and_scores_and_invents_no_start(study, library, stick, option, start):
    (session,) = add(study, stick("r1.wav", "r2.wav", "r3.wav", duration_s=5), start=NINE, notes="n").sessions
    study.spans.mark(session, SpanKind.SLEEP, 4, 7)
    work(library)
    command = ["sessions", "split", str(session.id), "r2.wav", "--library", str(library.folders.root)]
    assert CliRunner().invoke(app, command + option, catch_exceptions=False).exit_code == 0
    first, second = study.sessions.all()
    assert (layout(first), layout(second)) == (
        [("r1.wav", 0, 5, 0)],
        [("r2.wav", 0, 5, 0), ("r3.wav", 0, 5, 5)],
    )
    assert (second.name, second.notes, second.local_start and f"{second.local_start:%T}") == (
        "r2",
        "n",
        start,
    )
    assert [(span.onset_s, span.offset_s) for one in (first, second) for span in study.spans.of(one)] == [
        (4, 5),
        (0, 2),
    ]
    assert [study.results.timeline(one).segments.height for one in (first, second)] == [1, 2]
    study.removal.delete_sessions(first)
    assert study.results.timeline(second).segments.height == 2


def test_a_split_off_file_keeps_the_time_of_its_own_clock(study, stick):
    for path, time in zip(paths := stick("a.wav", "b.wav", duration_s=1), ("00", "30"), strict=True):
        stamp_like_audiomoth(path, f"15:{time}:00 07/03/2026")
    (session,) = add(study, paths).sessions
    assert f"{study.editing.split(session, session.recordings[1].id).local_start:%T}" == "09:30:00"


def test_a_start_from_a_name_with_an_offset_keeps_its_instant(study, stick):
    (session,) = add(study, stick("20260307T150000Z.wav", duration_s=1), trusts_file_names=True).sessions
    study.editing.edit_family(session.family, timezone="Europe/Paris")
    assert f"{study.sessions.get(session.id).local_start:%T}" == "16:00:00"
