"""Keeps what LENA counted, when a recording is added with its .its file."""

from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sa

from core.data.track_windows import Links, links_along
from core.errors import HubbubError
from core.formats.its import read_its_segments
from core.formats.tracks.speakers import lena_track
from core.library.access.gate import Gate
from core.library.catalog import track_store
from core.library.intake.plan import Plan


class LenaTracks:
    """Read before the catalog is locked. A fault in them never keeps the audio out: it becomes a note."""

    def __init__(self, gate: Gate, plan: Plan, stack: ExitStack) -> None:
        self._gate, self._drafts, self.notes = gate, list[tuple[track_store.Draft, Links]](), list[str]()
        timings = {index: file.its for index, file in enumerate(plan.request.files) if file.its}
        for first, timing in timings.items():
            last = min((index for index in timings if index > first), default=None)
            try:
                _, segments = read_its_segments(Path(timing.location))
            except HubbubError as error:
                self.notes.append(f"LENA's counts were not kept. {error}")
                continue
            if segments:
                new = lena_track(segments, simulated=gate.settings.simulated)
                draft = stack.enter_context(track_store.drafted(new, gate.store.folders))
                recordings = plan.session.recordings[first:last]
                self._drafts.append((draft, links_along(draft.track, recordings, timing.skipped_s)))

    def insert(self, connection: sa.Connection, recording_ids: dict[int, int]) -> None:
        """The ids go by each file's place in the plan."""
        for draft, links in self._drafts:
            if stored := [(recording_ids[index], link) for index, link in links if index in recording_ids]:
                track_store.keep_file(draft, self._gate.store.folders)
                track_id = track_store.insert_track(connection, self._gate.id, draft.track)
                track_store.insert_links(connection, track_id, stored)
