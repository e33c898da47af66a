"""Correcting a sensor's clock while its lane is in view."""

import streamlit as st

from core.data.records import Session
from core.data.tracks import Track
from core.errors import HubbubError
from core.library.study import Study
from dashboard.tracks.text import parse_moment_in, track_line
from dashboard.widgets.browsing import controls
from dashboard.widgets.feedback import empty_form, form_key, showing_problems
from dashboard.widgets.text import plain


def offer_shift(study: Study, session: Session) -> None:
    tracks = {one.id: one for one in session.tracks if one.is_from_sensor}
    if not (tracks and study.grant.may_edit(session)):
        return
    place = st.expander("Line up a sensor's clock", key="shift", on_change="rerun")
    if not place.open:
        return
    with place, showing_problems():
        track = next(iter(tracks.values()))
        if len(tracks) > 1:
            titles = {key: f"{one.title} ({one.source or key})" for key, one in tracks.items()}
            track = tracks[
                st.selectbox("Track", tracks, 0, titles.__getitem__, key=f"shift_{session.id}", width=340)
            ]
        st.caption(f"{plain(track_line(session, track))}. All the tracks of its file move together.")
        _by_offset(study, session, track)
        _by_sync_points(study, session, track)


def _by_offset(study: Study, session: Session, track: Track) -> None:
    with st.form("offset", border=False), controls():
        key = f"offset_{track.id}_{track.offset_s}"
        offset_s = st.number_input(
            "Seconds later than its file says", value=track.offset_s, step=1.0, key=key, width=240
        )
        is_shifted, is_reset = st.form_submit_button("Shift"), st.form_submit_button("Reset", type="tertiary")
    if is_shifted or is_reset:
        study.tracks.align(session, track, *((0, 0) if is_reset else (offset_s, track.drift)))
        st.rerun()


def _by_sync_points(study: Study, session: Session, track: Track) -> None:
    # Keyed by the present clock, so that a second click does not move the track again.
    key, example = (
        f"{form_key('sync')}_{track.id}_{track.offset_s}",
        "09:00:04.5" if session.start else "0:00:04.5",
    )
    titles = ("An event shows at", "but was heard at"), ("For drift: a late one shows at", "but was heard at")
    with st.form("sync", border=False), controls():
        pairs = [
            [
                st.text_input(title, placeholder=example, key=f"{key}_{at}_{title}", width=190)
                for title in pair
            ]
            for at, pair in enumerate(titles)
        ]
        if not st.form_submit_button("Line up"):
            return
    given = [pair for pair in pairs if any(pair)]
    if not (given and all(map(all, given))):
        raise HubbubError("Give both times of an event, such as a tap on the sensor or the start of a cry.")
    points = [(parse_moment_in(session, shown), parse_moment_in(session, heard)) for shown, heard in given]
    study.tracks.sync(session, track, points)
    empty_form("sync")
    st.rerun()
