"""Marking a session's time as sleep, excluded or withdrawn."""

from pathlib import Path

import streamlit as st

from core.data.records import Session, Span, SpanKind
from core.errors import HubbubError
from core.formats.clock import clock_text, parse_stretches
from core.library.access.permissions import Permission
from core.library.imports.spans import import_spans
from core.library.sessions.spans import NewSpan
from core.library.study import Study
from core.models.card import LEARNT_WITHDRAWN
from core.wording import count_text, listed, minutes_text
from dashboard.components.explorer import current_view
from dashboard.context import current_study
from dashboard.widgets.browsing import controls
from dashboard.widgets.feedback import done, empty_form, form_key, showing_problems
from dashboard.widgets.text import plain

KINDS = {"Sleep": SpanKind.SLEEP, "Excluded": SpanKind.EXCLUDED, "Withdrawn": SpanKind.WITHDRAWN}


def show_marks(study: Study, session: Session) -> None:
    spans, may_edit = study.spans.of(session), study.grant.may_edit(session)
    marks = st.expander("Mark sleep or excluded time", key="marks", on_change="rerun")
    if not marks.open:
        return
    with marks:
        for span in spans:
            with showing_problems():
                _show_span(study, session, span, may_edit)
        if may_edit:
            with showing_problems():
                _mark_by_hand(study, session)
            with showing_problems():
                _mark_from_table(study)


def _times(session: Session, onset_s: float, offset_s: float) -> str:
    return f"{clock_text(session, onset_s)} to {clock_text(session, offset_s)}"


def _show_span(study: Study, session: Session, span: Span, may_edit: bool) -> None:
    key = f"unmark_{session.id}_{span}"  # all of it, since the id of a removed span can be given out again
    length = minutes_text((span.offset_s - span.onset_s) / 60)
    with st.container(horizontal=True, vertical_alignment="center"):
        details = plain(f"{_times(session, span.onset_s, span.offset_s)} ({length}) {span.note}")
        st.markdown(f"**{span.kind.capitalize()}** {details}", width="content")
        if may_edit and span.kind is not SpanKind.WITHDRAWN and st.button("Remove", key=key, type="tertiary"):
            study.spans.unmark(session, span)
            st.rerun()


def _mark_by_hand(study: Study, session: Session) -> None:
    view = current_view(session)
    in_view = "" if view == (0, session.elapsed_s) else _times(session, *view)
    kinds = [name for name in KINDS if name != "Withdrawn" or study.can(Permission.ADMINISTER)]
    key = f"{form_key('mark')}_{session.id}"
    with st.form("mark", border=False), controls():
        name = st.segmented_control(
            "Mark as",
            kinds,
            default=kinds[0],
            required=True,
            help="Summaries can leave out sleep, and always leave out excluded time. "
            "Withdrawn time can never again be heard or seen.",
        )
        text = st.text_input(
            "From and to",
            in_view,
            key=f"{key}_times_{in_view}",
            placeholder="13:00 to 14:30, or zoom in on it",
            width=240,
        )
        note = st.text_input("Note", key=f"{key}_note", max_chars=200, width=200)
        if not st.form_submit_button("Mark"):
            return
    stretches = [view] if in_view and text == in_view else parse_stretches(text, session)
    if not stretches:
        raise HubbubError("Type the times, like 13:00 to 14:30, or zoom in on the stretch first.")
    marks = [NewSpan(session, KINDS[name], *stretch, note) for stretch in stretches]
    if KINDS[name] is SpanKind.WITHDRAWN:
        _confirm_withdrawal(marks)
    else:
        study.spans.mark_all(marks)
        empty_form("mark")
        st.rerun()


@st.dialog("Withdraw this for good?")
@showing_problems()
def _confirm_withdrawal(marks: list[NewSpan]) -> None:
    times = listed([_times(mark.session, mark.onset_s, mark.offset_s) for mark in marks])
    st.write(
        f"Nobody will be able to hear {plain(times)} of {plain(marks[0].session.title)} in Hubbub, or see, "
        "export or train on its scores, in any study. The audio file itself is not changed. "
        "**This cannot be undone.**"
    )
    if st.button("Withdraw", type="primary"):
        study = current_study()
        study.spans.mark_all(marks)
        models = study.withdrawn_models(study.registry.installed().values())
        lines = [f"Model {name} {LEARNT_WITHDRAWN}. Train it again." for name in models]
        done("\n\n".join([f"Withdrew {times}.", *lines]), empties="mark")


def _mark_from_table(study: Study) -> None:
    upload = st.file_uploader(
        "Or mark many at once, for any families, from a table with the columns **family**, **start** and "
        "**end** (like 2026-03-07 13:00), and if you like **kind** (sleep, unless it says excluded) and "
        "**note**",
        type=["csv", "tsv", "txt", "xlsx"],
        key=form_key("diary"),
    )
    if upload and st.button("Mark from the table"):
        marked, unrecorded, notes = import_spans(study, Path(upload.name), content=upload.getvalue())
        sentences = [f"Marked {count_text(marked, 'new stretch', 'new stretches')}."]
        if unrecorded:
            rows = listed([*map(str, unrecorded[:10]), *(["more"] if len(unrecorded) > 10 else [])])
            noun = "row" if len(unrecorded) == 1 else "rows"
            sentences.append(f"Nothing was recorded at the time of {noun} {rows}.")
        done(" ".join([*sentences, *notes]), empties="diary")
