"""The line under each page's results that names the models and says how far they have been checked."""

import streamlit as st

from core.analysis.provenance import provenance_line
from core.library.study import Study
from dashboard.widgets.text import plain


def show_provenance(study: Study) -> None:
    st.caption(plain(provenance_line(study)))
