"""Signing in. A browser holds a random token, and the catalog holds only its hash."""

import hashlib
import math
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from argon2.exceptions import VerificationError

from core.errors import AccessError
from core.library.access.accounts import account_name, has_accounts, password_hasher
from core.library.access.activity import record
from core.library.access.permissions import OWNER, User, find_user
from core.library.catalog import schema
from core.library.catalog.database import Database

LIFETIME = timedelta(hours=12)
THROTTLE_WINDOW_S = 15 * 60
ATTEMPTS_PER_ACCOUNT = 5
ATTEMPTS_PER_ADDRESS = 30  # a lab may share one


class ThrottledError(AccessError):
    """Too many wrong passwords."""


class _Failure(NamedTuple):
    at: float
    account: str
    address: str
    password_hash: str | None  # the account's at that time


class SignIns:
    def __init__(self, database: Database, clock: Callable[[], float] = time.monotonic) -> None:
        self._database, self._clock = database, clock
        self.takes_passwords = True  # not where a proxy signs people in
        self._failures: deque[_Failure] = deque()
        self._checking = threading.Lock()  # one at a time: Argon2 takes 64 MB, and attempts must be counted

    @property
    def needs_accounts(self) -> bool:
        with self._database.read() as connection:
            return has_accounts(connection)

    def with_password(self, name: str, password: str, address: str = "") -> str:
        return self._start(self.check_password(name, password, address))

    def vouched_for(self, name: str) -> str:
        """For someone whom a trusted proxy has signed in."""
        row = self._account(name := account_name(name))
        if row is None:
            raise AccessError(
                f"You are signed in as {name}, who has no account here. Ask whoever runs Hubbub for one."
            )
        return self._start(User(row.id, row.name, row.runs_library))

    def check_password(self, name: str, password: str, address: str = "") -> User:
        if not self.takes_passwords:
            raise AccessError("Hubbub takes no passwords here: your institution signs you in.")
        name = account_name(name)
        with self._checking:
            self._refuse_if_throttled(name, address)
            row = self._account(name)
            try:
                if row is None:
                    password_hasher.hash(password)  # as slow as a real check, so that timing names nobody
                elif password_hasher.verify(row.password_hash, password):
                    return User(row.id, row.name, row.runs_library)
            except VerificationError:
                with self._database.write(revise=False) as connection:
                    record(connection, User(None, name), None, "gave a wrong password", address)
            self._failures.append(_Failure(self._clock(), name, address, row.password_hash if row else None))
        raise AccessError("That name and password do not match.")

    def as_owner(self) -> str:
        """For whoever opened the link that `serve` printed. It stops working once there are accounts."""
        if self.needs_accounts:
            raise AccessError("This library has accounts. Sign in with yours.")
        return self._start(OWNER)

    def user_of(self, token: str | None) -> User | None:
        sign_ins = schema.sign_ins.c
        valid = (sign_ins.token_hash == _hash(token or ""), sign_ins.expires_at > schema.now())
        with self._database.read() as connection:
            row = connection.execute(schema.sign_ins.select().where(*valid)).first()
            if row is None or row.user_id is None:
                return OWNER if row and not has_accounts(connection) else None
            return find_user(connection, row.user_id)

    def end(self, token: str) -> None:
        with self._database.write(revise=False) as connection:
            connection.execute(schema.sign_ins.delete().where(schema.sign_ins.c.token_hash == _hash(token)))

    def _account(self, name: str) -> sa.Row[Any] | None:
        with self._database.read() as connection:
            return connection.execute(schema.users.select().where(schema.users.c.name == name)).first()

    def _start(self, user: User) -> str:
        token, now = secrets.token_urlsafe(32), schema.now()
        sign_in = {"user_id": user.id, "token_hash": _hash(token), "expires_at": now + LIFETIME}
        with self._database.write(revise=False) as connection:
            connection.execute(schema.sign_ins.delete().where(schema.sign_ins.c.expires_at <= now))
            connection.execute(schema.sign_ins.insert(), sign_in)
            record(connection, user, None, "signed in", "")
        return token

    def _refuse_if_throttled(self, name: str, address: str) -> None:
        now = self._clock()
        while self._failures and self._failures[0].at <= now - THROTTLE_WINDOW_S:
            self._failures.popleft()
        with self._database.read() as connection:
            accounts = connection.execute(schema.users.select())
            hashes = {account.name: account.password_hash for account in accounts}
        # A new password forgives the tries at the old one, also when another process set it.
        failures = [one for one in self._failures if one.password_hash == hashes.get(one.account)]
        by_account = [one.at for one in failures if one.account == name]
        by_address = [one.at for one in failures if address and one.address == address]
        for times, limit in (by_account, ATTEMPTS_PER_ACCOUNT), (by_address, ATTEMPTS_PER_ADDRESS):
            if len(times) >= limit:
                minutes = math.ceil((times[-limit] + THROTTLE_WINDOW_S - now) / 60)
                raise ThrottledError(f"Too many wrong passwords. Try again in {minutes} min.")


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
