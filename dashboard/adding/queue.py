"""The queue, live: what runs, what waits, what failed, and what has just finished."""

import streamlit as st

from core.library.jobs import STOPPED, UNFINISHED, Job, State
from core.library.study import Study
from core.wording import count_text, spoken_duration
from dashboard.adding.preview import bullets, hide_upload_folders
from dashboard.adding.session_text import start_text
from dashboard.context import current_study
from dashboard.navigation import offer_pages
from dashboard.widgets.text import plain

_SHOWN = 5
_DOING = {"add": "Reading the files", "score": "Scoring"}


def show_queue(study: Study) -> None:
    st.fragment(_show, run_every=1 if study.jobs.all(*UNFINISHED) else None)()


def _show() -> None:
    study = current_study()
    switching_to = study.switch.settings.next_model_names  # those jobs are shown on the Models page
    jobs = [job for job in study.jobs.all() if job.kind in _DOING and job.model_names != switching_to]
    if not jobs:
        return
    st.subheader("Progress", anchor=False)
    unfinished = sorted(
        (job for job in jobs if job.state in UNFINISHED), key=lambda job: job.state != State.RUNNING
    )
    if unfinished:
        left_s = study.jobs.time_left_s(with_switch=False)
        left = f"about {spoken_duration(left_s)} left" if left_s >= 100 else "under 2 min left"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{count_text(len(unfinished), 'session')} to go, {left}.** You can close this page."
            )
            if len(unfinished) > 1:
                st.button(
                    "Cancel all",
                    on_click=study.jobs.cancel,
                    args=[job.id for job in unfinished],
                    type="tertiary",
                )
    for job in unfinished[:_SHOWN]:
        doing = f"{_DOING[job.kind]}, {job.progress:.0%}" if job.state == State.RUNNING else "Waiting"
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(min(job.progress, 1.0), f"**{plain(job.title)}** · {doing} {plain(job.message)}")
            st.button("Cancel", key=f"cancel_{job.id}", on_click=study.jobs.cancel, args=[job.id])
    _show_stopped(study, [job for job in jobs if job.state in STOPPED])
    _show_done(
        study, sorted((job for job in jobs if job.state == State.DONE), key=lambda job: job.finished_at or 0)
    )


def _show_stopped(study: Study, jobs: list[Job]) -> None:
    if len(jobs) > 1:
        with st.container(horizontal=True):
            for label, action in (("Retry", study.jobs.retry), ("Dismiss", study.jobs.dismiss)):
                if st.button(f"{label} all {len(jobs):,}"):
                    action(*(job.id for job in jobs))
                    st.rerun()
    for job in jobs[: 4 * _SHOWN]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            badge = ":red-badge[Failed]" if job.state == State.FAILED else ":gray-badge[Cancelled]"
            (message,) = hide_upload_folders(study, [job.message])
            st.markdown(f"{badge} **{plain(job.title)}**  \n{plain(message)}", width="stretch")
            if st.button("Retry", key=f"retry_{job.id}"):
                study.jobs.retry(job.id)
                st.rerun()
            if st.button("Dismiss", key=f"dismiss_{job.id}", type="tertiary"):
                study.jobs.dismiss(job.id)
                st.rerun()


def _show_done(study: Study, jobs: list[Job]) -> None:
    latest = jobs[: -_SHOWN - 1 : -1]
    flags = study.sessions.flags([job.session for job in latest if job.session])
    for job in latest:
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                if (session := job.session) is None:
                    st.markdown(f":gray-badge[Skipped] **{plain(job.title)}**  \n{plain(job.message)}")
                    continue
                start = start_text(session) if session.start else "start unknown"
                about = plain(f"{start} · {spoken_duration(session.recorded_s)}")
                st.markdown(f":green-badge[Scored] **{plain(job.title)}** · {about}", width="stretch")
                offer_pages(study, session, day="See the day", manage="Mend")
            if lines := [*flags[session.id], *filter(None, [job.message])]:
                st.caption(bullets(lines))
