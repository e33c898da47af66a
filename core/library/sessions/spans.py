"""Stretches of a session that are marked as sleep, excluded from summaries, or withdrawn for good."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from core.data.records import Part, Session, Span, SpanKind
from core.errors import HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.catalog.recording_files import complete_prints
from core.library.catalog.track_store import seal_withdrawn
from core.library.catalog.withdrawals import withdraw
from core.library.derived.flags import refresh_flags


class NewSpan(NamedTuple):
    session: Session
    kind: SpanKind
    onset_s: float
    offset_s: float
    note: str = ""


@dataclass
class Spans:
    """Times are the session's elapsed seconds."""

    _gate: Gate

    def of(self, session: Session) -> list[Span]:
        return self._gate.session(session.id).spans

    def mark(self, session: Session, kind: SpanKind, onset_s: float, offset_s: float, note: str = "") -> None:
        """A withdrawal is for good, and holds for this audio in every study, even if it is added again."""
        self.mark_all([NewSpan(session, SpanKind(kind), onset_s, offset_s, note)])

    def mark_all(self, marks: Sequence[NewSpan]) -> int:
        """All or none. Returns how many were new: marking the same again changes nothing."""
        new: list[tuple[NewSpan, list[tuple[Part, float, float]]]] = []
        for mark in marks:
            session = self._gate.editable(mark.session)
            if mark.kind is SpanKind.WITHDRAWN:
                self._gate.require(Permission.ADMINISTER)
            pieces = session.locate(mark.onset_s, mark.offset_s)
            if not pieces:
                raise HubbubError(
                    f"Nothing of '{session.name}' was recorded at that time. Check the start and end."
                )
            pieces = [piece for piece in pieces if piece[1:] not in piece[0].recording.intervals(mark.kind)]
            if pieces and not any(pieces == known and mark.kind is other.kind for other, known in new):
                new.append((mark._replace(session=session), pieces))
        if not new:
            return 0
        kinds = " or ".join(sorted({mark.kind for mark, _ in new}))
        subject = "; ".join(mark.session.describe(mark.onset_s, mark.offset_s) for mark, _ in new)
        with self._gate.write(f"marked as {kinds}", subject) as connection:
            for mark, pieces in new:
                for part, first_s, last_s in pieces:
                    if mark.kind is SpanKind.WITHDRAWN:
                        withdraw(connection, part.recording.id, first_s, last_s, mark.note)
                    else:
                        span = {"kind": mark.kind, "note": mark.note, "onset_s": first_s, "offset_s": last_s}
                        connection.execute(schema.spans.insert().values(recording_id=part.recording.id), span)
        complete_prints(self._gate.store.database)
        for session_id in {mark.session.id for mark, _ in new}:
            seal_withdrawn(self._gate.store.database, self._gate.session(session_id))
            self._changed(session_id)
        return len(new)

    def unmark(self, session: Session, span: Span) -> None:
        session = self._gate.editable(session)
        if span.kind is SpanKind.WITHDRAWN:
            raise HubbubError("A withdrawal is for good, and cannot be undone.")
        own = schema.spans.c.recording_id.in_([recording.id for recording in session.recordings])
        with self._gate.write(
            f"unmarked {span.kind}", session.describe(span.onset_s, span.offset_s)
        ) as connection:
            connection.execute(schema.spans.delete().where(schema.spans.c.id == span.id, own))
        self._changed(session.id)

    def _changed(self, session_id: int) -> None:
        shutil.rmtree(self._gate.store.folders.derived(session_id), ignore_errors=True)
        refresh_flags(self._gate, session_id)
