"""Scores one session of a study, and notes what the scores reveal about it."""

import time
from collections.abc import Callable
from contextlib import suppress

from core.audio.probe import probe
from core.data.records import Recording
from core.errors import HubbubError
from core.library.access.gate import Gate
from core.library.catalog import schema
from core.library.catalog.recording_files import registered_audio
from core.library.derived.episodes import greatest_episodes
from core.library.derived.flags import refresh_flags
from core.library.derived.hourly_sums import refresh_hourly_sums
from core.library.derived.onsets import refresh_onset_sums
from core.library.derived.predictions import store_predictions
from core.library.derived.results import Results
from core.library.jobs import STOPPED, UNFINISHED, Jobs
from core.models.card import ModelSet
from core.scoring.derive import is_scored
from core.scoring.pipeline import Scorer
from core.scoring.signals import SIGNALS_KEY

Report = Callable[[float, float | None], None]
"""Takes the share that is done, and the speed in seconds of audio a second."""


def queue_unscored(gate: Gate) -> None:
    """Sessions whose scores are missing or damaged with no job to say why, as after an upgrade."""
    with suppress(HubbubError):  # a model that is not installed; the pages say so
        models, sessions = gate.models, gate.sessions()
        jobs = Jobs(gate).all(*UNFINISHED, *STOPPED)
        explained = {job.session.id for job in jobs if job.session and job.model_names == models.names}
        damaged = {session.id for session in Results(gate).damaged(sessions, models)}
        unscored = [
            session
            for session in sessions
            if session.id not in explained
            and not Results(gate).is_scored(session, models)
            and (session.id in damaged or all(one.has_audio for one in session.recordings))
        ]
        if unscored:
            Jobs(gate).queue_scoring(unscored, models)


def score_session(
    gate: Gate,
    session_id: int,
    models: ModelSet,
    scorer: Scorer,
    report: Report,
) -> None:
    recordings, problems = gate.session(session_id).recordings, []
    total_s, done_s = sum(recording.duration_s for recording in recordings), 0.0
    for recording in recordings:
        try:
            _score_recording(
                gate, recording, models, scorer, _Meter(report, done_s, recording.duration_s, total_s)
            )
        except HubbubError as error:
            problems.append(str(error).replace(recording.location, recording.name))
        done_s += recording.duration_s
    if problems:
        raise HubbubError(" ".join(problems))
    refresh_flags(gate, session_id, models)
    if models.names in (gate.settings.model_names, gate.settings.next_model_names):
        refresh_hourly_sums(gate, session_id, models)
        greatest_episodes(gate.store, gate.session(session_id), models)
        refresh_onset_sums(gate, session_id, models)
    # Now rather than on the first page that needs it, which may need hundreds.
    store_predictions(gate.store, gate.session(session_id), models)


class _Meter:
    """Turns one file's progress into the session's. Speed counts from the first report, as files resume."""

    def __init__(self, report: Report, before_s: float, file_s: float, total_s: float) -> None:
        self._report, self._before_s, self._file_s, self._total_s = report, before_s, file_s, total_s
        self._first: tuple[float, float] | None = None

    def __call__(self, share: float) -> None:
        self._first = self._first or (share, time.monotonic())
        scored_s, spent_s = (share - self._first[0]) * self._file_s, time.monotonic() - self._first[1]
        speed = scored_s / spent_s if scored_s and spent_s > 0.5 else None
        self._report((self._before_s + share * self._file_s) / self._total_s, speed)


def _score_recording(
    gate: Gate, recording: Recording, models: ModelSet, scorer: Scorer, meter: _Meter
) -> None:
    scores = gate.store.scores[recording.content_hash]
    if not is_scored(scores, models):
        try:
            scorer.score(registered_audio(gate.store.database, recording), scores, models.models, meter)
        finally:
            _remove_if_deleted(gate, recording)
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
        gate.store.database.change(own.values(duration_s=float(decoded_s)))


def _remove_if_deleted(gate: Gate, recording: Recording) -> None:
    holders = schema.recordings.select().where(schema.recordings.c.content_hash == recording.content_hash)
    if not gate.store.database.scalar(holders):
        with suppress(OSError):  # another worker is still writing there, and removes it when it stops
            gate.store.scores[recording.content_hash].remove()
