"""What the accuracy pages share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, cast

import polars as pl
import streamlit as st

from core.data.tasks import TASKS
from core.data.vocabulary import LabelTask
from dashboard.components import mount as components
from dashboard.widgets.selection import in_address


def choose_task() -> LabelTask:
    names = {kind.labels_title: task for task, kind in TASKS.items() if kind.labels}
    name = in_address(st.segmented_control, "Task", "task", list(names), next(iter(names)), required=True)
    return cast(LabelTask, names[name])


def mount_styled(name: str, data: dict[str, Any], key: str) -> None:
    st.html(Path(components.__file__).with_name("accuracy.css"))
    components.mount(name, data, key)


def show_table(table: pl.DataFrame, headings: Mapping[str, str], **formats: str) -> None:
    """The columns that have a heading, with fractions to two places unless `formats` says otherwise."""
    config = {
        name: st.column_config.NumberColumn(
            heading, format=formats.get(name, "%.2f" if table[name].dtype.is_float() else "%,d")
        )
        if table[name].dtype.is_numeric()
        else heading
        for name, heading in headings.items()
    }
    height: int | Literal["content"] = "content" if len(table) <= 14 else 520
    st.dataframe(
        table.select(list(headings)), column_config=config, hide_index=True, height=height, placeholder="–"
    )
