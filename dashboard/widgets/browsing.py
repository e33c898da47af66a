"""What the pages that show results share: their heading, their choice of time, and their empty states."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import streamlit as st

from core.analysis.estimates.trust import LEVELS_AND_CRYING
from core.analysis.summaries.measures import LEVEL_MINUTES, LEVEL_SHARES
from core.analysis.summaries.selection import OMIT_WORDS, Scope, Selection, omit_named
from core.data.measures import LEVEL_SECONDS
from core.data.records import Family, Session
from core.data.vocabulary import LEVEL_NAMES
from core.library.access.permissions import Permission
from core.library.derived.results import damage_in_words
from core.library.jobs import UNFINISHED
from core.library.study import Study
from core.progress import Progress
from core.wording import count_text, minutes_text, share_text
from dashboard.charts.palette import LEVEL_COLOURS
from dashboard.context import current_study
from dashboard.navigation import link, offer_pages
from dashboard.widgets.feedback import showing_problems
from dashboard.widgets.provenance import show_provenance
from dashboard.widgets.selection import NO_SUCH_FAMILY, choose_family, choose_session, in_address
from dashboard.widgets.text import plain

SLOW_S = 0.7
WATCH_EVERY_S = 4


def show_heading(study: Study, question: str, measures: Sequence[str] = LEVELS_AND_CRYING) -> None:
    with st.container(gap=None):
        st.title(question, anchor=False)
        show_provenance(study, measures)


def controls() -> Any:
    return st.container(horizontal=True, vertical_alignment="bottom", gap="small")


def choose_scope(study: Study) -> Scope:
    """It stays in the address, and follows the user to a page whose address says nothing of it."""
    usual: tuple[str, list[str]] = ("Daytime", [])
    if "hours" not in st.query_params and "without" not in st.query_params:
        usual = st.session_state.get("last_scope", usual)
    hours = in_address(
        st.segmented_control,
        "Hours",
        "hours",
        ("Daytime", "All"),
        usual[0],
        required=True,
        help=f"The study counts {Scope.of(study)}, so that long and short recordings compare fairly.",
    )
    without = in_address(
        st.pills,
        "Leave out",
        "without",
        [word.capitalize() for word in OMIT_WORDS.values()],
        usual[1],
        selection_mode="multi",
        help="Sleep is what someone marked as sleep. Steady noise is white noise with nothing else heard.",
    )
    st.session_state["last_scope"] = hours, without
    return Scope.of(study, omit_named(without), all_time=hours == "All")


def choose_families(study: Study) -> list[str]:
    """None chosen means all."""
    names = [family.name for family in study.families.all()]
    return in_address(
        st.multiselect, "Families", "only", names, [], missing=NO_SUCH_FAMILY, placeholder="All", width=160
    )


def select(study: Study, sessions: Sequence[Session] | None, scope: Scope) -> Selection:
    with reading_scores() as progress:
        return Selection.of(study, sessions, scope, progress)


@contextmanager
def reading_scores() -> Iterator[Progress]:
    """A bar that appears only if the work turns out to be slow."""
    place, shown_at = st.empty(), time.monotonic()

    def progress(share: float) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > SLOW_S:
            place.progress(share, "Reading the scores. This happens once.")
            shown_at = time.monotonic()

    yield progress
    place.empty()


def chosen_family(study: Study, where: Any) -> Family:
    """Ends the page when there is none."""
    with where:
        family = choose_family(study, width=150)
    if family is None:
        stop_empty(study, "There are no families for you in this study yet.")
    assert family
    return family


def chosen_scored_session(study: Study) -> Session:
    """Ends the page when there is none."""
    row = controls()
    family = chosen_family(study, row)
    with row:
        session = choose_session(study, family, width=300)
    if session is None:
        stop_empty(study, "This family has no recordings yet.")
    assert session
    if study.results.damaged([session]):
        stop_empty(study, plain(damage_in_words([session])))
    if not study.results.is_scored(session):
        stop_empty(study, "This session is not scored yet.")
    return session


def stop_empty(study: Study, message: str) -> None:
    st.info(message, icon=":material/info:")
    offer_pages(study, add_recordings="Add recordings, or see how scoring is going")
    watch_scoring(study)
    st.stop()


def warn_of_damage(selection: Selection) -> None:
    if selection.damaged:
        st.error(plain(damage_in_words(selection.damaged)))


def warn_of_unscored(selection: Selection) -> None:
    warn_of_damage(selection)
    if selection.waiting:
        sessions = count_text(len(selection.sessions), "session")
        st.warning(
            f"Not scored yet, and so left out: {len(selection.waiting):,} of {sessions}.",
            icon=":material/hourglass_top:",
        )


def stop_if_all_damaged(study: Study, selection: Selection) -> None:
    if selection.hours.is_empty() and selection.damaged:
        stop_empty(study, plain(damage_in_words(selection.damaged)))


def stop_unless_counted(study: Study, selection: Selection) -> None:
    stop_if_all_damaged(study, selection)
    if selection.hours.is_empty():
        stop_empty(study, "There are no scored recordings here yet.")
    warn_of_unscored(selection)
    if not selection.counted.select(LEVEL_SECONDS).to_numpy().any():
        is_all_time = selection.scope == Scope(omit=selection.scope.omit)
        advice = "" if is_all_time else " Choose **All** hours to see what there is."
        st.info(
            f"Nothing was recorded that counts: {plain(selection.scope)}.{advice}", icon=":material/info:"
        )
        show_left_out(selection)
        st.stop()


def offer_download(
    study: Study, scope: Scope, what: list[str], title: str = "Download these numbers", **only: object
) -> None:
    if study.can(Permission.EXPORT):
        address = link("api/export.zip", study, what=what, **only, **scope_parameters(study, scope))
        st.link_button(title, address, icon=":material/download:", type="tertiary")


def watch_scoring(study: Study) -> None:
    """Redraws the page whenever something has been added or scored."""

    def state(study: Study) -> tuple[int, int]:
        jobs, switching_to = study.jobs.all(*UNFINISHED, kind="score"), study.settings.next_model_names
        return study.revision, sum(job.model_names != switching_to for job in jobs)

    @st.fragment(run_every=WATCH_EVERY_S)
    @showing_problems()
    def look() -> None:
        if time.monotonic() - drawn_at > 1 and state(current_study()) != (revision, waiting):
            st.rerun()
        if waiting:
            st.caption(f"{count_text(waiting, 'session')} still to score. This page keeps up by itself.")

    (revision, waiting), drawn_at = state(study), time.monotonic()
    look()


def show_levels(total: dict[str, Any]) -> None:
    """A row of `measure` as one bar, with each level's minutes and share under it."""
    bar = legend = ""
    for name, colour, minutes, share in zip(
        LEVEL_NAMES, LEVEL_COLOURS, LEVEL_MINUTES, LEVEL_SHARES, strict=True
    ):
        bar += f'<i style="flex:{total[share]:.5f};background:{colour}"></i>'
        amount = f"<b>{minutes_text(total[minutes])}</b> ({escape(share_text(total[share]))})"
        legend += f"<span>{_key(colour)}{name} {amount}</span>"
    st.html(
        f'<div style="display:flex;height:10px;border-radius:3px;overflow:hidden">{bar}</div>'
        f'<div style="display:flex;flex-wrap:wrap;gap:0 28px;margin-top:4px">{legend}</div>'
    )


