"""A study's scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from core.errors import HubbubError
from core.library.access import Permission
from core.library.jobs import queue_rescoring
from core.library.records import Recording, Session
from core.library.timeline import Timeline, build_timeline
from core.models.card import ModelSet
from core.scoring.cache import DamagedScoresError
from core.scoring.derive import is_scored

if TYPE_CHECKING:
    from core.library.library import Library
    from core.library.study import Study


@dataclass
class Results:
    """`models` defaults to the study's own set. Scores that are found damaged count as not scored."""

    study: "Study"

    def is_scored(self, session: Session, models: ModelSet | None = None) -> bool:
        return not self.unscored_recordings(session, models)

    def unscored_recordings(self, session: Session, models: ModelSet | None = None) -> list[Recording]:
        models, cache = models or self.study.models, self.study.library.scores
        return [one for one in session.recordings if not is_scored(cache[one.content_hash], models)]

    def damaged(self, sessions: Iterable[Session], models: ModelSet | None = None) -> list[Session]:
        """Quick: those in which a read has met damage."""
        hashes = self.study.library.scores.found_damaged()
        return [
            session
            for session in (sessions if hashes else ())
            if any(one.content_hash in hashes for one in session.recordings)
            and not self.is_scored(session, models)
        ]

    def verify(self, sessions: Iterable[Session], models: ModelSet | None = None) -> list[Session]:
        """Reads all their scores. Returns the damaged sessions, which are queued to be scored again."""
        library, models = self.study.library, models or self.study.models
        sessions = self.study.sessions.current(sessions)
        for content_hash in {one.content_hash for session in sessions for one in session.recordings}:
            scores = library.scores[content_hash]
            for key in scores.stored_keys():
                scores.is_intact(key)
        damaged = self.damaged(sessions, models)
        for session in damaged:
            queue_rescoring(library.database, session, models)
        return damaged

    def timeline(self, session: Session, models: ModelSet | None = None) -> Timeline:
        self.study.require(Permission.BROWSE)
        return self._timeline(session, models)

    def slices(self, session: Session, models: ModelSet | None = None) -> pl.DataFrame:
        """What summaries are computed from: see `Timeline.slices`."""
        self.study.require(Permission.SUMMARIES)
        return self._timeline(session, models).slices

    def _timeline(self, session: Session, models: ModelSet | None) -> Timeline:
        session, models = self.study.sessions.get(session.id), models or self.study.models
        if timeline := stored_timeline(self.study.library, session, models):
            return timeline
        if self.damaged([session], models):
            raise DamagedScoresError(damage_in_words([session]))
        raise HubbubError(
            f"'{session.name}' is not scored yet. Wait for the dashboard, or run `hubbub work`."
        )


def stored_timeline(library: "Library", session: Session, models: ModelSet) -> Timeline | None:
    """None while it is not scored. Damage queues it to be scored again. Check access first."""
    if not all(is_scored(library.scores[one.content_hash], models) for one in session.recordings):
        return None
    try:
        return build_timeline(session, models, library.scores)
    except DamagedScoresError:
        queue_rescoring(library.database, session, models)
        return None


def damage_in_words(sessions: Iterable[Session]) -> str:
    titles = ", ".join(f"'{session.title}'" for session in sessions)
    return (
        f"The stored scores of {titles} are damaged, and so left out. They are made again if the audio is "
        "still there. Whoever runs the library should run `hubbub check --repair`."
    )
