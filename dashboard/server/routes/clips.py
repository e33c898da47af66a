"""A moment of a session: its scores, its sound and its spectrogram. Times are elapsed seconds."""

import math
from typing import Any

import polars as pl
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from core.analysis.summaries.moments import telling_moment_s
from core.audio.clips import wav_bytes
from core.data.records import Session
from core.data.vocabulary import LEVEL_COLUMNS, LEVEL_NAMES, LEVELS, SEGMENT_S, TAG_NAMES
from core.errors import HubbubError
from core.formats.clock import clock_text
from core.library.access.permissions import Permission
from core.library.derived.timeline import Timeline
from core.library.study import Study
from core.wording import dbfs_text
from dashboard.charts.palette import LEVEL_COLOURS, SOUND_COLOURS
from dashboard.charts.spectrogram import spectrogram_png
from dashboard.navigation import link
from dashboard.server.routes.context import request_study

CLIP_S = 3 * SEGMENT_S


def clip_url(study: Study, session: Session, onset_s: float, offset_s: float) -> str:
    return link("api/clip", study, session=session.id, onset_s=onset_s, offset_s=offset_s)


def spectrogram_url(study: Study, session: Session, onset_s: float, offset_s: float) -> str:
    return link("api/spectrogram", study, session=session.id, onset_s=onset_s, offset_s=offset_s)


def clip(request: Request) -> Response:
    study = request_study(request)
    return Response(wav_bytes(*study.audio.listen(*_stretch(request, study))), media_type="audio/wav")


def spectrogram(request: Request) -> Response:
    study = request_study(request)
    sound = study.audio.listen(*_stretch(request, study), action="saw a spectrogram")
    return Response(spectrogram_png(*sound), media_type="image/png")


def moment(request: Request) -> Response:
    """The segments from the most telling one of a stretch onward."""
    study = request_study(request)
    session, from_s, to_s = _stretch(request, study)
    timeline = study.results.recent_timeline(session)
    onset_s = telling_moment_s(timeline, from_s, to_s, request.query_params.get("about", ""))
    if onset_s is None:
        raise HubbubError("Nothing was recorded at that time.")
    at_s = pl.col("elapsed_s")
    slices = timeline.slices.filter(at_s.is_between(onset_s - 1e-3, onset_s + CLIP_S - 1e-3))
    offset_s = slices.select((at_s + pl.col("duration_s")).max()).item()
    segments = [_segment(session, one) for one in slices.partition_by("recording_id", "segment_onset_s")]
    answer = {
        "onset_s": onset_s,
        "offset_s": offset_s,
        "segments": segments,
        **_neighbours(timeline, onset_s),
    }
    if study.can(Permission.LISTEN) and not slices["withdrawn"].all():
        answer["clip"] = clip_url(study, session, onset_s, offset_s)
        answer["spectrogram"] = spectrogram_url(study, session, onset_s, offset_s)
    return JSONResponse(answer)


def _neighbours(timeline: Timeline, onset_s: float) -> dict[str, float | None]:
    onsets_s = timeline.segments["elapsed_s"]
    earlier = onsets_s.filter(onsets_s < onset_s - 1e-3).tail(CLIP_S // SEGMENT_S)
    later = onsets_s.filter(onsets_s > onset_s + CLIP_S - 1e-3)
    return {"earlier_s": earlier[0] if len(earlier) else None, "later_s": later[0] if len(later) else None}


def _segment(session: Session, slices: pl.DataFrame) -> dict[str, Any]:
    first = slices.row(0, named=True)
    at_s, level = first["elapsed_s"], first["chaos_level"]
    when = clock_text(session, at_s)
    if first["withdrawn"]:
        return {"elapsed_s": at_s, "title": f"{when} · Withdrawn by the family", "scores": []}
    if first["no_signal"]:
        return {"elapsed_s": at_s, "title": f"{when} · No signal from the microphone", "scores": []}
    facts = [
        when,
        f"{LEVEL_NAMES[level] if level else 'No'} chaos",
        level != first["model_level"] and f"corrected from {LEVEL_NAMES[first['model_level']].lower()}",
        dbfs_text(first["level_dbfs"]),
        first["infant_cry"] and "Infant crying",
        first["sleep"] and "Sleep",
        first["excluded"] and "Excluded",
    ]
    levels = [
        _score(LEVEL_NAMES[one], first[LEVEL_COLUMNS[one]], LEVEL_COLOURS[one], one == level)
        for one in LEVELS
    ]
    best = slices.select(pl.max(*TAG_NAMES, "^has_.*$")).row(0, named=True)
    tags = [
        _score(name, best[tag] or 0, SOUND_COLOURS[tag], best[f"has_{tag}"])
        for tag, name in TAG_NAMES.items()
    ]
    return {"elapsed_s": at_s, "title": " · ".join(filter(None, facts)), "scores": [levels[::-1], tags]}


def _score(name: str, score: float, colour: str, chosen: bool) -> dict[str, Any]:
    return {"name": name, "score": score, "colour": colour, "chosen": chosen}


def _stretch(request: Request, study: Study) -> tuple[Session, float, float]:
    query = request.query_params
    try:
        session_id, onset_s, offset_s = (
            int(query["session"]),
            float(query["onset_s"]),
            float(query["offset_s"]),
        )
    except KeyError, ValueError:
        onset_s = offset_s = math.nan
    if not math.isfinite(offset_s - onset_s):
        raise HubbubError("This address needs a session, and an onset_s and an offset_s in seconds.")
    return study.sessions.get(session_id), onset_s, offset_s


ROUTES = [Route("/api/clip", clip), Route("/api/spectrogram", spectrogram), Route("/api/moment", moment)]
