"""A track or a sound in the minutes around the onsets of high chaos, crying or TV."""

import streamlit as st

from core.analysis.tracks.response import Response
from core.library.derived.onsets import EVENTS, FREE_S, course_measures
from dashboard.charts import response as charts
from dashboard.components.chart import show_chart
from dashboard.context import current_study
from dashboard.widgets import browsing
from dashboard.widgets.selection import choose
from dashboard.widgets.text import plain

study = current_study()
heading, sessions = st.container(), study.sessions.all()
with browsing.controls():
    event = choose("Around onsets of", "event", EVENTS, width=200)
    titles = {one.name: one.title for one in course_measures(sessions)}
    usual = next((name for name in titles if name.startswith("track_")), None)
    usual = usual or (
        "lena_adult_words_per_hour" if "lena_turns_per_hour" in titles else "adult_speech_share"
    )
    measure = choose("Follow", "follow", titles, usual, width=280)
    names = browsing.choose_families(study)
with heading:
    browsing.show_heading(study, "What changes when chaos begins?", [event])
if not sessions:
    browsing.stop_empty(study, "No family has been recorded in this study yet.")

chosen = [one for one in sessions if not names or one.family.name in names]
if measure not in {one.name for one in course_measures(chosen)}:
    st.info("None of these families has that track.")
    st.stop()
with browsing.reading_scores() as progress:
    response = Response.of(study, measure, event, chosen, progress)
st.markdown(plain(" ".join(response.sentences)))
if response.windows:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader(plain(titles[measure]), anchor=False)
        show_chart(charts.beside_controls(response), key="course", alt="At onsets and at control moments")
    with right:
        st.subheader("Onsets minus control moments", anchor=False)
        show_chart(charts.difference(response), key="difference", alt="The difference, with its interval")
    rows = [
        {
            "When": name,
            "At onsets": response.number(row["at_onsets"]),
            "At controls": response.number(row["at_controls"]),
            "Difference": response.number(row["difference"], "+"),
            "95% interval": " to ".join(
                response.number(end, "+") for end in (row["low"], row["high"]) if end is not None
            ),
            "Families": row["families"],
        }
        for name, row in response.windows.items()
    ]
    st.dataframe(rows, hide_index=True)
st.caption(
    f"An onset follows {FREE_S} s without the event. Its control moments are from the same session and clock "
    f"hour, with {FREE_S} s free of it on both sides. Each family counts once. The band holds for each "
    "moment alone, so somewhere it may leave zero by chance. Hubbub's sounds come from the same audio as the "
    "onsets, and a loud event can mask them. What follows an onset need not be caused by it."
)
