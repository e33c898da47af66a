import random
import shutil
import subprocess
import sys
import threading
from datetime import datetime
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

from core.errors import HubbubError
from core.library.access.permissions import OWNER, Role
from core.library.jobs import UNFINISHED, State
from core.library.library import Library
from core.library.upkeep.backup import back_up
from core.library.upkeep.worker import DiskFullError, work
from core.scoring import cache, pipeline
from core.scoring.pipeline import local_scorer
from tests.labelling import member
from tests.owner import library_of
from tests.recordings import write_recording

# Forks a fresh worker for each line that it reads, which spares 20 start-ups, and kills it after that
# many calls of anything that writes to the disk or the catalog.
KILLER = """
import functools, os, signal, sys
from core.library.library import Library
from core.library.upkeep.worker import work
from core.scoring.pipeline import local_scorer
import av, onnxruntime, sqlalchemy

WRITES = ("os.rename", "os.remove", "os.rmdir", "tempfile.mkstemp")

def step(is_write=True):
    global steps_left
    steps_left -= is_write
    if is_write and steps_left == 0:
        os.kill(os.getpid(), signal.SIGKILL)

for line in sys.stdin:
    if (child := os.fork()) == 0:
        library, steps_left = Library(sys.argv[1]), int(line)
        sys.addaudithook(lambda event, _: step(event in WRITES))
        listen = functools.partial(sqlalchemy.event.listen, sqlalchemy.Engine)
        listen("commit", lambda _: step())
        listen("before_cursor_execute", lambda _, __, sql, *___: step(not sql.startswith("SELECT")))
        with local_scorer(2, chunk_s=20) as scorer:
            work(library, scorer)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.fixture
def queue(tmp_path):
    def queue(study, *names, duration_s=12):
        paths = [tmp_path / name for name in names]
        for seed, path in enumerate(paths):
            path.exists() or write_recording(path, duration_s, seed)
        study.intake.queue(study.intake.preview(study.intake.from_files(paths, "007", timezone="UTC")).plans)
        return paths

    return queue


@pytest.fixture
def scored_onsets(monkeypatch):
    onsets, score_chunk = [], pipeline.score_chunk
    monkeypatch.setattr(
        pipeline,
        "score_chunk",
        lambda chunk, outputs: onsets.append(chunk.onset_s) or score_chunk(chunk, outputs),
    )
    return onsets


def work_in_small_chunks(library):
    with local_scorer(1, chunk_s=20) as scorer:
        return work(library, scorer)


def assert_same_results(study, reference):
    for one, other in zip(study.sessions.all(), reference.sessions.all(), strict=True):
        for table in ("segments", "tags"):
            assert_frame_equal(
                getattr(study.results.timeline(one), table),
                getattr(reference.results.timeline(other), table),
                check_exact=True,
            )


def states(study):
    return [job.state for job in study.jobs.all()]


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.slow
def test_a_worker_killed_at_20_random_moments_loses_nothing(study, library, queue, tmp_path):
    reference = Library(tmp_path / "reference").study()
    for target in (study, reference):
        queue(target, "a.wav", "b.m4a", "c.flac", "d.wav", duration_s=230)
    work_in_small_chunks(library_of(reference))
    moments, command = random.Random(0), [sys.executable, "-c", KILLER, str(library.folders.root)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[3]
    ) as killer:
        for _ in range(20):
            print(moments.randint(1, 105), file=killer.stdin, flush=True)
            assert killer.stdout.readline() == "-9\n"
    assert any(library.folders.scores.glob("*/*.parquet")), "some kills should come after a file is joined"
    assert work_in_small_chunks(library).problems == []
    assert states(study) == [State.DONE] * 4
    assert_same_results(study, reference)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_fails_no_job_and_work_resumes_within_the_file(
    study, library, queue, scored_onsets, monkeypatch, tmp_path
):
    reference = Library(tmp_path / "reference").study()
    for target in (study, reference):
        queue(target, "a.wav", duration_s=150)
    work_in_small_chunks(library_of(reference))
    write = cache.write_sealed

    def write_until_full(path, table):
        if path.stem == "0000100":
            Path("/dev/full").write_bytes(b"scores")
        write(path, table)

    with monkeypatch.context() as patch:
        patch.setattr(cache, "write_sealed", write_until_full)
        with pytest.raises(DiskFullError):
            work_in_small_chunks(library)
    assert [(job.state, "disk is full" in job.message) for job in study.jobs.all()] == [(State.WAITING, True)]
    scored_onsets.clear()
    work_in_small_chunks(library)
    assert (scored_onsets, study.jobs.all()[0].message) == ([100, 120, 140], "")
    assert_same_results(study, reference)


def test_an_error_that_only_speaks_of_a_full_disk_fails_its_job(study, library):
    def fail(task):
        raise HubbubError("'No space left on device.wav' cannot be read.")

    study.jobs.queue("count", "Count", {})
    work(library, handlers={"count": fail})
    assert states(study) == [State.FAILED]


def test_two_workers_never_do_the_same_job(study, library, queue, scored_onsets):
    queue(study, *(f"{letter}.wav" for letter in "abcdef"))
    runs = []
    for number in range(10):
        study.jobs.queue("count", "Count", {"number": number})
    handlers = {"count": lambda task: runs.append(task.settings["number"])}
    workers = [
        threading.Thread(target=work, args=[Library(library.folders.root)], kwargs={"handlers": handlers})
        for _ in range(2)
    ]
    for method in ("start", "join"):
        for worker in workers:
            getattr(worker, method)()
    assert (sorted(runs), len(scored_onsets), len(study.sessions.all())) == (list(range(10)), 6, 6)
    assert states(study) == [State.DONE] * 16


def test_a_bad_file_stops_no_other_and_can_be_retried(study, library, tmp_path):
    family = study.families.create("007", "UTC")
    gone, changed, fine = (write_recording(tmp_path / f"{seed}.wav", 12, seed) for seed in range(3))
    for path in (gone, changed, fine):
        study.sessions.add(path, family)
    gone.rename(tmp_path / "away")
    write_recording(changed, 12, seed=9)
    problems = work(library).problems
    assert ("0.wav is no longer there" in problems[0], "1.wav has changed" in problems[1]) == (True, True)
    (tmp_path / "away").rename(gone)
    study.jobs.retry(study.jobs.all()[0].id)
    work(library)
    assert states(study) == [State.DONE, State.FAILED, State.DONE]


def test_cancelling_stops_a_running_job_and_a_retry_finishes_it(study, library, queue, monkeypatch):
    queue(study, "a.wav", duration_s=200)
    assert study.jobs.time_left_s() > 0
    monkeypatch.setattr("core.library.upkeep.worker.POLL_S", 0.001)
    write_chunk = cache.AudioScores.write_chunk

    def cancel_midway(self, key, chunk_s, onset_s, table):
        write_chunk(self, key, chunk_s, onset_s, table)
        if onset_s == 60:
            study.jobs.cancel(*(job.id for job in study.jobs.all(*UNFINISHED)))

    monkeypatch.setattr(cache.AudioScores, "write_chunk", cancel_midway)
    work_in_small_chunks(library)
    (job,) = study.jobs.all()
    assert (job.state, 0 < job.progress < 1, study.results.is_scored(job.session)) == (
        State.CANCELLED,
        True,
        False,
    )
    study.jobs.retry(job.id)
    work_in_small_chunks(library)
    assert (states(study), study.results.is_scored(job.session)) == ([State.DONE], True)


def test_scores_that_went_missing_are_made_again(study, library, queue):
    queue(study, "a.wav")
    work(library)
    shutil.rmtree(library.folders.scores)
    assert (work(library).done, study.results.is_scored(study.sessions.all()[0])) == (1, True)


def test_a_removed_accounts_job_does_not_run_as_the_owner(study, library):
    member(study, "ana", Role.RESEARCHER).jobs.queue("count", "Count", {})
    library.accounts(OWNER).remove("ana")
    assert "has been removed" in work(library, handlers={"count": lambda task: None}).problems[0]


def test_an_estimated_length_is_corrected_by_scoring(study, library, queue):
    queue(study, "a.aac")
    work(library)
    (session,) = study.sessions.all()
    assert (
        session.recorded_s
        == study.results.timeline(session).segments["offset_s"][-1]
        == pytest.approx(12, abs=0.15)
    )


def test_a_backup_and_a_moved_library_keep_results_and_uploads(study, library, tmp_path):
    family = study.families.create("007", "UTC")
    server_file = write_recording(tmp_path / "server.wav")
    for path in (server_file, write_recording(library.folders.audio / "upload.wav", seed=1)):
        study.sessions.add(path, family, datetime(2026, 3, 7, 9))
    work(library)
    server_file.unlink()
    stop = threading.Event()

    def keep_writing():
        number = 0
        while not stop.is_set():
            study.families.create(f"f{(number := number + 1)}", "UTC")

    (writer := threading.Thread(target=keep_writing)).start()
    try:
        back_up(library, tmp_path / "copy")
    finally:
        stop.set()
        writer.join()
    with pytest.raises(HubbubError, match="not empty"):
        back_up(library, tmp_path / "copy")
    copy = Library(shutil.move(tmp_path / "copy", tmp_path / "moved")).study()
    assert_same_results(copy, study)
    assert len(copy.families.all()) == copy.activity()["action"].eq("added family").sum()
    shutil.rmtree(library.folders.audio)
    assert len(copy.audio.listen(copy.sessions.all()[1], 0, 1)[0]) == 16_000
