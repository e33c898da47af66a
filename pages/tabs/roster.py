"""Enrol families before any recording, and add questionnaires whenever they come."""

import streamlit as st

from dashboard.context import current_study
from dashboard.roster.importing import FORM, offer_merge
from dashboard.roster.known import show_attributes
from dashboard.widgets.feedback import form_key, showing_problems

study = current_study()
st.title("Who is in the study, and what do you know of them?", anchor=False)
if study.settings.simulated:
    st.info("This study is simulated. Enrol real families in another study.")
st.caption(
    "One row for each family, or for each family and visit. Only **family** is needed; Hubbub also reads "
    "**visit**, **birth date**, **enrolled**, **left study** and **timezone**, and keeps any other column. "
    "A REDCap export works as it is, as often as you send it."
)
upload = st.file_uploader(
    "Roster or questionnaire", ["csv", "tsv", "txt", "xlsx"], max_upload_size=20, key=form_key(FORM)
)
if upload:
    with showing_problems():
        offer_merge(study, upload)
else:
    show_attributes(study)
