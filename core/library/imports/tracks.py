"""Brings tracks from a file into a study: all of them, or none."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from core.audio.discover import files_under, natural_key
from core.data.names import printable
from core.data.records import Recording, Session
from core.data.track_windows import links_to, windows_with
from core.data.tracks import NewTrack, Track
from core.errors import HubbubError
from core.formats.its import is_its, read_its_segments
from core.formats.tracks import speakers
from core.formats.tracks.signals import SignalOptions, SignalTable
from core.library.access.permissions import Permission
from core.library.imports.track_places import NAME_IT, Places, links_on
from core.library.sessions.tracks import Addition, Stored
from core.library.study import Study
from core.wording import count_text, some_of, spoken_duration

SPEAKER_FILES, TABLES = (".its", ".rttm"), (".csv", ".tsv", ".txt", ".xlsx")


@dataclass(frozen=True, kw_only=True)
class TrackOptions(SignalOptions):
    family: str = ""
    session: Session | None = None
    name: str = ""
    unit: str = ""
    offset_s: float = 0  # to add to a sensor's times
    sets: Sequence[str] = ()  # of a ChildProject data set
    simulated: bool = False
    replacing: bool = False


@dataclass
class ImportedTracks:
    name: str
    stored: list[Stored] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        new = [one for one in self.stored if one.is_new]
        if not new:
            return f"{self.name} is there already, so nothing changed."
        names = some_of(list(dict.fromkeys(one.track.title for one in new)), 8)
        sessions = list({one.id: f"'{one.title}'" for stored in new for one in stored.sessions}.values())
        replaced = sum(one.replaced for one in new)
        instead = f", in place of {count_text(replaced, 'earlier track')}" if replaced else ""
        return f"{self.name}: added {names} to {some_of(sessions)}{instead}."


def track_files(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder stands for its .its and RTTM files, or else its tables. A data set stays whole."""
    for path in paths:
        if not path.is_dir() or (path / speakers.ANNOTATION_INDEX).is_file():
            yield path
            continue
        files = sorted(files_under(path), key=lambda one: natural_key(str(one)))
        kinds = ([one for one in files if one.suffix.lower() in kind] for kind in (SPEAKER_FILES, TABLES))
        yield from next(filter(None, kinds), [path])


def import_tracks(
    study: Study, path: str | Path, content: bytes | None = None, **given: Any
) -> ImportedTracks:
    """From an .its file, an RTTM file, a ChildProject data set or a table. See `TrackOptions`.

    For an upload, pass its bytes as `content` and its name as `path`.
    """
    study.require(Permission.ADD)
    if content is None:
        study.require_runs_library()  # the path is one on the server
    path, options = Path(path), TrackOptions(**given)
    family = study.families.get(options.family) if options.family else None
    sessions = [study.sessions.get(options.session.id)] if options.session else study.sessions.all(family)
    if not sessions:
        raise HubbubError("Tracks belong to recordings, so add those first.")
    if family and sessions[0].family.id != family.id:
        raise HubbubError(f"'{sessions[0].title}' is no session of the family '{family.name}'.")
    places, imported = Places(sessions, bool(options.session)), ImportedTracks(printable(path.name))
    with ExitStack() as stack:
        if content is None and path.is_dir():
            additions = _sets(path, options.sets, places, imported)
        elif is_its(path):
            additions = [_lena(path, content, places, imported)]
        elif path.suffix.lower() == ".rttm":
            additions = _voice_types(path, content, places, imported)
        else:
            file = stack.enter_context(path.open("rb")) if content is None else io.BytesIO(content)
            table = SignalTable(file, imported.name, options)
            additions = _signals(study, table, places, options, imported, stack)
        additions = [one._replace(new=_named(one.new, options, study)) for one in additions]
        imported.stored = study.tracks.add(additions, replacing=options.replacing)
    return imported


def _lena(path: Path, content: bytes | None, places: Places, imported: ImportedTracks) -> Addition:
    timing, segments = read_its_segments(path, imported.name, content)
    if not segments:
        raise HubbubError(f"{imported.name} has no segments. Export it from LENA again.")
    new = speakers.lena_track(segments)
    return Addition(new, places.of_its(new.track, timing, path))


