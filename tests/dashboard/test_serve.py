"""The real server, asked over HTTP as a browser would."""

import os
import queue
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest
import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from core.errors import HubbubError
from dashboard.server import launch
from dashboard.server.network_settings import Exposure
from dashboard.server.proxy_sign_in import declared_proxy
from tests.serving import run_hubbub, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served") / "library") as running:
        yield running


@pytest.fixture
def owner(server):
    with requests.Session() as browser:
        assert browser.get(server.link).url == f"{server.url}/"
        yield browser


def open_stream(server, cookies=None, origin=None):
    cookie = "; ".join(f"{name}={value}" for name, value in (cookies or {}).items())
    address = server.url.replace("http", "ws") + "/_stcore/stream"
    return connect(address, origin=origin or server.url, additional_headers={"Cookie": cookie}, proxy=None)


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


def test_without_the_link_a_page_says_where_to_find_it(server):
    answer = requests.get(f"{server.url}/day?family=1")
    assert "/sign-in" in answer.url
    assert "in the terminal window" in answer.text
    stale = requests.get(f"{server.url}/sign-in?token=é")
    assert (stale.status_code, len(stale.cookies)) == (401, 0)


def test_the_cookie_is_hidden_from_scripts_and_other_sites(server):
    cookie = requests.get(server.link, allow_redirects=False).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/day?family=7", "/day?family=7"), ("//localhost:1", "/"), ("/\\localhost", "/")]
)
def test_signing_in_leads_only_to_our_own_pages(server, wanted, reached):
    assert (
        requests.get(server.link, params={"next": wanted}, allow_redirects=False).headers["location"]
        == reached
    )


def test_the_pages_stream_needs_the_cookie_and_our_own_origin(server, owner):
    with open_stream(server, owner.cookies) as stream:
        assert stream.response.status_code == 101
    for options in {}, {"cookies": owner.cookies, "origin": "http://127.0.0.1:1"}:
        with pytest.raises(InvalidStatus, match="403"):
            open_stream(server, **options)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "rebound.invalid"}, 421),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200),
    ],
)
def test_other_web_pages_are_kept_out_even_with_the_cookie(server, owner, headers, status):
    assert owner.get(server.url, headers=headers, allow_redirects=False).status_code == status


def test_streamlits_unchecked_media_route_is_shut(server, owner):
    assert owner.get(f"{server.url}/media/a.wav").text == "Not found."


def test_the_worker_ends_with_a_killed_server(tmp_path):
    with serving(tmp_path / "library") as running:
        workers = psutil.Process(running.process.pid).children()
    psutil.wait_procs(workers, timeout=60)
    assert [one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in workers] == [False]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_worker_leaves_its_standard_input_free(server):
    """On Windows, SciPy cannot load while that is being read."""
    (worker,) = psutil.Process(server.process.pid).children()
    for _ in range(600):
        if (source := Path(f"/proc/{worker.pid}/fd/0").readlink()) == Path(os.devnull):
            break
        time.sleep(0.1)
    assert source == Path(os.devnull)


@pytest.mark.parametrize(("snap", "folder"), [("/usr/bin/snap", "."), (None, ".local/share/hubbub")])
def test_the_launch_page_is_private_and_brief_and_where_the_browser_can_read_it(
    tmp_path, monkeypatch, snap, folder
):
    opened = queue.Queue()
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr("shutil.which", lambda _: snap)
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr(launch, "BROWSER_START_S", 1)

    launch.open_browser("http://127.0.0.1:1/sign-in?token=secret", tmp_path / ".local/share/hubbub")

    (page,) = (tmp_path / folder).glob("[!.]*.html")
    assert ("token=secret" in page.read_text(), page.stat().st_mode & 0o077) == (True, 0)
    assert opened.get(timeout=60) == page.as_uri()
    for _ in range(600):
        if page.exists():
            time.sleep(0.1)
    assert not page.exists()


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        finished = run_hubbub("serve", "--no-browser", "--port", port, "--library", tmp_path / "library")
    assert finished.returncode == 1
    assert f"port {port}" in finished.stderr


@pytest.mark.parametrize(
    ("options", "has_accounts", "problem"),
    [
        ({"host": "0.0.0.0"}, False, "needs accounts"),
        ({"behind_proxy": True}, False, "needs accounts"),
        ({"host": "0.0.0.0"}, True, "needs encryption"),
        ({"host": ""}, True, "needs encryption"),
        ({"behind_proxy": True}, True, "--public-url"),
        ({"behind_proxy": True, "public_url": "http://lab.invalid"}, True, "with https"),
        ({"certificate": "a.pem"}, True, "both --tls-cert and --tls-key"),
    ],
)
def test_serving_other_machines_needs_accounts_and_encryption(options, has_accounts, problem):
    with pytest.raises(HubbubError, match=problem):
        Exposure(**options).check(has_accounts)


@pytest.mark.parametrize(
    ("header", "secret", "mode", "problem"),
    [
        (None, "a" * 32, 0o600, "both --user-header and --proxy-secret"),
        ("Remote-User", "a" * 32, 0o644, "open to every user"),
        ("Remote-User", "\n", 0o600, "at least 32"),
        ("Remote-User", "a" * 32, 0o600, "--tls-cert for the proxy to verify"),
    ],
)
def test_a_proxys_word_is_not_taken_on_weak_terms(tmp_path, header, secret, mode, problem):
    (path := tmp_path / "secret").write_text(secret)
    path.chmod(mode)
    with pytest.raises(HubbubError, match=problem):
        Exposure(behind_proxy=True, proxy_sign_in=declared_proxy(header, path, None)).check(True)
