"""What the people who run a study should do next."""

from collections.abc import Iterator
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from core.analysis.overview.standing import Cell, Standing, State
from core.data.records import Decision, Session
from core.data.visits import Basis
from core.library import jobs
from core.library.study import Study
from core.wording import count_text, short_date_text


class Kind(StrEnum):
    """The most pressing first."""

    OVERDUE = "Overdue"
    REDO = "To redo"
    FAILED = "Failed"
    FLAGGED = "Flagged"
    DUE = "Due now"
    OUTSIDE = "In no visit"
    UNDATED = "No date to count from"
    MISSED = "Missed"


class Concern(NamedTuple):
    family: str  # empty for files that never became a session
    text: str
    session: Session | None = None


def concerns(study: Study, standing: Standing) -> dict[Kind, list[Concern]]:
    """Only the kinds that have any. Within each, what has waited longest comes first."""
    today, sessions = standing.today, standing.selection.sessions
    flags = study.sessions.flags(one for one in sessions if one.decision == Decision.UNDECIDED)
    lacks = "birth date" if standing.timetable.basis is Basis.AGE else "enrolment date"

    def by_window(state: State) -> list[Concern]:
        cells = sorted(standing.cells(state), key=lambda cell: cell.window or (today, today))
        return [Concern(cell.family.name, _visit_text(cell, today)) for cell in cells]

    found = {
        Kind.OVERDUE: by_window(State.OVERDUE),
        Kind.REDO: list(_to_redo(standing)),
        Kind.FAILED: list(_failed(study, standing)),
        Kind.FLAGGED: [_about(one, _headlines(flags[one.id])) for one in sessions if flags.get(one.id)],
        Kind.DUE: by_window(State.DUE),
        Kind.OUTSIDE: [
            _about(one, "outside every window" if one.start else "its start is unknown")
            for one in standing.outside_windows
        ],
        Kind.UNDATED: [
            Concern(name, f"no {lacks}")
            for name in dict.fromkeys(one.family.name for one in standing.cells(State.UNDATED))
        ],
        Kind.MISSED: by_window(State.MISSED),
    }
    return {kind: own for kind, own in found.items() if own}


def why_unusable(session: Session, standing: Standing) -> str:
    return (
        session.decision_reason if session.is_rejected else f"no day that counts ({standing.selection.scope})"
    )


def _visit_text(cell: Cell, today: date) -> str:
    if cell.window and cell.state is State.OVERDUE:
        return f"{cell.visit}, {count_text((today - cell.window[1]).days, 'day')} past its window"
    if cell.window and cell.state is State.DUE:
        return f"{cell.visit}, by {short_date_text(cell.window[1])}"
    return cell.visit


def _to_redo(standing: Standing) -> Iterator[Concern]:
    for cell in standing.cells(State.REDO):
        yield Concern(
            cell.family.name, f"{cell.visit}: {why_unusable(cell.sessions[-1], standing)}", cell.sessions[-1]
        )
    # Outside a visit, a rejected session waits to be redone until the family has a later one.
    for session in {one.family.id: one for one in standing.selection.sessions}.values():
        is_planned = session.visit in standing.timetable.names
        if session.is_rejected and not is_planned and not standing.courses[session.family.id].has_left:
            yield _about(session, session.decision_reason)


def _failed(study: Study, standing: Standing) -> Iterator[Concern]:
    unscored = {session.id for session in standing.selection.unscored}
    damaged = {session.id for session in standing.selection.damaged}
    for job in study.jobs.all(jobs.State.FAILED):
        if job.session and job.session.id in unscored - damaged:
            unscored.remove(job.session.id)
            yield _about(job.session, job.message)
        elif job.kind == "add":
            yield Concern("", f"{job.title}: {job.message}")
    yield from (_about(session, "its stored scores are damaged") for session in standing.selection.damaged)


def _about(session: Session, text: str) -> Concern:
    when = short_date_text(session.local_start) if session.local_start else session.name
    return Concern(session.family.name, f"{when}: {text}", session)


def _headlines(flags: list[str]) -> str:
    return "; ".join(flag.split(". ")[0].rstrip(".") for flag in flags)
