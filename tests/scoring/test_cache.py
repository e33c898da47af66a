import random

import pytest

from core.audio.probe import probe
from core.models.registry import Registry
from core.scoring.cache import AudioScores, DamagedScoresError
from core.scoring.pipeline import local_scorer
from tests.damage import flip_bit
from tests.recordings import write_recording


@pytest.fixture
def score(tmp_path):
    info, models = probe(write_recording(tmp_path / "a.wav", 50)), Registry(tmp_path).model_set().models

    def score(name="scores", progress=lambda share: None):
        with local_scorer(1, chunk_s=20) as scorer:
            scorer.score(info, scores := AudioScores(tmp_path / name), models, progress)
        return scores

    return score


def tables(scores):
    return {path.stem: scores.read(path.stem).rows() for path in scores.folder.glob("*.parquet")}


def test_no_flipped_bit_or_cut_changes_what_is_read(score):
    scores, choice = score(), random.Random(0)
    for key, rows in tables(scores).items():
        whole = (path := scores.path(key)).read_bytes()
        for _ in range(100):
            path.write_bytes(whole)
            flip_bit(path, choice.randrange(len(whole) * 8))
            assert not scores.is_intact(key) or scores.read(key).rows() == rows
            path.write_bytes(whole[: choice.randrange(len(whole))])
            with pytest.raises(DamagedScoresError):
                scores.read(key)
            assert not scores.has(key)


def test_damaged_files_and_chunks_are_scored_again(score, tmp_path):
    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    expected = tables(score("reference"))
    with pytest.raises(KeyboardInterrupt):
        score(progress=interrupt)
    flip_bit(next(tmp_path.glob("scores/chaos-*/20/0000000.parquet")))
    assert tables(score()) == expected
    flip_bit(next(tmp_path.glob("scores/tags-*.parquet")))
    assert tables(score()) == expected


def test_scores_without_a_checksum_are_read_and_then_sealed(score):
    scores = score()
    expected = tables(scores)
    for key in expected:
        scores.read(key).write_parquet(scores.path(key))
    assert tables(scores) == expected
    chaos, *others = expected_keys = sorted(expected)
    scores.read(chaos).with_columns(p0=0.9, p1=0.9).write_parquet(scores.path(chaos))
    scores.seal()
    assert [scores.is_intact(key) for key in expected_keys] == [False, True, True, True]
    for key in others:
        assert scores.read(key).rows() == expected[key]
        flip_bit(scores.path(key))
        assert not scores.is_intact(key)
