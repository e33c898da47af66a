"""Moves a study to other models as a whole. Until they have scored it, everyone sees the earlier results."""

from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from core.data.records import Session, Settings
from core.errors import AccessError, HubbubError
from core.library.access.activity import record
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.catalog.database import Database
from core.library.catalog.withdrawals import withdrawn_models
from core.library.derived.results import Results
from core.library.jobs import STOPPED, UNFINISHED, Job, Jobs
from core.models.card import LEARNT_WITHDRAWN, ModelSet
from core.models.generations import generations_in
from core.models.registry import BUILTIN_GENERATIONS, NEWEST_BUILTIN, set_title

_jobs, _studies = schema.jobs.c, schema.studies.c
IS_FOR_A_SWITCH = (
    sa.exists().where(_studies.id == _jobs.study_id, _studies.next_model_names == _jobs.settings)
).correlate(schema.jobs)


class Stuck(NamedTuple):
    session: Session
    reason: str


@dataclass(frozen=True)
class Rescoring:
    """Of the sessions that have results now. Any other has nothing to lose, and holds up no switch."""

    models: ModelSet
    done: list[Session]
    waiting: list[Session]
    without_audio: list[Session]
    failed: list[Stuck]

    @property
    def stuck(self) -> list[Stuck]:
        return [
            *(Stuck(session, "Its audio is gone, or has changed.") for session in self.without_audio),
            *self.failed,
        ]

    @property
    def total(self) -> int:
        return len(self.done) + len(self.waiting) + len(self.stuck)


class Switch:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate.holding(None)  # it acts on the catalog as it is now, whatever a page shows

    @property
    def settings(self) -> Settings:
        return self._gate.settings

    def start(self, models: ModelSet) -> None:
        """Choosing the same again retries what failed."""
        self._gate.require(Permission.ADMINISTER)
        settings = self._gate.settings
        for model in models.models:
            if not self._gate.sees_model(model):
                raise AccessError("There is no such model for you in this study.")
        self._refuse_withdrawn(models)
        if models.names == settings.model_names:
            self.cancel()
            Jobs(self._gate).queue_scoring(self._unscored(models), models)
            return
        if models.names != settings.next_model_names:
            self._set_next("chose models", models.names, models.names)
        rescoring = self.rescoring(models)
        Jobs(self._gate).queue_scoring([one.session for one in rescoring.failed], models)
        self.advance()

    def cancel(self) -> None:
        """What has been scored is kept, for another time."""
        self._gate.require(Permission.ADMINISTER)
        if names := self._gate.settings.next_model_names:
            self._set_next("cancelled switch of models", names, None)

    def pending(self) -> Rescoring | None:
        """Raises if one of the chosen models can no longer be used."""
        self._gate.require(Permission.ADMINISTER)
        if not (names := self._gate.settings.next_model_names):
            return None
        models = self._gate.store.registry.model_set(**names)
        self._refuse_withdrawn(models)
        return self.rescoring(models)

    def rescoring(self, models: ModelSet) -> Rescoring:
        """How far a switch to `models` has come, or what one would take."""
        self._gate.require(Permission.ADMINISTER)
        results, stopped = Results(self._gate), self._stopped_jobs(models)
        found = Rescoring(models, [], [], [], [])
        for session in self._with_results():
            if not (lacking := results.unscored_recordings(session, models)):
                found.done.append(session)
            elif not all(recording.has_audio for recording in lacking):
                found.without_audio.append(session)
            elif job := stopped.get(session.id):
                found.failed.append(Stuck(session, job.message or "Its scoring was cancelled."))
            else:
                found.waiting.append(session)
        return found

    def advance(self) -> None:
        """Queues what is left, and switches once no session would lose its results."""
        if (rescoring := self.pending()) is None:
            return
        if rescoring.waiting:
            Jobs(self._gate).queue_scoring(rescoring.waiting, rescoring.models)
        elif not rescoring.stuck:
            self._complete(rescoring)

    def finish_now(self) -> list[Session]:
        """Returns the sessions that are left without results. Switching back restores them."""
        if (rescoring := self.pending()) is None:
            return []
        return self._complete(rescoring)

    def builtin_generation(self) -> str:
        """What "built-in" means here: the generation that the study uses, or that once scored it."""
        self._gate.require(Permission.TRAIN)
        if in_use := generations_in(self._gate.settings.model_names):
            return in_use[-1]
        results, sessions = Results(self._gate), self._gate.sessions()
        for generation in reversed(BUILTIN_GENERATIONS):
            models = self._gate.store.registry.model_set(generation)
            if any(results.is_scored(session, models) for session in sessions):
                return generation
        return NEWEST_BUILTIN

    def _set_next(self, action: str, about: dict[str, str], names: dict[str, str] | None) -> None:
        with self._gate.write(action, ", ".join(about.values())) as connection:
            # Or days of work for a slow model would stay in the queue.
            connection.execute(schema.jobs.delete().where(_jobs.study_id == self._gate.id, IS_FOR_A_SWITCH))
            own = schema.studies.update().where(_studies.id == self._gate.id)
            connection.execute(own.values(next_model_names=names))

    def _complete(self, rescoring: Rescoring) -> list[Session]:
        gate, models = self._gate, rescoring.models
        left_out = [*rescoring.waiting, *(one.session for one in rescoring.stuck)]
        still_chosen = (_studies.id == gate.id) & (_studies.next_model_names == models.names)
        with gate.store.database.write() as connection:
            if not (earlier := connection.scalar(sa.select(_studies.model_names).where(still_chosen))):
                return []  # someone cancelled it, or was quicker
            own = schema.studies.update().where(still_chosen)
            connection.execute(own.values(model_names=models.names, next_model_names=None))
            unwanted = (_jobs.study_id == gate.id, _jobs.kind == "score", _jobs.settings == earlier)
            connection.execute(schema.jobs.delete().where(*unwanted))
            subject = f"from {set_title(earlier)} to {set_title(models.names)}"
            if left_out:
                subject += f", without results for {', '.join(session.title for session in left_out)}"
            record(connection, gate.user, gate.id, "switched models", subject)
        stopped = self._stopped_jobs(models)
        Jobs(gate).queue_scoring([one for one in self._unscored(models) if one.id not in stopped], models)
        return left_out

    def _with_results(self) -> list[Session]:
        try:
            models = self._gate.models
        except HubbubError:  # one is missing or damaged, and choosing others is the way out
            return []
        return [one for one in self._gate.sessions() if Results(self._gate).is_scored(one, models)]

    def _unscored(self, models: ModelSet) -> list[Session]:
        return [one for one in self._gate.sessions() if not Results(self._gate).is_scored(one, models)]

    def _stopped_jobs(self, models: ModelSet) -> dict[int, Job]:
        jobs = Jobs(self._gate).all(*STOPPED)
        return {job.session.id: job for job in jobs if job.session and job.model_names == models.names}

    def _refuse_withdrawn(self, models: ModelSet) -> None:
        new = (one for one in models.models if one.name not in self._gate.settings.model_names.values())
        for name in withdrawn_models(self._gate.store.database, new):
            raise HubbubError(f"Model {name} {LEARNT_WITHDRAWN}. Train it again.")


def idle_switches(database: Database) -> list[str]:
    """The studies that are switching, and have no job for it in the queue."""
    busy = sa.select(_jobs.study_id).where(_jobs.state.in_(UNFINISHED), IS_FOR_A_SWITCH)
    idle = sa.select(_studies.name).where(_studies.next_model_names.is_not(None), _studies.id.not_in(busy))
    return [name for (name,) in database.rows(idle)]
