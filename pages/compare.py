"""Families side by side, by hour and over time, grouped by or set against an attribute."""

import streamlit as st

from core.analysis.summaries.comparison import MOST_LINES, Comparison, attribute_names, menu
from core.analysis.summaries.intervals import FEWEST_FOR_A_SLOPE
from core.wording import count_text
from dashboard.charts import comparison as charts
from dashboard.components.chart import show_chart
from dashboard.context import current_study
from dashboard.widgets import browsing
from dashboard.widgets.selection import choose
from dashboard.widgets.text import plain

study = current_study()
browsing.show_heading(study, "How do families differ?")
sessions = study.sessions.all()
if not sessions:
    browsing.stop_empty(study, "No family has been recorded in this study yet.")
with browsing.controls():
    measures = menu(sessions)
    measure = measures[choose("Measure", "measure", {title: title for title in measures}, width=170)]
    attributes = {
        name: f"Attribute: {name}" if name == "Family" else name for name in attribute_names(sessions)
    }
    attribute = choose("By", "by", {"": "Family"} | attributes, width=150) or None
    scope = browsing.choose_scope(study)
    names = browsing.choose_families(study)
selection = browsing.select(study, [one for one in sessions if not names or one.family.name in names], scope)
browsing.stop_unless_counted(study, selection)
comparison = Comparison(selection, measure, attribute)
if comparison.families.is_empty():
    st.info(
        "None of the sessions that count has both this measure and this attribute.", icon=":material/info:"
    )
    st.stop()

families = count_text(comparison.families["family"].n_unique(), "family", "families")
as_trend = bool(comparison.numbers) and (
    len(comparison.numbers) > 2 * MOST_LINES
    or st.toggle("Treat it as a number", len(comparison.numbers) > 2, key="number", bind="query-params")
)
if attribute is None:
    mean = comparison.groups.row(0, named=True)
    bounds = " to ".join(measure.text(mean[end]) for end in ("low", "high") if mean[end] is not None)
    st.markdown(
        f"{measure.title}, as a mean of {families}: **{measure.text(mean['mean'])}**"
        + (f" (95% interval {bounds})." if bounds else ".")
    )
    figure, key = charts.side_by_side(comparison), "A large dot is a family, and grey shows its single days."
elif as_trend:
    if line := comparison.line:
        slope, low, high = (f"{float(f'{one:.2g}'):+g}" for one in (line.slope, line.low, line.high))
        st.markdown(
            f"{measure.title} ({measure.unit}) differs by **{slope}** for each unit of "
            f"{plain(attribute)} (95% interval {low} to {high}; {families})."
        )
    else:
        st.markdown(f"A line needs at least {FEWEST_FOR_A_SLOPE} families, and must not rest on one of them.")
    figure, key = charts.against(comparison), "A dot is a family at one value of the attribute."
else:
    st.markdown(f"{measure.title} by {plain(attribute)}, in {families}.")
    figure, key = (
        charts.by_group(comparison),
        "A dot is a family, and a diamond their mean with its 95% interval.",
    )
show_chart(figure, key="families", alt=f"{measure.title} for each family")

views = [
    ("By hour of day", comparison.by_hour, charts.by_hour),
    ("Over time", comparison.over_time, charts.over_time),
]
for column, (title, table, draw) in zip(
    st.columns(2, gap="large"), [view for view in views if len(view[1])], strict=False
):
    with column:
        st.subheader(title, anchor=False)
        show_chart(draw(comparison, table), key=title, alt=f"{measure.title} {title.lower()}")

if measure.by_day:
    key += " A family's figure is the mean of its days."
lacking = comparison.without_attribute
st.caption(
    f"{key} In every mean, line and 95% band each family counts once, however much it recorded. "
    f"This page counts {plain(selection.scope)}."
    + (f" It leaves out {count_text(lacking, 'session')} without the attribute." if lacking else "")
)
browsing.show_left_out(selection)
browsing.offer_download(study, scope, ["daily", "families", "sessions"], family=names)
