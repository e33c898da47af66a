"""Add LENA's counts, voice types and sensors' signals to sessions that are already there."""

import streamlit as st

from dashboard.context import current_study
from dashboard.navigation import offer_pages
from dashboard.tracks.importing import FORM, offer_import, show_tracks
from dashboard.widgets.feedback import form_key, showing_problems

study = current_study()
st.title("What else was measured on those days?", anchor=False)
if not study.sessions.all():
    st.info("Tracks belong to recordings, so add those first.")
    offer_pages(study, add_recordings="Add recordings")
    st.stop()

st.caption(
    "LENA's **.its** files, a voice type classifier's **RTTM** files, or a table with a **time** column "
    "beside heart rate, motion or sleep state. Times may be clock times, Unix times or seconds from the "
    "start. Hubbub keeps no name, birth date or sex from an .its file. For a table over 100 MB or a "
    "ChildProject data set, use `hubbub tracks import`."
)
uploads = st.file_uploader(
    "Tracks", ["its", "rttm", "csv", "tsv", "txt", "xlsx"], accept_multiple_files=True, key=form_key(FORM)
)
with showing_problems():
    if uploads:
        offer_import(study, uploads)
show_tracks(study)
