"""Where the server listens, and what that requires."""

import ipaddress
import os
import secrets
import socket
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from core.errors import HubbubError
from dashboard.server.proxy_sign_in import ProxySignIn

USUAL_PORT = 8501
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Exposure:
    host: str = "127.0.0.1"
    port: int = USUAL_PORT
    public_url: str | None = None  # what people type, when that is not this machine's loopback
    behind_proxy: bool = False
    certificate: Path | None = None
    key: Path | None = None
    proxy_sign_in: ProxySignIn | None = None
    link_token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    @property
    def is_shared(self) -> bool:
        return not _is_loopback(self.host) or self.behind_proxy or self.public_url is not None

    @property
    def is_encrypted(self) -> bool:
        return self.behind_proxy or self.certificate is not None

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        own = f"{'https' if self.certificate else 'http'}://{host}:{self.port}"
        return (self.public_url or own).rstrip("/")

    def check(self, has_accounts: bool) -> None:
        if (self.certificate is None) != (self.key is None):
            raise HubbubError("TLS needs both --tls-cert and --tls-key.")
        if self.proxy_sign_in and not (self.behind_proxy and self.certificate):
            raise HubbubError(
                "Signing in at a proxy needs --behind-proxy, and --tls-cert for the proxy to verify. "
                "Without that, a process that took Hubbub's port would be sent the secret."
            )
        if not self.is_shared:
            return
        if not has_accounts:
            raise HubbubError("Serving other machines needs accounts. Add one with `hubbub users add NAME`.")
        if not self.is_encrypted:
            raise HubbubError(
                "Serving other machines needs encryption. Give --tls-cert and --tls-key, "
                "or --behind-proxy if a proxy in front of Hubbub does TLS."
            )
        address = urlsplit(self.public_url or "")
        if address.scheme != "https" or not address.hostname or address.path.strip("/"):
            raise HubbubError(
                "Serving other machines needs the address that people will type, with https and no path: "
                "for example --public-url https://hubbub.example.edu"
            )

    def answers_to(self, host_header: str) -> bool:
        """Any other name may be a web page that has pointed its own name at this machine."""
        try:
            return urlsplit(f"//{host_header}").hostname in (*LOOPBACK_NAMES, urlsplit(self.url).hostname)
        except ValueError:
            return False


def free_port(host: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else range(USUAL_PORT, USUAL_PORT + 100):
        try:
            with socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ):
                return port
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
    raise HubbubError(
        f"Hubbub cannot listen on {host}, port {port} ({cause}). Choose another --port or --host."
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
