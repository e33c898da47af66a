"""Scores one session of a study, and notes what the scores reveal about it."""

import time
from collections.abc import Callable

from core.audio.probe import probe
from core.errors import HubbubError
from core.library import schema
from core.library.answers import store_answers
from core.library.quality import refresh_flags
from core.library.recording_files import registered_audio
from core.library.records import Recording
from core.library.study import Study
from core.models.card import ModelSet
from core.scoring.derive import is_scored
from core.scoring.pipeline import Scorer
from core.scoring.signals import SIGNALS_KEY


def score_session(
    study: Study,
    session_id: int,
    models: ModelSet,
    scorer: Scorer,
    report: Callable[[float, float | None], None],
) -> None:
    """`report` is told the share that is done, and the speed in seconds of audio a second."""
    recordings, problems = study.sessions.get(session_id).recordings, []
    total_s, done_s = sum(recording.duration_s for recording in recordings), 0.0
    for recording in recordings:
        try:
            _score_recording(
                study, recording, models, scorer, _Meter(report, done_s, recording.duration_s, total_s)
            )
        except HubbubError as error:
            problems.append(str(error).replace(recording.location, recording.name))
        done_s += recording.duration_s
    if problems:
        raise HubbubError(" ".join(problems))
    refresh_flags(study, session_id, models)
    if models.key == study.models.key:
        study.hours.refresh(study.sessions.get(session_id))
    # Now rather than on the first page that needs it, which may need hundreds.
    store_answers(study.library, study.sessions.get(session_id), models)


class _Meter:
    """Turns one file's progress into the session's. Speed counts from the first report, as files resume."""

    def __init__(
        self, report: Callable[[float, float | None], None], before_s: float, file_s: float, total_s: float
    ) -> None:
        self._report, self._before_s, self._file_s, self._total_s = report, before_s, file_s, total_s
        self._first: tuple[float, float] | None = None

    def __call__(self, share: float) -> None:
        self._first = self._first or (share, time.monotonic())
        scored_s, spent_s = (share - self._first[0]) * self._file_s, time.monotonic() - self._first[1]
        speed = scored_s / spent_s if scored_s and spent_s > 0.5 else None
        self._report((self._before_s + share * self._file_s) / self._total_s, speed)


def _score_recording(
    study: Study, recording: Recording, models: ModelSet, scorer: Scorer, meter: _Meter
) -> None:
    scores = study.library.scores[recording.content_hash]
    if not is_scored(scores, models):
        try:
            scorer.score(registered_audio(study.library.database, recording), scores, models.models, meter)
        finally:
            study.removal.remove_unused_scores([recording.content_hash])  # it may have been deleted meanwhile
    # Some formats only estimate their length, and no second that was decoded may lie outside its part.
    decoded_s = scores.read(SIGNALS_KEY, ["offset_s"])["offset_s"].to_numpy().max(initial=0)
    is_estimate = (
        decoded_s < recording.duration_s and recording.has_audio and not probe(recording.path).seekable
    )
    if (
        decoded_s
        and abs(decoded_s - recording.duration_s) > 1e-3
        and (decoded_s > recording.duration_s or is_estimate)
    ):
        own = schema.recordings.update().where(schema.recordings.c.id == recording.id)
        with study.library.database.write() as connection:
            connection.execute(own.values(duration_s=float(decoded_s)))
