"""The form that turns an uploaded file of annotations into labels."""

from dataclasses import replace

import polars as pl
import streamlit as st

from core.data.records import Recording
from core.data.vocabulary import TAG_NAMES, TAGS
from core.errors import HubbubError
from core.formats.annotations.marks import Annotations
from core.formats.label_names import IGNORE, MEANINGS, LabelMapping, kinds_of_mark
from core.library.imports.earlier_labels import Answer, EarlierImportError
from core.library.imports.label_options import ImportOptions, parse_offset, parse_range
from core.library.imports.labels import find_recording, import_labels
from core.library.sessions.labels import Queue
from core.library.study import Study
from core.wording import count_text, some_of
from dashboard.widgets.feedback import done, showing_problems
from dashboard.widgets.text import plain

MOST_KINDS = 500
QUEUES = {
    Queue.SELECTED: "Picked for what they hold, or I don't know",
    Queue.RANDOM: "At random",
    Queue.CONTINUOUS: "Continuous stretches, whatever was in them",
    Queue.CANDIDATES: "By a high-chaos detector",
}


def offer_import(study: Study, file: Annotations, key: str) -> None:
    if not 0 < len(kinds := kinds_of_mark(file.marks)) <= MOST_KINDS:
        raise HubbubError(
            f"{file.name} has {len(kinds):,} different labels. Check that it is the right file."
        )
    for note in file.notes:
        st.info(plain(note))
    left, right = st.columns((3, 2), gap="large")
    with left:
        st.subheader("What do your labels mean?", anchor=False)
        mapping = _choose_meanings(kinds, LabelMapping().for_marks(file.marks), key)
    with right:
        st.subheader("Where do they belong?", anchor=False)
        names_audio, recording, offset, heard, sounds = bool(file.marks[0].audio), None, "0", "", []
        if names_audio:
            st.caption("The table names the recording of each row.")
        else:
            recording = _choose_recording(study, file, key)
            offset = st.text_input(
                "The annotated audio starts at",
                "0:00:00",
                help="If you annotated a clip cut from the recording: how far into the recording the clip "
                "starts.",
            )
        if named := [tag for tag in TAGS if mapping and tag in mapping.meanings.values()]:
            heard = st.text_input(
                "Range that was annotated throughout",
                placeholder="Such as 0:00-10:00, or: all",
                help="In the file's own times. Within it, a sound with no label counts as absent. Leave it "
                "empty if only some moments were marked.",
            )
            if heard:
                sounds = st.multiselect(
                    "Sounds that the coder listened for", TAGS, named, format_func=TAG_NAMES.__getitem__
                )
        queue = st.radio(
            "How were the clips chosen?",
            list(QUEUES),
            format_func=QUEUES.__getitem__,
            help="Only random and continuous labels count towards validation. A queue column overrides this.",
        )
        coder = st.text_input(
            "Who made the labels?", placeholder=study.user.name, help="A coder column overrides this."
        )
    if mapping is None or not (names_audio or recording):
        st.button("Import", type="primary", disabled=True)
        return
    options = ImportOptions(
        recording=recording,
        mapping=mapping,
        clip_offset_s=parse_offset(offset),
        heard_s=parse_range(heard),
        listened_for=tuple(sounds),
        coder=coder.strip(),
        queue=queue,
    )
    _offer_button(study, file, options, key)


def _offer_button(study: Study, file: Annotations, options: ImportOptions, key: str) -> None:
    """A question about an earlier import takes the button's place, until the form changes."""
    asked_about, doubt = st.session_state.get("import_doubt", (None, ""))
    answer: Answer | None = None
    if asked_about == (key, options):
        st.warning(plain(doubt))
        with st.container(horizontal=True):
            if st.button("Replace the earlier one", type="primary"):
                answer = "replace"
            if st.button("Keep both"):
                answer = "keep"
    elif st.button("Import", type="primary"):
        answer = "ask"
    if answer is None:
        return
    try:
        imported = import_labels(study, file, replace(options, earlier=answer))
    except EarlierImportError as error:
        st.session_state["import_doubt"] = (key, options), error.doubt
        st.rerun()
    st.session_state["imports_done"] = st.session_state.get("imports_done", 0) + 1
    done(" ".join([imported.summary, *imported.notes]))


