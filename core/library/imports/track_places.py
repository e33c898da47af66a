"""Which sessions a file of tracks belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from core.data.records import Recording, Session
from core.data.track_windows import Links, links_along
from core.data.tracks import Link, Track
from core.errors import HubbubError
from core.formats.clock import StartSource
from core.formats.its import ItsTiming, lena_name, lena_number
from core.formats.tracks.speakers import Annotated
from core.library.imports.recording_names import RecordingNames
from core.library.intake.clock_placement import STAMP_SLACK_S
from core.wording import some_of, spoken_duration

NAME_IT = "Name the session (--session)."
OVERRUN_S = 5  # a classifier's last window may reach past the audio


@dataclass
class Places:
    """Among `sessions`. If the user chose one, it `is_chosen`, and a file's name need not fit."""

    sessions: Sequence[Session]
    is_chosen: bool

    def of_its(self, track: Track, timing: ItsTiming, path: Path) -> Links:
        """By its name, or by the second at which the recorder was started. The lengths must agree."""
        named = self._names.matching(path.name) or {
            recording: session
            for session in (self.sessions if lena_name(path) else ())
            for recording in session.recordings
            if lena_name(audio := Path(recording.name)) == lena_name(path)
            and (lena_number(path) in ("", lena_number(audio)) or not lena_number(audio))
        }
        started = {one.id: one for one in self.sessions if _first_second(one, timing) is not None}
        by_name = {one.id: one for one in named.values()}
        ids = (by_name.keys() & started.keys()) or by_name.keys()
        family_ids = {by_name[one].family.id for one in ids}
        ids = {*ids, *(key for key, one in started.items() if not ids or one.family.id in family_ids)}
        sessions = [one for one in self.sessions if one.id in ids or self.is_chosen]
        self._require_one_family(sessions, path.name)
        length_s = timing.parts[-1].offset_s
        whole = _recordings(sessions)
        for recordings in ([one for one in whole if one in named], whole):
            if _lasts(recordings, length_s):
                return links_along(track, recordings)
        links = []
        for session in sessions:
            alike = [one for one in timing.parts if _lasts(session.recordings, one.offset_s - one.onset_s)]
            first_s = _first_second(session, timing)
            if first_s is not None or len(alike) == 1:
                links += links_along(
                    track, session.recordings, alike[0].onset_s if first_s is None else first_s
                )
        if not links:
            raise HubbubError(
                f"{path.name} describes {length_s:,.0f} s of audio, but '{sessions[0].title}' has "
                f"{sum(one.duration_s for one in whole):,.0f} s. Check that they belong together."
            )
        return list({key: (key, link) for key, link in links}.values())

    def of_audio(self, audio: str, name: str, *, is_alone: bool) -> list[Recording]:
        """None if the study lacks it. Audio that `is_alone` in its file stands for a chosen session's."""
        if len(named := self._names.matching(audio)) > 1:
            titles = some_of([one.title for one in named.values()])
            raise HubbubError(f"{name}: several recordings are named '{audio}' ({titles}). {NAME_IT}")
        return list(named) or (self.sessions[0].recordings if self.is_chosen and is_alone else [])

    def of_table(self, name: str, family: str) -> list[Session]:
        """Of one family: the one in its `family` column, or the one that the file's name tells."""
        own = [one for one in self.sessions if one.family.name.casefold() == family.casefold()]
        named = list(self._names.matching(name).values())
        named = [one for one in named if one in own] if own else named
        sessions = named or own or self._named_first(name)
        if not sessions and len({one.family.id for one in self.sessions}) == 1:
            sessions = list(self.sessions)
        self._require_one_family(sessions, name)
        return sessions

    @cached_property
    def _names(self) -> RecordingNames:
        return RecordingNames(self.sessions)

    def _named_first(self, name: str) -> list[Session]:
        """As in F01_heart.csv."""
        families = {one.family.name for one in self.sessions}
        fits = [one for one in families if re.match(rf"(?i){re.escape(one)}[\W_]", name)]
        return [one for one in self.sessions if fits and one.family.name == max(fits, key=len)]

    def _require_one_family(self, sessions: Sequence[Session], name: str) -> None:
        if not sessions:
            raise HubbubError(
                f"Hubbub cannot tell which recording {name} belongs to. Name the family (--family) or the "
                "session (--session), or name the file like its audio."
            )
        if len({one.family.id for one in sessions}) > 1:
            raise HubbubError(f"{name} could belong to {some_of([one.title for one in sessions])}. {NAME_IT}")


def links_on(recordings: list[Recording], found: Annotated, name: str) -> Links:
    length_s = sum(one.duration_s for one in recordings)
    last_s = max(rows["offset_s"].to_numpy().max(initial=0) for rows in found.new.rows())
    if last_s > length_s + OVERRUN_S:
        raise HubbubError(
            f"{name} goes on to {spoken_duration(last_s)}, but {recordings[0].name} lasts "
            f"{spoken_duration(length_s)}. Check that they belong together."
        )
    return [
        (key, Link(link.track, onset_s + link.shift_s, offset_s + link.shift_s, link.shift_s))
        for key, link in links_along(found.new.track, recordings)
        for onset_s, offset_s in found.ranges
    ]


def _recordings(sessions: Sequence[Session]) -> list[Recording]:
    return list({one.id: one for session in sessions for one in session.recordings}.values())


def _lasts(recordings: Sequence[Recording], length_s: float) -> bool:
    return bool(recordings) and abs(sum(one.duration_s for one in recordings) - length_s) <= STAMP_SLACK_S


def _first_second(session: Session, timing: ItsTiming) -> float | None:
    """Where its first file begins in the .its file's audio, if its start was taken from that file."""
    if session.start_source == StartSource.ITS and session.start and not timing.is_anonymised:
        for part in timing.parts:
            if abs((part.start - session.start).total_seconds()) < 0.5:
                return part.onset_s - session.parts[0].onset_s
    return None
