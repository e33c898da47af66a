"""Attributes are stored whole. Records get those that are not private, and what follows from the rest."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Any

import sqlalchemy as sa

from core.data.attributes import AGE_MONTHS, BIRTH_DATE, ENROLLED, VISIT, Privacy, meaning_of
from core.data.visits import Basis, Timetable, Unit, Visit, age_in_months, same_visit
from core.formats.spellings import parse_moment


def stored_timetable(study: sa.Row[Any]) -> Timetable:
    visits = (Visit(**one | {"unit": Unit(one["unit"])}) for one in study.visits)
    return Timetable(Basis(study.visit_basis), tuple(visits))


@dataclass
class FamilyAttributes:
    """All that is stored about one family, private or not."""

    row: sa.Row[Any]
    of_sessions: list[dict[str, str]]
    timetable: Timetable
    privacy: Privacy

    @cached_property
    def birth(self) -> date | None:
        return self._date(BIRTH_DATE)

    @cached_property
    def origin(self) -> date | None:
        """The day from which its visits count."""
        return self.birth if self.timetable.basis is Basis.AGE else self._date(ENROLLED)

    def for_session(self, own: dict[str, str], day: date | None) -> dict[str, Any]:
        """The fields of a `Session`."""
        visit = self.timetable.visit_of(next(_meaning(VISIT, [own]), None), self.origin, day)
        by_visit = self.row.visit_attributes
        of_visit = {}
        for name in by_visit if visit else ():  # a table may have come before the timetable
            if same_visit(name, self.timetable.names or [visit or ""]) == visit:
                of_visit |= by_visit[name]
        age = age_in_months(self.birth, day) if self.birth and day else _stated_age([own, of_visit])
        return {
            "attributes": self.privacy.open(own),
            "visit": visit,
            "visit_attributes": self.privacy.open(of_visit),
            "age_months": age,
        }

    def _date(self, meaning: str) -> date | None:
        stored = [self.row.attributes, *self.row.visit_attributes.values(), *self.of_sessions]
        return next(filter(None, map(stored_date, _meaning(meaning, stored))), None)


@lru_cache(4096)
def stored_date(text: str) -> date | None:
    """None unless it can be read in one way only."""
    with suppress(ValueError):
        moment = parse_moment(text)
        if isinstance(moment, date) and 1900 < moment.year < 2200:
            return moment.date() if isinstance(moment, datetime) else moment
    return None


def _meaning(meaning: str, stored: Iterable[Mapping[str, str]]) -> Iterator[str]:
    """The values that have it. Within one owner, Hubbub's own name for it comes first."""
    for attributes in stored:
        names = [name for name in attributes if meaning_of(name) == meaning]
        yield from (str(attributes[name]) for name in sorted(names, key=lambda name: name != meaning))


def _stated_age(stored: Iterable[Mapping[str, str]]) -> float | None:
    for text in _meaning(AGE_MONTHS, stored):
        with suppress(ValueError):
            if 0 <= float(text) < 1500:
                return float(text)
    return None
