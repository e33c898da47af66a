"""What each measure does around the onsets of an event, and around control moments of the same hour."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.data.measures import Measure
from core.data.records import Session
from core.data.track_measures import channels_in, momentary_measures
from core.data.vocabulary import SEGMENT_S
from core.library.access.gate import Gate
from core.library.catalog.store import Store
from core.library.catalog.track_store import DamagedTrackError
from core.library.derived.courses import read_courses, with_track_sums
from core.library.derived.grid import GRID_MEASURES, by_step, cut_into_steps
from core.library.derived.hourly_sums import HourlySums, Overlaps
from core.library.derived.overlap import find_overlaps
from core.library.derived.period_sums import HOUR_S, with_overlap
from core.library.derived.results import stored_timeline
from core.library.derived.tables import DerivedTable, fingerprint_with_tracks
from core.library.derived.timeline import utc_offsets_s
from core.models.card import ModelSet
from core.progress import Progress

EVENTS = {
    "chaos_high_share": "High chaos",
    "household_high_share": "Household high chaos",
    "infant_cry_share": "Infant crying",
    "tv_share": "TV",
}
FREE_S = 60  # without the event before an onset, and on both sides of a control moment
LAGS_S = np.arange(-120, 300, SEGMENT_S)  # at which each step begins
_LAGS, _FREE = LAGS_S // SEGMENT_S, FREE_S // SEGMENT_S
_SUMS = ("onsets", "at_onsets", "at_controls")
SCHEMA = pl.Schema(
    {"event": pl.String(), "measure": pl.String()} | dict.fromkeys(_SUMS, pl.Array(pl.Float32, len(_LAGS)))
)
"""For each lag: the onsets that have a value there, the values' sum, and the sum of their controls' means."""


def course_measures(sessions: Sequence[Session]) -> list[Measure]:
    """Tracks first."""
    of_tracks = momentary_measures(channels_in(sessions))
    return [*of_tracks, *GRID_MEASURES]


def sums_around_onsets(grid: pl.DataFrame, measures: Sequence[str]) -> pl.DataFrame:
    """`grid` has rows of SEGMENT_S with `step`, `hour`, `sleep`, EVENTS and the measures.

    An onset's controls are all the moments of its hour, asleep or awake as it is, that are far from the
    event. So nothing is drawn at random, and the time of day cancels out.
    """
    if grid.is_empty():
        return SCHEMA.to_frame()
    # A long pause needs no more room than the lags reach.
    place = np.cumsum(np.diff(grid["step"].to_numpy(), prepend=-np.inf).clip(max=len(_LAGS))).astype(int)

    def spread(names: Sequence[str]) -> NDArray[np.float64]:
        values = np.full((place[-1] + len(_LAGS), len(names)), np.nan)
        values[place] = grid.select(pl.col(names).cast(pl.Float64)).to_numpy()
        return values

    values, rows = spread(measures), []
    both = np.hstack([np.nan_to_num(values), ~np.isnan(values)])
    stratum = grid["hour"].to_numpy() * 2 + grid["sleep"].to_numpy()
    for event, share in zip(EVENTS, spread(list(EVENTS)).T, strict=True):
        free = np.append(0, np.cumsum(share < 0.5))
        follows_calm = free[place] - free[place - _FREE] == _FREE
        is_onset = follows_calm & (share[place] >= 0.5)
        is_control = follows_calm & (free[place + _FREE] - free[place] == _FREE)
        sums = np.zeros((len(_SUMS), len(_LAGS), len(measures)))
        for own in (stratum == one for one in np.intersect1d(stratum[is_onset], stratum[is_control])):
            total, count = np.hsplit(_lagged_sums(both, place[own & is_onset]), 2)
            others, controls = np.hsplit(_lagged_sums(both, place[own & is_control]), 2)
            sums += np.array([count, total, count * others / np.maximum(controls, 1)]) * (controls > 0)
        rows += [(event, name, *sums[..., at].tolist()) for at, name in enumerate(measures) if sums[0].any()]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def pooled(tables: Sequence[pl.DataFrame]) -> dict[tuple[str, str], NDArray[np.float32]]:
    """By event and measure, the three sums of SCHEMA."""
    found: dict[tuple[str, str], NDArray[np.float32]] = {}
    for table in tables:
        sums = np.stack([table[name].to_numpy() for name in _SUMS], axis=1)
        for key, own in zip(table.select("event", "measure").iter_rows(), sums, strict=True):
            found[key] = found.get(key, 0) + own
    return found


def by_family(
    gate: Gate, sessions: Sequence[Session], event: str, measure: str, progress: Progress
) -> dict[str, NDArray[np.float32]]:
    """Check access first."""
    store, models, overlaps, found = gate.store, gate.models, HourlySums(gate).overlaps(), {}
    families = defaultdict[str, list[Session]](list)
    for session in (one for one in sessions if not one.is_rejected):
        families[session.family.name].append(session)
    for index, (family, group) in enumerate(families.items()):
        progress(index / len(families))
        name = "onsets", gate.id, group[0].family.id
        version = group, models.key, [overlaps.get(one.id) for one in group]
        if (sums := store.cache.get(name, version, lambda: None)) is None:
            tables = [onset_sums(store, one, models, overlaps) for one in group]
            sums = pooled([table for table in tables if table is not None])
            if all(table is not None for table in tables):  # else one is still to be scored
                store.cache.put(name, version, sums)
        if (event, measure) in sums:
            found[family] = sums[event, measure]
    return found


def refresh_onset_sums(gate: Gate, session_id: int, models: ModelSet) -> None:
    """Now rather than on the first page that needs it. That page names any damage."""
    session = gate.session(session_id)
    own = [one for one in gate.snapshot.sessions.values() if one.family.id == session.family.id]
    with suppress(DamagedTrackError):
        onset_sums(gate.store, session, models, find_overlaps(own))


def onset_sums(store: Store, session: Session, models: ModelSet, overlaps: Overlaps) -> pl.DataFrame | None:
    """None while the session is not scored. Check access first."""

    def build() -> pl.DataFrame | None:
        if (timeline := stored_timeline(store, session, models)) is None:
            return None
        channels = channels_in([session])
        cut = cut_into_steps(with_overlap(timeline.slices, overlaps.get(session.id, [])), SEGMENT_S)
        cut = with_track_sums(cut, read_courses(session, store.folders), channels)
        grid = by_step(cut, momentary_measures(channels))
        at_s = grid["step"].to_numpy() * float(SEGMENT_S)
        if session.start:  # hours on the family's clock, and two where one comes twice
            at_s = at_s + session.start.timestamp() + utc_offsets_s(session, at_s) % HOUR_S
        names = [one.name for one in course_measures([session])]
        return sums_around_onsets(grid.with_columns(hour=at_s // HOUR_S), names)

    return stored_onset_sums(store, session, models, overlaps).get(build)


def stored_onset_sums(store: Store, session: Session, models: ModelSet, overlaps: Overlaps) -> DerivedTable:
    inputs = fingerprint_with_tracks(session, models, overlaps.get(session.id))
    return DerivedTable(store.folders.derived(session.id), f"onsets-{crc32(models.key.encode()):08x}", inputs)


def _lagged_sums(values: NDArray[np.float64], places: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each lag, the sum of the rows that far from these places. Runs of places are summed at once."""
    first = places[0] + _LAGS[0]
    before = np.cumsum(np.pad(values[first : places[-1] + _LAGS[-1] + 1], ((1, 0), (0, 0))), axis=0)
    breaks = np.diff(places) > 1
    starts, ends = places[np.append(True, breaks)] - first, places[np.append(breaks, True)] + 1 - first
    return (before[ends[:, None] + _LAGS] - before[starts[:, None] + _LAGS]).sum(axis=0)
