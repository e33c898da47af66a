import sqlite3
import stat
from datetime import timedelta

import pytest

from core.errors import AccessError, HubbubError
from core.library.access.permissions import OWNER, Permission, Role
from core.library.access.sign_ins import (
    ATTEMPTS_PER_ACCOUNT,
    LIFETIME,
    THROTTLE_WINDOW_S,
    SignIns,
    ThrottledError,
)
from core.library.catalog import schema
from core.library.library import Library
from core.library.upkeep.worker import work
from tests.recordings import write_recording
from tests.serving import run_hubbub

PASSWORD = "correct horse battery"


@pytest.fixture
def ada(library):
    return library.accounts().add("Ada", PASSWORD)


def test_the_catalog_holds_argon2_hashes_and_no_password_or_token(library, ada):
    token = library.sign_ins.with_password("ADA ", PASSWORD)
    assert library.sign_ins.user_of(token) == ada
    stored = sqlite3.connect(library.folders.catalog).execute("SELECT password_hash FROM users").fetchone()[0]
    assert stored.startswith("$argon2id$")
    assert not any(secret.encode() in library.folders.catalog.read_bytes() for secret in (PASSWORD, token))


def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(library, ada):
    for name, password in ("ada", "wrong"), ("nobody", PASSWORD):
        with pytest.raises(AccessError, match=r"^That name and password do not match\.$"):
            library.sign_ins.with_password(name, password)


def test_wrong_passwords_are_throttled_for_a_while(library, ada):
    now = [0.0]
    sign_ins = SignIns(library.database, lambda: now[0])
    for attempt in range(ATTEMPTS_PER_ACCOUNT):
        with pytest.raises(AccessError, match="do not match"):
            sign_ins.with_password("ada", "wrong", f"address {attempt}")
    with pytest.raises(ThrottledError, match="15 min"):
        sign_ins.with_password("ada", PASSWORD)
    now[0] = THROTTLE_WINDOW_S
    assert sign_ins.user_of(sign_ins.with_password("ada", PASSWORD)) == ada


def test_a_new_password_lifts_that_persons_lock_out_and_nobody_elses(library, ada):
    library.accounts().add("bo", PASSWORD)
    for name in ("ada", "bo") * ATTEMPTS_PER_ACCOUNT:
        with pytest.raises(AccessError, match="do not match"):
            library.sign_ins.with_password(name, "wrong")
    Library(library.folders.root).accounts().set_password("ada", PASSWORD)  # as the command does
    assert library.sign_ins.check_password("ada", PASSWORD) == ada
    with pytest.raises(ThrottledError):
        library.sign_ins.check_password("bo", PASSWORD)


def test_a_sign_in_expires(library, ada, monkeypatch):
    token, later = (
        library.sign_ins.with_password("ada", PASSWORD),
        schema.now() + LIFETIME + timedelta(seconds=1),
    )
    monkeypatch.setattr(schema, "now", lambda: later)
    assert library.sign_ins.user_of(token) is None


def test_a_new_password_signs_that_person_out(library, ada):
    token = library.sign_ins.with_password("ada", PASSWORD)
    library.accounts(ada).set_password("ada", "another long password")
    assert library.sign_ins.user_of(token) is None


def test_the_owners_link_ends_with_the_first_account(library):
    token = library.sign_ins.as_owner()
    assert library.sign_ins.user_of(token) == OWNER
    assert library.accounts().add("ada", PASSWORD).runs_library
    assert library.sign_ins.user_of(token) is None
    with pytest.raises(AccessError):
        library.sign_ins.as_owner()


def test_removing_someone_stops_even_what_they_already_hold(library, study, ada):
    bo = library.accounts().add("bo", PASSWORD)
    study.members.set("bo", Role.RESEARCHER)
    token, held = library.sign_ins.with_password("bo", PASSWORD), library.study("main", bo)
    held.require(Permission.EXPORT)
    library.accounts(ada).remove("bo")
    assert library.sign_ins.user_of(token) is None
    for action in held.sessions.all, held.families.all, lambda: held.families.create("a", "UTC"):
        with pytest.raises(AccessError):
            action()


def test_a_study_admin_manages_no_accounts_and_no_other_study(library, study, ada):
    bo = library.accounts().add("bo", PASSWORD)
    study.members.set("bo", Role.ADMIN)
    library.create_study("other")
    assert library.study_names(bo) == ["main"]
    for action in (
        lambda: library.study("other", bo),
        lambda: library.create_study("third", bo),
        lambda: library.accounts(bo).add("cy", PASSWORD),
        lambda: library.accounts(bo).set_password("ada", PASSWORD),
        lambda: library.accounts(bo).set_runs_library("bo", True),
        lambda: library.activity(bo),
    ):
        with pytest.raises(AccessError):
            action()


def test_someone_always_runs_the_library(library, ada):
    library.accounts().add("bo", PASSWORD)
    with pytest.raises(HubbubError, match="Someone must run"):
        library.accounts().remove("ada")
    assert [user.name for user in library.accounts().all()] == ["ada", "bo"]


def test_a_study_keeps_an_admin_whichever_way_the_last_would_go(library, study, ada):
    bo, cy = library.accounts().add("bo", PASSWORD), library.accounts().add("cy", PASSWORD, runs_library=True)
    study.members.set("cy", Role.RESEARCHER)

    def refused(change, *arguments):
        with pytest.raises(HubbubError, match="'main' would have no admin"):
            change(*arguments)

    refused(library.study("main", ada).members.set, "ada", Role.RESEARCHER)
    refused(library.accounts(ada).set_runs_library, "ada", False)
    refused(library.accounts(cy).remove, "ada")
    library.study("main", ada).members.set("bo", Role.ADMIN)
    library.study("main", ada).members.set("ada", Role.RESEARCHER)
    refused(library.study("main", bo).members.remove, "bo")
    assert [member.role for member in study.members.all()] == ["researcher", "admin", "researcher"]


def test_library_files_are_private_to_their_owner(library, study, tmp_path):
    study.sessions.add(write_recording(tmp_path / "a.wav"), study.families.create("a", "UTC"))
    work(library)
    root = library.folders.root
    assert [path for path in [root, *root.rglob("*")] if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_the_users_command(library, study):
    study.families.create("007", "UTC")

    def users(*arguments):
        return run_hubbub("users", *arguments, "--library", library.folders.root, stdin=f"{PASSWORD}\n")

    assert "runs the library" in users("add", "ada").stdout
    assert users("add", "cy", "--role", "clinician", "--family", "7").returncode == 1
    assert users("add", "cy", "--role", "clinician", "--family", "007", "--listen").returncode == 0
    assert (
        users("list").stdout == "ada (runs the library)\n  main: admin\ncy\n  main: clinician, may listen\n"
    )
    cy = library.sign_ins.check_password("cy", PASSWORD)
    assert [family.name for family in library.study("main", cy).families.all()] == ["007"]