def show_imports(study: Study) -> None:
    if not (imports := study.label_imports.all()[::-1]):
        return
    st.subheader("Imported so far", anchor=False)
    rows = [
        {
            "No.": one.id,
            "File": one.name,
            "Imported by": one.person,
            "On": f"{one.imported_at.astimezone():%Y-%m-%d %H:%M}",
            "Labels": one.count,
            "Coders": some_of(one.coders),
            "Recordings": some_of(list(one.recordings.values())),
        }
        for one in imports
    ]
    st.dataframe(rows, hide_index=True)
    if not (own := {one.id: one for one in imports if study.label_imports.may_change(one)}):
        return
    with st.popover("Remove an import", icon=":material/delete:"), showing_problems():
        chosen = st.selectbox("Import", list(own), None, lambda number: f"{number}: {own[number].name}")
        if chosen is None:
            return
        st.write(
            f"This removes {count_text(own[chosen].count, 'label')}, coded by "
            f"{plain(some_of(own[chosen].coders))}. Only importing the file again brings them back."
        )
        if st.button("Yes, remove this import", type="primary", key=f"remove_{chosen}"):
            study.label_imports.remove(chosen)
            done(f"Removed {own[chosen].title}. Labels that another import has too stay.")


def _choose_meanings(
    kinds: list[tuple[str, str | None, int]], usual: LabelMapping, key: str
) -> LabelMapping | None:
    """None until every label has one."""
    guesses = [usual.meaning(tier, "x" if text is None else text) for tier, text, _ in kinds]
    table = pl.DataFrame(
        {
            "Tier": [tier for tier, _, _ in kinds],
            "Label": ["(any text)" if text is None else text for _, text, _ in kinds],
            "Count": [count for _, _, count in kinds],
            "Means": pl.Series([guess and MEANINGS[guess] for guess in guesses], dtype=pl.String),
        }
    )
    edited = st.data_editor(
        (table if any(table["Tier"]) else table.drop("Tier")).to_dict(as_series=False),
        column_config={
            "Tier": {"width": 120},
            "Label": {"width": 150},
            "Means": st.column_config.SelectboxColumn(options=list(MEANINGS.values()), width="medium"),
        },
        disabled=["Tier", "Label", "Count"],
        hide_index=True,
        placeholder="Choose…",
        key=f"meanings_{key}",
    )
    meanings = [meaning if isinstance(meaning, str) else None for meaning in edited["Means"]]
    if None in meanings:
        st.caption(
            f"Double-click under {plain('“Means”')} to choose. {count_text(meanings.count(None), 'label')} "
            "to go."
        )
        if not st.checkbox("Leave out the labels that have no meaning"):
            return None
    names = (tier if text is None else f"{tier}:{text}" if tier else text for tier, text, _ in kinds)
    return LabelMapping.of(zip(names, (meaning or IGNORE for meaning in meanings), strict=True))


def _choose_recording(study: Study, file: Annotations, key: str) -> Recording | None:
    pairs = [(session, recording) for session in study.sessions.all() for recording in session.recordings]
    recordings = {recording.id: recording for _, recording in pairs}
    titles = {recording.id: f"{recording.name} ({session.title})" for session, recording in pairs}
    alike = find_recording(study, file)
    chosen = st.selectbox(
        "Recording",
        list(titles),
        list(titles).index(alike.id) if alike else None,
        format_func=titles.__getitem__,
        key=f"recording_{key}",
    )
    return None if chosen is None else recordings[chosen]
