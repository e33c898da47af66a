"""The choice of what to train."""

import threading
from typing import Any

import streamlit as st

from core.data.vocabulary import LabelTask
from core.extras import missing_modules
from core.library.jobs import UNFINISHED
from core.library.study import Study
from core.training.lab.jobs import KIND, queue_training
from core.training.lab.request import ADAPTATIONS, RECIPES, Request

ABOUT = {
    "fine-tune": "Gains the most. It retrains the built-in model for your recorders and homes, in minutes.",
    "quick": "Takes seconds. It helps most when your recorder is muffled, faint or sets its own volume.",
    "rf-3f": "The paper's baseline, which knows only how loud a clip is.",
    "rf-53f": "Starts from scratch, on classical acoustic measures. It needs thousands of labels.",
    "cnn": "Starts from scratch. The paper used 5 to 40 hours of labels. It takes hours.",
    "ast": "Retrains a whole sound model. It needs thousands of labels, and is slow without a graphics card.",
    "whisper": "Learns from what a speech recogniser hears, like the paper's Whisper-AT. Its "
    "models score slowly.",
}
BACKBONES = {
    "builtin": "The built-in AST",
    "mit": "MIT's AudioSet AST (downloads 346 MB from huggingface.co)",
    "whisper-base": "Whisper base (downloads 290 MB from huggingface.co)",
    "whisper-tiny": "Whisper tiny (downloads 151 MB from huggingface.co)",
    "whisper-small": "Whisper small (downloads 967 MB from huggingface.co)",
    "": "A folder on the server",
}
SCHEMES = {
    "resampled": "Your labels, with rare sounds repeated",
    "mixed": "Your labels, topped up with public sounds",
    "public": "Public sounds alone",
}
LAYERS = {"all": "All layers", "last-two": "The last two"}
_starting = threading.Lock()  # the run of a second click can overtake the first


def start_training(study: Study, request: Request) -> None:
    """A second click on Train adds nothing while the first one's job is under way."""
    started: dict[str, int] = st.session_state.setdefault(f"trainings_{study.id}", {})
    with _starting:
        if started.get(repr(request)) not in {job.id for job in study.jobs.all(*UNFINISHED, kind=KIND)}:
            started[repr(request)], _ = queue_training(study, request)


def choose_request(study: Study, task: LabelTask) -> Request:
    recipe = _choose_recipe(task)
    entry = RECIPES[recipe]
    options: dict[str, Any] = {}
    with st.expander("Options", expanded=bool(entry.backbones)):
        if entry.backbones:
            options |= _tagger_options(study, recipe)
        with st.container(horizontal=True):
            options["name"] = st.text_input("Name", placeholder="Chosen for you", width=220).strip()
            options["folds"] = st.number_input(
                "Groups of families to test on",
                2,
                None,
                entry.folds,
                placeholder="One family at a time",
                help="The model is trained again for each group, so fewer groups take less time.",
                width=240,
            )
            if entry.epochs:
                options["epochs"] = st.number_input(
                    "Epochs",
                    1,
                    1000,
                    entry.epochs,
                    help="How many times it goes through the labels, at most.",
                    width=140,
                )
        options["ablation"] = st.checkbox(
            "Show whether more labels would help",
            help="Also trains on a half, a quarter and an eighth of the labels, three times each. "
            "It takes about six times as long.",
        )
    return Request(task=task, recipe=recipe, **options)


def _choose_recipe(task: LabelTask) -> str:
    runnable = [name for name in ADAPTATIONS if not missing_modules(*RECIPES[name].needs)]
    papers = [name for name, entry in RECIPES.items() if task in entry.tasks and name not in ADAPTATIONS]
    adaptations = st.container()
    with st.expander("The papers' recipes"):
        paper = _radio("Use instead", ["", *papers])
    with adaptations:
        adaptation = _radio("Method", runnable, disabled=bool(paper))
        if len(runnable) < len(ADAPTATIONS):
            st.caption(
                'Fine-tuning gains more. To offer it here, run `pip install ".[train]"` in Hubbub\'s folder.'
            )
    return paper or adaptation


def _radio(label: str, recipes: list[str], *, disabled: bool = False) -> str:
    return st.radio(
        label,
        recipes,
        format_func=lambda name: RECIPES[name].title if name else "None of them",
        captions=[ABOUT.get(name, "") for name in recipes],
        disabled=disabled,
    )


def _tagger_options(study: Study, recipe: str) -> dict[str, Any]:
    """Folders of the server are for those who run the library."""
    may_read = study.user.runs_library
    backbones, options = [*RECIPES[recipe].backbones, *([""] if may_read else [])], {}
    with st.container(horizontal=True):
        options["backbone"] = st.selectbox(
            "Start from", backbones, format_func=BACKBONES.__getitem__, width=420
        )
        if recipe == "ast":
            options["layers"] = st.selectbox(
                "Fine-tune", list(LAYERS), format_func=LAYERS.__getitem__, width=160
            )
        if may_read:
            options["scheme"] = st.selectbox(
                "Learn from", list(SCHEMES), format_func=SCHEMES.__getitem__, width=320
            )
    if not options["backbone"]:
        options["backbone"] = (
            st.text_input("Folder with config.json and model.safetensors").strip() or "(none given)"
        )
    if options.get("scheme", "resampled") != "resampled":
        about = "Put clips in subfolders named after the sounds, such as music and adult\\_speech."
        options["public_folder"] = st.text_input("Folder of public sounds", help=about).strip()
    return options
