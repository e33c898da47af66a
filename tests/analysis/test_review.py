import re

import numpy as np
import polars as pl
import pytest

from benchmarks.cohort import silent_wav
from core.analysis.estimates.plan import labelling_plan
from core.analysis.evaluation.evaluation import evaluate
from core.analysis.review import Review
from core.data.records import SpanKind
from core.errors import AccessError, HubbubError
from core.library.access.permissions import Role
from core.library.sessions.labels import Queue
from tests.erring import add_day
from tests.labelling import add_session, label, member, scored_families
from tests.scores import add_scored, runs


@pytest.fixture
def sessions(study, tmp_path):
    return scored_families(study, tmp_path, 2)


def places(clips):
    return sorted((clip.recording_id, clip.onset_s) for clip in clips)


@pytest.mark.parametrize("task", ["chaos", "tags"])
def test_no_queue_offers_or_saves_barred_time(study, sessions, task):
    review, session = Review(study, task), sessions[0]
    earlier = review.next_clips("continuous", [session], 99)
    study.labels.add([label(session, "1" if task == "chaos" else "tv", 60, 72, queue=Queue.CANDIDATES)])
    study.spans.mark(session, SpanKind.WITHDRAWN, 61, 69)
    study.spans.mark(session, SpanKind.EXCLUDED, 0, 22)
    for queue in "random", "continuous", "candidates", "uncertain":
        clips = review.next_clips(queue, [session], 99, double_coded_share=1)
        assert clips
        assert len(set(places(clips))) == len(clips)
        assert all(22 <= clip.onset_s < clip.offset_s <= 61 or clip.onset_s >= 69 for clip in clips)
    with pytest.raises(HubbubError, match="withdrawn"):
        review.save(next(clip for clip in earlier if clip.onset_s == 60), ["1" if task == "chaos" else "tv"])


def test_random_clips_are_spread_by_recorded_time_and_need_no_scores(study, tmp_path):
    sessions = [add_session(study, tmp_path, "short", (0,)), add_session(study, tmp_path, "long", (1, 2, 3))]
    review, rng = Review(study, "chaos"), np.random.default_rng(0)
    drawn = [clip for _ in range(100) for clip in review.next_clips("random", sessions, 4, rng=rng)]
    assert len(set(places(drawn))) == 16
    assert np.mean([clip.session_id == sessions[0].id for clip in drawn]) == pytest.approx(0.25, abs=0.06)
    assert review.save(drawn[0], ["2"]).model_answer is None


def test_queues_follow_the_model_and_pass_over_what_is_done(study, sessions):
    review, session = Review(study, "chaos"), sessions[0]
    segments = study.results.timeline(session).segments
    candidates = review.next_clips("candidates", [session], 99)
    assert sorted(clip.onset_s for clip in candidates) == segments.filter("candidate")["onset_s"].to_list()
    ranked = np.sort(segments.select("p0", "p1", "p2", "p3").to_numpy())
    least = segments["onset_s"][int(np.argmin(ranked[:, 3] - ranked[:, 2]))]
    assert [clip.onset_s for clip in review.next_clips("uncertain", [session], 1)] == [least]

    saved = review.save(candidates[0], ["3"])
    assert saved.model_answer == str(segments.filter(onset_s=candidates[0].onset_s)["chaos_level"].item())
    assert study.labels.table().select("coder", "queue").rows() == [("owner", "candidates")]
    assert len(review.next_clips("candidates", [session], 99)) == len(candidates) - 1
    assert len(review.next_clips("random", [session], 99)) == 16  # or random clips would lack candidates
    following = review.next_clips(
        "continuous", [session], 3, from_elapsed_s=8, passed=[(candidates[0].recording_id, 15.0)]
    )
    assert [clip.onset_s for clip in following] == [10, 20, 25]


def test_a_steady_share_is_offered_to_a_second_coder_with_its_first_queue(study, sessions):
    study.labels.add(label(session, 1, 0, 80, queue=Queue.CONTINUOUS) for session in sessions)
    review = Review(study, "chaos")
    offered = [
        review.next_clips("random", sessions, 99, double_coded_share=share) for share in (0, 0.3, 0.3, 1)
    ]
    assert offered[0] == []
    assert places(offered[1]) == places(offered[2])
    assert len(offered[3]) == 32
    assert 3 < len(offered[1]) < 17
    assert {clip.queue for clip in offered[1]} == {"continuous"}
    review.save(offered[1][0], ["2"])
    assert len(review.next_clips("random", sessions, 99, double_coded_share=1)) == 31
    ana = member(study, "Ana", Role.RESEARCHER, may_listen=True)
    assert Review(ana, "chaos").next_clips("random", sessions, 99, double_coded_share=1) == []


def test_tags_are_saved_with_the_stretch_that_was_heard(study, sessions):
    review = Review(study, "tags")
    review.save(review.next_clips("continuous", sessions[:1], 1)[0], ["tv", "music"])
    assert study.labels.table().filter(pl.col("offset_s") == 4)["label"].to_list() == ["tv", "music", "heard"]
    with pytest.raises(AccessError, match="listen"):
        Review(member(study, "Ben", Role.RESEARCHER), "tags")


def test_sessions_that_came_late_catch_up_and_the_plan_keeps_its_word(study, tmp_path):
    rng, audio = np.random.default_rng(0), silent_wav(tmp_path / "hour.wav", 3600)
    days = [add_day(study, rng, f"F{number}", path=audio) for number in range(6)]
    review = Review(study, "chaos")

    def label_next(count):
        by_id = {day.session.id: day for day in days}
        clips = review.next_clips("random", [day.session for day in days], count, rng=rng)
        study.labels.add(
            label(day.session, day.truth[int(clip.onset_s // 5)], clip.onset_s, clip.offset_s, "owner")
            for clip in clips
            for day in [by_id[clip.session_id]]
        )
        return {by_id[clip.session_id].session.family.name for clip in clips}

    def plan():
        return labelling_plan(study, "chaos_medium_share")

    assert (
        plan()
        == "About 100 more random clips (10 min) would give the first corrected figure for medium chaos."
    )
    assert len(label_next(300)) == 6
    _, more, *_, aim = map(float, re.findall(r"\d+(?:\.\d+)?", plan()))
    label_next(int(more))
    assert float(re.search(r"±([\d.]+) ", plan())[1]) == pytest.approx(aim, rel=0.15)

    days.append(add_day(study, rng, "late", path=audio))
    assert label_next(12) == {"late"}


def test_crying_is_saved_with_a_level_and_evaluated(study, tmp_path):
    audio = silent_wav(tmp_path / "minute.wav", 60)
    session = add_scored(study, runs((3, 1)), sounds={"cry": [(0, 20)]}, path=audio)
    review = Review(study, "chaos")
    clips = review.next_clips("continuous", [session], 12)
    saved = [review.save(clip, ["3", "infant_cry" if 5 <= clip.onset_s < 35 else "no_cry"]) for clip in clips]
    assert [one.model_crying for one in saved] == [True] * 4 + [False] * 8
    figures = evaluate(study, "chaos").presence.filter(subset="unfiltered")
    assert figures.select("class", "n", "n_present", "precision", "recall").rows() == [
        ("infant_cry", 12, 6, 0.75, 0.5)
    ]
    for answer in ["infant_cry"], ["3", "infant_cry", "no_cry"]:
        with pytest.raises(HubbubError, match="one level"):
            review.save(clips[0], answer)
