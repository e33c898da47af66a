"""Attributes are stored whole. Records get those that are not private, and what follows from the rest."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Any

import sqlalchemy as sa

from core.data.attributes import (
    AGE_MONTHS,
    BIRTH_DATE,
    ENROLLED,
    LEFT_STUDY,
    MISSED,
    VISIT,
    Privacy,
    attribute_title,
    meaning_of,
    says_yes,
)
from core.data.visits import Basis, Course, Timetable, Unit, Visit, age_in_months, same_visit
from core.errors import HubbubError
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
    def course(self) -> Course:
        by_visit = self.row.visit_attributes.items()
        given_up = (
            self.timetable.named(name)
            for name, own in by_visit
            if any(map(says_yes, _meaning(MISSED, [own])))
        )
        left = next(_meaning(LEFT_STUDY, self._of_family), "")
        return Course(
            self._origin({}),
            self._date(BIRTH_DATE, {}),
            self._date(ENROLLED, {}),
            says_yes(left),
            stored_date(left),
            frozenset(filter(None, given_up)),
        )

    def for_session(self, own: dict[str, str], day: date | None) -> dict[str, Any]:
        """The fields of a `Session`."""
        visit = self.timetable.visit_of(next(_meaning(VISIT, [own]), None), self._origin(own), day)
        of_visit, birth = self._of_visit(visit) if visit else {}, self._date(BIRTH_DATE, own)
        return {
            "attributes": self.privacy.open(own),
            "visit": visit,
            "visit_attributes": self.privacy.open(of_visit),
            "age_months": age_in_months(birth, day) if birth and day else _stated_age([own, of_visit]),
        }

    def holds_with(self, of_family: dict[str, str], of_session: dict[str, str]) -> bool:
        """Whether it is still true, given the family's attributes now and those of a later session."""
        return of_family == self.row.attributes and all(
            day or not _first_date(meaning, [of_session]) for meaning, day in self._listed_dates.items()
        )

    @cached_property
    def _of_family(self) -> list[dict[str, str]]:
        return [self.row.attributes, *self.row.visit_attributes.values()]

    @cached_property
    def _family_dates(self) -> dict[str, date | None]:
        return {meaning: _first_date(meaning, self._of_family) for meaning in (BIRTH_DATE, ENROLLED)}

    @cached_property
    def _listed_dates(self) -> dict[str, date | None]:
        return {meaning: _first_date(meaning, self.of_sessions) for meaning in (BIRTH_DATE, ENROLLED)}

    def _date(self, meaning: str, own: dict[str, str]) -> date | None:
        """A list of recordings may give it with a session, and siblings then each have their own."""
        return self._family_dates[meaning] or _first_date(meaning, [own]) or self._listed_dates[meaning]

    def _origin(self, own: dict[str, str]) -> date | None:
        return self._date(BIRTH_DATE if self.timetable.basis is Basis.AGE else ENROLLED, own)

    def _of_visit(self, visit: str) -> dict[str, str]:
        """A table may have come before the timetable, with another spelling. The study's own wins."""
        by_visit, found = self.row.visit_attributes, {}
        for name in by_visit.keys() - set(self.timetable.names):
            if same_visit(name, self.timetable.names or [visit]) == visit:
                found[name] = by_visit[name]
        return dict(ChainMap(by_visit.get(visit, {}), *(found[name] for name in sorted(found))))


def stored_attributes(connection: sa.Connection, table: sa.Table, row_id: int) -> dict[str, str]:
    """Of a family or a session, private ones too."""
    return connection.execute(sa.select(table.c.attributes).where(table.c.id == row_id)).scalar_one()


def checked_attributes(typed: Mapping[str, str]) -> dict[str, str]:
    """The dates that Hubbub reads get its own names, and are written year first."""
    checked = {}
    for name, text in typed.items():
        meaning = meaning_of(name)
        if text and meaning in (BIRTH_DATE, ENROLLED, LEFT_STUDY):
            day = stored_date(text)
            if day is None and (meaning == BIRTH_DATE or re.search(r"\d\D+\d", text)):
                raise HubbubError(
                    f"{attribute_title(name)} '{text[:80]}' is no clear date. Write it like 2026-03-07."
                )
            name, text = meaning, str(day or text)
        checked[name] = text
    return checked


def _first_date(meaning: str, stored: Iterable[Mapping[str, str]]) -> date | None:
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
