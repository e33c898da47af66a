"""One session, from the whole day down to single segments."""

import streamlit as st

from core.analysis.summaries.decisions import decision_in_words
from core.analysis.summaries.measures import measure
from core.analysis.summaries.selection import Scope, Selection
from core.data.records import Decision, Session
from core.library.derived.episodes import EPISODE_GAP_S, episodes
from core.wording import count_text, dbfs_text, minutes_text
from dashboard.components.explorer import moment_list, show_explorer
from dashboard.context import current_study
from dashboard.tracks.shifting import offer_shift
from dashboard.widgets import browsing
from dashboard.widgets.feedback import showing_problems
from dashboard.widgets.marking import show_marks
from dashboard.widgets.text import plain

MOST_EPISODES = 50


@st.fragment
@showing_problems()
def explore(session: Session) -> None:
    study = current_study()
    timeline = study.results.recent_timeline(session)
    found = episodes(timeline)
    note = f"{count_text(len(found), 'episode')}, the most high chaos first."
    note += f" A lull of over {EPISODE_GAP_S} s ends one."
    note += f" These are the first {MOST_EPISODES}." if len(found) > MOST_EPISODES else ""
    ranked = moment_list(
        session,
        "High-chaos episodes",
        note if len(found) else "There was no high chaos in this session.",
        found.head(MOST_EPISODES),
        {
            "High chaos": lambda row: minutes_text(row["duration_s"] / 60),
            "Over": lambda row: minutes_text((row["end_s"] - row["elapsed_s"]) / 60),
            "Loudest": lambda row: dbfs_text(row["level_dbfs"]),
        },
    )
    offer_shift(study, timeline.session)
    courses = None
    with showing_problems():  # a damaged track does not hide the rest
        courses = study.tracks.courses(session)
    show_explorer(study, timeline, [ranked], courses=courses)
    show_marks(study, timeline.session)


study = current_study()
browsing.show_heading(study, "What happened, and when?")
session = browsing.chosen_scored_session(study)
if doubts := " ".join([*session.flags, decision_in_words(session)]).strip():
    counts = " It counts in no summary or export." if session.is_rejected else ""
    is_settled = session.decision is Decision.ACCEPTED
    (st.caption if is_settled else st.warning)(plain(doubts + counts))

for total in measure(Selection.of(study, [session], Scope()).hours, ["session_id"]).iter_rows(named=True):
    if total["counted_min"]:
        browsing.show_levels(total)
    not_counted = {
        "excluded": total["excluded_min"],
        "without signal": total["no_signal_min"],
        "also in an earlier session": total["overlap_min"],
    }
    facts = [
        f"Not counted: {minutes_text(minutes)} {why}." for why, minutes in not_counted.items() if minutes
    ]
    if total["chaos_high_min"] or total["infant_cry_min"]:
        household, crying = (minutes_text(total[f"{name}_min"]) for name in ("household_high", "infant_cry"))
        facts.insert(0, f"Household high chaos (without crying): {household}. Crying: {crying}.")
    if session.start is None:
        facts.append("The start is unknown, so times count from the beginning of the recording.")
    if facts := [*facts, *([f"Notes: {session.notes}"] if session.notes else [])]:
        st.caption(plain(" ".join(facts)))
explore(session)
what = ["segments", "tags", "episodes", "textgrid", "eaf", "audacity"]
if not session.is_rejected:
    browsing.offer_download(study, Scope(), what, "Download this session's scores", session=session.id)
