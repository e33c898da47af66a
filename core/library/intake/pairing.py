"""Finds the .its file that belongs to a recording."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from core.audio.discover import is_audio_name
from core.audio.probe import probe
from core.errors import HubbubError
from core.formats.its import ItsIndex, ItsTiming, is_its, its_files_in, lena_name, lena_number, read_its
from core.library.intake.clock_placement import STAMP_SLACK_S

Check = Callable[[Path], None]
"""Raises if the user may not read this file."""


@dataclass
class Pairing:
    check: Check
    offered: Sequence[Path] = ()  # besides those that lie beside the audio
    used: set[Path] = field(default_factory=set)
    copies: set[Path] = field(default_factory=set)  # audio that is left out
    _beside: dict[Path, ItsIndex] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Recorders reuse names, so one that lies beside other audio belongs to that audio.
        with_audio = {folder for folder in {path.parent for path in self.offered} if self._audio_in(folder)}
        self._apart = [path for path in self.offered if path.parent not in with_audio]
        self._apart_by_name = ItsIndex(self._apart)

    def by_name(self, audio: Path) -> ItsTiming | None:
        if audio.parent not in self._beside:
            self._beside[audio.parent] = ItsIndex(its_files_in(audio.parent))
        path = (
            self._beside[audio.parent].of(audio) or self._apart_by_name.of(audio) or self._by_lena_name(audio)
        )
        if path is None:
            return None
        self.check(path)
        self.used.add(path)
        try:
            return read_its(path)
        except HubbubError as error:
            raise HubbubError(f"{audio.name} was not added. {error}") from error

    def by_length(self, audio: list[Path], duration_s: float) -> ItsTiming | None:
        """The one .its file with their LENA name, or else the folder's only one, if the lengths agree."""
        folder = audio[0].parent
        candidates = self._namesakes(audio[0]) if len(set(map(lena_name, audio))) == 1 else []
        if not candidates and len(self._audio_in(folder)) == len(audio):
            candidates = its_files_in(folder)
        candidates = candidates or [path for path in self._apart if path not in self.used]
        if len(candidates) == 1 and self._lasts(candidates[0], duration_s):
            self.used.add(candidates[0])
            return read_its(candidates[0])
        return None

    def _by_lena_name(self, audio: Path) -> Path | None:
        """A number on only one of the two names may be the child's id. A short one may count pieces."""
        namesakes = self._namesakes(audio)
        if len(namesakes) != 1:
            return None
        its, name = namesakes[0], lena_name(audio)
        is_only_audio = sum(lena_name(path) == name for path in self._audio_in(audio.parent)) == 1
        is_id = is_only_audio and len(lena_number(audio) or lena_number(its)) > 2
        return its if is_id or self._lasts(its, probe(audio).duration_s) else None

    def _namesakes(self, audio: Path) -> list[Path]:
        """The .its files with its LENA name, unless both names go on with numbers that differ."""
        if not (name := lena_name(audio)):
            return []
        own = lena_number(audio)
        for paths in (filter(is_its, audio.parent.glob(f"*{name}*")), self._apart):
            found = [its for its in paths if name in its.name and (not own or lena_number(its) in ("", own))]
            if found:
                return found
        return []

    def _lasts(self, its: Path, duration_s: float) -> bool:
        with suppress(HubbubError):
            self.check(its)
            return abs(read_its(its).parts[-1].offset_s - duration_s) <= STAMP_SLACK_S
        return False

    def _audio_in(self, folder: Path) -> list[Path]:
        return [path for path in folder.glob("*") if is_audio_name(path.name) and path not in self.copies]
