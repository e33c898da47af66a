"""The manual's own set-up, behind real nginx. A cookie stands in for the university's sign-in."""

import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from core.library.access.permissions import Role
from core.library.library import Library
from dashboard.context import cookie_name
from tests.browser.test_add_recordings import upload
from tests.recordings import write_recording
from tests.serving import REPOSITORY, serving, unused_port, wait_until_listening
from tests.team import PASSWORD

pytestmark = pytest.mark.filterwarnings("ignore:Unverified HTTPS")
ADA, ZOE = "ada@example.edu", "zoë@example.edu"
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    %s
    server {
        listen unix:/run/oauth2-proxy/socket;
        location = /oauth2/auth {
            if ($cookie_person = "") { return 401; }
            add_header X-Auth-Request-Email $cookie_person always;
            return 202;
        }
        location / { return 200 "The university's $uri"; }
    }
}
"""


@dataclass
class Site:
    url: str
    direct_url: str
    library: Library
    folder: Path


def from_manual(language, containing):
    manual = (REPOSITORY / "docs" / "deployment.md").read_text("utf-8")
    return next(one for one in re.findall(f"(?s)```{language}\n(.*?)```", manual) if containing in one)


@contextmanager
def nginx(folder, port, hubbub_port):
    server = from_manual("nginx", "server {").partition("    location /")[0]
    config = NGINX % f"{server}{from_manual('nginx', 'auth_request')}}}"
    ours = {
        "listen 443": f"listen 127.0.0.1:{port}",
        ":8501": f":{hubbub_port}",
        "/run/oauth2-proxy/socket": "socket",
        "/etc/hubbub": str(folder),
        "/etc/ssl/hubbub": str(folder),
    }
    for theirs, own in ours.items():
        config = config.replace(theirs, own)
    (path := folder / "nginx.conf").write_text(config)
    with subprocess.Popen(["nginx", "-e", "stderr", "-p", folder, "-c", path], cwd=folder) as process:
        try:
            wait_until_listening(port)
            yield f"https://localhost:{port}"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not shutil.which("nginx"):
        pytest.skip("install nginx")
    folder, port = tmp_path_factory.mktemp("proxied"), unused_port()
    subprocess.run(["sh", "-ec", from_manual("sh", "openssl rand")], cwd=folder, check=True)
    library = Library(folder / "library")
    library.accounts().add(ADA, PASSWORD)
    library.accounts().add(ZOE, None)
    library.study().members.set(ZOE, Role.UPLOADER)
    command = re.search(r"(?s)--behind-proxy.*?key\.pem", from_manual("ini", "ExecStart"))[0]
    command = command.replace("%d", str(folder)).replace("hubbub.example.edu", f"localhost:{port}")
    with serving(library.folders.root, *shlex.split(command.replace("\\\n", ""))) as server:
        hubbub_port = server.url.rpartition(":")[2]
        with nginx(folder, port, hubbub_port) as url:
            yield Site(url, f"https://localhost:{hubbub_port}", library, folder)


def visitor(person=None):
    client = requests.Session()
    client.trust_env = client.verify = False
    if person:
        client.cookies["person"] = person.encode().decode("latin-1")
    return client


@pytest.mark.slow
def test_an_admin_adds_a_person_who_then_uploads_and_signs_out(site, browser, tmp_path):
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)

        def come_as(person, address):
            context.add_cookies([{"name": "person", "value": person, "url": site.url}])
            page.goto(f"{site.url}/{address}")

        come_as("bo@example.edu", "")
        expect(page.get_by_role("alert")).to_contain_text("bo@example.edu, who has no account here")
        come_as(ADA.upper(), "people")
        page.get_by_role("textbox", name="Name").fill("Bo@example.edu")
        page.get_by_text("Uploader", exact=True).last.click()
        expect(page.locator("input[type=password]")).to_have_count(0)
        page.get_by_role("button", name="Add person").click()
        expect(page.get_by_text("Added Bo")).to_be_visible()

        come_as("bo@example.edu", "")  # with Ada's cookie still in the browser
        expect(page.get_by_text("bo@example.edu (uploader)")).to_be_visible()
        upload(page, write_recording(tmp_path / "day.wav", 1))
        expect(page.get_by_role("textbox", name="Family", exact=True)).to_be_visible()
        page.get_by_role("link", name="Sign out", exact=True).click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_text("The university's /oauth2/sign_out")).to_be_visible()


def test_a_name_from_the_browser_counts_for_nothing(site):
    claim = {"Remote-User": ADA, "X-Auth-Request-Email": ADA}
    assert visitor().get(f"{site.url}/account", headers=claim).text == "The university's /oauth2/start"
    assert f"Signed in as {ZOE}" in visitor(ZOE).get(f"{site.url}/account", headers=claim).text


@pytest.mark.parametrize("path", ["sign-in", "account", "_stcore/stream"])
@pytest.mark.parametrize("secret", [None, "", "0" * 64, "é"])
def test_without_the_secret_neither_a_name_nor_a_cookie_counts(site, path, secret):
    answer = visitor().get(
        f"{site.direct_url}/{path}",
        headers={"Remote-User": ADA, "Hubbub-Proxy-Secret": secret},
        cookies={cookie_name(site.library): site.library.sign_ins.vouched_for(ADA)},
    )
    assert (answer.status_code, len(answer.cookies)) == (403, 0)
    assert "only its proxy" in answer.text


def test_a_proxy_that_names_nobody_signs_nobody_in(site):
    headers = {"Hubbub-Proxy-Secret": (site.folder / "secret").read_text().strip()}
    assert "must sign you in" in visitor().get(f"{site.direct_url}/sign-in", headers=headers).text


def test_passwords_are_not_taken(site):
    answer = visitor(ZOE).post(f"{site.url}/sign-in", {"name": ADA, "password": PASSWORD})
    assert ("takes no passwords" in answer.text, len(answer.cookies)) == (True, 0)


def test_another_listener_on_hubbubs_port_is_sent_nothing(site, tmp_path):
    subprocess.run(["sh", "-ec", from_manual("sh", "openssl rand")], cwd=tmp_path, check=True)
    with nginx(
        tmp_path, unused_port(), site.direct_url.rpartition(":")[2]
    ) as url:  # trusts another certificate
        assert visitor(ADA).get(url).status_code == 502
