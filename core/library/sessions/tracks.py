"""A study's tracks: what LENA, a voice type classifier or a sensor measured during its sessions."""

import math
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from core.data.names import clean_name
from core.data.records import Session
from core.data.track_measures import channels_in
from core.data.track_windows import Links, Window, windows, windows_with
from core.data.tracks import KIND_WORDS, Link, NewTrack, Track, column_name
from core.errors import AccessError, HubbubError
from core.library.access.activity import record
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema, track_store
from core.library.catalog.frozen import erase_in_freezes
from core.library.derived.courses import Course, read_courses, with_track_sums
from core.library.derived.hourly_sums import refresh_hourly_sums
from core.library.derived.onsets import by_family, refresh_onset_sums
from core.progress import Progress, no_progress
from core.wording import some_of

MOST_DRIFT = 0.01  # crystals drift by a hundredth of this
MOST_OFFSET_S = 100 * 365 * 86400  # a sensor's clock may never have been set
SYNC_POINTS_APART_S = 600

_tracks, _links = schema.tracks.c, schema.track_links.c


class Addition(NamedTuple):
    new: NewTrack
    links: Links


class Stored(NamedTuple):
    track: Track
    sessions: list[Session]
    is_new: bool
    replaced: int = 0


@dataclass
class Tracks:
    """`session.tracks` lists a session's own. Times are its elapsed seconds."""

    _gate: Gate

    def rows(self, session: Session, name: str) -> pl.DataFrame:
        """`onset_s`, `offset_s`, a `label` or a `value`, and LENA's counts. Withdrawn time has none."""
        prefix, courses = self.named(session, name)[0].prefix, self.courses(session)
        return courses[prefix].rows.drop("begins") if prefix in courses else pl.DataFrame()

    def named(self, session: Session, name: str) -> list[Track]:
        session = self._gate.session(session.id)
        if found := [track for track in session.tracks if column_name(track.name) == column_name(name)]:
            return found
        known = ", ".join(dict.fromkeys(track.name for track in session.tracks)) or "none"
        raise HubbubError(f"'{session.title}' has no track '{name}'. It has: {known}.")

    def courses(self, session: Session) -> dict[str, Course]:
        """By prefix. Kept, so that a zoom does not read them again."""
        self._gate.require(Permission.BROWSE)
        session, store = self._gate.session(session.id), self._gate.store
        version = session.parts, session.start, session.family.timezone
        return store.courses.get(session.id, version, lambda: read_courses(session, store.folders))

    def with_sums(
        self, session: Session, slices: pl.DataFrame, sessions: Sequence[Session] | None = None
    ) -> pl.DataFrame:
        """Its slices, for `PeriodSums` to add up the tracks too: its own, or all that `sessions` have."""
        self._gate.require(Permission.SUMMARIES)
        session = self._gate.session(session.id)
        courses = read_courses(session, self._gate.store.folders)
        return with_track_sums(slices, courses, channels_in(sessions or [session]))

    def around_onsets(
        self, sessions: Iterable[Session], event: str, name: str, progress: Progress = no_progress
    ) -> dict[str, NDArray[np.float32]]:
        """By family, the sums of `onsets.SCHEMA` for the measure of this name, which may be a sound's too."""
        self._gate.require(Permission.BROWSE)
        return by_family(self._gate, self._gate.current(sessions), event, name, progress)

    def verify(self, sessions: Iterable[Session]) -> None:
        """Raises for a damaged one, which summaries would take for missing."""
        for session in self._gate.current(sessions):
            for track in session.tracks:
                track_store.require_intact(track, session, self._gate.store.folders)

    def add(self, additions: Sequence[Addition], *, replacing: bool = False) -> list[Stored]:
        """All or none. The same again changes nothing. Other rows under one name need `replacing`."""
        self._gate.require(Permission.ADD)
        store, stored = self._gate.store, []
        with ExitStack() as stack:
            drafts = [stack.enter_context(track_store.drafted(one.new, store.folders)) for one in additions]
            # In the write, so that two imports of one file cannot both find it new.
            with store.database.write(narrow=True) as connection:
                plans = [
                    self._plan(draft.track, one.links, replacing)
                    for draft, one in zip(drafts, additions, strict=True)
                ]
                if titles := [
                    f"{one.track.name} of {its.title}" for one in plans for its in one.sessions if one.links
                ]:
                    record(connection, self._gate.user, self._gate.id, "imported tracks", some_of(titles))
                for draft, plan in zip(drafts, plans, strict=True):
                    track_store.keep_file(draft, store.folders)
                    for track, session in plan.rivals:
                        _unlink(connection, track, session)
                    track_id = plan.track.id or track_store.insert_track(
                        connection, self._gate.id, plan.track
                    )
                    track_store.insert_links(connection, track_id, plan.links)
                    replaced = len({track.id for track, _ in plan.rivals})
                    stored.append(
                        Stored(replace(plan.track, id=track_id), plan.sessions, bool(plan.links), replaced)
                    )
                changed = schema.sessions.c.id.in_([one.id for plan in plans for one in plan.sessions])
                connection.execute(
                    schema.sessions.update().where(changed).values(revision=schema.THIS_REVISION)
                )
                if replacing:
                    track_store.erase_unused(connection, store.folders)
        self._changed(touched := [session for plan in plans for session in plan.sessions])
        for session_id in {session.id for session in touched}:
            refresh_onset_sums(self._gate, session_id, self._gate.models)
        return stored

    def remove(self, session: Session, name: str) -> None:
        """From this session, also in freezes. Its file is erased unless another session has it too."""
        session = self._gate.editable(session)
        tracks = self.named(session, name)
        with self._gate.write("removed track", f"{tracks[0].name} of {session.title}") as connection:
            for track in tracks:
                _unlink(connection, track, session)
            erase_in_freezes(connection, self._gate.id, lambda copy: _unlink_named(copy, name, session))
            track_store.erase_unused(connection, self._gate.store.folders)
        self._changed([session])

    def align(self, session: Session, track: Track, offset_s: float, drift: float = 0) -> None:
        """Puts a sensor's samples `offset_s` later than its file says, and `drift` more for each second.

        That holds for all the tracks of its file, in every session, since they share one clock.
        """
        session = self._gate.editable(session)
        track = self._current(session, track)
        if not track.is_from_sensor:
            raise HubbubError(f"'{track.name}' was made from the audio, so it cannot be shifted against it.")
        if not abs(offset_s) <= MOST_OFFSET_S:
            raise HubbubError("Give the offset as a number of seconds, such as -2.5.")
        if not abs(drift) <= MOST_DRIFT:
            raise HubbubError(
                f"That is a drift of {drift * 3600:+,.0f} s an hour, and no clock drifts by over "
                f"{MOST_DRIFT * 3600:.0f} s. Check the sync points."
            )
        ids = {one.id for one in session.tracks if (one.source, one.origin) == (track.source, track.origin)}
        ids = ids if track.source else {track.id}
        everyone = self._gate.snapshot.sessions.values()
        sessions = [self._gate.editable(one) for one in everyone if any(has.id in ids for has in one.tracks)]
        for one in sessions:
            track_store.seal_withdrawn(self._gate.store.database, one)
        with self._gate.write("shifted track", f"{track.name} of {session.title}") as connection:
            chosen = schema.tracks.update().where(_tracks.id.in_(ids))
            connection.execute(chosen.values(offset_s=offset_s, drift=drift))
        self._changed(sessions)

    def sync(self, session: Session, track: Track, points: Sequence[tuple[float, float]]) -> None:
        """A point is where the track now shows an event, and where it was heard. Two also set the drift."""
        session = self._gate.editable(session)
        track = self._current(session, track)
        placed, own_s, errors_s = [one for one in windows(session) if one.track.id == track.id], [], []
        if not placed or len(points) not in (1, 2):
            raise HubbubError("Give one or two sync points, for a track that shows in this session.")
        for shown_s, heard_s in points:
            window = min(placed, key=lambda one: max(one.onset_s - shown_s, shown_s - one.offset_s))
            own_s.append(window.own_s(shown_s))
            errors_s.append(heard_s - shown_s)
        if len(points) == 2 and abs(own_s[1] - own_s[0]) < SYNC_POINTS_APART_S:
            raise HubbubError(
                f"Sync points under {SYNC_POINTS_APART_S // 60} min apart cannot show a drift. "
                "Take one early and one late, or give only one."
            )
        more = (errors_s[1] - errors_s[0]) / (own_s[1] - own_s[0]) if len(points) == 2 else 0
        self.align(session, track, track.offset_s + errors_s[0] - more * own_s[0], track.drift + more)

    def _current(self, session: Session, track: Track) -> Track:
        if found := next((one for one in session.tracks if one.id == track.id), None):
            return found
        raise HubbubError(f"'{session.title}' no longer has the track '{track.name}'.")

    def _plan(self, track: Track, links: Links, replacing: bool) -> _Plan:
        track, everyone = replace(track, name=clean_name(track.name, "track")), self._gate.snapshot.sessions
        _check_name(track, (one for session in everyone.values() for one in session.tracks))
        ids = {recording_id for recording_id, _ in links}
        near = [one for one in everyone.values() if any(part.recording.id in ids for part in one.parts)]
        if not near:
            raise AccessError("There is no such session for you in this study.")
        theirs = [one for session in near for one in session.tracks if one.prefix == track.prefix]
        same = next((one for one in theirs if _is_same(one, track)), None)
        plan = _Plan(track := same or track, [], [], [])
        for session in near:
            if own := windows_with(session, track, links):
                plan.sessions.append(self._gate.editable(session))
                rivals = {
                    other.track
                    for other in windows(session)
                    if other.track.prefix == track.prefix and any(_meet(one, other) for one in own)
                }
                plan.rivals.extend((rival, session) for rival in rivals if rival != same)
        if not plan.sessions:
            raise HubbubError(f"Nothing of the track '{track.name}' lies in recorded time. Check its times.")
        if plan.rivals and not replacing:
            rival, session = plan.rivals[0]
            raise HubbubError(
                f"'{session.title}' already has a different track '{rival.name}' at that time. Replace it "
                "(--replace), or give the new one another name (--name)."
            )
        known = {
            (one.id, *link[1:])
            for each in near
            for one in each.recordings
            for link in one.links
            if link.track == same
        }
        plan.links.extend((key, link) for key, link in links if (key, *link[1:]) not in known)
        return plan

    def _changed(self, sessions: Iterable[Session]) -> None:
        for session in self._gate.current({one.id: one for one in sessions}.values()):
            track_store.seal_withdrawn(self._gate.store.database, session)
            refresh_hourly_sums(self._gate, session.id)


