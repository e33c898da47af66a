"""The pages, and the permission that each needs. A user lands on the first that they may open."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import streamlit as st

from core.data.records import Session
from core.library.access.permissions import Permission
from core.library.study import Study

TAB_STYLE = "<style>.st-key-tabs { padding: 8px 0; border-bottom: 1px solid #8884 }</style>"


def shipped(name: str) -> Path:
    """A wheel carries `pages` and `.streamlit` inside this package; a checkout has them beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


@dataclass(frozen=True)
class Page:
    name: str  # of its script and its address
    title: str
    icon: str
    section: str = ""  # of the sidebar; a tab has none
    needs: tuple[Permission, ...] = ()
    tab_of: str = ""  # the page whose sidebar entry it shares
    tab_title: str = ""

    @property
    def script(self) -> Path:
        return shipped("pages") / ("tabs" if self.tab_of else "") / f"{self.name}.py"

    @property
    def entry(self) -> Page:
        return next(page for page in PAGES if page.name == self.tab_of) if self.tab_of else self


PAGES = (
    Page("families", "Overview", "home", "Explore", (Permission.BROWSE,)),
    Page("family", "Family", "family_restroom", "Explore", (Permission.SUMMARIES,), tab_title="Over time"),
    Page("sounds", "Sounds", "graphic_eq", needs=(Permission.BROWSE,), tab_of="family"),
    Page("volume", "Volume vs chaos", "volume_up", needs=(Permission.BROWSE,), tab_of="family"),
    Page("day", "Day", "timeline", "Explore", (Permission.BROWSE,)),
    Page("summary", "Daily summary", "description", "Explore", (Permission.SUMMARIES,)),
    Page("compare", "Compare", "bar_chart", "Explore", (Permission.BROWSE,), tab_title="Families"),
    Page("onsets", "Moment to moment", "show_chart", needs=(Permission.BROWSE,), tab_of="compare"),
    Page("add_recordings", "Add recordings", "upload", "Data", (Permission.ADD,), tab_title="Recordings"),
    Page("roster", "Roster and questionnaires", "groups", needs=(Permission.EDIT,), tab_of="add_recordings"),
    Page(
        "tracks",
        "LENA, voices and sensors",
        "monitor_heart",
        needs=(Permission.ADD,),
        tab_of="add_recordings",
    ),
    Page("manage", "Manage sessions", "edit_calendar", "Data", (Permission.ADD,)),
    Page("export", "Export", "download", "Data", (Permission.EXPORT,)),
    Page("review", "Review", "hearing", "Accuracy", (Permission.LABEL, Permission.LISTEN)),
    Page("import_labels", "Import labels", "upload_file", needs=(Permission.LABEL,), tab_of="review"),
    Page(
        "evaluation", "Evaluation", "fact_check", "Accuracy", (Permission.BROWSE,), tab_title="Against labels"
    ),
    Page("agreement", "Beside LENA and VTC", "compare", needs=(Permission.BROWSE,), tab_of="evaluation"),
    Page("models", "Models", "neurology", "Accuracy", (Permission.BROWSE,)),
    Page("training", "Training", "model_training", needs=(Permission.TRAIN,), tab_of="models"),
    Page("study", "Study settings", "settings", "Admin", (Permission.ADMINISTER,)),
    Page("people", "People", "group", needs=(Permission.ADMINISTER,), tab_of="study"),
    Page("activity", "Activity log", "history", needs=(Permission.ADMINISTER,), tab_of="study"),
)


def open_tabs(study: Study, page: Page) -> list[Page]:
    """The pages that share its sidebar entry, and that this user may open."""
    return [one for one in PAGES if one.entry == page.entry and all(map(study.can, one.needs))]


def show_tabs(study: Study, name: str) -> None:
    tabs = next((open_tabs(study, page) for page in PAGES if page.name == name), [])
    if len(tabs) > 1:
        st.html(TAB_STYLE)
        with st.container(horizontal=True, gap="xsmall", key="tabs"):
            for tab in tabs:
                st.page_link(tab.script, label=tab.tab_title or tab.title, query_params={"study": study.name})


def offer_pages(study: Study, /, session: Session | None = None, **labels: str) -> None:
    """Links to those of the named pages that this user may open."""
    query = {"study": study.name}
    if session:
        query |= {"family": session.family.name, "session": str(session.id)}
    with st.container(horizontal=True, width="content"):
        for page in PAGES:
            if page.name in labels and all(map(study.can, page.needs)):
                icon = f":material/{page.icon}:"
                st.page_link(page.script, label=labels[page.name], icon=icon, query_params=query)


def link(page: str, study: Study, **parameters: object) -> str:
    """The address of a page (such as "day") or a route (such as "api/clip")."""
    return f"/{page}?{urlencode({'study': study.name, **parameters}, doseq=True)}"


def follow(address: str) -> None:
    """Opens a `link` to a page, without loading the dashboard again."""
    parts = urlsplit(address)
    page = next(page for page in PAGES if f"/{page.name}" == parts.path)
    st.switch_page(page.script, query_params=parse_qs(parts.query))
