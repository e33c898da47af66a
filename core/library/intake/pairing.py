"""Finds the .its file that belongs to a recording."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from core.audio.discover import is_audio_name
from core.errors import HubbubError
from core.formats.its import ItsIndex, ItsTiming, its_files_in, read_its
from core.library.intake.clock_placement import STAMP_SLACK_S

Check = Callable[[Path], None]
"""Raises if the user may not read this file."""


@dataclass
class Pairing:
    check: Check
    offered: Sequence[Path] = ()  # besides those that lie beside the audio
    used: set[Path] = field(default_factory=set)
    _beside: dict[Path, ItsIndex] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Recorders reuse names, so one that lies beside other audio belongs to that audio.
        with_audio = {folder for folder in {path.parent for path in self.offered} if _audio_count(folder)}
        self._apart = [path for path in self.offered if path.parent not in with_audio]
        self._apart_by_name = ItsIndex(self._apart)

    def by_name(self, audio: Path) -> ItsTiming | None:
        if audio.parent not in self._beside:
            self._beside[audio.parent] = ItsIndex(its_files_in(audio.parent))
        path = self._beside[audio.parent].of(audio) or self._apart_by_name.of(audio)
        if path is None:
            return None
        self.check(path)
        self.used.add(path)
        try:
            return read_its(path)
        except HubbubError as error:
            raise HubbubError(f"{audio.name} was not added. {error}") from error

    def by_length(self, audio: list[Path], duration_s: float) -> ItsTiming | None:
        """The only .its file fits all the audio of its folder whatever their names, if the lengths agree."""
        folder = audio[0].parent
        candidates = its_files_in(folder) if _audio_count(folder) == len(audio) else []
        candidates = candidates or [path for path in self._apart if path not in self.used]
        with suppress(HubbubError):
            if len(candidates) == 1:
                self.check(candidates[0])
                its = read_its(candidates[0])
                if abs(its.parts[-1].offset_s - duration_s) <= STAMP_SLACK_S:
                    self.used.add(candidates[0])
                    return its
        return None


def _audio_count(folder: Path) -> int:
    return sum(is_audio_name(path.name) for path in folder.glob("*"))
