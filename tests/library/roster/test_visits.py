from datetime import date, datetime

import pytest

from core.analysis.overview.flow import COUNTS, flow_counts
from core.analysis.overview.standing import Standing
from core.data.records import Decision
from core.data.visits import Basis, Timetable, Unit, Visit, same_visit
from core.errors import HubbubError
from tests.scores import add_scored

BORN = {"birth_date": "2026-01-31"}  # so 3 months is 30 April, 6 months 31 July, and 9 months 31 October


@pytest.fixture
def study(study):
    study.set_daytime(7, 19, 0.01)
    study.visits.set(Timetable(visits=(Visit("", 9), Visit("", 3, days_early=7), Visit("", 6))))
    return study


def record(study, month, day, family="A", about=BORN, hour=9, **details):
    return add_scored(study, [0] * 12, datetime(2026, month, day, hour), family, about=about, **details)


def test_a_window_holds_its_first_and_last_day_on_the_familys_calendar(study):
    days = (4, 22), (4, 23), (5, 14), (5, 15)
    assert [record(study, *day, hour=23).visit for day in days] == [None, "3 months", "3 months", None]


def test_visits_can_count_from_enrolment(study):
    study.visits.set(Timetable(Basis.ENROLMENT, (Visit("Baseline", 0), Visit("", 2, Unit.WEEKS))))
    about = {"Enrollment date": "1 March 2026"}
    assert [record(study, 3, day, about=about).visit for day in (7, 9, 30)] == ["Baseline", "2 weeks", None]


def test_a_session_is_moved_and_follows_a_renamed_visit_with_its_answers(study):
    session = record(study, 4, 30)
    study.attributes.set(session.family, {"chaos": "25"}, "6m")
    study.visits.move(session, "6")
    study.visits.set(Timetable(visits=(Visit("Early", 3), Visit("Middle", 6))))
    moved = study.sessions.get(session.id)
    assert (moved.visit, moved.visit_attributes) == ("Middle", {"chaos": "25"})
    for wanted, visit in ("none", None), (None, "Early"):
        study.visits.move(session, wanted)
        assert study.sessions.get(session.id).visit == visit
    with pytest.raises(HubbubError, match="no visit 'Late'"):
        study.visits.move(session, "Late")


def test_spellings_of_a_visit():
    texts = "6_months_arm_1", "Month 06", "6mo", "6", "6-month visit", "6 weeks", "16 months", "visit_2"
    assert [same_visit(text, ["3 months", "6 months", "V2"]) for text in texts] == [
        *["6 months"] * 5, None, None, "V2",
    ]  # fmt: skip
    assert same_visit("6", ["6 weeks", "6 months"]) is None


@pytest.mark.parametrize(
    "visits", [[Visit("a", 3), Visit("A", 4)], [Visit("a", 3), Visit("b", 3)], [Visit("", -1)]]
)
def test_a_timetable_that_makes_no_sense_is_refused(study, visits):
    with pytest.raises(HubbubError):
        study.visits.set(Timetable(visits=tuple(visits)))


def test_each_familys_standing_and_the_flow_counts(study):
    for name, about in {
        "late joiner": {"enrolled": "2026-06-01"},
        "left": {"withdrawal_date": "2026-06-01"},
        "younger": {"dob": "2026-02-20", "birth_date": ""},
        "given up": {},
    }.items():
        study.families.create(name, "UTC", BORN | about | {"arm": "coached"})
    study.attributes.set(study.families.get("given up"), {"missed": "yes"}, "6 months")
    study.families.create("no date", "UTC")
    record(study, 4, 30, "overdue")
    study.sessions.decide(
        [record(study, month, 30, "rejected") for month in (4, 7)], Decision.REJECTED, "hum"
    )
    record(study, 7, 30, "night only", hour=23)
    stray = record(study, 6, 10, "stray")

    standing = Standing.of(study, today=date(2026, 8, 15))

    assert {row[0].family.name: [cell.state for cell in row] for row in standing.rows.values()} == {
        "given up": ["missed", "missed", "not due yet"],
        "late joiner": ["before enrolment", "overdue", "not due yet"],
        "left": ["missed", "left the study", "left the study"],
        "night only": ["missed", "to redo", "not due yet"],
        "no date": ["no date"] * 3,
        "overdue": ["done", "overdue", "not due yet"],
        "rejected": ["unusable", "to redo", "not due yet"],
        "stray": ["missed", "overdue", "not due yet"],
        "younger": ["missed", "due", "not due yet"],
    }
    assert standing.outside_windows == [stray]
    flow = flow_counts(standing)
    assert flow.filter(visit="6 months").select("arm", "enrolled", "overdue", "left_study").rows() == [
        ("all", 9, 3, 1), ("coached", 4, 1, 1), ("no arm", 5, 2, 0),
    ]  # fmt: skip
    assert (flow.select(column for column, _ in COUNTS.values()).sum_horizontal() == flow["enrolled"]).all()
