from datetime import date, datetime, timedelta

import numpy as np
import pytest
from scipy import stats

from core.analysis.summaries.selection import Scope
from core.analysis.summaries.summary import Summary
from core.errors import HubbubError
from core.library.derived.period_sums import Omit
from core.wording import minutes_text, share_text
from tests.scores import MORNING, add_scored, runs


def add_days(study, *high_minutes):
    for days, high in enumerate(high_minutes):
        session = add_scored(study, runs((1, 120), (3, high), (2, 120 - high)), MORNING + timedelta(days))
    return session.family


def test_a_day_in_words(study):
    sounds = {"cry": [(7200, 7920)], "tv": [(7200, 7440)], "white_noise": [(0, 8400)]}
    levels = runs((1, 120), (3, 20), (2, 100))
    dbfs = -60 + 12 * levels + np.resize([0, 5], len(levels))  # a worn recorder's level is never still
    session = add_scored(study, levels, dbfs=dbfs, sounds=sounds, notes="Teething.")
    summary = Summary.of(study, session.family)
    assert summary.sentences == [
        "This covers 4 h 00 min of recording between 07:00 and 19:00.",
        "It was calm (no or low chaos) for 2 h 00 min (50%). The longest calm stretch lasted 2 h 00 min, "
        "from 09:00.",
        "Chaos was high for 20 min (8.3%), most of all in the hour from 11:00. "
        "The main sounds during high chaos: infant crying, steady noise alone and TV. "
        "Without the infant's crying, household chaos was high for 8 min (3.3%). "
        "The infant cried for 12 min (5.0%).",
        "There is no earlier day with the same hours to compare with.",
    ]
    assert (summary.period, summary.warnings, summary.notes) == ("Mon 2 Mar 2026", [], ["Teething."])
    assert summary.by_hour["hour"].to_list() == [9, 10, 11, 12]
    assert "crying counts" in summary.caveat
    assert "crying is left out" in Summary.of(study, session.family, scope=Scope(omit=Omit.CRYING)).caveat


def test_a_few_seconds_of_high_chaos_have_no_main_sounds(study):
    session = add_scored(study, runs((1, 240), (3, 0.5)), sounds={"tv": [(14_400, 14_430)]})
    high = Summary.of(study, session.family).sentences[2]
    assert high.startswith("Chaos was high")
    assert "main sounds" not in high


@pytest.mark.parametrize(
    ("high_minutes", "words"),
    [
        ((10, 14, 12, 8, 16), "within this family's usual variation, over matching hours of 4 earlier days"),
        ((10, 14, 12, 8, 60), "There was more high chaos (25%, usually 4.6%)"),
        ((60, 64, 62, 58, 6), "There was less high chaos (2.5%, usually 25%)"),
        ((0, 0, 0, 0.5), "within this family's usual variation"),
        ((10, 10, 100), "It takes 3 earlier days to tell a change"),
    ],
)
def test_a_change_is_only_what_lies_beyond_usual_variation(study, high_minutes, words):
    assert words in Summary.of(study, add_days(study, *high_minutes)).sentences[-1]


def test_usual_variation_is_a_prediction_interval(study):
    change = Summary.of(study, add_days(study, 30, 34, 32, 28, 16)).changes[0]
    earlier = np.array([30, 34, 32, 28]) / 240
    assert change.usual_range == pytest.approx(
        stats.t.interval(0.95, 3, earlier.mean(), earlier.std(ddof=1) * 1.25**0.5)
    )


def test_days_are_compared_over_matching_hours_only(study):
    family = add_days(study, 6, 7, 5)
    add_scored(study, runs((1, 120), (3, 6), (2, 114), (3, 180)), MORNING + timedelta(3))
    summary = Summary.of(study, family)
    assert summary.total["chaos_high_min"] == 186
    assert (summary.changes[0].now, summary.changes[0].direction) == (pytest.approx(6 / 240), 0)
    assert summary.matching_note.startswith("Matching hours: 09:00 to 13:00.")


def test_too_little_is_said_and_never_called_a_change(study):
    family = add_days(study, 6, 7, 5)
    add_scored(study, runs((3, 45)), MORNING + timedelta(3))
    short = Summary.of(study, family)
    assert short.warnings[0].startswith("Too little was recorded to speak for a day: 45 min")
    assert not short.changes
    several = Summary.of(study, family, since=date(2026, 3, 3))
    assert several.period == "2 days, Tue 3 Mar 2026 to Wed 4 Mar 2026"
    assert several.warnings[-1:] == [
        "Left out because too little was recorded between 07:00 and 19:00: Thu 5 Mar."
    ]
    assert (several.total["chaos_high_min"], several.by_hour["chaos_high_min"].max()) == (12, 6)


def test_the_latest_day_is_not_the_tail_of_a_night(study):
    session = add_scored(study, runs((1, 23 * 60)))
    assert Summary.of(study, session.family).dates == [date(2026, 3, 2)]
    with pytest.raises(
        HubbubError, match=r"no scored recording on 2026-04-01\. Its latest dates are: 2026-03-03"
    ):
        Summary.of(study, session.family, date(2026, 4, 1))


def test_a_night_and_an_unknown_start(study):
    night = Summary.of(study, add_scored(study, runs((1, 60)), datetime(2026, 3, 2, 22)).family)
    assert (night.sentences, night.warnings[0][:19]) == ([], "Nothing that counts")
    undated = Summary.of(study, add_scored(study, runs((1, 300)), None, "B").family)
    assert undated.sentences[0] == "This covers 5 h 00 min of recording."
    assert [warning[:25] for warning in undated.warnings] == [
        "May not have been worn: t",
        "The start time is unknown",
    ]


def test_rounding_never_hides_that_something_happened():
    assert [share_text(share) for share in (0, 0.0002, 0.021, 0.5, 0.9999, 1)] == [
        "0%",
        "<0.1%",
        "2.1%",
        "50%",
        "99.9%",
        "100%",
    ]
    assert [minutes_text(minutes) for minutes in (0, 0.001, 0.5, 12.4, 75)] == [
        "0 min",
        "1 s",
        "30 s",
        "12 min",
        "1 h 15 min",
    ]
