"""Manage sessions: which need a look, and the means to mend them."""

import streamlit as st

from core.wording import count_text
from dashboard.adding import editing_forms, regrouping_forms, sources
from dashboard.adding.preview import bullets
from dashboard.adding.session_text import session_line, session_row, statuses
from dashboard.context import current_study
from dashboard.roster.known import mend_course, mend_visit
from dashboard.widgets.feedback import done
from dashboard.widgets.selection import choose_family, choose_session
from dashboard.widgets.text import plain

# The table takes the window's height, less what the heading above and a form below it need.
TABLE_STYLE = (
    "<style>div:has(> .st-key-sessions) { flex: none; height: clamp(290px, 100vh - 490px, %dpx) }</style>"
)
ROW_PX = 35

study = current_study()
st.title("Does any session need mending?", anchor=False)
sessions = study.sessions.all()
flags, states = study.sessions.flags(sessions), statuses(study, sessions)

if missing := study.editing.missing_audio():
    with st.expander(
        f"The audio of {count_text(len(missing), 'file')} is gone or was replaced", icon=":material/link_off:"
    ):
        st.markdown(
            "Results are safe, but nobody can listen. If the files were moved, choose their new folder."
        )
        st.caption(plain(", ".join(recording.name for recording in missing[:20])))
        if study.user.runs_library:
            sources.show_allowed_folders(study)
        if folder := sources.choose_server_folder(study, "relink", "Look in this folder"):
            sources.forget_server_folder(study, "relink")
            found = study.editing.relink(folder, st.progress(0.0, "Comparing files…").progress)
            done(f"Found {len(found)} of {count_text(len(missing), 'missing file')}.")

if sessions:
    flagged = [
        session for session in sessions if flags[session.id] or states[session.id] in ("Failed", "Not scored")
    ]
    st.markdown(
        f"**{len(flagged):,} of {count_text(len(sessions), 'session')} may need a look.** "
        "Click one to mend it."
    )
    listed = flagged if flagged and st.toggle("Only those") else sessions

    def open_row() -> None:
        for row, _ in st.session_state["session_table"].selection.cells:
            st.query_params.update(family=listed[row].family.name, session=str(listed[row].id))

    rows = [
        session_row(session)
        | {
            "Visit": session.visit or "",
            "State": states[session.id],
            "Look at": "; ".join(flag.split(". ")[0].rstrip(".") for flag in flags[session.id]),
        }
        for session in listed
    ]
    is_long, visit = len(rows) > 7, ["Visit"] if any(session.visit for session in sessions) else []
    if is_long:
        st.html(TABLE_STYLE % (ROW_PX * (len(rows) + 1) + 3))
    st.container(key="sessions", height="stretch" if is_long else "content").dataframe(
        rows,
        column_order=["Family", "Session", *visit, "State", "Look at", "Start", "Start from", "Recorded"],
        column_config={"Look at": st.column_config.TextColumn(width="medium")},
        hide_index=True,
        height="stretch" if is_long else "auto",
        key="session_table",
        on_select=open_row,
        selection_mode="single-cell",
    )
else:
    st.info("There are no sessions to manage yet. Add some on the Add recordings page.")

with st.container(horizontal=True):
    family = choose_family(study)
    session = choose_session(study, family) if family else None
if session:
    st.caption(plain(session_line(session)))
    if flags.get(session.id):
        st.warning(bullets(flags[session.id]))
    if states.get(session.id) in ("Failed", "Not scored") and st.button("Score it", type="primary"):
        study.jobs.queue_scoring([session], study.models)
        done("It is in the queue.")
    start, spans, details, move, of_family, delete = st.tabs(
        ["Start", "Naps and time off", "Details", "Move, join or split", "Family", "Delete"],
        default="Family" if st.query_params.get("tab") == "Family" else None,
    )
    with start:
        editing_forms.mend_start(study, session)
    with spans:
        editing_forms.mend_spans(study, session)
    with details:
        editing_forms.mend_details(study, session)
    with move:
        mend_visit(study, session)
        regrouping_forms.move(study, session)
        regrouping_forms.join(study, session)
        regrouping_forms.split(study, session)
    with of_family:
        mend_course(study, session.family)
        editing_forms.mend_family(study, session.family)
    if delete.button("Delete this session…", key=f"ask_delete_{session.id}"):
        editing_forms.confirm_deleting_session(session)
elif family:
    mend_course(study, family)
    editing_forms.mend_family(study, family)
