from pathlib import Path

import streamlit as st

from core.formats.annotations.reading import read_annotations
from dashboard.accuracy.importing import offer_import, show_imports
from dashboard.context import current_study
from dashboard.navigation import offer_pages
from dashboard.widgets.feedback import showing_problems

study = current_study()
st.title("Have you labelled recordings elsewhere?", anchor=False)
if not study.sessions.all():
    st.info("Labels belong to recordings, so add those first.")
    offer_pages(study, add_recordings="Add recordings")
    st.stop()

upload = st.file_uploader(
    "Labels from Praat, ELAN, Audacity, Raven or Datavyu, or a table with the columns audio, onset\\_s, "
    "offset\\_s and label",
    key=f"labels_file_{st.session_state.get('imports_done', 0)}",
)
if upload:
    with showing_problems():
        if st.session_state.get("labels_read", (None,))[0] != upload.file_id:
            st.session_state["labels_read"] = (
                upload.file_id,
                read_annotations(Path(upload.name), upload.getvalue()),
            )
        offer_import(study, st.session_state["labels_read"][1], upload.file_id)
show_imports(study)
