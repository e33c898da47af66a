"""A page's address holds what it shows, and shows what it holds."""

from datetime import datetime

import pytest
from streamlit.util import calc_hash

from tests.page_runner import run_page
from tests.scores import add_scored, runs


@pytest.fixture
def sessions(study):
    """A's second session runs from the evening of 3 March into the 4th."""
    starts = datetime(2026, 3, 2, 9), datetime(2026, 3, 3, 22), datetime(2026, 3, 9, 9)
    add_scored(study, runs((1, 60)), datetime(2026, 4, 1, 9), "B")
    return [add_scored(study, runs((1, 360)), start) for start in starts]


def go(app, name, **query):
    """In the same tab: by the sidebar, or with a query by Back."""
    app._page_hash, app.query_params = calc_hash(name), query
    app.run()
    assert (len(app.exception), len(app.error)) == (0, 0)
    return address(app)


def address(app):
    return {
        name: "+".join(value) if isinstance(value, list) else value
        for name, value in app.query_params.items()
    }


def test_a_summarys_address_names_all_that_it_shows(library, sessions):
    app = run_page(library, "summary")
    assert address(app) == {"study": "main", "family": "A", "day": "2026-03-09", "hours": "Daytime"}
    app.selectbox(key="choose_since").select("2026-03-03").run()
    app.selectbox(key="choose_day").select("2026-03-02").run()
    assert (address(app)["day"], "since" in address(app)) == ("2026-03-02", False)
    app.selectbox(key="choose_family").select("B").run()
    assert (address(app)["day"], len(app.error)) == ("2026-04-01", 0)


def test_a_links_hours_and_leave_out_follow_but_yield_to_an_address(library, sessions):
    app = run_page(library, "summary", hours="All", without="Crying")
    go(app, "day")
    assert go(app, "sounds").items() >= {"hours": "All", "without": "Crying"}.items()
    assert "without" not in go(app, "compare", hours="Daytime")
    assert "without" not in go(app, "sounds")


def test_day_and_summary_keep_the_date_between_them(library, sessions):
    app = run_page(library, "summary", family="A", day="2026-03-03")
    assert go(app, "day")["session"] == str(sessions[1].id)
    assert go(app, "summary")["day"] == "2026-03-03"
    for session, day in zip(sessions, ("2026-03-02", "2026-03-04", "2026-03-09"), strict=True):
        go(app, "day", session=str(session.id))
        assert go(app, "summary")["day"] == day


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("summary", "day", "2026-03-05"),
        ("summary", "since", "2026-03-01"),
        ("summary", "without", "Barking"),
        ("sounds", "family", "Gone"),
        ("compare", "only", "Gone"),
        ("compare", "by", "income"),
        ("export", "only", "Gone"),
        ("review", "only", "Gone"),
    ],
)
def test_a_link_to_what_is_not_there_says_so_and_offers_the_choice(library, sessions, name, parameter, value):
    app = run_page(library, name, **{parameter: value})
    assert value in app.error[0].value.replace("\\", "")
    assert not [*app.exception, *app.get("bidi_component"), *app.get("link_button")]
    assert not app.session_state[f"choose_{parameter}"]
