"""The columns that may leave in a shared export. One that is not declared here, or by its table, stays."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from core.analysis.export.tables import Tables
from core.analysis.summaries.dictionary import ACCOUNTS, BREAKDOWNS, FIGURES, SCORES
from core.analysis.summaries.selection import REJECTED
from core.data.sharing import Disclosure
from core.wording import count_text, listed

DEFINITIONS = {
    "family": "A pseudonym, the same in every shared export of the study.",
    "session": "A pseudonym for the session. A day with several lists them all.",
    "day": "Days since the family's first recording, on its own clock. Empty when the start is unknown.",
    "time_of_day": "When the row begins on the family's clock. Empty when the start is unknown.",
    "longest_calm_time_of_day": "When the longest calm run of all began, on the family's clock.",
    "flagged": "Hubbub noticed a fault in the session, such as no signal or too low a volume.",
    "coder": "Who gave the label, numbered in the order of their first labels.",
}
CAUTION = (
    "The tables have pseudonyms, ages and times of day, and no dates, file names or notes. They are not "
    "anonymous: a day's pattern is still a family's routine, and someone who knows a family may "
    "recognise it by that, or by its attributes."
)

_EPOCH = date(1970, 1, 1)
# Text in Hubbub's own words, or that the shared study has masked or checked.
_WORDS = {
    *("family", "session", "visit", "models", "start_source", "decision", "daytime", "left_out_because"),
    *("candidate_reason", "tag", "heard", "time_of_day", "longest_calm_time_of_day"),
}
_NUMBERS = {
    *("age_months", "day", "hour", "onset_s", "offset_s", "elapsed_s", "duration_s", "excluded", "no_signal"),
    *("withdrawn", "sleep", "overlap", "scored", "flagged", "simulated"),
    *SCORES,
    *ACCOUNTS,
    *FIGURES,
    *BREAKDOWNS,
}


@dataclass(frozen=True)
class SharedColumns:
    tables: Tables  # of a study from `Study.shared`

    def of(self, piece: pl.DataFrame, own: Collection[str] = ()) -> pl.DataFrame:
        """`own` are the table's further columns that may leave. No date or instant ever does."""
        stand_ins = self._stand_ins(piece)
        piece = piece.select(one for name in piece.columns for one in stand_ins.get(name, [pl.col(name)]))
        anything = {*_WORDS, *own, *self.tables.attributes.definitions}
        return piece.select(
            name
            for name, dtype in piece.schema.items()
            if (name in anything and not dtype.is_temporal())
            or (name in self._numbers and (dtype.is_numeric() or dtype == pl.Boolean))
        )

    def _stand_ins(self, piece: pl.DataFrame) -> dict[str, list[pl.Expr]]:
        first = pl.col("family").replace_strict(self._first_dates, default=None, return_dtype=pl.Int64)

        def day(dates: pl.Expr) -> pl.Expr:
            return (dates.cast(pl.Int64) - first).alias("day")

        local, why = pl.col("local_time"), pl.col("left_out_because")
        days = [] if "date" in piece.columns else [day(local.str.slice(0, 10).str.to_date("%Y-%m-%d"))]
        coders = pl.struct(pl.min("labelled_at").over("coder"), "coder").rank("dense")
        return {
            "date": [day(pl.col("date"))],
            "local_time": [*days, local.str.slice(11, 12).alias("time_of_day")],
            "longest_calm_start": [
                pl.col("longest_calm_start").str.slice(11, 8).alias("longest_calm_time_of_day")
            ],
            "flags": [pl.col("flags").is_not_null().alias("flagged")],
            "left_out_because": [why.str.replace(f"(?s)^{REJECTED}.*", REJECTED)],
            "coder": [pl.format("coder {}", coders).alias("coder")],
        }

    @cached_property
    def _first_dates(self) -> dict[str, int]:
        """In days since 1970, from all of a family's sessions, whichever are exported."""
        latest_first = reversed(self.tables.study.sessions.all())
        return {
            one.family.name: (one.local_start.date() - _EPOCH).days for one in latest_first if one.local_start
        }

    @cached_property
    def _numbers(self) -> set[str]:
        return _NUMBERS | self.tables.track_definitions.keys()


def disclosure_in_words(disclosure: Disclosure) -> list[str]:
    """For whoever shares, and never for the export."""
    families = count_text(disclosure.families, "family", "families")
    whose = f"No attribute holds consent to share, so no family is held back ({families})."
    if disclosure.consent:
        asked = listed([f"'{name}'" for name in disclosure.consent])
        whose = f"With a yes under {asked}: {families}. Held back: {disclosure.withheld:,}."
    return [whose, *(f"'{name}' is left out, because {why}." for name, why in disclosure.dropped.items())]
