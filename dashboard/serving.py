"""Streamlit with Hubbub's routes, guard and settings, from any working folder."""

import threading
import tomllib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from sqlalchemy.exc import DatabaseError
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from core.errors import AccessError, HubbubError
from core.library.faults import fault_in_words
from dashboard.app import main
from dashboard.context import served_library
from dashboard.navigation import shipped
from dashboard.server.network_settings import Exposure
from dashboard.server.routes import ROUTES
from dashboard.server.routes.guard import Guard
from dashboard.server.warm_up import warm_up
from dashboard.widgets.feedback import show_problem


def run_server(exposure: Exposure, on_start: Callable[[], None]) -> None:
    """Blocks until the server is stopped."""
    served_library().sign_ins.takes_passwords = exposure.proxy_sign_in is None

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        on_start()
        threading.Thread(target=warm_up, args=[served_library()], daemon=True).start()
        yield

    app = st.App(
        main,  # not the script's path: Streamlit would then serve a wheel's `pages` folder by itself
        routes=ROUTES,
        middleware=[Middleware(Guard, exposure=exposure)],
        lifespan=lifespan,
        exception_handlers={
            HubbubError: _refuse_request,
            OSError: _report_fault,
            DatabaseError: _report_fault,
        },
        on_script_error=_show_problem,
    )
    config = dict(_flatten(tomllib.loads((shipped(".streamlit") / "config.toml").read_text("utf-8"))))
    config |= {"server.address": exposure.host, "server.port": exposure.port}
    if exposure.certificate:
        config |= {"server.sslCertFile": str(exposure.certificate), "server.sslKeyFile": str(exposure.key)}
    app.run(config=config)


def _refuse_request(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 403 if isinstance(error, AccessError) else 400)


def _report_fault(request: Request, error: Exception) -> Response:
    if words := fault_in_words(error):
        return PlainTextResponse(words, 507)
    raise error


def _show_problem(error: Exception) -> bool:
    """For callbacks and fragments, which run outside the entry script."""
    if not fault_in_words(error):
        return False
    show_problem(error)
    return True


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
