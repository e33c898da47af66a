"""Families' and sessions' attributes as columns that R and SPSS accept."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from core.analysis.summaries.dictionary import DICTIONARY
from core.data.attributes import AGE_MONTHS, VISIT, coarse_age
from core.data.records import Session
from core.safe_names import free_name

LONGEST_NAME = 60  # SPSS takes 64
# Not 007, and not an id too long for a float: those would change if read as numbers.
_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d{1,9})?$"


@dataclass(frozen=True)
class Attributes:
    sessions: Sequence[Session]

    @cached_property
    def of_families(self) -> dict[str, str]:
        """Each attribute's name, by its column."""
        return _columns("family", (name for session in self.sessions for name in session.family.attributes))

    @cached_property
    def of_sessions(self) -> dict[str, str]:
        return _columns("session", (name for session in self.sessions for name in session.attributes))

    @cached_property
    def of_visits(self) -> dict[str, str]:
        return _columns("visit", (name for session in self.sessions for name in session.visit_attributes))

    @property
    def definitions(self) -> dict[str, str]:
        joined = "Sessions of one day that differ are joined by ';'."
        return (
            {column: f"The family's attribute '{name}'." for column, name in self.of_families.items()}
            | {column: f"The visit's attribute '{name}'. {joined}" for column, name in self.of_visits.items()}
            | {
                column: f"The session's attribute '{name}'. {joined}"
                for column, name in self.of_sessions.items()
            }
        )

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row per session: `session_id`, its age as a number, and its visit and every attribute as text."""
        owners = (
            (self.of_families, [session.family.attributes for session in self.sessions]),
            (self.of_visits, [session.visit_attributes for session in self.sessions]),
            (self.of_sessions, [session.attributes for session in self.sessions]),
        )
        columns = {VISIT: [session.visit for session in self.sessions]} | {
            column: [own.get(name) and coarse_age(name, own[name]) for own in values]
            for names, values in owners
            for column, name in names.items()
        }
        ages = pl.Series(
            AGE_MONTHS, [one.age_months and round(one.age_months, 1) for one in self.sessions], pl.Float64
        )
        ids = pl.Series("session_id", [session.id for session in self.sessions], pl.Int64)
        return pl.DataFrame(
            [ids, ages, *(pl.Series(name, values, pl.String) for name, values in columns.items())]
        )

    def typed(self, table: pl.DataFrame) -> pl.DataFrame:
        """Attributes that are all plain numbers become numbers."""
        for column in self.definitions.keys() & table.columns:
            texts = table[column].drop_nulls()
            numbers = texts.cast(pl.Float64, strict=False)
            if len(texts) and texts.str.contains(_NUMBER).all() and numbers.n_unique() == texts.n_unique():
                whole = not texts.str.contains(".", literal=True).any()
                table = table.with_columns(pl.col(column).cast(pl.Int64 if whole else pl.Float64))
        return table


def _columns(owner: str, names: Iterable[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for name in sorted(set(names)):
        stem = re.sub(r"[\W_]+", "_", f"{owner} {name.lower()}")[:LONGEST_NAME].rstrip("_")
        columns[free_name(stem, lambda column: column in columns or column in DICTIONARY, "_")] = name
    return columns
