"""Compare's estimates: the main ones in sentences, and all of them in a table."""

from collections.abc import Sequence

import polars as pl
import streamlit as st

from core.analysis.estimates.estimates import Estimates, is_time
from core.analysis.estimates.findings import FEWEST_FOR_A_SLOPE, Finding
from core.analysis.estimates.sentences import NOT_ENOUGH, amount, crying_remark, statement, subject
from core.analysis.summaries.comparison import attribute_names
from core.data.attributes import attribute_title
from core.data.records import Session
from dashboard.widgets.selection import choose
from dashboard.widgets.text import plain

MOST_SENTENCES = 3


def choose_grouping(sessions: Sequence[Session], title: str, no_groups: str) -> tuple[str | None, str | None]:
    """An attribute, and the visit or age to follow its groups over."""
    titles = {name: attribute_title(name) for name in attribute_names(sessions)}
    by = choose(title, "by", {"": no_groups} | titles, width=120)
    times = {name: text for name, text in titles.items() if is_time(name) and not is_time(by)}
    over = choose("Over", "over", {"": "All days"} | times, width=130) if times else ""
    return by or None, over or None


def show_conclusions(estimates: Estimates) -> None:
    findings = estimates.findings
    leading = findings.leading or findings.means[-1:] * (len(findings.groups) == 1)
    if not leading and estimates.as_line:
        st.markdown(f"A line needs at least {FEWEST_FOR_A_SLOPE} families, and must not rest on one of them.")
    if len(leading) > MOST_SENTENCES:
        st.markdown(
            f"The table has {len(leading)} comparisons, of which this stands out most. By chance alone, "
            "one in twenty looks clear."
        )
        leading = [max(leading, key=lambda one: (one.model.is_clear, abs(one.model.value)))]
    for finding in leading:
        figures, conclusion = statement(estimates, finding)
        st.markdown(plain(figures) + (f" **{plain(conclusion)}**" if conclusion else ""))
        if remark := crying_remark(estimates, finding):
            st.warning(plain(remark), icon=":material/child_care:")


def show_numbers(estimates: Estimates) -> None:
    def row(one: Finding) -> dict[str, object]:
        cells = {
            "Estimate": subject(estimates, one),
            "Model (95% interval)": amount(estimates, one, one.model),
        }
        if not estimates.can_be_corrected:
            return {**cells, "Families": one.families}
        return {
            **cells,
            "Corrected": amount(estimates, one, one.corrected) if one.corrected else NOT_ENOUGH,
            "After correction": one.verdict.value if one.verdict else "",
            "Families": one.families,
            "Labels": one.labels,
        }

    if len(found := estimates.findings.means + estimates.findings.contrasts) > 1:
        table = pl.DataFrame(list(map(row, found)))
        st.dataframe(table, hide_index=True, height="content" if len(table) <= 16 else 400)
