"""The copy of plotly.js that comes with the Python package, so that charts need no other host."""

from importlib.metadata import distribution

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

_PLOTLY = distribution("plotly")
PLOTLY_URL = f"/api/plotly-{_PLOTLY.version}.js"


def plotly_script(request: Request) -> Response:
    path = str(_PLOTLY.locate_file("plotly/package_data/plotly.min.js"))
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return FileResponse(path, media_type="text/javascript", headers=headers)


ROUTES = [Route(PLOTLY_URL, plotly_script)]
