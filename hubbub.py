"""Hubbub from Python. See docs/python.md."""

from core import __version__
from core.analysis.evaluation.evaluation import evaluate
from core.analysis.export.folder import export
from core.analysis.family.goals import set_goal
from core.analysis.family.progress import GoalProgress
from core.analysis.one_off import Scored, score
from core.analysis.summaries.selection import Scope, Selection
from core.analysis.tracks.response import Response
from core.data.records import Family, Session, SpanKind
from core.errors import AccessError, HubbubError
from core.library.derived.period_sums import Omit
from core.library.imports.tracks import import_tracks
from core.library.library import Library
from core.library.study import Study
from core.library.upkeep.worker import work
from core.scoring.cluster import cluster_scorer

__all__ = [
    "AccessError",
    "Family",
    "GoalProgress",
    "HubbubError",
    "Library",
    "Omit",
    "Response",
    "Scope",
    "Scored",
    "Selection",
    "Session",
    "SpanKind",
    "Study",
    "__version__",
    "cluster_scorer",
    "evaluate",
    "export",
    "import_tracks",
    "score",
    "set_goal",
    "work",
]
