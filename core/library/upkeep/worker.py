"""Does the jobs that are waiting.

A job belongs to whoever holds its lock file. The system frees that lock when its holder dies, however it
dies, so a "running" job that can be locked was interrupted, and the next worker resumes it.
"""

import logging
import pkgutil
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from core.data.names import printable
from core.errors import HubbubError
from core.files import private_folder
from core.library.access.gate import Gate
from core.library.access.permissions import OWNER, find_user
from core.library.catalog import schema
from core.library.derived.flags import refresh_outdated_flags
from core.library.faults import is_disk_full, unless_unwritable
from core.library.intake.adding import add_queued
from core.library.intake.uploads import erase_abandoned_uploads
from core.library.jobs import UNFINISHED, State, Stopped
from core.library.library import Library
from core.library.sessions.scoring import queue_unscored, score_session
from core.library.sessions.switching import IS_FOR_A_SWITCH, Switch, idle_switches
from core.library.study import Study
from core.scoring.pipeline import Scorer, local_scorer

POLL_S = 0.5
FULL_DISK_WAIT_S = 30
MAX_ATTEMPTS = 25  # starts that were cut off before any progress
_SUSPECT_ATTEMPTS = 3  # then it may be what kills the worker, so the others go first
_DISK_FULL = "The library's disk is full. Free some space, and scoring will go on where it stopped."
_columns = schema.jobs.c
_log = logging.getLogger(__name__)


class DiskFullError(HubbubError):
    """No fault of any job, so they all stay in the queue."""


@dataclass
class ClaimedJob:
    """A job in a worker's hands."""

    id: int
    gate: Gate  # as the user who asked for it, except for scoring
    session_id: int | None
    settings: dict[str, Any]
    scorer: Scorer
    report: Callable[..., None]
    """Call with the share that is done. It raises Stopped when the job should end."""

    @property
    def study(self) -> Study:
        return Study(self.gate)


Handler = Callable[[ClaimedJob], str | None]
"""Does a job and returns what to tell the user. It must be safe to run again after an interruption."""


@dataclass
class Outcome:
    done: int = 0
    problems: list[str] = field(default_factory=list)


def work(
    library: Library,
    scorer: Scorer | None = None,
    *,
    handlers: Mapping[str, Handler] | None = None,
    kinds: Collection[str] | None = None,
    until: threading.Event | None = None,
    on_scoring: Callable[[int, float], None] = lambda job_id, share: None,
) -> Outcome:
    """Returns when no job is unfinished. With `until`, it keeps looking for more until that is set."""
    stop = until or threading.Event()
    with nullcontext(scorer) if scorer else local_scorer() as ready:
        worker = _Worker(
            library, ready, {**HANDLERS, **(handlers or {})}, stop, on_scoring, stays=until is not None
        )
        # Each kind has its own lane, so files are read, and models trained, without holding up scoring.
        lanes = [*worker.handlers, *["score"] * (ready.width - 1 if ready.remote else 0)]
        lanes = [kind for kind in lanes if kinds is None or kind in kinds]
        worker.prepare()
        with ThreadPoolExecutor(len(lanes) + 1, "jobs") as pool:
            try:
                running = [pool.submit(worker.run_lane, kind) for kind in lanes]
                running.append(pool.submit(worker.refresh_flags))
                while wait(running, POLL_S).not_done:  # an endless wait would not notice Ctrl+C
                    pass
                for lane in running:
                    lane.result()
            except BaseException:
                stop.set()
                raise
    if worker.disk_full:
        raise worker.disk_full
    worker.advance_switches()  # another worker may have done the last job
    return worker.outcome


def _add(job: ClaimedJob) -> str:
    added = add_queued(job.gate, job.id, job.settings, job.report)
    if added.problems and not added.sessions:
        raise HubbubError(" ".join(added.problems))
    return " ".join(added.problems + added.notes)


def _score(job: ClaimedJob) -> None:
    assert job.session_id is not None
    models = job.gate.store.registry.model_set(**job.settings)
    damaged = job.study.results.verify([job.study.sessions.get(job.session_id)], models)
    try:
        score_session(job.gate, job.session_id, models, job.scorer, job.report)
    except HubbubError as error:
        if damaged:
            raise HubbubError(f"The stored scores of '{damaged[0].title}' are damaged. {error}") from error
        raise


# Those of layers above the library are named as "module:function", and imported when a job needs them.
HANDLERS: dict[str, Handler | str] = {
    "add": _add,
    "score": _score,
    "train": "core.training.lab.experiment:handle",
}