def show_level_key() -> None:
    keys = (
        f"<span>{_key(colour)}{name}</span>" for name, colour in zip(LEVEL_NAMES, LEVEL_COLOURS, strict=True)
    )
    st.html(f'<div style="display:flex;gap:16px;font-size:14px">Chaos: {"".join(keys)}</div>')


def show_left_out(selection: Selection) -> None:
    left_out = selection.left_out()
    if len(left_out):
        sessions = left_out.select("family", "session").n_unique()
        details = st.expander(
            f"Left out, in whole or in part: {count_text(sessions, 'session')}", on_change="rerun"
        )
        if details.open:
            headings = {"family": "Family", "session": "Session", "date": "Date", "left_out_because": "Why"}
            details.dataframe(left_out.rename(headings), hide_index=True, placeholder="")
    if overlap_s := float(selection.hours["overlap_s"].sum()):
        st.caption(
            f"Sessions of one family overlap for {minutes_text(overlap_s / 60)}. That time counts once."
        )


def _key(colour: str) -> str:
    shape = "display:inline-block;width:10px;height:10px;margin-right:6px;border-radius:2px"
    return f'<i style="{shape};background:{colour}"></i>'


def scope_parameters(study: Study, scope: Scope) -> dict[str, object]:
    hours = "daytime" if scope == Scope.of(study, scope.omit) else "all"
    return {"hours": hours, "without": [str(flag.name).lower() for flag in scope.omit]}
