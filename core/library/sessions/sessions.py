"""A study's sessions."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from core.data.records import Family, Session
from core.errors import HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.derived.flags import flags_by_session
from core.library.intake.adding import Intake
from core.library.sessions.scoring import Report, score_session
from core.models.card import ModelSet
from core.scoring.pipeline import Scorer


@dataclass
class Sessions:
    _gate: Gate

    def all(self, family: Family | None = None) -> list[Session]:
        """By family, then by start."""
        return self._gate.sessions(family)

    def get(self, session_id: int) -> Session:
        return self._gate.session(session_id)

    def current(self, sessions: Iterable[Session]) -> list[Session]:
        return self._gate.current(sessions)

    def flags(self, sessions: Iterable[Session]) -> dict[int, list[str]]:
        """By session id, what to look at."""
        return flags_by_session(self._gate, self.current(sessions))

    def add(self, path: str | Path, family: Family, start: datetime | None = None, **details: Any) -> Session:
        """One session from a file or a folder, queued for scoring. `study.intake` adds many at once."""
        self._gate.require(Permission.ADD)
        intake = Intake(self._gate)
        added = intake.add(intake.from_files([path], family.name, start=start, join=True, **details))
        if added.problems:
            raise HubbubError(" ".join(added.problems))
        return (added.sessions + added.already_there)[0]

    def score(self, session: Session, models: ModelSet, scorer: Scorer, report: Report) -> None:
        """Here and now, rather than through the queue."""
        self._gate.require(Permission.ADD)
        score_session(self._gate, session.id, models, scorer, report)
