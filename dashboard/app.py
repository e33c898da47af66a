"""The entry script: finds the user and the study, and runs a page that they may open."""

from functools import partial
from pathlib import Path

import streamlit as st

from core.library.study import Study
from dashboard.context import begin_page, current_study
from dashboard.navigation import PAGES, open_tabs, show_tabs
from dashboard.widgets.feedback import show_problem, show_what_was_done
from dashboard.widgets.sidebar import own_link, show_account, show_study_choice

LOGO = Path(__file__).with_name("logo.svg").read_text("utf-8")


def run_page(study: Study) -> None:
    last = st.session_state.get("last_page")
    chosen = st.navigation(_menu(study, last), expanded=True)
    if chosen.url_path != last:  # only now is it known which tab its entry must stand for
        chosen = st.navigation(_menu(study, chosen.url_path), expanded=True)
    st.session_state["last_page"] = chosen.url_path
    show_tabs(study, chosen.url_path)
    chosen.run()


def _menu(study: Study, current: str | None) -> dict[str, list[st.Page]]:
    sections: dict[str, list[st.Page]] = {}
    listed = []
    for page in PAGES:
        tabs = open_tabs(study, page)
        if page not in tabs:
            # A link to it gets the reason, rather than "page not found".
            refuse = partial(study.require, next(one for one in page.needs if not study.can(one)))
            item = st.Page(refuse, title=page.title, url_path=page.name, visibility="hidden")
        elif page == next((tab for tab in tabs if tab.name == current), tabs[0]):
            item = st.Page(
                page.script, title=tabs[0].title, icon=f":material/{tabs[0].icon}:", url_path=page.name
            )
            listed.append(item)
        else:
            item = st.Page(page.script, title=page.title, url_path=page.name, visibility="hidden")
        sections.setdefault(page.entry.section, []).append(item)

    def land() -> None:
        query = {name: st.query_params.get_all(name) for name in st.query_params}
        st.switch_page(listed[0], query_params=query)

    sections[PAGES[0].section].append(st.Page(land, title="Hubbub", default=True, visibility="hidden"))
    return sections


def main() -> None:
    # A Material favicon would be fetched from Google.
    st.set_page_config(page_icon="🔉", layout="wide", initial_sidebar_state=225)
    st.logo(LOGO)
    begin_page()
    try:
        study = current_study()
        show_study_choice(study)
        show_account(study)
        show_what_was_done()
        run_page(study)
    except Exception as error:
        show_problem(error)
        st.html(f"{own_link('/', 'Start page')} · {own_link('/sign-in', 'Sign in')}")


if __name__ == "__main__":
    main()
