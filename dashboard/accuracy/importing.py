"""The form that turns an uploaded file of annotations into labels."""

import polars as pl
import streamlit as st

from core.data.records import Recording
from core.data.vocabulary import TAG_NAMES, TAGS
from core.errors import HubbubError
from core.formats.annotation_readers import Annotations
from core.formats.label_names import IGNORE, MEANINGS, LabelMapping, kinds_of_mark
from core.library.imports.labels import (
    ImportOptions,
    find_recording,
    import_labels,
    parse_offset,
    parse_range,
)
from core.library.sessions.labels import Queue
from core.library.study import Study
from core.wording import count_text
from dashboard.widgets.feedback import done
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
    left, right = st.columns((3, 2), gap="large")
    with left:
        st.subheader("What do your labels mean?", anchor=False)
        mapping = _choose_meanings(kinds, key)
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
        coder = st.text_input("Who made the labels?", study.user.name, help="A coder column overrides this.")
    if (
        st.button("Import", type="primary", disabled=mapping is None or not (names_audio or recording))
        and mapping
    ):
        options = ImportOptions(
            recording=recording,
            mapping=mapping,
            clip_offset_s=parse_offset(offset),
            heard_s=parse_range(heard),
            listened_for=tuple(sounds),
            coder=coder.strip(),
            queue=queue,
        )
        imported = import_labels(study, file, options)
        st.session_state["imports_done"] = st.session_state.get("imports_done", 0) + 1
        done(" ".join([imported.summary, *imported.notes]))


def show_imports(study: Study) -> None:
    if not (sources := {name: count for name, count in study.labels.sources().items() if name}):
        return
    st.subheader("Imported so far", anchor=False)
    st.dataframe({"File": list(sources), "Labels": list(sources.values())}, hide_index=True, width=560)
    with st.popover("Remove an import", icon=":material/delete:"):
        name = st.selectbox("Import", list(sources))
        if st.button(f"Remove its {count_text(sources[name], 'label')}", type="primary"):
            done(f"Removed {count_text(study.labels.remove_import(name), 'label')} of {name}.")


def _choose_meanings(kinds: list[tuple[str, str | None, int]], key: str) -> LabelMapping | None:
    """None until every label has one."""
    usual = LabelMapping()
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
