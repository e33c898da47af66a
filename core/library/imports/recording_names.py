"""Finds the recording that another program's file names."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote

from core.data.records import Recording, Session


class RecordingNames:
    def __init__(self, sessions: Iterable[Session]) -> None:
        self._by_stem: dict[str, list[tuple[Session, Recording]]] = defaultdict(list)
        for session in sessions:
            for recording in session.recordings:
                self._by_stem[_path(recording.name).stem].append((session, recording))

    def matching(self, name: str, family: str = "") -> dict[Recording, Session]:
        """The best matches, each with a session that has it. Folders in `name` tell namesakes apart."""
        path = _path(name)
        if path.stem not in self._by_stem:  # some programs percent-encode the names in ELAN files
            path = _path(unquote(name))
        alike = self._by_stem.get(path.name) or self._by_stem.get(path.stem, [])
        if family:
            exact = [pair for pair in alike if pair[0].family.name == family]
            alike = exact or [pair for pair in alike if pair[0].family.name.casefold() == family.casefold()]
        found = {recording: session for session, recording in alike}
        shared = {recording: _shared_ending(path, recording) for recording in found}
        return {one: session for one, session in found.items() if shared[one] == max(shared.values())}


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(normalize("NFC", name).replace("\\", "/").casefold())


def _shared_ending(path: PurePosixPath, recording: Recording) -> int:
    own = (*_path(recording.location).parent.parts, _path(recording.name).name)
    same = [ours == theirs for ours, theirs in zip(reversed(path.parts), reversed(own), strict=False)]
    return [*same, False].index(False)
