"""The study's models, and every installed model's card."""

from collections.abc import Mapping

import streamlit as st

from core.data.tasks import TASKS
from core.library.access.permissions import Permission
from core.library.study import Study
from core.library.upkeep.model_store import ModelStore
from core.models.card import LEARNT_WITHDRAWN, Model, ModelSet
from core.models.generations import with_newest_builtin
from core.models.registry import BUILTIN_GENERATIONS, BUILTIN_MODELS, MODEL_SETS
from dashboard.models.comparing import COMPARING_TAB
from dashboard.models.model_text import card_sections
from dashboard.models.switch_text import NEWER_MODELS, switch_in_words, switch_outlook
from dashboard.models.switching import show_switch
from dashboard.widgets.feedback import done, showing_problems
from dashboard.widgets.text import plain


def by_task(study: Study) -> dict[str, Model]:
    """The installed models by name, with the study's own first within each task."""
    in_use = study.settings.model_names.values()
    models = sorted(study.installed_models.values(), key=lambda model: model.name not in in_use)
    return {model.name: model for task in TASKS for model in models if model.card.task == task}


def choose_models(study: Study, installed: Mapping[str, Model]) -> ModelSet | None:
    """Returns the other models that an admin has chosen, or is offered, to compare with the study's."""
    settings, may_change = study.settings, study.can(Permission.ADMINISTER)
    in_use = settings.chosen_model_names if may_change else settings.model_names
    newer = with_newest_builtin(in_use)
    # A new key forgets a half-made choice once the study's models have changed.
    keys = {task: f"use_{task}_{study.id}_{list(in_use.values())}" for task in TASKS}

    def choose_set(names: dict[str, str]) -> None:
        st.session_state.update({keys[task]: names[task] for task in TASKS})

    def look_at_newer() -> None:
        choose_set(newer)
        st.session_state["part"] = COMPARING_TAB

    with st.container():  # always there, so that the page below keeps its state
        if may_change and settings.next_model_names:
            show_switch()
        elif may_change and newer != in_use:
            with st.container(border=True, horizontal=True, vertical_alignment="center"):
                st.markdown(plain(NEWER_MODELS), width="stretch")
                st.button("See how they differ", on_click=look_at_newer)

    chosen: dict[str, str] = {}
    for column, (task, kind) in zip(st.columns(len(TASKS)), TASKS.items(), strict=True):
        names = [name for name, model in installed.items() if model.card.task == task]
        if st.session_state.get(keys[task]) not in names:
            st.session_state[keys[task]] = in_use[task] if in_use[task] in names else names[0]
        chosen[task] = column.selectbox(kind.title, names, key=keys[task], disabled=not may_change)
        column.caption(plain(installed[chosen[task]].card.title))
    if not may_change:
        st.caption("Only an admin of the study can change them.")
        return None

    with st.container(horizontal=True, vertical_alignment="center"):
        for name, members in (BUILTIN_GENERATIONS | {"published": MODEL_SETS["published"]}).items():
            missing = [model for model in members.values() if model not in installed]
            st.button(
                f"Choose the {name} set",
                on_click=choose_set,
                args=(members,),
                disabled=bool(missing) or members == chosen,
                help=f"First get: {', '.join(missing)}" if missing else None,
            )
    if chosen != in_use:
        _offer_switch(study, study.registry.model_set(**chosen))
    candidate = newer if chosen == in_use == settings.model_names else chosen
    return None if candidate == settings.model_names else study.registry.model_set(**candidate)


def _offer_switch(study: Study, models: ModelSet) -> None:
    outlook = switch_outlook(study, study.switch.rescoring(models))
    st.info(plain(f"{outlook} Earlier results are kept, so you can switch back."))
    if st.button("Use these models", type="primary"):
        study.use_models(models)
        done(f"This study {switch_in_words(study)}")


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
            elif name in study.settings.chosen_model_names.values():
                label += " :gray-badge[Switching to]"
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
