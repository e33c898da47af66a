"""Choosing recordings: from this computer, or from a folder of the server."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from core.audio.discover import AUDIO_SUFFIXES, SYSTEM_FOLDERS
from core.data.names import printable
from core.formats.childproject import is_childproject
from core.formats.its import is_its
from core.library.study import Study
from core.wording import count_text
from dashboard.adding.session_text import files_text
from dashboard.context import current_study
from dashboard.navigation import link
from dashboard.widgets.feedback import done, form_key, showing_problems
from dashboard.widgets.text import plain

_UPLOADER = {
    kind: Path(__file__).with_name(f"uploader.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
}


@dataclass(frozen=True)
class Choice:
    folder: Path
    files: dict[Path, str]  # each with the name that its user knows
    its_files: tuple[Path, ...] = ()  # those beside the audio are found anyway
    is_childproject: bool = False
    is_everything: bool = True
    on_server: bool = False

    @property
    def paths(self) -> tuple[Path, ...]:
        """A whole folder is given as such, so that what it holds besides recordings is noticed."""
        return (self.folder,) if self.on_server and self.is_everything else (*self.files, *self.its_files)


def choose_uploads(study: Study) -> Choice | None:
    uploader = st.components.v2.component(
        "uploader", html=_UPLOADER["html"], css=_UPLOADER["css"], js=_UPLOADER["js"]
    )
    data = {
        "url": link("api/upload", study),
        "suffixes": sorted({*AUDIO_SUFFIXES, ".its"}),
        "clutter": sorted(SYSTEM_FOLDERS),
    }
    status = uploader(key="uploader", data=data, on_status_change=lambda: None).get("status")
    waiting = study.uploads.waiting_by_name()
    if not waiting or (status and status["sending"]):
        return None
    audio = {name: path for name, path in waiting.items() if not is_its(path)}
    its_count = len(waiting) - len(audio)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = f"Uploaded and not yet added: {count_text(len(audio), 'recording')}"
        chosen = _choose_some(
            label + (f" and {count_text(its_count, '.its file')}" if its_count else ""), audio
        )
        is_everything = len(chosen) == len(audio)
        if st.button("Discard…", icon=":material/delete:"):
            _confirm_discarding(
                {path: name for name, path in waiting.items() if is_everything or path in chosen}
            )
    its_files = tuple(filter(is_its, waiting.values())) if is_everything else ()
    return Choice(study.uploads.folder, chosen, its_files, is_everything=is_everything) if chosen else None


@st.dialog("Discard these uploads?")
def _confirm_discarding(uploads: dict[Path, str]) -> None:
    st.markdown(
        f"**{plain(printable(files_text(list(uploads.values()))))}** will be removed from the server. "
        "The files on your computer are not touched."
    )
    if st.button(f"Discard {count_text(len(uploads), 'file')}", type="primary"):
        current_study().uploads.discard_waiting(uploads)
        done("The uploads were discarded.")


def choose_server_files(study: Study, key: str) -> Choice | None:
    folder = choose_server_folder(study, key, "Use this folder")
    if folder is None:
        return None
    if is_childproject(folder):
        st.success("This is a ChildProject data set. Its tables give the children and the starts.")
        return Choice(folder, {}, is_childproject=True)
    with st.spinner("Looking for recordings…"):
        files = {
            printable(path.relative_to(folder).as_posix()): path
            for path in study.server_folders.audio_under(folder)
        }
    chosen = _choose_some(f"Found {count_text(len(files), 'recording')}, subfolders included", files)
    return Choice(folder, chosen, is_everything=len(chosen) == len(files), on_server=True)


def choose_server_folder(study: Study, key: str, action: str) -> Path | None:
    """The folder, once the user has pressed `action` in it."""
    roots = study.server_folders.allowed()
    if not roots:
        who = "Allow one below." if study.user.runs_library else "Ask whoever runs Hubbub to allow one."
        st.info(f"No server folder is allowed for this study yet. {who}")
        return None
    state = st.session_state.setdefault(f"{key}_{study.id}_folder", {"trail": [], "used": None})
    trail: list[Path] = state["trail"] if state["trail"][:1] and state["trail"][0] in roots else []
    trail = trail or (roots if len(roots) == 1 else [])

    def go(to: list[Path]) -> None:
        state.update(trail=to, used=None)

    back_to_top = st.empty()  # drawn before browsing, which fails if the folder has gone
    if len(trail) > 1 or (trail and len(roots) > 1):
        back_to_top.button("Back to the top", on_click=go, args=[[]], key=f"{key}_top")
    folders, files = study.server_folders.browse(trail[-1]) if trail else (roots, [])
    back_to_top.empty()
    if trail:
        contents = f"{count_text(len(folders), 'subfolder')}, {count_text(len(files), 'recording')}"
        st.markdown(f":material/folder_open: **{plain(printable(str(trail[-1])))}** · {contents}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        at_top = not trail or trail == roots
        st.button(
            "Up",
            icon=":material/arrow_upward:",
            on_click=go,
            args=[trail[:-1]],
            disabled=at_top,
            key=f"{key}_up",
        )
        names = {printable(folder.name if trail else str(folder)): folder for folder in folders}
        widget = f"{key}_open_{trail!a}"
        st.selectbox(
            "Open a folder",
            names,
            index=None,
            placeholder="Open a folder…" if names else "No subfolders",
            label_visibility="collapsed",
            key=widget,
            on_change=lambda: go([*trail, names[name]] if (name := st.session_state[widget]) else trail),
            disabled=not names,
            width=380,
        )
        if trail and st.button(action, type="secondary" if state["used"] else "primary", key=f"{key}_use"):
            state.update(trail=trail, used=trail[-1])
    return state["used"] if trail and state["used"] == trail[-1] else None


def forget_server_folder(study: Study, key: str) -> None:
    st.session_state.get(f"{key}_{study.id}_folder", {})["used"] = None


def show_allowed_folders(study: Study) -> None:
    allowed = study.server_folders.allowed()
    with st.expander("Allowed server folders", expanded=not allowed):
        st.caption(
            "All who add recordings to this study can choose from these. Files there are read, never changed."
        )
        for folder in allowed:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(printable(str(folder)))
                st.button(
                    "Remove",
                    key=f"disallow_{folder!a}",
                    on_click=study.server_folders.disallow,
                    args=[folder],
                    type="tertiary",
                )
        with st.form("allow_folder", border=False):
            typed = st.text_input(
                "Full path of a folder on the server", placeholder="/data/recordings", key=form_key("folder")
            ).strip()
            if st.form_submit_button("Allow this folder") and typed:
                with showing_problems():
                    study.server_folders.allow(Path(typed.strip('"')))
                    done("The folder is allowed.", empties="folder")


def _choose_some(label: str, files: dict[str, Path]) -> dict[Path, str]:
    everything = ", ".join(files) if len(files) <= 3 else f"All {len(files):,}"
    chosen = st.multiselect(
        label, files, placeholder=everything + (" (click to choose only some)" if len(files) > 1 else "")
    )
    return {files[name]: name for name in chosen or files}
