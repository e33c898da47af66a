"""Sessions of one family that ran at the same time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from core.data.records import Session, Span, SpanKind


def simultaneous(sessions: Iterable[Session]) -> Iterator[tuple[Session, Session, float]]:
    """The earlier, the later, and the seconds between their starts. Give them by family, then by start."""
    for _, own in groupby(sessions, key=lambda session: session.family.id):
        running: list[tuple[Session, float, float]] = []  # each with its start and end
        for session in own:
            if session.start:
                start_s = session.start.timestamp()
                running = [entry for entry in running if entry[2] > start_s]
                yield from ((earlier, session, start_s - at_s) for earlier, at_s, _ in running)
                running.append((session, start_s, start_s + session.elapsed_s))


def with_shared_spans(sessions: Iterable[Session]) -> dict[int, Session]:
    """By id. A mark is about the family's time, so it holds in every session that recorded that time."""
    by_id = {one.id: replace(one, shared_spans=()) if one.shared_spans else one for one in sessions}
    with_marks = {one.family.id for one in by_id.values() for part in one.parts if part.recording.spans}
    for earlier, later, apart_s in simultaneous(
        [one for one in by_id.values() if one.family.id in with_marks]
    ):
        for marked, other, shift_s in (earlier, later, -apart_s), (later, earlier, apart_s):
            # A withdrawal erases for good, which a start that may yet be corrected must not do.
            spans = [
                Span(0, span.kind if span.kind is SpanKind.SLEEP else SpanKind.EXCLUDED, *stretch)
                for span in marked.spans
                if (span.kind is SpanKind.WITHDRAWN or not marked.is_rejected)
                and other.locate(*(stretch := (span.onset_s + shift_s, span.offset_s + shift_s)))
            ]
            by_id[other.id] = replace(other, shared_spans=(*by_id[other.id].shared_spans, *spans))
    return by_id
