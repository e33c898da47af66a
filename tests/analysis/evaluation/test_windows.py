import pytest

from core.analysis.evaluation.windows import labelled_windows
from core.data.records import SpanKind
from core.data.vocabulary import TAGS
from core.library.sessions.labels import Queue
from tests.labelling import label
from tests.recordings import write_recording


@pytest.fixture
def session(study, tmp_path):
    return study.sessions.add(write_recording(tmp_path / "day.wav", 62), study.families.create("F1", "UTC"))


def windows(study, task, *columns, **options):
    return labelled_windows(study.labels.in_stretches(task), task, **options).select(columns).rows()


def test_a_segment_takes_the_level_that_covers_half_of_it(study, session):
    spans = [(1, 0, 11), (2, 11, 17), (3, 22.5, 27.5), (3, 31, 32), (0, 60, 65)]
    study.labels.add(label(session, *span) for span in spans)
    assert windows(study, "chaos", "onset_s", "offset_s", "truth") == [
        (0, 5, 1),
        (5, 10, 1),
        (10, 15, 2),
        (20, 25, 3),  # one label astride two segments counts once
        (60, 62, 0),
    ]


def test_a_correction_replaces_and_another_coder_comes_second(study, session):
    for one in label(session, 1, 0, 5, "Zoe"), label(session, 3, 0, 5, "Ana"), label(session, 2, 0, 5, "Zoe"):
        study.labels.add([one])
    assert windows(study, "chaos", "coder", "turn", "truth") == [("Zoe", 0, 2), ("Ana", 1, 3)]


def test_a_candidate_that_also_came_up_at_random_is_unfiltered(study, session):
    study.labels.add([label(session, 3, 0, 10, queue=Queue.CANDIDATES), label(session, 3, 5, 10)])
    assert windows(study, "chaos", "queue", "unfiltered") == [("candidates", False), ("random", True)]


def test_tag_intervals_are_cut_as_khan_does(study, session):
    spans = [
        ("tv", 0.2, 0.6),
        ("music", 10, 20),
        ("percussive", 30, 31),
        ("appliance", 40, 44.3),
        ("tv", 61, 62),
    ]
    study.labels.add(label(session, *span) for span in spans)
    found = windows(study, "tags", "onset_s", "offset_s", "truth", on_grid=False)
    assert [(first, last, TAGS[truth]) for first, last, truth in found] == [
        (0, 4, "tv"),  # no context lies before the file
        (10, 14, "music"),
        (14, 18, "music"),
        (17, 21, "music"),  # the last 2 s, with a second on each side
        (28.5, 32.5, "percussive"),
        (40, 44, "appliance"),
        (58, 62, "tv"),
    ]


def test_only_heard_audio_is_a_negative(study, session):
    spans = [("tv", 0, 4), ("music", 3, 4), ("tv", 20, 24), ("heard", 20, 30), ("heard:music", 40, 44)]
    study.labels.add(label(session, *span) for span in spans)
    tv = TAGS.index("tv")
    assert windows(study, "tags", "onset_s", "truth", "tv", "music", "white_noise") == [
        (0, tv, True, True, None),
        (20, tv, True, False, False),
        (24, None, False, False, None),
        (40, None, None, False, None),
    ]


@pytest.mark.parametrize("kind", [SpanKind.EXCLUDED, SpanKind.WITHDRAWN])
def test_no_window_touches_time_that_was_barred_after_labelling(study, session, kind):
    study.labels.add(
        [label(session, 1, 0, 30), label(session, "tv", 0, 30), label(session, "music", 13.5, 14)]
    )
    study.spans.mark(session, kind, 9.5, 13)
    assert windows(study, "chaos", "onset_s") == [(0,), (15,), (20,), (25,)]
    for on_grid in True, False:
        found = windows(study, "tags", "onset_s", "offset_s", on_grid=on_grid)
        assert len(found) > 4
        assert all(last <= 9.5 or first >= 13 for first, last in found)
    assert study.labels.table("chaos").select("onset_s", "offset_s").rows() == [(0, 9.5), (13, 30)]
