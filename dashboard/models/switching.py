"""A switch of models that is under way: how far it is, and what an admin can decide."""

import streamlit as st

from core.library.jobs import UNFINISHED
from core.library.sessions.switching import Rescoring
from core.library.study import Study
from core.models.registry import set_title
from core.wording import count_text, spoken_duration
from dashboard.adding.preview import bullets, hide_upload_folders
from dashboard.context import current_study
from dashboard.models.switch_text import stuck_lines, switch_in_words
from dashboard.widgets.feedback import done, showing_problems
from dashboard.widgets.text import plain

POLL_S = 3


@st.fragment(run_every=POLL_S)
@showing_problems()
def show_switch() -> None:
    study = current_study()
    if study.switch.settings.next_model_names != study.settings.next_model_names:
        done(f"This study {switch_in_words(study)}")
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            title = plain(set_title(study.settings.chosen_model_names))
            st.markdown(f"**Switching to {title}**", width="stretch")
            if st.button("Cancel the switch", help="What has been scored so far is kept."):
                study.switch.cancel()
                done(f"The switch is cancelled. This study keeps: {set_title(study.settings.model_names)}.")
        if rescoring := study.switch.pending():
            _show_progress(study, rescoring)
            if rescoring.stuck:
                _offer_decision(study, rescoring)


def _show_progress(study: Study, rescoring: Rescoring) -> None:
    text = f"{len(rescoring.done):,} of {count_text(rescoring.total, 'session')} scored again"
    if rescoring.waiting and study.jobs.all(*UNFINISHED, kind="score"):
        text += f", about {spoken_duration(max(60, study.jobs.time_left_s()))} left. You can close this page"
    st.progress(len(rescoring.done) / max(rescoring.total, 1), f"{text}.")


def _offer_decision(study: Study, rescoring: Rescoring) -> None:
    stuck, count = rescoring.stuck, count_text(len(rescoring.stuck), "session")
    lines = bullets(hide_upload_folders(study, stuck_lines(stuck)))
    st.warning(f"**The switch needs your decision: {count} could not be scored again.**\n\n{lines}")
    st.caption(
        "Connect the drive, or relink the audio on Manage sessions, and try again. Or switch without: those "
        "sessions are then left out of every page, report and export. Switching back restores them."
    )
    with st.container(horizontal=True):
        if st.button("Try again"):
            study.use_models(rescoring.models)
            st.rerun()
        # A click counts only for the sessions that were on the screen.
        key = f"without_{hash((*rescoring.models.names.values(), *(one.session.id for one in stuck)))}"
        waits = "Once the others are scored." if rescoring.waiting else None
        if st.button(f"Switch without {count}", key=key, disabled=bool(waits), help=waits) and not waits:
            left_out = count_text(len(study.switch.finish_now()), "session")
            done(f"This study now uses: {set_title(rescoring.models.names)}. Without results: {left_out}.")