def _sets(folder: Path, names: Sequence[str], places: Places, imported: ImportedTracks) -> list[Addition]:
    """Only the files of recordings that the study has are read, as others may never have been fetched."""
    if not (folder / speakers.ANNOTATION_INDEX).is_file():
        raise HubbubError(f"The folder {imported.name} has no .its file, RTTM file or table.")
    sets = speakers.annotation_sets(folder)
    known = list(dict.fromkeys(name for name, _ in sets))
    if absent := [name for name in names if name not in known]:
        found = some_of(known, 12) or "none"
        raise HubbubError(f"{imported.name} has no set '{absent[0]}'. It has: {found}.")
    sets = {key: rows for key, rows in sets.items() if key[0] in (names or known)}
    recordings = _recordings([audio for _, audio in sets], places, imported)
    read = {key: speakers.read_converted(folder, rows) for key, rows in sets.items() if recordings[key[1]]}
    if silent := list(dict.fromkeys(name for (name, _), one in read.items() if not one)):
        imported.notes.append(f"Sets that do not say who spoke were passed over: {some_of(silent, 6)}.")
    if not any(read.values()):
        raise HubbubError(f"{imported.name} has no converted annotations that say who spoke.")
    return [
        Addition(one.new, links_on(recordings[one.audio], one, imported.name)) for one in read.values() if one
    ]


def _voice_types(
    path: Path, content: bytes | None, places: Places, imported: ImportedTracks
) -> list[Addition]:
    found = list(speakers.read_voice_types(path, content))
    recordings = _recordings([one.audio for one in found], places, imported)
    return [
        Addition(one.new, links_on(recordings[one.audio], one, imported.name))
        for one in found
        if recordings[one.audio]
    ]


def _recordings(names: list[str], places: Places, imported: ImportedTracks) -> dict[str, list[Recording]]:
    is_alone = len(set(names)) == 1
    found = {name: places.of_audio(name, imported.name, is_alone=is_alone) for name in names}
    absent = some_of([f"'{name}'" for name, recordings in found.items() if not recordings])
    if not any(found.values()):
        raise HubbubError(
            f"{imported.name} is about {absent or 'no audio'}, and there is no such recording here. Add the "
            "recording first, or name the session (--session)."
        )
    if absent:
        imported.notes.append(f"Passed over, as there is no such recording here: {absent}.")
    return found


def _signals(
    study: Study,
    table: SignalTable,
    places: Places,
    options: TrackOptions,
    imported: ImportedTracks,
    stack: ExitStack,
) -> list[Addition]:
    sessions = places.of_table(imported.name, table.family)
    family = sessions[0].family
    is_named = bool(options.family or options.session)
    is_another = table.family.casefold() not in ("", family.name.casefold())
    if is_another and (not is_named or study.families.find(table.family)):  # else it is the sensor's own id
        raise HubbubError(f"{imported.name} is of '{table.family}', not of the family '{family.name}'.")
    if not abs(options.offset_s) < 1e10:
        raise HubbubError("Give the offset as a number of seconds, such as -2.5.")
    near = sessions[0].start if len(sessions) == 1 else None
    additions = []
    for rows in (found := stack.enter_context(table.tracks(family.zone, near))):
        track = replace(rows.track, offset_s=options.offset_s)
        if track.origin is None and len(sessions) > 1:
            raise HubbubError(f"{imported.name} counts from a start, but of which session? {NAME_IT}")
        links = [
            link
            for session in sessions
            if windows_with(session, track, own := links_to(track, session))
            for link in own
        ]
        if not links:
            raise HubbubError(_missed(track, sessions))
        additions.append(Addition(rows._replace(track=track), links))
    if len(found) > 1 and (options.name or options.unit):
        names = some_of([one.track.name for one in found], 8)
        raise HubbubError(f"A name or a unit is for one track, so choose one of {names} (--column).")
    imported.notes += [f"It runs {_stretch(additions[0].new.track, sessions[0])}.", *table.notes]
    return additions


def _named(new: NewTrack, options: TrackOptions, study: Study) -> NewTrack:
    simulated = options.simulated or study.settings.simulated
    name, unit = options.name or new.track.name, options.unit.strip()[:20] or new.track.unit
    return new._replace(track=replace(new.track, name=name, unit=unit, simulated=simulated))


def _stretch(track: Track, session: Session) -> str:
    first_s, last_s = track.first_s + track.offset_s, track.last_s + track.offset_s
    length = spoken_duration(last_s - first_s)
    if track.origin is None:
        return f"for {length}, from {first_s:,.0f} s after the session's start"
    first = (track.origin + timedelta(seconds=first_s)).astimezone(session.family.zone)
    return f"for {length}, from {first:%Y-%m-%d %H:%M:%S} on the family's clock"


def _missed(track: Track, sessions: Sequence[Session]) -> str:
    recorded = [
        f"{spoken_duration(one.elapsed_s)} from "
        + (f"{one.local_start:%Y-%m-%d %H:%M}" if one.start else "an unknown start")
        for one in sessions
    ]
    return (
        f"{track.name} in {track.source} runs {_stretch(track, sessions[0])}, when nothing was recorded. "
        f"The family '{sessions[0].family.name}' has {some_of(recorded)}. Check the start and the sensor's "
        "time zone (--timezone), or shift its times (--offset)."
    )
