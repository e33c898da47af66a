"""Typed times and a diary's rows are read by one rule."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest

from core.errors import HubbubError
from core.formats.clock import parse_stretches
from core.library.imports.spans import import_spans
from tests.scores import add_scored, runs

ORDINARY, CLOCKS_GO_BACK = datetime(2026, 3, 2, 12), datetime(2026, 10, 31, 12)  # in Chicago, that night


def typed(study, session, start, end):
    return parse_stretches(f"{start} to {end}", session)


def from_diary(study, session, start, end):
    day = session.local_start.date() + timedelta(days=1 if start.startswith("01") else 0)
    content = f"family,date,start,end\nA,{day},{start},{end}".encode()
    import_spans(study, Path("diary.csv"), content=content)
    spans = study.spans.of(session)
    for span in spans:
        study.spans.unmark(session, span)
    return [(span.onset_s, span.offset_s) for span in spans]


# Minutes since noon, or words of the refusal.
READINGS = {
    ORDINARY: [
        ("13:00", "14:30", (60, 150)),
        ("13:00", "2:30 pm", (60, 150)),
        ("1 pm", "14:30", (60, 150)),
        ("13:00", "2:30 am", (60, 870)),
        ("23:00", "1:00", (660, 780)),
        ("19:00", "07:30", (420, 1170)),
        ("20:00", "0:15", (480, 735)),
        ("12:30", "2:00", "Write 14:00"),
        ("13:00", "2:30", "Write 14:30"),
        ("13:00", "02:30:00", "Write 14:30"),
        ("1 pm", "2:30", "Write 14:30"),
        ("18:00", "6:30", "or 6:30 am"),
        ("1:00", "2:30 pm", "am or pm"),
        ("11:00", "1 am", "am or pm"),
        ("12:30", "2 pm", (30, 120)),
        ("14:30", "13:00", "ends before it starts"),
    ],
    CLOCKS_GO_BACK: [
        ("13:00", "14:30", (60, 150)),
        ("23:00", "03:00", (660, 960)),
        ("01:40", "01:10", (820, 850)),
        ("01:10-06:00", "01:40-06:00", (850, 880)),
        ("01:10-05:00", "03:00", (790, 960)),
        ("23:00", "01:10-06:00", (660, 850)),
        ("01:10", "01:40", "came twice"),
        ("23:00", "01:10", "came twice"),
    ],
}


@pytest.mark.parametrize("read", [typed, from_diary])
@pytest.mark.parametrize("noon", READINGS)
def test_a_stretch_is_read_rightly_or_its_doubt_is_named(study, noon, read):
    session = add_scored(study, runs((1, 22 * 60)), noon)
    for start, end, expected in READINGS[noon]:
        if isinstance(expected, str):
            with pytest.raises(HubbubError, match=expected):
                read(study, session, start, end)
        else:
            assert read(study, session, start, end) == [(expected[0] * 60, expected[1] * 60)], (start, end)
