"""The tables that an export can hold, each declared once. The command, the page and the README follow."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial

from core.analysis.export import estimates, goals, labels, tracks
from core.analysis.export.tables import Pieces, Tables
from core.analysis.overview import flow
from core.analysis.overview.standing import Standing
from core.analysis.tracks import agreement


@dataclass(frozen=True)
class Table:
    meaning: str
    pieces: Callable[[Tables], Pieces]
    is_long: bool = False  # it reads every session's scores
    needs_scores: bool = True
    definitions: Mapping[str, str] = field(default_factory=dict)  # of columns that are its own
    shared: Collection[str] | None = None  # which of those a shared export may hold. None: not even the table


def _flow(tables: Tables) -> Pieces:
    """Of the whole study, whichever sessions and hours the export is about."""
    freeze = tables.study.freeze
    today = freeze.created_at.date() if freeze else None
    yield tables.finished(flow.flow_counts(Standing.of(tables.study, today=today)))


_shareable = partial(Table, shared=())


TABLES = {
    "segments": _shareable("Chaos and volume, a row per 5 s", Tables.segments, is_long=True),
    "tags": _shareable("Sound classes, a row per 4 s", Tables.tags, is_long=True),
    "joined": _shareable(
        "Chaos and sound classes together on UTC, for lining up with heart rate", Tables.joined, is_long=True
    ),
    **{
        f"grid_{step_s}s": _shareable(
            f"Chaos, sounds and tracks, a row per {step_s} s without holes",
            partial(tracks.grid, step_s=step_s),
            is_long=True,
            definitions=tracks.GRID_DEFINITIONS,
        )
        for step_s in tracks.GRID_STEPS_S
    },
    "episodes": _shareable("A row per high-chaos episode", Tables.episodes, is_long=True),
    "minutes": _shareable("A row per clock minute", partial(Tables.periods, period_s=60), is_long=True),
    "five_minutes": _shareable(
        "A row per 5 clock minutes", partial(Tables.periods, period_s=300), is_long=True
    ),
    "hourly": _shareable("A row per clock hour", Tables.hourly),
    "daily": _shareable("A row per family and date, measured over the daytime window", Tables.daily),
    "families": _shareable("A row per family, over its included days", Tables.families),
    estimates.ESTIMATES: Table(
        "Means, differences and slopes, by the model and corrected with random labels",
        estimates.estimates,
        definitions=estimates.DEFINITIONS,
        shared=estimates.DEFINITIONS,
    ),
    "sessions": _shareable(
        "A row per session, with its start, files, flags and decision", Tables.sessions, needs_scores=False
    ),
    "labels": Table(
        "What people heard, a row per label",
        labels.labels,
        needs_scores=False,
        definitions=labels.DEFINITIONS,
        shared=("task", "label", "coder", "queue"),
    ),
    "goals": Table("A row per goal and day, with its baseline", goals.goals, definitions=goals.DEFINITIONS),
    "track_agreement": Table(
        "Speech and TV beside LENA's or VTC's, by family",
        tracks.track_agreement,
        definitions=agreement.DEFINITIONS,
    ),
    "flow": Table(
        "Families by arm and visit, for a participant-flow diagram",
        _flow,
        needs_scores=False,
        definitions=flow.DEFINITIONS,
    ),
}
SHAREABLE = [name for name, table in TABLES.items() if table.shared is not None]
