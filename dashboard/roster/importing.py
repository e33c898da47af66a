"""The form that merges a roster or a questionnaire, after showing what would change."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from core.data.attributes import attribute_title
from core.formats.spellings import DateOrder
from core.formats.tables import DateOrderError
from core.library.roster.merging import Merge, MergeOptions
from core.library.roster.reading import Roster, read_roster
from core.library.study import Study
from core.wording import count_text, some_of
from dashboard.adding.fields import ask_timezone
from dashboard.widgets.feedback import done
from dashboard.widgets.text import plain

FORM = "roster"
MOST_QUESTIONS = 12
_ORDERS: dict[DateOrder, str] = {
    "day-first": "Day first: 07/03 is 7 March",
    "month-first": "Month first: 07/03 is July 3",
}


def offer_merge(study: Study, upload: UploadedFile) -> None:
    key = upload.file_id
    if (roster := _read(upload)) is None:
        return
    options = _ask_about_rows(study, roster, key)
    merge = study.attributes.preview(roster, options)
    options = replace(options, visit_names=_ask_about_visits(study, merge, key))
    options = _ask_about_new_families(study, merge, options, key)
    merge = study.attributes.preview(roster, options)
    for note in merge.notes:
        st.info(plain(note))
    if merge.is_empty:
        st.success("The study has all of this already, so nothing would change.")
        return
    st.subheader("What would change", anchor=False)
    st.markdown(f"**{merge.summary}.** Empty cells erase nothing.")
    _show_changes(merge)
    if st.button("Import", type="primary", disabled=bool(merge.without_timezone)):
        done(f"Imported {roster.name}: {study.attributes.merge(roster, options)}.", empties=FORM)


def _read(upload: UploadedFile) -> Roster | None:
    """None until the order of its dates is settled."""
    path, content = Path(upload.name), upload.getvalue()
    try:
        return read_roster(path, content=content)
    except DateOrderError as error:
        st.warning(plain(str(error).split(" Write dates")[0]))
    order = st.radio(
        "How are its dates written?", _ORDERS, None, _ORDERS.__getitem__, key=f"order_{upload.file_id}"
    )
    return read_roster(path, content=content, date_order=order) if order else None


def _ask_about_rows(study: Study, roster: Roster, key: str) -> MergeOptions:
    visit, of_family = None, []
    names_visits = any(entry.visit for entry in roster.entries)
    with st.container(horizontal=True):
        columns = st.multiselect(
            "Columns", roster.columns, placeholder="All", key=f"columns_{key}", width=320
        )
        if names_visits:
            of_family = st.multiselect(
                "Also true of the family at every visit",
                columns or roster.columns,
                placeholder="Such as income, asked once",
                key=f"lasting_{key}",
                width=320,
            )
        elif visits := study.settings.timetable.names:
            visit = st.selectbox(
                "The answers are about",
                visits,
                None,
                placeholder="The family, at every visit",
                key=f"visit_{key}",
                width=320,
            )
    return MergeOptions(visit=visit or "", columns=tuple(columns), of_family=tuple(of_family))


def _ask_about_visits(study: Study, merge: Merge, key: str) -> dict[str, str]:
    names, row = study.settings.timetable.names, st.container(horizontal=True)
    answers = {
        theirs: row.selectbox(
            f"“{plain(theirs)}” is", names, None, placeholder="No visit", key=f"{theirs}_{key}", width=200
        )
        for theirs in merge.unknown_visits[:MOST_QUESTIONS]
    }
    return {theirs: ours for theirs, ours in answers.items() if ours}


def _ask_about_new_families(study: Study, merge: Merge, options: MergeOptions, key: str) -> MergeOptions:
    if not merge.new_families:
        return options
    new = count_text(len(merge.new_families), "new family", "new families")
    if not st.checkbox(
        f"Enrol {new}: {plain(some_of(list(merge.new_families), 8))}", True, key=f"enrols_{key}"
    ):
        return replace(options, enrols=False)
    if not merge.without_timezone:
        return options
    timezone = ask_timezone(study, "Where they live", key)
    return replace(options, timezone=timezone or "")


def _show_changes(merge: Merge) -> None:
    columns, values = st.columns((2, 3))
    columns.dataframe(
        [
            {
                "Attribute": attribute_title(one.name),
                "Of": "Family" if one.of_family else "Visit",
                "Private": one.private,
            }
            for one in merge.columns
        ],
        hide_index=True,
        column_config={
            "Private": st.column_config.CheckboxColumn(help="Kept off pages, reports and exports.")
        },
    )
    changes = sorted(merge.changes, key=lambda one: (one.old is None, one.family))  # corrections on top
    table = pl.DataFrame(
        [(one.family, one.visit, attribute_title(one.name), one.old, one.new) for one in changes],
        dict.fromkeys(("Family", "Visit", "Attribute", "Was", "Becomes"), pl.String),
        orient="row",
    )
    idle = [name for name in ("Visit", "Was") if not any(table[name])]
    values.dataframe(table.drop(idle), hide_index=True, placeholder="")
