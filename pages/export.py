"""Tables and annotation files to download."""

import streamlit as st

from core.analysis.export.annotations import ANNOTATIONS
from core.analysis.export.contents import SHAREABLE, TABLES
from core.analysis.export.estimates import ESTIMATES
from core.analysis.export.folder import USUAL_TABLES
from core.analysis.export.methods import methods_paragraph
from core.wording import count_text, minutes_text
from dashboard.context import current_study
from dashboard.navigation import link
from dashboard.widgets import browsing, exporting
from dashboard.widgets.browsing import scope_parameters
from dashboard.widgets.estimates import choose_grouping

FORMATS = {"CSV": "csv", "Excel": "xlsx", "Parquet": "parquet"}
LONG_EXPORT_S = 500 * 3600  # of audio

study = now = current_study()
browsing.show_heading(study, "What would you like to take with you?")
with browsing.controls():
    if freeze := exporting.choose_freeze(now):
        study = now.frozen(freeze)
    file_format = st.segmented_control(
        "Format", list(FORMATS), default="CSV", required=True, key="format", bind="query-params"
    )
    scope = browsing.choose_scope(study)
    names = browsing.choose_families(study)
    is_shared = st.toggle("For a collaborator", key="share", bind="query-params")
if freeze:
    exporting.show_freeze(now, freeze)
exported, terms = exporting.choose_sharing(study, now) if is_shared else (study, {})
ids = {one.id for one in exported.sessions.all()}
sessions = [one for one in study.sessions.all() if one.id in ids and (not names or one.family.name in names)]
selection = browsing.select(study, sessions, scope)
if is_shared and not sessions:
    st.info("These families have no sessions, or no consent to share them.", icon=":material/info:")
    st.stop()
if selection.hours.is_empty():
    browsing.stop_empty(study, "Nothing is scored yet, so there is nothing to export.")
(browsing.warn_of_damage if freeze else browsing.warn_of_unscored)(selection)

left, right = st.columns([3, 2], gap="large")
with left.container(gap="xxsmall"):
    st.subheader("Tables", anchor=False)
    what = [
        name
        for name, table in TABLES.items()
        if (not is_shared or name in SHAREABLE)
        and st.checkbox(
            f"**{name}** :gray[{table.meaning}]", name in USUAL_TABLES, key=name, bind="query-params"
        )
    ]
with right.container(gap="xxsmall"):
    st.subheader("Annotation files", anchor=False)
    if is_shared:
        st.caption("They go with the audio files and bear their names, so they are not shared.")
    else:
        what += [
            name for name, title in ANNOTATIONS.items() if st.checkbox(title, key=name, bind="query-params")
        ]
if ESTIMATES in what:
    with browsing.controls():
        by, over = choose_grouping(exported.sessions.all(), "Estimates by", "All families")
    terms = {**terms, "by": by or [], "over": over or []}

recorded_s = float(selection.hours["recorded_s"].cast(float).sum())
with st.container(horizontal=True, vertical_alignment="center"):
    query = {"what": what, "format": FORMATS[file_format], "family": names, **scope_parameters(study, scope)}
    address = link("api/export.zip", study, **query, **terms, freeze=freeze or [])
    st.link_button("Download", address, type="primary", icon=":material/download:", disabled=not what)
    is_slow = recorded_s > LONG_EXPORT_S and any(name in ANNOTATIONS or TABLES[name].is_long for name in what)
    st.caption(
        f"A zip of {count_text(selection.hours['session_id'].n_unique(), 'session')} "
        f"({minutes_text(recorded_s / 60)}), with a data dictionary and the methods. It holds no audio. "
        "Downloads are logged." + (" With this much audio it will take minutes." if is_slow else "")
    )
browsing.show_left_out(selection)
with st.expander("Methods, for a paper"):
    st.code(
        methods_paragraph(study, selection.scope, with_estimates=ESTIMATES in what),
        language=None,
        wrap_lines=True,
    )
if not freeze:
    exporting.offer_to_freeze(now)
