"""The only way to a study's sound."""

from dataclasses import dataclass

import numpy as np
import soxr

from core.audio.chunk import Samples
from core.audio.clips import read_clip
from core.data.records import Recording, Session, SpanKind
from core.errors import AccessError, HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog.recording_files import registered_audio

MAX_CLIP_S = 120


@dataclass
class Audio:
    _gate: Gate

    def listen(
        self, session: Session, onset_s: float, offset_s: float, action: str = "listened"
    ) -> tuple[Samples, int]:
        """A clip in elapsed time, and its rate. Pauses and withdrawn spans are silent. `action` is logged."""
        self._gate.require(Permission.LISTEN)
        session = self._gate.session(session.id)
        if not 0 < offset_s - onset_s <= MAX_CLIP_S:
            raise HubbubError(f"A clip lasts up to {MAX_CLIP_S} seconds. Choose a shorter stretch.")
        pieces = [
            (first_s + part.shift_s - onset_s, *self._read(part.recording, first_s, last_s))
            for part, first_s, last_s in session.locate(onset_s, offset_s)
        ]
        if not pieces:
            raise HubbubError("Nothing was recorded at that time.")
        rate_hz, clip = pieces[0][2], np.zeros(0, dtype=np.float32)
        for at_s, samples, piece_rate_hz in pieces:
            before = np.pad(clip, (0, max(round(at_s * rate_hz) - len(clip), 0)))
            piece = samples if piece_rate_hz == rate_hz else soxr.resample(samples, piece_rate_hz, rate_hz)
            clip = np.concatenate([before, piece])
        self._gate.log(action, session.describe(onset_s, offset_s))
        return clip, rate_hz

    def for_training(
        self, session: Session, recording_id: int, onset_s: float, offset_s: float
    ) -> tuple[Samples, int]:
        """A span of one recording for a model to learn from. Nobody hears it."""
        self._gate.require(Permission.TRAIN)
        recordings = self._gate.session(session.id).recordings
        return self._read(next(one for one in recordings if one.id == recording_id), onset_s, offset_s)

    def _read(self, recording: Recording, onset_s: float, offset_s: float) -> tuple[Samples, int]:
        if not any(recording.without(onset_s, offset_s, SpanKind.WITHDRAWN)):
            raise AccessError("The family has withdrawn this part of the recording.")
        samples, rate_hz = read_clip(
            registered_audio(self._gate.store.database, recording), onset_s, offset_s
        )
        for span_s in recording.intervals(SpanKind.WITHDRAWN):
            first, last = np.clip((np.array(span_s) - onset_s) * rate_hz, 0, len(samples))
            samples[int(first) : int(np.ceil(last))] = 0
        return samples, rate_hz
