"""Khante et al.'s Figure 5 for any session: where volume and chaos part ways."""

import streamlit as st

from core.analysis.summaries.measures import LEVEL_SHARES
from core.analysis.summaries.moments import VolumeAndChaos
from core.data.records import Session
from core.data.vocabulary import LEVEL_NAMES
from core.wording import dbfs_text
from dashboard.charts.volume import volume_by_level
from dashboard.components.chart import show_chart
from dashboard.components.explorer import Cells, moment_list, show_explorer
from dashboard.context import current_study
from dashboard.navigation import offer_pages
from dashboard.widgets import browsing
from dashboard.widgets.feedback import showing_problems

CELLS: Cells = {
    "Chaos": lambda row: LEVEL_NAMES[row["chaos_level"]],
    "Volume": lambda row: dbfs_text(row["level_dbfs"]),
}


@st.fragment
@showing_problems()
def explore(session: Session, found: VolumeAndChaos) -> None:
    study = current_study()
    lists = [
        moment_list(
            session, title, f"{rule}." if len(moments) else "None in this session.", moments, CELLS, sign
        )
        for sign, title, rule, moments in (
            ("▲", "Loud but calm", "The loudest moments of no or low chaos", found.loud_but_calm),
            (
                "▽",
                "Quiet but chaotic",
                "The quietest moments of medium or high chaos",
                found.quiet_but_chaotic,
            ),
        )
    ]
    show_explorer(study, study.results.recent_timeline(session), lists, sounds=False)


study = current_study()
browsing.show_heading(study, "Is chaos just loudness?", LEVEL_SHARES)
session = browsing.chosen_scored_session(study)
found = VolumeAndChaos.of(study.results.recent_timeline(session))
if found.by_level.is_empty():
    st.info("All of this session is excluded, or has no signal.", icon=":material/info:")
    st.stop()

if found.rank_correlation is None:
    st.markdown("Chaos or volume never changes in this session, so they have no correlation.")
else:
    st.markdown(
        f"Volume and chaos have a rank correlation of **{found.rank_correlation:.2f}** in this session "
        "(near 1, louder would always be more chaotic)."
    )
offer_pages(study, session, day="Open this session on Day")
explore(session, found)
st.subheader("Volume at each level", anchor=False)
show_chart(volume_by_level(found.by_level), key="by_level", alt="Box plots of volume at each level of chaos")
st.caption(
    "A box holds the middle half of the 5 s segments, and its whiskers 90%. In the timeline, solid is the "
    "mean volume and faint the peak. dBFS is relative to the loudest that the recorder can hold, and is not "
    "dB SPL."
)
