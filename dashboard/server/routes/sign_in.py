"""Signing in and out, outside Streamlit, so that the cookie is one that scripts cannot read."""

import re
import secrets
from pathlib import Path
from urllib.parse import parse_qsl

import jinja2
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from core.errors import HubbubError
from core.library.access.permissions import User
from core.library.access.sign_ins import LIFETIME, ThrottledError
from dashboard.context import cookie_name, served_library
from dashboard.server.routes.context import read_body

MAX_FORM_BYTES = 32 * 1024
_TEMPLATE = jinja2.Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True)


def show_sign_in(request: Request) -> Response:
    exposure, sign_ins = request.state.exposure, served_library().sign_ins
    if name := request.state.vouched_for:
        try:
            return _signed_in(request, sign_ins.vouched_for(name))
        except HubbubError as error:
            return _page(request, error)
    token = request.query_params.get("token")
    if token is None or sign_ins.needs_accounts:
        return _page(request)
    if exposure.is_shared or not secrets.compare_digest(token.encode(), exposure.link_token.encode()):
        return _page(request, HubbubError("That link is not the current one."))
    return _signed_in(request, sign_ins.as_owner())


async def sign_in(request: Request) -> Response:
    try:
        form = await _form(request)
        credentials = form.get("name", ""), form.get("password", ""), _address(request)
        return _signed_in(
            request, await run_in_threadpool(served_library().sign_ins.with_password, *credentials)
        )
    except HubbubError as error:
        return _page(request, error)


def show_account(request: Request) -> Response:
    return _page(request, user=request.state.user)


async def change_password(request: Request) -> Response:
    library, user = served_library(), request.state.user

    def change(current: str, new: str) -> str:
        library.sign_ins.check_password(user.name, current, _address(request))
        library.accounts(user).set_password(user.name, new)
        return library.sign_ins.with_password(user.name, new)

    try:
        form = await _form(request)
        return _signed_in(
            request, await run_in_threadpool(change, form.get("current", ""), form.get("new", ""))
        )
    except HubbubError as error:
        return _page(request, error, user)


def sign_out(request: Request) -> Response:
    library = served_library()
    library.sign_ins.end(request.cookies[cookie_name(library)])
    # A proxy would sign them straight in again.
    response = _page(request) if request.state.vouched_for else RedirectResponse("/sign-in", 303)
    response.delete_cookie(cookie_name(library))
    return response


def _page(request: Request, problem: HubbubError | None = None, user: User | None = None) -> Response:
    page = _TEMPLATE.render(
        problem=problem,
        user=user,
        needs_accounts=served_library().sign_ins.needs_accounts,
        proxy=request.state.exposure.proxy_sign_in,
    )
    return HTMLResponse(page, 429 if isinstance(problem, ThrottledError) else 401 if problem else 200)


def _signed_in(request: Request, token: str) -> Response:
    wanted = request.query_params.get("next", "/")
    response = RedirectResponse(wanted if re.fullmatch(r"/\w*(\?.*)?", wanted) else "/", 303)
    response.set_cookie(
        cookie_name(served_library()),
        token,
        max_age=int(LIFETIME.total_seconds()),
        httponly=True,
        secure=request.state.exposure.is_encrypted,
        samesite="lax",
    )
    return response


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


async def _form(request: Request) -> dict[str, str]:
    if (body := await read_body(request, MAX_FORM_BYTES)) is None:
        raise HubbubError("That is too long for a name and a password.")
    return dict(parse_qsl(body.decode(errors="replace")))


ROUTES = [
    Route("/sign-in", show_sign_in),
    Route("/sign-in", sign_in, methods=["POST"]),
    Route("/sign-out", sign_out, methods=["POST"]),
    Route("/account", show_account),
    Route("/account", change_password, methods=["POST"]),
]
