import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client
from polars.testing import assert_frame_equal

from core.errors import HubbubError
from core.library.library import Library
from core.library.upkeep.worker import work
from core.scoring import cache, cluster
from core.scoring.cluster import cluster_scorer
from tests.owner import library_of
from tests.recordings import write_recording
from tests.serving import newcomers_environment, run_hubbub, unused_port


@pytest.fixture
def dask(tmp_path):
    """A real scheduler and two worker processes, on loopback."""
    address = f"tcp://127.0.0.1:{unused_port()}"
    on_loopback = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    env = newcomers_environment(tmp_path / "home")
    with ExitStack() as running:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *on_loopback]
            process = running.enter_context(subprocess.Popen(command, env=env, cwd=tmp_path))
            running.callback(process.kill)
            return process

        start("scheduler", "--host", address)
        workers = [
            start("worker", address, "--nthreads=1", "--no-nanny", "--host=127.0.0.1") for _ in range(2)
        ]
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers
    assert list((tmp_path / "home").iterdir()) == []  # no library began to report usage


def study_of(folder, recordings):
    study = Library(folder).study()
    family = study.families.create("a", "UTC")
    for path in recordings:
        study.sessions.add(path, family)
    return study


def assert_same_results(one, other):
    for ours, theirs in zip(one.sessions.all(), other.sessions.all(), strict=True):
        ours, theirs = one.results.timeline(ours), other.results.timeline(theirs)
        assert_frame_equal(ours.segments, theirs.segments, abs_tol=1e-4)
        assert_frame_equal(ours.tags, theirs.tags, abs_tol=1e-4)


@pytest.mark.slow
def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(tmp_path, dask, monkeypatch):
    address, workers = dask
    recordings = [write_recording(tmp_path / "a.wav", 900), write_recording(tmp_path / "b.ogg", 45, seed=1)]
    local, shaken, plain = (study_of(tmp_path / name, recordings) for name in ("local", "shaken", "plain"))
    work(library_of(local))

    write_chunk = cache.AudioScores.write_chunk

    def kill_at_first_result(*arguments):
        workers[0].kill()
        write_chunk(*arguments)

    monkeypatch.setattr(cache.AudioScores, "write_chunk", kill_at_first_result)
    with cluster_scorer(address, chunk_s=20) as scorer:
        assert work(library_of(shaken), scorer).problems == []
    assert workers[0].wait(60) != 0
    assert_same_results(shaken, local)

    finished = run_hubbub("work", "--scheduler", address, "--library", tmp_path / "plain")
    assert finished.returncode == 0, finished.stderr
    assert_same_results(plain, local)


def test_a_missing_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    address = f"tcp://127.0.0.1:{unused_port()}"
    with pytest.raises(HubbubError, match=f"No Dask scheduler answers at {address}"), cluster_scorer(address):
        pass
