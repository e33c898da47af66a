"""The form that imports tracks, and the list of those that a study has."""

from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from core.data.tracks import KIND_WORDS
from core.errors import HubbubError
from core.library.imports.tracks import SPEAKER_FILES, import_tracks
from core.library.study import Study
from core.wording import count_text
from dashboard.context import current_study
from dashboard.tracks.text import reach_text, shift_text
from dashboard.widgets.feedback import done, form_key, show_problem, showing_problems
from dashboard.widgets.selection import session_title
from dashboard.widgets.text import plain

FORM = "tracks"
_TIMES = {"clock": "Clock times", "unix": "Unix times", "elapsed": "Time since the start"}
_DATES = {"day-first": "Day first: 07/03 is 7 March", "month-first": "Month first: 07/03 is July 3"}


def offer_import(study: Study, uploads: list[UploadedFile]) -> None:
    key = form_key(FORM)
    options = _ask_whose(study, key)
    if any(Path(upload.name).suffix.lower() not in SPEAKER_FILES for upload in uploads):
        with st.expander("How to read the table"):
            options |= _ask_about_table(key)
    options["replacing"] = st.checkbox("Replace a different track of the same name", key=f"{key}_replace")
    if not st.button("Import", type="primary"):
        return
    results, problems = [], []
    with st.spinner("Reading…"):
        for upload in uploads:
            try:
                imported = import_tracks(study, upload.name, upload.getvalue(), **options)
                results.append(" ".join([imported.summary, *imported.notes]))
            except HubbubError as error:
                problems.append(str(error))
    if not problems:
        done("\n\n".join(results), empties=FORM)
    show_problem(HubbubError("\n\n".join(problems)))
    if results:
        st.success(plain("\n\n".join(results)))


def show_tracks(study: Study) -> None:
    found = [(session, track) for session in study.sessions.all() for track in session.tracks]
    if not found:
        return
    st.subheader(f"{count_text(len(found), 'track')} so far", anchor=False)
    rows = [
        {
            "Family": session.family.name,
            "Session": session_title(session),
            "Track": track.title,
            "Holds": KIND_WORDS[track.kind],
            "Over": reach_text(session, track),
            "Clock": shift_text(track),
            "File": track.source,
        }
        for session, track in found
    ]
    key = f"tracks_{hash(tuple((session.id, track.id) for session, track in found))}"
    chosen = st.dataframe(rows, hide_index=True, key=key, on_select="rerun", selection_mode="single-row")
    for session, track in (found[row] for row in chosen.selection.rows):
        if st.button(f"Remove {plain(track.name)} from {plain(session.title)}…"):
            _confirm_removal(session.id, track.name)
    st.caption("Choose a row to remove it. To correct a sensor's clock, open the session on the Day page.")


@st.dialog("Remove this track?")
@showing_problems()
def _confirm_removal(session_id: int, name: str) -> None:
    study = current_study()
    session = study.sessions.get(session_id)
    st.write(
        f"{plain(name)} leaves {plain(session.title)}, and its summaries, exports and freezes. To bring it "
        "back you need the file that it came from."
    )
    if st.button("Remove", type="primary"):
        study.tracks.remove(session, name)
        done(f"Removed {name} from {session.title}.")


def _ask_whose(study: Study, key: str) -> dict[str, Any]:
    sessions, row = study.sessions.all(), st.container(horizontal=True)
    families = list(dict.fromkeys(one.family.name for one in sessions))
    family = row.selectbox(
        "Family", families, None, placeholder="As the file says", key=f"{key}_of", width=220
    )
    own = {one.id: one for one in sessions if one.family.name == family}
    session = row.selectbox(
        "Session",
        own,
        None,
        lambda number: f"{session_title(own[number])} ({number})",
        placeholder="By its name or times",
        key=f"{key}_session_{family}",
        disabled=not own,
        width=340,
    )
    return {"family": family or "", "session": own.get(session or 0)}


def _ask_about_table(key: str) -> dict[str, Any]:
    row = st.container(horizontal=True, vertical_alignment="bottom")

    def text(title: str, usual: str) -> str:
        return row.text_input(title, placeholder=usual, key=f"{key}_{title}", width=210).strip()

    def choice(title: str, titles: dict[str, str]) -> str | None:
        return row.selectbox(
            title,
            titles,
            None,
            titles.__getitem__,
            placeholder="As they look",
            key=f"{key}_{title}",
            width=210,
        )

    columns = text("Columns", "All, or some with commas")
    options = {
        "columns": [name for name in map(str.strip, columns.split(",")) if name],
        "name": text("Name", "Its heading"),
        "unit": text("Unit", "Such as bpm"),
        "time_column": text("Time column", "Such as time or seconds"),
        "times": choice("Times", _TIMES),
        "dates": choice("Dates", _DATES),
        "timezone": text("Time zone", "The family's, UTC or -06:00"),
        "offset_s": row.number_input(
            "Offset in seconds", value=0.0, step=1.0, key=f"{key}_offset", width=210
        ),
    }
    missing = row.number_input("Missing is written as", value=None, key=f"{key}_missing", width=210)
    as_states = row.checkbox("The numbers are codes for states", key=f"{key}_states")
    return options | {"missing": () if missing is None else (missing,), "as_states": as_states}
