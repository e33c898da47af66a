import re

import pytest
from playwright.sync_api import expect

from tests.serving import serving
from tests.team import OURS, PASSWORD, THEIRS, build_team

# Where each lands, and some pages that they must not be offered.
VIEWS = {
    "admin": ("families", ["Review"]),
    "listener": ("families", ["People", "Activity log"]),
    "clinician": ("family", ["Overview", "Day", "Export", "Add recordings"]),
    "uploader": ("add_recordings", ["Overview", "Daily summary", "Export"]),
}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    return build_team(tmp_path_factory.mktemp("team"))


@pytest.fixture(scope="module")
def server(team):
    with serving(team.library.folders.root) as running:
        yield running


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def settled(page):
    expect(page.locator("[data-testid=stMain] h1")).to_have_count(1)
    page.locator("[data-test-script-state=notRunning]").wait_for()


@pytest.mark.parametrize(
    "person",
    [pytest.param(one, marks=pytest.mark.slow) if one in ("admin", "listener") else one for one in VIEWS],
)
def test_each_role_signs_in_and_nothing_goes_to_another_host(server, page, person):
    addresses, blocked = [], []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and blocked.append(message.text)
    )
    landing, hidden = VIEWS[person]

    page.goto(server.url)
    sign_in(page, person)
    page.wait_for_url(f"**/{landing}?*")
    page.reload()
    settled(page)

    links = page.get_by_test_id("stSidebarNavLink")
    assert not {text.splitlines()[-1] for text in links.all_inner_texts()} & set(hidden)
    for index in range(1, links.count()):
        heading = page.locator("[data-testid=stMain] h1").inner_text()
        links.nth(index).click()
        expect(page.locator("[data-testid=stMain] h1").first).not_to_have_text(heading)
        settled(page)
        expect(page.get_by_test_id("stException")).to_have_count(0)
    own = re.compile(rf"(data:|(blob:)?(http|ws){server.url.removeprefix('http')}/)")
    assert addresses
    assert [address for address in addresses if not own.match(address)] == blocked == []


def test_a_link_survives_signing_in_and_another_family_is_refused(server, page):
    page.goto(f"{server.url}/summary?family={THEIRS}")
    sign_in(page, "clinician", "not the password")
    expect(page.get_by_role("alert")).to_have_text("That name and password do not match.")
    sign_in(page, "clinician")
    expect(page.get_by_text(f"There is no family '{THEIRS}' for you")).to_be_visible()
    page.goto(f"{server.url}/day?family={OURS}")
    expect(page.get_by_text("You may not browse recordings")).to_be_visible()
    page.get_by_role("link", name="Sign out or change password").click()
    page.get_by_role("button", name="Sign out").click()
    page.goto(f"{server.url}/summary")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_removing_someone_stops_their_open_tab(team, server, page):
    page.goto(server.url)
    sign_in(page, "researcher")
    expect(page.get_by_text(THEIRS).first).to_be_visible()
    team.library.accounts().remove("researcher")
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_text("You are signed out")).to_be_visible()
    expect(page.get_by_text(OURS)).to_have_count(0)


@pytest.mark.slow
def test_the_owner_starts_a_team_on_the_people_page(serve, library, page):
    server = serve(library.folders.root)
    page.goto(server.link)
    page.get_by_role("link", name="Study settings").click()
    page.get_by_role("link", name="People").click()
    page.get_by_role("textbox", name="Name").fill("ada")
    page.get_by_role("textbox", name="Password").fill(PASSWORD)
    page.get_by_role("button", name="Create my account").click()
    page.get_by_role("link", name="Sign in").click()
    sign_in(page, "ada")
    page.get_by_role("link", name="Study settings").click()
    page.get_by_role("link", name="People").click()
    page.get_by_role("textbox", name="Name").fill("bo")
    page.get_by_role("textbox", name="Password", exact=True).fill(PASSWORD)
    page.get_by_text("Uploader", exact=True).first.click()
    page.get_by_role("button", name="Add person").click()
    expect(page.get_by_text("Added bo.")).to_be_visible()
    members = [(member.user.name, member.role, member.may_listen) for member in library.study().members.all()]
    assert members == [("ada", "admin", False), ("bo", "uploader", False)]
