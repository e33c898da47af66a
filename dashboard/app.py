"""The entry script: finds the user and the study, and runs a page that they may open."""

from functools import partial
from pathlib import Path

import streamlit as st

from core.library.study import Study
from dashboard.context import begin_page, current_study
from dashboard.navigation import PAGES
from dashboard.widgets.feedback import show_problem, show_what_was_done
from dashboard.widgets.sidebar import own_link, show_account, show_study_choice

LOGO = Path(__file__).with_name("logo.svg").read_text("utf-8")


def run_page(study: Study) -> None:
    sections: dict[str, list[st.Page]] = {}
    allowed = []
    for page in PAGES:
        if lacking := [permission for permission in page.needs if not study.can(permission)]:
            # A link to it gets the reason, rather than "page not found".
            refuse = partial(study.require, lacking[0])
            entry = st.Page(refuse, title=page.title, url_path=page.name, visibility="hidden")
        else:
            entry = st.Page(page.script, title=page.title, icon=f":material/{page.icon}:", url_path=page.name)
            allowed.append(entry)
        sections.setdefault(page.section, []).append(entry)

    def land() -> None:
        query = {name: st.query_params.get_all(name) for name in st.query_params}
        st.switch_page(allowed[0], query_params=query)

    sections[PAGES[0].section].append(st.Page(land, title="Hubbub", default=True, visibility="hidden"))
    st.navigation(sections, expanded=True).run()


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