class _Plan(NamedTuple):
    track: Track  # with an id, if it is there already
    links: Links  # that it lacks
    sessions: list[Session]
    rivals: list[tuple[Track, Session]]


def _is_same(one: Track, other: Track) -> bool:
    return (one.content_hash, one.origin, one.simulated) == (
        other.content_hash,
        other.origin,
        other.simulated,
    )


def _meet(one: Window, other: Window) -> bool:
    """A sensor's last sample may reach into its next file."""
    shared_s = min(one.offset_s, other.offset_s) - max(one.onset_s, other.onset_s)
    return shared_s > one.track.step_s + 1e-3


def _check_name(track: Track, others: Iterable[Track]) -> None:
    """Tracks of one name are one measure throughout the study."""
    if not (name := column_name(track.name)):
        raise HubbubError(f"A track's name needs a letter or a digit, which '{track.name}' lacks.")
    for other in (one for one in others if column_name(one.name) == name):
        if other.kind is not track.kind:
            raise HubbubError(
                f"In this study, '{other.name}' stands for {KIND_WORDS[other.kind]}, not for "
                f"{KIND_WORDS[track.kind]}. Give the new track another name (--name)."
            )
        if track.unit and other.unit and track.unit.casefold() != other.unit.casefold():
            raise HubbubError(
                f"In this study, '{other.name}' is in {other.unit}, not in {track.unit}. Convert the new "
                "values, or give them another name (--name)."
            )


