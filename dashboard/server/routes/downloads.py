"""Exports and reports as downloads. They are made as they are sent, and never rest on the server's disk."""

import os
import zipfile
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import BinaryIO, cast
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from core.analysis.export.folder import Export
from core.analysis.summaries.selection import Scope, omit_named
from core.analysis.summaries.summary import Summary, date_named, day_named
from core.library.study import Study
from core.safe_names import name_for_id
from dashboard.server.routes.context import request_study

BLOCK_BYTES = 1 << 16


def export_zip(request: Request) -> Response:
    study, query = request_study(request), request.query_params
    if "freeze" in query:
        study = study.frozen(query["freeze"])
    sessions = study.sessions.all()
    if names := query.getlist("family"):
        families = {study.families.get(name).id for name in names}
        sessions = [session for session in sessions if session.family.id in families]
    if "session" in query:
        sessions = [session for session in sessions if str(session.id) == query["session"]]
    if "share" in query:
        study = study.shared(query.getlist("attribute"), query.get("consent"))
    export = Export(
        study,
        query.getlist("what"),
        query.get("format", "csv"),
        sessions,
        _scope(request, study),
        by=query.get("by"),
        over=query.get("over"),
    )
    return StreamingResponse(
        _zipped(export),
        media_type="application/zip",
        headers=_saved_as(f"hubbub-{name_for_id(study.name, ())}.zip"),
    )


def report_pdf(request: Request) -> Response:
    from dashboard.report.document import Report

    study, query = request_study(request), request.query_params
    day = day_named(query["day"]) if query.get("day") else None
    since = date_named(query["since"]) if query.get("since") else None
    summary = Summary.of(
        study, study.families.get(query.get("family", "")), day, since, _scope(request, study)
    )
    report = Report.of(study, summary, query.get("parent"))
    return Response(report.pdf(), media_type="application/pdf", headers=_saved_as(f"{report.stem}.pdf"))


def _scope(request: Request, study: Study) -> Scope:
    query = request.query_params
    return Scope.of(study, omit_named(query.getlist("without")), all_time=query.get("hours") == "all")


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}


async def _zipped(export: Export) -> AsyncIterator[bytes]:
    """A cancelled download breaks the pipe, which stops the work. A failure breaks the download."""
    read_end, write_end = os.pipe()

    def write() -> None:
        with os.fdopen(write_end, "wb") as pipe:
            archive = zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1)

            @contextmanager
            def member(name: str) -> Iterator[BinaryIO]:
                with archive.open(
                    name, "w", force_zip64=name.endswith((".csv", ".parquet", ".xlsx"))
                ) as file:
                    yield cast(BinaryIO, file)

            with archive:
                export.write(member)

    pool = ThreadPoolExecutor(1)
    writing = pool.submit(write)
    pool.shutdown(wait=False)
    with os.fdopen(read_end, "rb", buffering=0) as pipe:
        while block := await run_in_threadpool(pipe.read, BLOCK_BYTES):
            yield block
    await run_in_threadpool(writing.result)


ROUTES = [Route("/api/export.zip", export_zip), Route("/api/report.pdf", report_pdf)]
