"""A study's queue of work. It lives in the catalog, so it outlives the browser's tab and the server."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from core.data.records import Session
from core.errors import AccessError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.catalog.database import Database
from core.library.faults import unless_unwritable
from core.models.card import ModelSet
from core.scoring.pipeline import expected_seconds


class State(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.WAITING, State.RUNNING)
STOPPED = (State.FAILED, State.CANCELLED)
_columns = schema.jobs.c


class Stopped(Exception):  # noqa: N818 - it is no error
    """Raised inside a job that was cancelled or deleted, or whose worker is shutting down."""


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    session: Session | None
    state: State
    progress: float
    message: str
    audio_s: float  # 0 for work that is not measured in audio
    finished_at: datetime | None
    model_names: dict[str, str]  # empty unless it is scoring


@dataclass
class Jobs:
    """Those who may edit a study see all its jobs, and others their own."""

    _gate: Gate

    def queue_scoring(self, sessions: Iterable[Session], models: ModelSet) -> None:
        """Also with models other than the study's, to compare them."""
        self._gate.require(Permission.ADD)
        if not (sessions := self._gate.current(sessions)):
            return
        with self._gate.store.database.write() as connection:
            rows = connection.execute(schema.jobs.select().where(self._in_study, _columns.kind == "score"))
            alike = {row.session_id: row for row in rows if row.settings == models.names}
            for session in sessions:
                if (row := alike.get(session.id)) and row.state in UNFINISHED:
                    continue
                connection.execute(schema.jobs.delete().where(_columns.id == (row and row.id)))
                connection.execute(schema.jobs.insert(), scoring_job(self._gate, session.id, models))

    def queue(self, kind: str, title: str, settings: dict[str, Any]) -> int:
        """Training, done by the worker's handler for `kind`. Returns the job's id."""
        self._gate.require(Permission.TRAIN)
        with self._gate.store.database.write() as connection:
            return connection.execute(
                schema.jobs.insert(), job_row(self._gate, kind, title, settings)
            ).lastrowid

    def all(self, *states: State, kind: str | None = None) -> list[Job]:
        """Oldest first."""
        query = schema.jobs.select().where(self._visible, _columns.state.in_(states or State))
        rows = self._gate.store.database.rows(query.where(_columns.kind == kind) if kind else query)
        sessions = self._gate.snapshot.sessions
        return [_job(row, sessions.get(row.session_id)) for row in sorted(rows, key=lambda row: row.id)]

    def time_left_s(self, *, with_switch: bool = True) -> float:
        """A switch of models waits for all other jobs."""
        settings, jobs = self._gate.settings, self.all(*UNFINISHED)
        others = [job for job in jobs if job.model_names != settings.next_model_names]
        left_s = self._time_s(others, settings.model_names)
        if with_switch and settings.next_model_names:
            switching = [job for job in jobs if job.model_names == settings.next_model_names]
            left_s += self._time_s(switching, settings.next_model_names)
        return left_s

    def cancel(self, *job_ids: int) -> None:
        """What was scored so far is kept for a retry."""
        self._change(job_ids, UNFINISHED, "cancelled job", state=State.CANCELLED, finished_at=schema.now())

    def retry(self, *job_ids: int) -> None:
        self._change(job_ids, STOPPED, "retried job", state=State.WAITING, attempts=0, finished_at=None)

    def dismiss(self, *job_ids: int) -> None:
        """Takes finished jobs off the list."""
        self._gate.require(Permission.ADD)
        finished = self._visible & _columns.id.in_(job_ids) & _columns.state.not_in(UNFINISHED)
        self._gate.store.database.change(schema.jobs.delete().where(finished))

    def _time_s(self, jobs: list[Job], model_names: dict[str, str]) -> float:
        """At the speed last measured with these models, or else the one on their cards."""
        measured = sa.select(_columns.speed).where(_columns.settings == model_names, _columns.speed > 0)
        with self._gate.store.database.read() as connection:
            speeds = connection.scalars(measured.order_by(_columns.started_at.desc()).limit(3)).all()
        audio_s = sum(job.audio_s * (1 - job.progress if job.model_names else 1) for job in jobs)
        if speeds:
            return audio_s / max(speeds)
        installed = self._gate.store.registry.installed()
        return expected_seconds(
            [installed[name] for name in model_names.values() if name in installed], audio_s
        )

    def _change(
        self, job_ids: tuple[int, ...], states: tuple[State, ...], action: str, **values: Any
    ) -> None:
        self._gate.require(Permission.ADD)
        titles = {job.id: job.title for job in self.all()}
        if not titles.keys() >= set(job_ids):
            raise AccessError("There is no such job for you in this study.")
        with self._gate.write(action, ", ".join(titles[job_id] for job_id in job_ids)) as connection:
            chosen = _columns.id.in_(job_ids) & _columns.state.in_(states)
            connection.execute(schema.jobs.update().where(chosen).values(message="", **values))

    @property
    def _in_study(self) -> sa.ColumnElement[bool]:
        return _columns.study_id == self._gate.id

    @property
    def _visible(self) -> sa.ColumnElement[bool]:
        if self._gate.can(Permission.EDIT):
            return self._in_study
        own_sessions = sa.select(schema.sessions.c.id).where(schema.sessions.c.added_by == self._gate.user.id)
        own = (_columns.requested_by == self._gate.user.id) | _columns.session_id.in_(own_sessions)
        return self._in_study & own & sa.literal(self._gate.can(Permission.ADD))


