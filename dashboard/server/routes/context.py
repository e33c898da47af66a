"""Who is asking, and what they sent, for routes. The guard has already refused anyone who is signed out."""

from starlette.requests import Request

from core.library.library import DEFAULT_STUDY
from core.library.study import Study
from dashboard.context import served_library


def request_study(request: Request) -> Study:
    name = request.query_params.get("study", DEFAULT_STUDY)
    return served_library().study(name, request.state.user).holding_models()


async def read_body(request: Request, max_bytes: int) -> bytearray | None:
    """None as soon as it is too long, so that the rest is never held in memory."""
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > max_bytes:
            return None
    return body
