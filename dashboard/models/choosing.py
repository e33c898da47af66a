"""The study's models, and every installed model's card."""

from collections.abc import Mapping

import streamlit as st

from core.data.tasks import TASKS
from core.library.access.permissions import Permission
from core.library.study import Study
from core.library.upkeep.model_store import ModelStore
from core.models.card import LEARNT_WITHDRAWN, Model
from core.models.registry import BUILTIN_MODELS, MODEL_SETS, set_title
from dashboard.models.model_text import card_sections, scoring_outlook
from dashboard.widgets.feedback import done, showing_problems
from dashboard.widgets.text import plain


def by_task(study: Study) -> dict[str, Model]:
    """The installed models by name, with the study's own first within each task."""
    in_use = study.settings.model_names.values()
    models = sorted(study.installed_models.values(), key=lambda model: model.name not in in_use)
    return {model.name: model for task in TASKS for model in models if model.card.task == task}


def choose_models(study: Study, installed: Mapping[str, Model]) -> None:
    in_use, may_change = study.settings.model_names, study.can(Permission.ADMINISTER)
    # A new key forgets a half-made choice once the study's models have changed.
    keys = {task: f"use_{task}_{study.id}_{list(in_use.values())}" for task in TASKS}

    def choose_set(name: str) -> None:
        st.session_state.update({keys[task]: model for task, model in MODEL_SETS[name].items()})

    chosen = {}
    for column, (task, kind) in zip(st.columns(len(TASKS)), TASKS.items(), strict=True):
        names = [name for name, model in installed.items() if model.card.task == task]
        if st.session_state.get(keys[task]) not in names:
            st.session_state[keys[task]] = in_use[task] if in_use[task] in names else names[0]
        chosen[task] = column.selectbox(kind.title, names, key=keys[task], disabled=not may_change)
        column.caption(plain(installed[chosen[task]].card.title))
    if not may_change:
        st.caption("Only an admin of the study can change them.")
        return

    with st.container(horizontal=True, vertical_alignment="center"):
        for name, members in MODEL_SETS.items():
            missing = [model for model in members.values() if model not in installed]
            st.button(
                f"Choose the {name} set",
                on_click=choose_set,
                args=(name,),
                disabled=bool(missing) or members == chosen,
                help=f"First get: {', '.join(missing)}" if missing else None,
            )
    if chosen != in_use:
        models = study.registry.model_set(chaos=chosen["chaos"], tags=chosen["tags"], events=chosen["events"])
        outlook = scoring_outlook(study.results.time_to_score_s(study.sessions.all(), models))
        st.info(f"{outlook} Earlier results are kept, so you can switch back at once.")
        if st.button("Use these models", type="primary"):
            study.use_models(models)
            done(f"This study now uses: {set_title(models.names)}. {outlook}")


def show_cards(study: Study, installed: Mapping[str, Model], store: ModelStore) -> None:
    withdrawn = study.withdrawn_models(installed.values())
    for task, kind in TASKS.items():
        st.subheader(kind.title, anchor=False)
        for name, model in installed.items():
            if model.card.task != task:
                continue
            is_used = name in study.settings.model_names.values()
            label = f"**{plain(name)}** · {plain(model.card.title)}"
            if is_used:
                label += " :blue-badge[In use]"
            if name in withdrawn:
                label += " :red-badge[Withdrawn audio]"
            with st.expander(label):
                if name in withdrawn:
                    st.error(f"It {LEARNT_WITHDRAWN}, so no study can choose it. Train it again.")
                for heading, lines in card_sections(model).items():
                    st.markdown(f"**{heading}**\n\n" + "\n".join(f"- {plain(line)}" for line in lines))
                if study.user.runs_library and not is_used and name not in BUILTIN_MODELS:
                    _offer_removal(store, name)


def _offer_removal(store: ModelStore, name: str) -> None:
    with st.popover("Remove", key=f"removing_{name}"), showing_problems():
        st.write("Its files are deleted for every study. A model trained here cannot be fetched again.")
        if st.button(f"Remove {plain(name)}", type="primary"):
            store.remove(name)
            done(f"Removed {name}.")
