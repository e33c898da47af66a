"""What the Review page asks for between key presses, and the evaluation's tables."""

import io
import zipfile
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from core.analysis.evaluation.files import evaluate_study, evaluation_files
from core.analysis.evaluation.judging import LevelColumn
from core.analysis.review import Review, ReviewClip, ReviewQueue
from core.data.vocabulary import LabelTask
from core.errors import HubbubError
from core.library.sessions.labels import Queue
from core.library.study import Study
from dashboard.server.routes.clips import clip_url
from dashboard.server.routes.context import read_body, request_study

BATCH = 12
MAX_BODY_BYTES = 1_000_000

Id = Annotated[int, Meta(ge=0, lt=2**62)]
Seconds = Annotated[float, Meta(ge=0, le=1e9)]


class Wish(msgspec.Struct):
    task: LabelTask
    queue: ReviewQueue
    double_coded_share: Annotated[float, Meta(ge=0, le=1)]
    family: str | None = None
    session: Id | None = None
    from_elapsed_s: Seconds = 0
    passed: list[tuple[Id, Seconds]] = []


class Answer(msgspec.Struct):
    task: LabelTask
    clip: tuple[Id, Id, Seconds, Seconds, float, Queue]
    labels: list[str]


class Undo(msgspec.Struct):
    label_ids: Annotated[list[Id], Meta(max_length=100)]


def next_clips(study: Study, wish: Wish) -> Any:
    review = Review(study, wish.task)
    family = None if wish.family is None else study.families.get(wish.family)
    sessions = study.sessions.all(family) if wish.session is None else [study.sessions.get(wish.session)]
    clips = review.next_clips(
        wish.queue,
        sessions,
        BATCH,
        passed=wish.passed,
        from_elapsed_s=wish.from_elapsed_s,
        double_coded_share=wish.double_coded_share,
    )
    by_id = {session.id: session for session in sessions}
    return [
        {
            "clip": clip,
            "place": (clip.recording_id, clip.onset_s),
            "url": clip_url(
                study, by_id[clip.session_id], clip.elapsed_s, clip.elapsed_s + clip.offset_s - clip.onset_s
            ),
        }
        for clip in clips
    ]


def save(study: Study, answer: Answer) -> Any:
    """The model's answer leaves the server only now, so that it cannot sway the coder."""
    return Review(study, answer.task).save(ReviewClip(*answer.clip), answer.labels)._asdict()


def undo(study: Study, body: Undo) -> None:
    study.labels.undo(body.label_ids)


def evaluation_tables(request: Request) -> Response:
    study, query, content = request_study(request), request.query_params, io.BytesIO()
    level: LevelColumn = "model_level" if query.get("level") == "model_level" else "chaos_level"
    files = evaluation_files(study, evaluate_study(study, query.getlist("model"), level))
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    headers = {"Content-Disposition": 'attachment; filename="evaluation.zip"'}
    return Response(content.getvalue(), media_type="application/zip", headers=headers)


def _posted[Body](
    kind: type[Body], handle: Callable[[Study, Body], Any]
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        if (content := await read_body(request, MAX_BODY_BYTES)) is None:
            raise HubbubError("Too many clips were skipped. Reload the page.")
        try:
            body = msgspec.json.decode(content, type=kind)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
            raise HubbubError(f"The request was not understood ({error}). Reload the page.") from None
        return JSONResponse(await run_in_threadpool(lambda: handle(request_study(request), body)))

    return endpoint


ROUTES = [
    Route("/api/review/next", _posted(Wish, next_clips), methods=["POST"]),
    Route("/api/review/save", _posted(Answer, save), methods=["POST"]),
    Route("/api/review/undo", _posted(Undo, undo), methods=["POST"]),
    Route("/api/evaluation.zip", evaluation_tables),
]