@dataclass
class _Worker:
    library: Library
    scorer: Scorer
    handlers: Mapping[str, Handler | str]
    stop: threading.Event
    on_scoring: Callable[[int, float], None]
    stays: bool
    outcome: Outcome = field(default_factory=Outcome)
    disk_full: DiskFullError | None = None
    _changed: threading.Event = field(default_factory=threading.Event)
    _advancing: threading.Lock = field(default_factory=threading.Lock)
    _advanced_at: int | None = None  # a revision

    def prepare(self) -> None:
        self.library.seal_older_files()
        erase_abandoned_uploads(self.library.folders.audio)
        with unless_unwritable():
            for name in self.library.study_names():
                queue_unscored(self.library.gate(name))

    def refresh_flags(self) -> None:
        with unless_unwritable(), suppress(HubbubError):  # a study was deleted meanwhile
            for name in self.library.study_names():
                refresh_outdated_flags(self.library.gate(name), self.stop.is_set)

    def advance_switches(self) -> None:
        """After any change: deleting a session or relinking its audio may be what a switch waited for."""
        with self._advancing, unless_unwritable():
            if (revision := self.library.database.revision) != self._advanced_at:
                for name in idle_switches(self.library.database):
                    with suppress(HubbubError):  # a model that cannot be used; the Models page says so
                        Switch(self.library.gate(name)).advance()
                self._advanced_at = revision

    def run_lane(self, kind: str) -> None:
        while not self.stop.is_set():
            try:
                if not self._do_next(kind) and not self.stays:
                    return
            except Exception as error:
                if not is_disk_full(error):
                    if not self.stays:
                        self.stop.set()
                        raise
                    _log.exception("The queue could not be read")
                elif not self.stays:
                    self.disk_full = DiskFullError(_DISK_FULL)
                    self.stop.set()
                self.stop.wait(FULL_DISK_WAIT_S)

    def _do_next(self, kind: str) -> bool:
        """Whether there may be more to do."""
        query = sa.select(_columns.id, _columns.kind).where(
            _columns.state.in_(UNFINISHED), _columns.kind.in_(self.handlers)
        )
        self._changed.clear()
        if kind == "score":
            self.advance_switches()
        order = _columns.attempts >= _SUSPECT_ATTEMPTS, IS_FOR_A_SWITCH, _columns.id
        rows = self.library.database.rows(query.order_by(*order))
        for job_id in (row.id for row in rows if row.kind == kind):
            with self._claim(job_id, kind) as row:
                if row:
                    self._run(row)
            if row:
                self._changed.set()
                return True
        if rows or self.stays:
            self._changed.wait(POLL_S)
        return bool(rows)

    @contextmanager
    def _claim(self, job_id: int, kind: str) -> Iterator[sa.Row[Any] | None]:
        # A fixed set of files, which are never removed: removing one would let two workers lock it.
        lock = FileLock(private_folder(self.library.folders.root / "locks") / str(job_id % 1000), mode=0o600)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            yield None
            return
        try:
            free = (_columns.id == job_id) & _columns.state.in_(UNFINISHED) & (_columns.kind == kind)
            values = {"state": State.RUNNING, "started_at": schema.now(), "attempts": _columns.attempts + 1}
            with self.library.database.write(revise=False) as connection:
                row = connection.execute(
                    schema.jobs.update().where(free).values(values).returning(schema.jobs)
                ).first()
            yield row
        finally:
            lock.release()

    def _run(self, row: sa.Row[Any]) -> None:
        try:
            if row.attempts > MAX_ATTEMPTS:
                raise HubbubError("The worker was cut off each time it tried this. The file may be damaged.")
            gate, report = self._gate(row), self._reporter(row)
            job = ClaimedJob(row.id, gate, row.session_id, row.settings, self.scorer, report)
            handler = self.handlers[row.kind]
            message = (pkgutil.resolve_name(handler) if isinstance(handler, str) else handler)(job)
        except Stopped:
            self._update(row.id, state=State.WAITING, attempts=0)
        except Exception as error:
            if is_disk_full(error):
                with suppress(sa.exc.OperationalError):  # then it stays running, and resumes all the same
                    self._update(row.id, state=State.WAITING, attempts=0, message=_DISK_FULL)
                raise
            if not isinstance(error, HubbubError):
                _log.exception("Job %d failed", row.id)
                error = HubbubError(
                    f"Something unexpected went wrong ({type(error).__name__}: {error}). Try again."
                )
            if self._finish(row.id, State.FAILED, str(error)):
                self.outcome.problems.append(str(error))
        else:
            kept = "" if row.message == _DISK_FULL else row.message
            if self._finish(row.id, State.DONE, message or kept, progress=1.0):
                self.outcome.done += 1
            elif message or kept:  # it went on as a scoring job
                its_own = schema.jobs.update().where(_columns.id == row.id)
                self.library.database.change(its_own.values(message=printable(message or kept)), revise=False)

    def _finish(self, job_id: int, state: State, message: str, **more: Any) -> bool:
        return self._update(job_id, state=state, message=printable(message), finished_at=schema.now(), **more)

    def _reporter(self, row: sa.Row[Any]) -> Callable[..., None]:
        reported_at = 0.0

        def report(share: float, speed: float | None = None) -> None:
            nonlocal reported_at
            if self.stop.is_set():
                raise Stopped
            if row.kind == "score":
                self.on_scoring(row.id, share)
            if time.monotonic() - reported_at >= POLL_S or (speed and share == 1):
                values = {"progress": share} | ({"attempts": 0} if share > row.progress else {})
                if not self._update(row.id, **values, **({"speed": speed} if speed else {})):
                    raise Stopped
                reported_at = time.monotonic()

        return report

    def _update(self, job_id: int, **values: Any) -> bool:
        """False if the job has been cancelled or deleted. Pages are refreshed only when it ends."""
        running = schema.jobs.update().where(_columns.id == job_id, _columns.state == State.RUNNING)
        has_ended = "finished_at" in values
        return bool(self.library.database.change(running.values(values), revise=has_ended, narrow=True))

    def _gate(self, row: sa.Row[Any]) -> Gate:
        with self.library.database.read() as connection:
            name = connection.scalar(sa.select(schema.studies.c.name).filter_by(id=row.study_id))
            asker = find_user(connection, row.requested_by)
        if name is None:
            raise Stopped
        if row.kind == "score" or row.settings["asker_id"] is None:
            return self.library.gate(name, OWNER)
        if row.requested_by is None or asker is None:
            raise HubbubError("The account that asked for this has been removed. Ask for it again.")
        return self.library.gate(name, asker)
