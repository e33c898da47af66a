"""What an uploader should look at in a session. A flag is a hint: it never changes a result."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import polars as pl

from core.data.records import Session
from core.data.simultaneous import simultaneous
from core.errors import HubbubError
from core.formats.clock import time_in
from core.library.access.gate import Gate
from core.library.catalog import schema
from core.library.derived.overlap import find_overlaps
from core.library.derived.results import stored_timeline
from core.library.derived.signal_flags import seconds, signal_flags
from core.library.derived.tables import DerivedTable, fingerprint
from core.library.derived.timeline import no_signal_stretches
from core.models.card import ModelSet
from core.wording import spoken_duration

STILL_RANGE_DB = 4  # clothes rustle, so a worn recorder's level seldom keeps within this for a minute
STILL_MINUTES_SHARE = 0.95
UNWORN_MINUTES = 120  # longer than most naps
SHORTEST_OVERLAP_S = 60
MOST_OVERLAPS = 3  # that are named
SHORTEST_GAP_S = 5


def flags_by_session(gate: Gate, sessions: Iterable[Session]) -> dict[int, list[str]]:
    """Everything to look at: faults of the files and of the sound, short days, and overlaps."""
    flags, minimum_s = {}, gate.settings.minimum_hours * 3600
    for session in sessions:
        several = len(session.recordings) > 1
        found = [
            f"{one.name}: {note}" if several else note for one in session.recordings for note in one.notes
        ]
        if session.recorded_s < minimum_s:
            found.append(f"Very short: only {spoken_duration(session.recorded_s)} was recorded.")
        if session.starts_in_the_future:
            found.append("Starts in the future. Check the date.")
        flags[session.id] = [*found, *session.flags]
    for session_id, overlaps in _overlaps(gate.sessions(), flags).items():
        flags[session_id] += [
            f"Overlaps session '{other.name}' by {spoken_duration(overlap_s)}. "
            "Check both starts, and that both belong to this family."
            for other, overlap_s in overlaps[:MOST_OVERLAPS]
        ]
        if overlaps[MOST_OVERLAPS:]:
            flags[session_id].append("Overlaps more sessions too. Check the recorder's clock.")
    return flags


def _overlaps(sessions: list[Session], wanted: Iterable[int]) -> dict[int, list[tuple[Session, float]]]:
    """One more than are named, at most: a clock that was reset gives a thousand files one start."""
    found: dict[int, list[tuple[Session, float]]] = {session_id: [] for session_id in wanted}
    searching = set(found)
    for first, second, _ in simultaneous(one for one in sessions if not one.is_rejected):
        if first.id in searching or second.id in searching:
            overlap_s = _overlap_s(first, second)
            if overlap_s >= min(SHORTEST_OVERLAP_S, first.recorded_s / 2, second.recorded_s / 2):
                for one, other in (first, second), (second, first):
                    if one.id in searching:
                        found[one.id].append((other, overlap_s))
                        if len(found[one.id]) > MOST_OVERLAPS:
                            searching.remove(one.id)
    return found


def refresh_flags(gate: Gate, session_id: int, models: ModelSet | None = None) -> None:
    """Stores the flags that need the scores. Call it when a session's scores, clock or spans change."""
    session, models = gate.snapshot.sessions.get(session_id), models or gate.models
    if session is None or (timeline := stored_timeline(gate.store, session, models)) is None:
        return
    record = flags_record(gate, session, models)
    flags = sound_flags(session, timeline.segments, _daytime(gate))
    no_signal = no_signal_stretches(timeline.segments)
    if (tuple(flags), no_signal) != (session.flags, session.no_signal):
        with gate.store.database.write(narrow=True) as connection:
            connection.execute(
                schema.sessions.update()
                .where(schema.sessions.c.id == session_id)
                .values(flags=flags, no_signal=no_signal, revision=schema.THIS_REVISION)
            )
    record.store(pl.DataFrame())


def flags_record(gate: Gate, session: Session, models: ModelSet) -> DerivedTable:
    """Empty: its name says which code and inputs gave the flags in the catalog."""
    folder = gate.store.folders.derived(session.id)
    return DerivedTable(folder, "flags", fingerprint(session, models, _daytime(gate)))


def _daytime(gate: Gate) -> tuple[int, int]:
    return gate.settings.daytime_start_hour, gate.settings.daytime_end_hour


def refresh_outdated_flags(
    gate: Gate, should_stop: Callable[[], bool] = lambda: False, sessions: Iterable[Session] | None = None
) -> None:
    """After a change of the daytime or of Hubbub itself. It takes up where an earlier call stopped."""
    with suppress(HubbubError):  # a model that is not installed; the pages say so
        models = gate.models
        for session in gate.sessions() if sessions is None else sessions:
            if not should_stop() and not flags_record(gate, session, models).path.is_file():
                refresh_flags(gate, session.id, models)


def sound_flags(session: Session, segments: pl.DataFrame, daytime_hours: tuple[int, int]) -> list[str]:
    flags, kept = signal_flags(session, segments), segments.filter(~pl.col("excluded"))
    if (lost_s := session.recorded_s - seconds(segments)) >= SHORTEST_GAP_S - 0.1:
        flags.append(f"Damaged: {spoken_duration(lost_s)} could not be decoded, and counts as not recorded.")
    awake = kept.filter(~pl.col("sleep") & ~pl.col("digital_silence"))
    if session.start:
        hour = pl.col("utc_time").dt.convert_time_zone(session.family.timezone).dt.hour()
        awake = awake.filter(hour.is_between(*daytime_hours, closed="left"))
    flags += [
        f"May not have been worn: the level hardly moves for {spoken_duration(offset_s - onset_s)} from "
        f"{time_in(session, onset_s)}. If so, mark that time as off the child, or else as a nap."
        for onset_s, offset_s in _still_stretches(awake)
    ]
    return flags


def _still_stretches(segments: pl.DataFrame) -> list[tuple[float, float]]:
    level = pl.col("level_dbfs")
    minutes = (
        segments.group_by(minute=(pl.col("elapsed_s") // 60).cast(pl.Int64))
        .agg(is_still=level.max() - level.min() < STILL_RANGE_DB)
        .filter("is_still")["minute"]
        .sort()
    )
    # A door or a passing car breaks the stillness for a minute or two.
    runs = minutes.to_frame().group_by(run=(pl.col("minute").diff() > 3).fill_null(False).cum_sum())
    spans = runs.agg(first=pl.col("minute").min(), last=pl.col("minute").max() + 1, still=pl.len()).sort(
        "first"
    )
    return [
        (first * 60.0, last * 60.0)
        for _, first, last, still in spans.rows()
        if last - first >= UNWORN_MINUTES and still >= STILL_MINUTES_SHARE * (last - first)
    ]


def _overlap_s(first: Session, second: Session) -> float:
    shared = find_overlaps([first, second]).get(second.id, [])
    return sum(offset_s - onset_s for stretch in shared for _, onset_s, offset_s in second.locate(*stretch))
