"""Takes a proxy's word for who is signed in. Any process can send a header, so it must add a secret."""

import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from starlette.datastructures import Headers

from core.errors import AccessError, HubbubError
from core.library.access.accounts import account_name

SECRET_HEADER = "Hubbub-Proxy-Secret"


@dataclass(frozen=True)
class ProxySignIn:
    user_header: str
    secret: bytes = field(repr=False)
    sign_out_url: str | None = None

    def name_in(self, headers: Headers) -> str:
        """The account's name, whether or not there is such an account."""
        if not secrets.compare_digest(headers.get(SECRET_HEADER, "").encode("latin-1"), self.secret):
            raise AccessError(
                f"Hubbub answers only its proxy, which must send the secret in {SECRET_HEADER}."
            )
        names = headers.getlist(self.user_header)
        if len(names) != 1 or not names[0]:  # a second may be the browser's own
            raise AccessError(f"The proxy must sign you in, and name you once in {self.user_header}.")
        return account_name(names[0].encode("latin-1").decode(errors="surrogateescape"))


def declared_proxy(
    user_header: str | None, secret_file: Path | None, sign_out_url: str | None
) -> ProxySignIn | None:
    if not (user_header or secret_file or sign_out_url):
        return None
    if not (user_header and secret_file):
        raise HubbubError("Signing in at a proxy needs both --user-header and --proxy-secret.")
    if secret_file.stat().st_mode & 0o007:
        raise HubbubError(
            f"{secret_file} is open to every user of this machine. Make a new secret, and `chmod 600` it."
        )
    secret = secret_file.read_bytes().strip()
    if not re.fullmatch(rb"[!-~]{32,}", secret):
        raise HubbubError(
            f"{secret_file} must hold one word of at least 32 characters, as `openssl rand -hex 32` writes."
        )
    return ProxySignIn(user_header, secret, sign_out_url)
