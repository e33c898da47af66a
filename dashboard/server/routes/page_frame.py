"""Streamlit's HTML frame with our script in it, which must run before the first page does."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from dashboard.navigation import PAGES


@cache
def _html() -> str:
    frame = files("streamlit").joinpath("static/index.html").read_text("utf-8")
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    return frame.replace("</head>", f'<script type="module">{script}</script></head>')


def page_frame(request: Request) -> Response:
    return HTMLResponse(_html())


ROUTES = [Route(f"/{name}", page_frame) for name in ("", *(page.name for page in PAGES))]
