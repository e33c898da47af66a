"""Families side by side, grouped by an attribute or set against one, and over visits or age."""

import streamlit as st

from core.analysis.estimates.estimates import MOST_NUMBERED_GROUPS, Estimates, is_time, values_of
from core.analysis.estimates.plan import NEEDS, labelling_plan
from core.analysis.summaries.comparison import Comparison, as_numbers, menu
from core.data.attributes import VISIT
from core.wording import count_text
from dashboard.charts import comparison as curves
from dashboard.charts import estimates as charts
from dashboard.components.chart import show_chart
from dashboard.context import current_study
from dashboard.navigation import offer_pages
from dashboard.widgets import browsing
from dashboard.widgets.estimates import choose_grouping, show_conclusions, show_numbers
from dashboard.widgets.selection import choose
from dashboard.widgets.text import plain

study = current_study()
sessions = study.sessions.all()
measures = menu(sessions)
asked = measures.get(st.query_params.get("measure", ""), next(iter(measures.values())))
browsing.show_heading(study, "How do families differ?", [asked.name])
if not sessions:
    browsing.stop_empty(study, "No family has been recorded in this study yet.")
with browsing.controls():
    measure = measures[choose("Measure", "measure", {title: title for title in measures}, width=180)]
    by, over = choose_grouping(sessions, "By", "Family")
    scope = browsing.choose_scope(study)
    names = browsing.choose_families(study)
selection = browsing.select(study, [one for one in sessions if not names or one.family.name in names], scope)
browsing.stop_unless_counted(study, selection)

as_number = None
if by and by != VISIT and not over:
    numbers = as_numbers(values_of(selection, by))
    if 1 < len(numbers) <= MOST_NUMBERED_GROUPS:
        as_number = st.toggle("Treat it as a number", len(numbers) > 2, key="number", bind="query-params")
estimates = Estimates.of(study, selection, measure, by, over, as_number)
comparison = estimates.comparison
if comparison.families.is_empty():
    st.info(
        "None of the sessions that count has both this measure and this attribute.", icon=":material/info:"
    )
    st.stop()

show_conclusions(estimates)
if estimates.as_line:
    figure, key = charts.against(estimates), "A dot is a family at one value."
elif comparison.over:
    figure, key = charts.by_visit(estimates), "A thin line is a family, and a square a mean with its band."
elif by:
    figure, key = charts.by_group(estimates), "A dot is a family, and a square their mean."
else:
    figure, key = charts.side_by_side(estimates), "A large dot is a family, and grey shows its single days."
show_chart(figure, key="families", alt=f"{measure.title} for each family")
show_numbers(estimates)
if estimates.lacks_labels:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{labelling_plan(study, measure.name)} {NEEDS}")
        offer_pages(study, review="Label clips")
if estimates.reliability:
    st.markdown(estimates.reliability.sentence)

grouped = Comparison(selection, measure, VISIT) if by == VISIT else comparison
views = [("By hour of day", grouped.by_hour, curves.by_hour)]
if not is_time(comparison.over):
    views.append(("Over time", grouped.over_time, curves.over_time))
for column, (title, table, draw) in zip(
    st.columns(2, gap="large"), [view for view in views if len(view[1])], strict=False
):
    with column:
        st.subheader(title, anchor=False)
        show_chart(draw(grouped, table), key=title, alt=f"{measure.title} {title.lower()}")

if measure.by_day:
    key += " A family's figure is the mean of its days."
lacking = comparison.without_attribute
st.caption(
    f"{key} Single families and the charts under their own headings are the model's figures, uncorrected. "
    "Families are the unit of every 95% interval, and none is widened for making several comparisons. "
    f"This page counts {plain(selection.scope)}."
    + (f" It leaves out {count_text(lacking, 'session')} without the attribute." if lacking else "")
)
browsing.show_left_out(selection)
tables = ["estimates", "daily", "families", "sessions"]
browsing.offer_download(study, scope, tables, family=names, by=by or [], over=over or [])
