"""Stands before everything: pages, their websocket, and our own routes."""

from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from core.errors import HubbubError
from dashboard.context import cookie_name, served_library
from dashboard.server.network_settings import Exposure

OPEN_PATHS = ("/sign-in", "/_stcore/health")
STREAMLIT_CODE = "/static/"
STREAMLIT_MEDIA = "/media/"  # checks nobody, so nothing may be served from it

HEADERS = {
    # The browser itself refuses any request to another host, whatever a page or a library tries.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; "
        "frame-ancestors 'none'; form-action 'self'; base-uri 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass
class Guard:
    app: ASGIApp
    exposure: Exposure

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        refusal = await self._refusal(HTTPConnection(scope))
        answer = self.app if refusal is None else refusal if scope["type"] == "http" else WebSocketClose(1008)
        await answer(scope, receive, send_with_headers)

    async def _refusal(self, request: HTTPConnection) -> Response | None:
        path = request.scope["path"]
        if not self.exposure.answers_to(request.headers.get("host", "")):
            return PlainTextResponse("Hubbub does not answer to this host name. See --public-url.", 421)
        if _is_from_another_site(request):
            return PlainTextResponse("Other sites may not use Hubbub.", 403)
        if path.startswith(STREAMLIT_MEDIA):
            return PlainTextResponse("Not found.", 404)
        proxy = self.exposure.proxy_sign_in
        try:
            vouched_for = proxy.name_in(request.headers) if proxy else None
        except HubbubError as error:
            return PlainTextResponse(str(error), 403)
        request.state.exposure, request.state.vouched_for = self.exposure, vouched_for
        if path in OPEN_PATHS or (path.startswith(STREAMLIT_CODE) and ".." not in path):
            return None
        library = served_library()
        user = await run_in_threadpool(library.sign_ins.user_of, request.cookies.get(cookie_name(library)))
        request.state.user = user
        if user and vouched_for in (None, user.name):  # the cookie may be that of whoever sat here before
            return None
        if path.startswith(("/api/", "/_stcore/")) or request.scope.get("method") != "GET":
            return PlainTextResponse("You are signed out. Reload the page to sign in again.", 401)
        wanted = f"{path}?{request.url.query}".rstrip("?")
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)


def _is_from_another_site(request: HTTPConnection) -> bool:
    """Another port of this machine is another site too. Following a link to a page is fine."""
    headers = request.headers
    if "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host"):
        return True
    follows_link = headers.get("sec-fetch-mode") == "navigate" and not request.scope["path"].startswith(
        "/api/"
    )
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link
