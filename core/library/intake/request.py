"""What someone asked to add. It is plain data, so that it can wait in the queue."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from core.formats.clock import StartSource
from core.formats.its import ItsTiming


@dataclass(frozen=True)
class AudioFile:
    location: str
    start: datetime | None = None  # as a person or a table gave it; naive means the family's time
    after_start_s: float = 0
    its: ItsTiming | None = None  # covers this file and those after it that have none

    @property
    def path(self) -> Path:
        return Path(self.location)

    def relocated(self, place_of: Callable[[Path], str]) -> AudioFile:
        its = self.its and replace(self.its, location=place_of(Path(self.its.location)))
        return replace(self, location=place_of(self.path), its=its)


@dataclass(frozen=True)
class SessionRequest:
    family: str
    files: tuple[AudioFile, ...] = ()
    timezone: str = ""
    name: str = ""
    given_by: StartSource = StartSource.PERSON  # who gave the files' starts
    overrides_its: bool = False
    trusts_file_names: bool = False
    naps: str = ""  # such as "13:00-14:30, 16:00-16:20"
    off_child: str = ""
    notes: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    family_attributes: dict[str, str] = field(default_factory=dict)
    copies: tuple[str, ...] = ()  # of its files; any that were uploaded are removed


@dataclass
class Batch:
    """One bad file or row never holds up the others: it becomes a problem."""

    requests: list[SessionRequest] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was decided about the files, or passed over
