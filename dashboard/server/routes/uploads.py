"""Receives the slices of an upload. GET says how much has arrived, and PUT adds the next slice."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from core.errors import HubbubError
from core.library.access.permissions import Permission
from core.library.intake.uploads import MAX_SLICE_BYTES, Upload, Uploads
from dashboard.server.routes.context import read_body, request_study


def show_progress(request: Request) -> Response:
    return JSONResponse({"received": _uploads(request).received_bytes(_upload(request))})


async def receive_slice(request: Request) -> Response:
    uploads = await run_in_threadpool(_uploads, request)
    upload, offset = _upload(request), _whole_number(request, "offset")
    try:
        content = await read_body(request, MAX_SLICE_BYTES)
    except ClientDisconnect:
        return Response(status_code=400)
    if content is None:
        return PlainTextResponse(f"A slice holds at most {MAX_SLICE_BYTES} bytes.", 413)
    return JSONResponse({"received": await run_in_threadpool(uploads.receive, upload, offset, content)})


def _uploads(request: Request) -> Uploads:
    study = request_study(request)
    study.require(Permission.ADD)
    return study.uploads


def _upload(request: Request) -> Upload:
    query = request.query_params
    return Upload(query.get("name", ""), _whole_number(request, "size"), query.get("token", ""))


def _whole_number(request: Request, name: str) -> int:
    text = request.query_params.get(name, "")
    if not (text.isdecimal() and len(text) < 19):
        raise HubbubError(f"The upload's {name} is missing. Reload the page and try again.")
    return int(text)


ROUTES = [
    Route("/api/upload", show_progress, methods=["GET"]),
    Route("/api/upload", receive_slice, methods=["PUT"]),
]