def job_row(gate: Gate, kind: str, title: str, settings: dict[str, Any]) -> dict[str, Any]:
    # `requested_by` is emptied when an account is removed, and that must not turn the job into the owner's.
    settings = settings | {"title": title, "asker_id": gate.user.id}
    return {"study_id": gate.id, "requested_by": gate.user.id, "kind": kind, "settings": settings}


def scoring_job(gate: Gate, session_id: int, models: ModelSet) -> dict[str, Any]:
    job = {"study_id": gate.id, "requested_by": gate.user.id, "kind": "score"}
    return job | {"session_id": session_id, "settings": models.names}


def queue_rescoring(database: Database, session: Session, models: ModelSet) -> None:
    """For damaged scores, whoever came upon them. A library that cannot be written is left as it is."""
    its_jobs = _columns.session_id == session.id, _columns.kind == "score", _columns.settings == models.names
    its_study = sa.select(schema.families.c.study_id).where(schema.families.c.id == session.family.id)
    with unless_unwritable(), database.write(narrow=True) as connection:
        connection.execute(schema.jobs.delete().where(*its_jobs, _columns.state.not_in(UNFINISHED)))
        if not connection.scalar(sa.select(_columns.id).where(*its_jobs)):
            job = {"kind": "score", "session_id": session.id, "settings": models.names}
            connection.execute(schema.jobs.insert().values(study_id=its_study.scalar_subquery()), job)


def become_scoring(connection: sa.Connection, job_id: int, job: dict[str, Any]) -> None:
    """A session keeps its place in the queue once it is registered."""
    running = schema.jobs.update().where(_columns.id == job_id, _columns.state == State.RUNNING)
    if not connection.execute(running.values(job | {"state": State.WAITING, "progress": 0})).rowcount:
        raise Stopped


def queued_locations(connection: sa.Connection, study_id: int) -> set[str]:
    """Of the files that wait to be registered."""
    adding = (_columns.study_id == study_id, _columns.kind == "add", _columns.state.in_(UNFINISHED))
    queued = connection.scalars(sa.select(_columns.settings).where(*adding))
    return {file["location"] for settings in queued for file in settings["request"]["files"]}


def _job(row: sa.Row[Any], session: Session | None) -> Job:
    title = session.title if session else row.settings.get("title", row.kind)
    audio_s = session.recorded_s if session and row.kind == "score" else row.settings.get("audio_s", 0)
    return Job(
        row.id,
        row.kind,
        title,
        session,
        State(row.state),
        row.progress,
        row.message,
        audio_s,
        row.finished_at,
        row.settings if row.kind == "score" else {},
    )
