from datetime import date, datetime

from core.analysis.family.days import family_days
from core.analysis.summaries.selection import Selection
from core.data.records import SpanKind
from tests.scores import add_scored, runs


def test_a_strip_tells_levels_excluded_time_and_unrecorded_time_apart(study):
    session = add_scored(study, runs((0, 5), (3, 2), (1, 13)), datetime(2026, 3, 2, 23, 50))
    study.spans.mark(session, SpanKind.EXCLUDED, 900, 1080)
    add_scored(study, runs((2, 5)), None)
    evening, morning, undated = family_days(Selection.of(study))
    assert evening.strip[-3:].tolist() == [[0, 0, 0, 0, 0], [10, 0, 0, 0, 0], [0, 6, 0, 4, 0]]
    assert morning.strip[:3].tolist() == [[0, 10, 0, 0, 0], [0, 4, 0, 0, 6], [0, 0, 0, 0, 0]]
    assert (morning.date, undated.date, len(undated.strip)) == (date(2026, 3, 3), None, 0)
    assert (morning.moment(2)[1], morning.moment(11)) == (720, None)


def test_the_greatest_episodes_of_many_days_count_each_moment_once(study):
    first = add_scored(study, runs((3, 2), (0, 5), (3, 9), (0, 1)))
    add_scored(study, runs((0, 6), (3, 9)), datetime(2026, 3, 2, 9, 1))  # a second recorder
    later = add_scored(study, runs((0, 1), (3, 4)), datetime(2026, 3, 5, 9))

    def found():
        greatest = study.episodes.greatest(study.sessions.all())
        return [(session.id, row["duration_s"] / 60) for session, row in greatest]

    assert found() == [(first.id, 9), (later.id, 4), (first.id, 2)]
    study.spans.mark(later, SpanKind.WITHDRAWN, 60, 240)
    assert found() == [(first.id, 9), (first.id, 2), (later.id, 1)]
