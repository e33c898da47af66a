"""Every read is of the audio that was registered."""

import os
import shutil

import numpy as np
import pytest

import hubbub
from core.errors import HubbubError
from core.library.catalog import recording_files
from core.scoring.pipeline import local_scorer
from tests.owner import library_of
from tests.recordings import write_recording


@pytest.fixture
def session(study, tmp_path):
    return study.sessions.add(
        write_recording(tmp_path / "REC001.wav", 100), study.families.create("a", "UTC")
    )


def overwrite(path):
    """With another day of the same size, keeping the time stamp as a copy from a recorder may."""
    before = path.stat()
    write_recording(path, 100, seed=9)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_another_day_under_the_same_name_is_never_heard_or_learnt(study, session, tmp_path):
    (recording,) = session.recordings
    heard, _ = study.audio.listen(session, 0, 5)
    (tmp_path / "kept").mkdir()
    shutil.copy(recording.path, tmp_path / "kept")
    overwrite(recording.path)

    with pytest.raises(HubbubError, match=r"REC001\.wav has changed since it was added"):
        study.audio.listen(session, 0, 5)
    with pytest.raises(HubbubError, match="has changed"):
        study.audio.for_training(session, recording.id, 0, 5)
    assert "has changed" in hubbub.work(library_of(study)).problems[0]
    assert study.editing.missing_audio() == [recording]

    assert study.editing.relink(tmp_path / "kept") == [recording]
    np.testing.assert_array_equal(study.audio.listen(session, 0, 5)[0], heard)


def test_a_file_that_was_only_touched_is_read_whole_once(study, session, monkeypatch):
    checksum, reads = recording_files.sha256_of, []
    monkeypatch.setattr(recording_files, "sha256_of", lambda path: reads.append(path) or checksum(path))
    os.utime(session.recordings[0].path, (0, 0))
    for _ in range(2):
        recording_files._checksum.cache_clear()
        study.audio.listen(session, 0, 5)
    assert len(reads) == 1


def test_a_file_replaced_while_it_is_scored_leaves_no_wrong_scores(study, session, tmp_path):
    path = session.recordings[0].path
    original = shutil.copy(path, tmp_path / "original.wav")
    expected = hubbub.score(original).segments["level_dbfs"]

    with local_scorer(1, chunk_s=20) as scorer:
        outcome = hubbub.work(library_of(study), scorer, on_scoring=lambda job, share: overwrite(path))
    assert "changed" in outcome.problems[0]

    shutil.copy(original, path)
    study.jobs.retry(study.jobs.all()[0].id)
    with local_scorer(1, chunk_s=20) as scorer:
        assert not hubbub.work(library_of(study), scorer).problems
    assert study.results.timeline(session).segments["level_dbfs"].equals(expected)
