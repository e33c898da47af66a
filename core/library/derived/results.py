"""A study's scores."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from core.data.records import Recording, Session
from core.errors import HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog.store import Store
from core.library.derived.tables import fingerprint
from core.library.derived.timeline import Timeline, build_timeline
from core.library.jobs import queue_rescoring
from core.models.card import ModelSet
from core.scoring.cache import DamagedScoresError
from core.scoring.derive import is_scored
from core.scoring.pipeline import expected_seconds


@dataclass
class Results:
    """`models` defaults to the study's own set. Scores that are found damaged count as not scored."""

    _gate: Gate

    def is_scored(self, session: Session, models: ModelSet | None = None) -> bool:
        return not self.unscored_recordings(session, models)

    def unscored_recordings(self, session: Session, models: ModelSet | None = None) -> list[Recording]:
        models, cache = models or self._gate.models, self._gate.store.scores
        return [one for one in session.recordings if not is_scored(cache[one.content_hash], models)]

    def damaged(self, sessions: Iterable[Session], models: ModelSet | None = None) -> list[Session]:
        """Quick: those in which a read has met damage."""
        hashes = self._gate.store.scores.found_damaged()
        return [
            session
            for session in (sessions if hashes else ())
            if any(one.content_hash in hashes for one in session.recordings)
            and not self.is_scored(session, models)
        ]

    def verify(self, sessions: Iterable[Session], models: ModelSet | None = None) -> list[Session]:
        """Reads all their scores. Returns the damaged sessions, which are queued to be scored again."""
        store, models = self._gate.store, models or self._gate.models
        sessions = self._gate.current(sessions)
        for content_hash in {one.content_hash for session in sessions for one in session.recordings}:
            scores = store.scores[content_hash]
            for key in scores.stored_keys():
                scores.is_intact(key)
        damaged = self.damaged(sessions, models)
        for session in damaged:
            queue_rescoring(store.database, session, models)
        return damaged

    def timeline(self, session: Session, models: ModelSet | None = None) -> Timeline:
        self._gate.require(Permission.BROWSE)
        return self._timeline(session, models)

    def recent_timeline(self, session: Session) -> Timeline:
        """Kept, so that a zoom or a click does not rebuild it."""
        self._gate.require(Permission.BROWSE)
        session, models = self._gate.session(session.id), self._gate.models
        version = fingerprint(session, models)
        return self._gate.store.timelines.get(session.id, version, lambda: self._timeline(session, models))

    def time_to_score_s(self, sessions: Iterable[Session], models: ModelSet) -> float:
        """On this machine, leaving out what each model has scored already."""
        scores, sessions = self._gate.store.scores, self._gate.current(sessions)
        durations_s = {one.content_hash: one.duration_s for session in sessions for one in session.recordings}
        return sum(
            expected_seconds([model], seconds)
            for model in models.models
            for key, seconds in durations_s.items()
            if not scores[key].has(model.cache_key)
        )

    def slices(self, session: Session, models: ModelSet | None = None) -> pl.DataFrame:
        """What summaries are computed from: see `Timeline.slices`."""
        self._gate.require(Permission.SUMMARIES)
        return self._timeline(session, models).slices

    def _timeline(self, session: Session, models: ModelSet | None) -> Timeline:
        session, models = self._gate.session(session.id), models or self._gate.models
        if timeline := stored_timeline(self._gate.store, session, models):
            return timeline
        if self.damaged([session], models):
            raise DamagedScoresError(damage_in_words([session]))
        raise HubbubError(
            f"'{session.name}' is not scored yet. Wait for the dashboard, or run `hubbub work`."
        )


def stored_timeline(store: Store, session: Session, models: ModelSet) -> Timeline | None:
    """None while it is not scored. Damage queues it to be scored again. Check access first."""
    if not all(is_scored(store.scores[one.content_hash], models) for one in session.recordings):
        return None
    try:
        return build_timeline(session, models, store.scores)
    except DamagedScoresError:
        queue_rescoring(store.database, session, models)
        return None


def damage_in_words(sessions: Iterable[Session]) -> str:
    titles = ", ".join(f"'{session.title}'" for session in sessions)
    return (
        f"The stored scores of {titles} are damaged, and so left out. They are made again if the audio is "
        "still there. Whoever runs the library should run `hubbub check --repair`."
    )
