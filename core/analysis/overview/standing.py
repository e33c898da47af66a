"""The state of each family's visits on one day."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Self

from core.analysis.summaries.selection import Selection
from core.data.records import Decision, Family, Session
from core.data.visits import Course, Timetable, local_today
from core.library.study import Study


class State(StrEnum):
    DONE = "done"
    UNSCORED = "not scored"
    REDO = "to redo"  # recorded, but nothing of it counts
    UNUSABLE = "unusable"  # the same, and too late to record again
    DUE = "due"
    OVERDUE = "overdue"
    MISSED = "missed"
    UPCOMING = "not due yet"
    LEFT = "left the study"
    BEFORE_ENROLMENT = "before enrolment"
    UNDATED = "no date"  # the family has no birth or enrolment date to count from


@dataclass(frozen=True)
class Cell:
    family: Family
    visit: str
    state: State
    sessions: tuple[Session, ...]
    window: tuple[date, date] | None


@dataclass(frozen=True)
class Standing:
    """A visit is overdue once its window has closed, and missed once the next has opened or been recorded."""

    families: Sequence[Family]
    selection: Selection  # in the study's own scope, which decides whether a day counts
    timetable: Timetable
    courses: dict[int, Course]
    today: date

    @classmethod
    def of(cls, study: Study, selection: Selection | None = None, today: date | None = None) -> Self:
        families, timetable = study.families.all(), study.settings.timetable
        courses = dict(study.visits.courses())
        return cls(families, selection or Selection.of(study), timetable, courses, today or local_today())

    @cached_property
    def rows(self) -> dict[int, list[Cell]]:
        """By family id, a cell for each visit."""
        sessions = defaultdict(list)
        for session in self.selection.sessions:
            sessions[session.family.id, session.visit].append(session)
        return {
            family.id: self._cells(
                family, [tuple(sessions[family.id, name]) for name in self.timetable.names]
            )
            for family in self.families
        }

    def cells(self, *states: State) -> list[Cell]:
        return [cell for row in self.rows.values() for cell in row if cell.state in states]

    @property
    def outside_windows(self) -> list[Session]:
        """Dated or not, they belong to no visit, and nobody has said that they should not."""
        return [
            session
            for session in (self.selection.sessions if self.timetable.visits else ())
            if not (session.visit or session.is_rejected or session.is_kept_from_visits)
            and self.courses[session.family.id].origin
        ]

    @cached_property
    def _unscored(self) -> set[int]:
        return {session.id for session in self.selection.unscored}

    @cached_property
    def _counted(self) -> set[int]:
        return set(self.selection.counted["session_id"].unique())

    def _cells(self, family: Family, recorded: list[tuple[Session, ...]]) -> list[Cell]:
        course = self.courses[family.id]
        windows = [visit.window(course.origin) if course.origin else None for visit in self.timetable.visits]
        cells: list[Cell] = []
        is_past = False
        for name, sessions, window in reversed(
            list(zip(self.timetable.names, recorded, windows, strict=True))
        ):
            is_closed = window is None or window[1] < self.today
            is_over = name in course.given_up or (is_past and is_closed)
            if sessions:
                state = self._recorded(sessions, is_over or course.has_left)
            else:
                state = self._unrecorded(course, window, is_over)
            cells.append(Cell(family, name, state, sessions, window))
            is_past = is_past or bool(sessions) or (window is not None and window[0] <= self.today)
        return cells[::-1]

    def _recorded(self, sessions: Sequence[Session], is_over: bool) -> State:
        kept = [session for session in sessions if not session.is_rejected]
        scored = [session for session in kept if session.id not in self._unscored]
        if any(one.id in self._counted or one.decision == Decision.ACCEPTED for one in scored):
            return State.DONE
        if len(scored) < len(kept):
            return State.UNSCORED
        return State.UNUSABLE if is_over else State.REDO

    def _unrecorded(self, course: Course, window: tuple[date, date] | None, is_over: bool) -> State:
        if window and course.enrolled and window[1] < course.enrolled:
            return State.BEFORE_ENROLMENT
        if course.has_left:
            return State.MISSED if window and course.left_on and window[1] < course.left_on else State.LEFT
        if is_over:
            return State.MISSED
        if window is None:
            return State.UNDATED
        return (
            State.UPCOMING
            if self.today < window[0]
            else State.DUE
            if self.today <= window[1]
            else State.OVERDUE
        )