def _unlink_named(connection: sa.Connection, name: str, session: Session) -> dict[str, int]:
    """In a freeze, the name may stand for an earlier track, which has since been replaced."""
    links = track_store.read_links(connection, sa.select(_links.recording_id))
    tracks = {
        link.track
        for recording in session.recordings
        for link in links.get(recording.id, ())
        if column_name(link.track.name) == column_name(name)
    }
    for track in tracks:
        _unlink(connection, track, session)
    track_store.delete_unused(connection)
    return {"track": len(tracks)}


def _unlink(connection: sa.Connection, track: Track, session: Session) -> None:
    """Another session may have the rest of a recording, and keeps its share of the track."""
    for part in session.parts:
        is_last = part.offset_s >= part.recording.duration_s
        own = (_links.track_id == track.id) & (_links.recording_id == part.recording.id)
        rows = connection.execute(schema.track_links.delete().where(own).returning(schema.track_links)).all()
        for row in rows:
            offset_s = math.inf if row.offset_s is None else row.offset_s
            rests = [(row.onset_s, min(offset_s, part.onset_s))]
            rests += [] if is_last else [(max(row.onset_s, part.offset_s), offset_s)]
            links = [
                (row.recording_id, Link(track, *rest, row.shift_s)) for rest in rests if rest[0] < rest[1]
            ]
            track_store.insert_links(connection, track.id, links)
