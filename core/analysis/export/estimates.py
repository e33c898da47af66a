"""Compare's numbers for every measure, as a table."""

from collections.abc import Iterator

import polars as pl

from core.analysis.estimates.estimates import MOST_NUMBERED_GROUPS, Estimates, is_time, values_of
from core.analysis.estimates.sentences import NOT_ENOUGH
from core.analysis.export.tables import Pieces, Tables
from core.analysis.summaries.comparison import PERCENT, attribute_names, menu
from core.analysis.summaries.intervals import Interval
from core.analysis.summaries.selection import Selection
from core.data.attributes import AGE_MONTHS, VISIT, words_of
from core.data.measures import SHARE
from core.errors import HubbubError
from core.library.study import Study
from core.wording import some_of

ESTIMATES = "estimates"
_ENDS = ("", "_low", "_high")
_TEXTS = {
    "measure": "The column of daily that is estimated, or that the measure is made from.",
    "unit": "The measure's unit. A share is from 0 to 1.",
    "estimate": "A mean of families, a difference of two means, a change between visits, a slope per unit of "
    "'over', or icc: the reliability of one day.",
    "by": "The attribute that makes the groups.",
    "group": "Its value. Empty for all families.",
    "against": "The group whose mean, change or slope is taken off.",
    "over": "The visit, or the number that a slope runs along.",
    "since": "The visit at which a change begins.",
    "at": "The visit of a mean or a difference, or at which a change ends.",
    "correction": f"corrected, {NOT_ENOUGH} (of random labels), or not possible for this measure.",
    "conclusion": "What the correction does to a difference, change or slope: holds, not confirmed, does not "
    "hold, reverses, appears, or unclear either way.",
}
_FIGURES = {
    "model": "The estimate from the model's scores alone.",
    "model_low": "The lower end of its 95% interval. Empty where part of it rests on one family.",
    "model_high": "The upper end.",
    "corrected": "The estimate corrected for the model's errors with the random labels.",
    "corrected_low": "The lower end of its 95% interval.",
    "corrected_high": "The upper end.",
}
_COUNTS = {
    "families": "Families behind the estimate. For icc, those with several days.",
    "labels": "Random labels in the time that it rests on.",
    "days_needed": "For icc: days whose mean has a reliability of 0.8. Empty above 30.",
}
DEFINITIONS = _TEXTS | _FIGURES | _COUNTS
_SCHEMA = dict.fromkeys(_TEXTS, str) | dict.fromkeys(_FIGURES, float) | dict.fromkeys(_COUNTS, int)


def views(study: Study, selection: Selection, by: str | None, over: str | None) -> list[Estimates]:
    """All families together, and then as asked. A number with few values gives both groups and a slope."""
    by, over = (name and _attribute(selection, name) for name in (by, over))
    if over and not is_time(over):
        raise HubbubError(
            f"Estimates can run over {VISIT} or {AGE_MONTHS}. For a slope on '{over}', use --by."
        )
    if over and is_time(by):
        raise HubbubError(f"Estimates over {over} cannot also be grouped by {by}. Give only one of them.")
    first = next(iter(menu([]).values()))
    found = [Estimates.of(study, selection, first)]
    if by or over:
        found.append(asked := Estimates.of(study, selection, first, by, over))
        if by and not over and asked.as_line and len(values_of(selection, by)) <= MOST_NUMBERED_GROUPS:
            found.append(Estimates.of(study, selection, first, by, as_number=False))
    for view in found:
        view.refuse_too_many()
    return found


def estimates(tables: Tables) -> Pieces:
    measures = menu(tables.selection.sessions).values()
    each = views(tables.study, tables.selection, tables.by, tables.over)
    rows = [row for measure in measures for view in each for row in _rows(view.of_measure(measure))]
    table = pl.DataFrame(rows, _SCHEMA)
    # A slope per dollar of income is lost at a fixed number of decimals.
    yield tables.finished(table).with_columns(table.select(pl.col(list(_FIGURES)).round_sig_figs(7)))


def _attribute(selection: Selection, asked: str) -> str:
    """Also as a page or an export's column spells it."""
    names = attribute_names(selection.scored)
    spellings = {
        words_of(f"{owner} {name}"): name for owner in ("family", "visit", "session", "") for name in names
    }
    name = (
        asked
        if asked in names
        else spellings.get(words_of(asked), AGE_MONTHS if words_of(asked) == "age" else "")
    )
    if name not in names:
        known = (
            f"Choose from: {some_of(names, 20)}." if names else "Add some with `hubbub attributes import`."
        )
        raise HubbubError(f"No session in this export has the attribute '{asked}'. {known}")
    return name


def _rows(view: Estimates) -> Iterator[dict[str, object]]:
    comparison, measure = view.comparison, view.measure
    if comparison.families.is_empty():
        return
    about = {"measure": measure.name, "unit": SHARE if measure.unit == PERCENT else measure.unit or None}
    uncorrected = NOT_ENOUGH if view.can_be_corrected else "not possible"
    for one in view.findings.means + view.findings.contrasts:
        yield {
            **about,
            "estimate": one.kind,
            "by": comparison.attribute,
            "group": one.group if comparison.attribute else None,
            "against": one.against,
            "over": comparison.over,
            "since": one.since,
            "at": one.at,
            "correction": "corrected" if one.corrected else uncorrected,
            "conclusion": one.verdict and one.verdict.value,
            **_columns("model", one.model, measure.scale),
            **_columns("corrected", one.corrected, measure.scale),
            "families": one.families,
            "labels": one.labels,
        }
    if not (comparison.attribute or comparison.over) and (days := view.reliability):
        counts = {"families": days.families, "days_needed": days.days_needed}
        yield {**about, "estimate": "icc", **_columns("model", days.icc, 1), **counts}


def _columns(name: str, interval: Interval | None, scale: int) -> dict[str, float]:
    known = () if interval is None else interval if interval.has_ends else interval[:1]
    return {name + end: value / scale for end, value in zip(_ENDS, known, strict=False)}
