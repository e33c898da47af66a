"""Every kind of person against every page and route. The tables are written by hand, not from the code's."""

import pytest
import requests

from dashboard.context import cookie_name
from dashboard.navigation import PAGES
from dashboard.server.routes import ROUTES
from dashboard.server.routes.plotly_script import PLOTLY_URL
from tests.page_runner import run_page
from tests.serving import serving
from tests.team import ELSEWHERE, OURS, PEOPLE, THEIRS, build_team

STAFF = {"admin", "researcher", "listener"}
CLINICIANS = {"clinician", "listening clinician"}
LISTENERS = {"listener", "listening clinician"}
ADDERS = STAFF | {"uploader"}

WHO_OPENS = {
    "families": STAFF,
    "family": STAFF | CLINICIANS,
    "day": STAFF,
    "summary": STAFF | CLINICIANS,
    "sounds": STAFF,
    "volume": STAFF,
    "compare": STAFF,
    "add_recordings": ADDERS,
    "roster": STAFF,
    "tracks": ADDERS,
    "onsets": STAFF,
    "agreement": STAFF,
    "manage": ADDERS,
    "export": STAFF,
    "review": {"listener"},
    "import_labels": STAFF,
    "evaluation": STAFF,
    "training": STAFF,
    "models": STAFF,
    "people": {"admin"},
    "activity": {"admin"},
    "study": {"admin"},
}


def stretch(session):
    return {"params": {"session": session.id, "onset_s": 0, "offset_s": 5}}


def about_family(session):
    return {"params": {"family": session.family.name, "what": "daily"}}


def wish(session):
    return {"json": {"task": "chaos", "queue": "random", "double_coded_share": 0, "session": session.id}}


def answer(session):
    clip = [session.id, session.recordings[0].id, 20, 25, 20, "random"]
    return {"json": {"task": "chaos", "clip": clip, "labels": ["1"]}}


UPLOAD = {"name": "a.wav", "size": 9, "token": "t", "offset": 0}

# (method, path): (who is answered, the request about a session or else a fixed one)
WHO_IS_ANSWERED = {
    ("GET", "/api/clip"): (LISTENERS, stretch),
    ("GET", "/api/spectrogram"): (LISTENERS, stretch),
    ("GET", "/api/moment"): (STAFF, stretch),
    ("GET", "/api/upload"): (ADDERS, {"params": UPLOAD}),
    ("PUT", "/api/upload"): (ADDERS, {"params": UPLOAD, "data": b"RIFF"}),
    ("POST", "/api/review/next"): ({"listener"}, wish),
    ("POST", "/api/review/save"): ({"listener"}, answer),
    ("POST", "/api/review/undo"): (STAFF, {"json": {"label_ids": [10**6]}}),
    ("GET", "/api/evaluation.zip"): (STAFF, {}),
    ("GET", "/api/export.zip"): (STAFF, about_family),
    ("GET", "/api/report.pdf"): (STAFF | CLINICIANS, about_family),
    ("GET", PLOTLY_URL): (set(PEOPLE), {}),
    ("GET", "/account"): (set(PEOPLE), {}),
    **{("GET", f"/{name}"): (set(PEOPLE), {}) for name in ("", *WHO_OPENS)},  # the same empty frame
}
SIGNING_IN_AND_OUT = {("GET", "/sign-in"), ("POST", "/sign-in"), ("POST", "/sign-out"), ("POST", "/account")}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    return build_team(tmp_path_factory.mktemp("team"))


@pytest.fixture(scope="module")
def ask(team):
    with serving(team.library.folders.root) as server:

        def ask(person, method, path, params=None, **request):
            cookies = {cookie_name(team.library): team.tokens.get(person, "made up")}
            params = {"study": "main", **(params or {})}
            return requests.request(
                method, server.url + path, params=params, cookies=cookies, allow_redirects=False, **request
            )

        yield ask


def everything_sent(app):
    """Every element's message, with the bytes of tables and components."""
    elements = (getattr(element, "proto", None) for element in [*app.main, *app.sidebar])
    return b"".join(proto.SerializeToString() for proto in elements if proto is not None)


def test_the_tables_hold_every_page_and_route():
    assert set(WHO_OPENS) == {page.name for page in PAGES}
    served = {(method, route.path) for route in ROUTES for method in route.methods - {"HEAD"}}
    assert set(WHO_IS_ANSWERED) | SIGNING_IN_AND_OUT == served


def test_a_leak_would_be_seen(team):
    sent = everything_sent(run_page(team.library, "families", team.tokens["researcher"]))
    assert f"about {THEIRS}".encode() in sent


@pytest.mark.parametrize("name", WHO_OPENS)
def test_who_may_open_a_page(team, name):
    for person in *PEOPLE, "signed out":
        app = run_page(team.library, name, team.tokens.get(person, "made up"), study="main")
        assert not app.exception, person
        if person in WHO_OPENS[name]:
            assert (len(app.title), len(app.error)) == (1, 0), person
        else:
            assert (len(app.title), len(app.error)) == (0, 1), person
            assert OURS.encode() not in everything_sent(app), person


@pytest.mark.parametrize("name", WHO_OPENS)
def test_another_familys_id_in_the_address_reveals_nothing(team, name):
    tries = [("clinician", THEIRS), ("uploader", THEIRS), ("admin", ELSEWHERE), ("listener", ELSEWHERE)]
    for person, family in tries:
        if person not in WHO_OPENS[name]:
            continue
        for query in {"session": team.sessions[family].id}, {"family": family}, {}:
            app = run_page(team.library, name, team.tokens[person], study="main", **query)
            sent = everything_sent(app)
            assert not app.exception, (person, query)
            assert f"day-of-{family}".encode() not in sent, (person, query)
            assert f"about {family}".encode() not in sent, (person, query)
            if person != "uploader" and "family" not in query:  # an uploader picks from the study's ids
                assert family.encode() not in sent, (person, query)


@pytest.mark.parametrize(("method", "path"), WHO_IS_ANSWERED)
def test_who_gets_an_answer_from_a_route(team, ask, method, path):
    allowed, request = WHO_IS_ANSWERED[method, path]
    about = request if callable(request) else lambda session: request
    statuses = {
        person: ask(person, method, path, **about(team.sessions[OURS])).status_code for person in PEOPLE
    }
    assert statuses == {person: 200 if person in allowed else 403 for person in PEOPLE}
    assert ask("signed out", method, path, **about(team.sessions[OURS])).status_code in (401, 303)
    if callable(request):
        for person in PEOPLE:
            assert ask(person, method, path, **request(team.sessions[ELSEWHERE])).status_code == 403, person
        for person in CLINICIANS | {"uploader"}:
            assert ask(person, method, path, **request(team.sessions[THEIRS])).status_code == 403, person


@pytest.mark.parametrize("name", WHO_OPENS)
def test_a_page_sends_the_signed_out_to_sign_in(ask, name):
    assert ask("signed out", "GET", f"/{name}").headers["location"].startswith("/sign-in?next=")


def test_listening_is_logged_and_never_cached(team, ask):
    clip = ask("listening clinician", "GET", "/api/clip", **stretch(team.sessions[OURS]))
    assert clip.headers["cache-control"] == "no-store"
    entry = team.library.study().activity(1).drop("at").row(0)
    assert entry == ("listening clinician", "listened", f"{OURS}: day-of-{OURS}, 0 s to 5 s")
