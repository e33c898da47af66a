"""Where a session's tracks lie in its elapsed time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import numpy as np

from core.data.records import Recording, Session, SpanKind
from core.data.tracks import Link, Stretch, Track

Seconds = TypeVar("Seconds", float, np.ndarray)
Links = list[tuple[int, Link]]
"""Each with its recording's id."""


class Window(NamedTuple):
    """A stretch of elapsed time that was recorded, and that a track covers."""

    track: Track
    onset_s: float
    offset_s: float
    zero_s: float  # where the track's own 0 lies

    def elapsed_s(self, own_s: Seconds) -> Seconds:
        return own_s * (1 + self.track.drift) + self.zero_s

    def own_s(self, elapsed_s: float) -> float:
        return (elapsed_s - self.zero_s) / (1 + self.track.drift)


def windows(session: Session) -> list[Window]:
    """Withdrawn time included. By the order in which the tracks were added."""
    found = []
    for part in session.parts:
        for track, onset_s, offset_s, shift_s in part.recording.links:
            if track.origin is None:
                zero_s = part.shift_s + shift_s
            elif session.start:
                zero_s = _origin_s(track, session.family.zone) - session.start.timestamp()
            else:
                continue
            whole = Window(track, 0, 0, zero_s + track.offset_s)
            first_s = max(max(onset_s, part.onset_s) + part.shift_s, whole.elapsed_s(track.first_s))
            last_s = min(min(offset_s, part.offset_s) + part.shift_s, whole.elapsed_s(track.last_s))
            if first_s < last_s:
                found.append(whole._replace(onset_s=first_s, offset_s=last_s))
    return sorted(found, key=lambda window: (window.track.id, window.onset_s))


def windows_with(session: Session, track: Track, links: Links) -> list[Window]:
    """Where a track would lie with these links."""

    def linked(recording_id: int) -> tuple[Link, ...]:
        return tuple(link._replace(track=track) for key, link in links if key == recording_id)

    parts = (
        replace(one, recording=replace(one.recording, links=linked(one.recording.id)))
        for one in session.parts
    )
    return windows(replace(session, parts=tuple(parts)))


def shown_windows(session: Session) -> list[Window]:
    """Without what is withdrawn. Where tracks of one name meet, the one added first counts."""
    withdrawn, shown = withdrawn_stretches(session), list[Window]()
    for window in windows(session):
        barred = [
            *withdrawn,
            *((window.elapsed_s(one[0]), window.elapsed_s(one[1])) for one in window.track.withdrawn),
            *((one.onset_s, one.offset_s) for one in shown if one.track.prefix == window.track.prefix),
        ]
        shown += [
            window._replace(onset_s=first_s, offset_s=last_s) for first_s, last_s in _left(window, barred)
        ]
    return shown


def withdrawn_stretches(session: Session) -> list[Stretch]:
    return [(span.onset_s, span.offset_s) for span in session.spans if span.kind is SpanKind.WITHDRAWN]


def links_along(track: Track, recordings: Iterable[Recording], first_s: float = 0) -> Links:
    """For seconds that count through these files, played end to end, and are `first_s` at their start."""
    links = []
    for recording in recordings:
        links.append((recording.id, Link(track, 0, math.inf, -first_s)))
        first_s += recording.duration_s
    return links


def links_to(track: Track, session: Session) -> Links:
    """For clock times, or for seconds since the session's start, which run on through its pauses."""
    return [
        (part.recording.id, Link(track, part.onset_s, part.offset_s, 0 if track.origin else -part.shift_s))
        for part in session.parts
    ]


def _origin_s(track: Track, zone: ZoneInfo) -> float:
    """A time on the family's wall stays there if their time zone is corrected, as a typed start does."""
    assert track.origin
    if track.timezone in ("", zone.key):
        return track.origin.timestamp()
    return track.origin.astimezone(ZoneInfo(track.timezone)).replace(tzinfo=zone).timestamp()


def _left(window: Window, barred: list[Stretch]) -> Iterator[Stretch]:
    onset_s = window.onset_s
    for first_s, last_s in (*sorted(barred), (window.offset_s, window.offset_s)):
        if onset_s + 1e-6 < (until_s := min(first_s, window.offset_s)):
            yield onset_s, until_s
        onset_s = max(onset_s, last_s)
