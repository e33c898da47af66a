"""People's labels as a table, placed on their sessions' clocks."""

import polars as pl

from core.analysis.export.tables import Pieces, Tables
from core.data.vocabulary import CRY, NO_CRY
from core.library.sessions.labels import HEARD, Queue

DEFINITIONS = {
    "task": "What was judged: chaos, tags or crying.",
    "label": f"A level of chaos, 0 to 3, a sound, or {CRY} or {NO_CRY}. '{HEARD}' marks a stretch that was "
    "listened to throughout, so that a sound not labelled there is absent; "
    f"'{HEARD}:tv' says so of one sound.",
    "coder": "Who gave the label.",
    "queue": f"How the clip came to be labelled: {', '.join(Queue)}. Only random and continuous ones "
    "describe an ordinary day.",
    "labelled_at": "When the label was given or imported, in UTC.",
}
_PARTS = pl.Schema(
    {"session_id": pl.Int64, "recording_id": pl.Int64, "session": pl.String, "file": pl.String}
    | {"place": pl.Int64, "part_onset_s": pl.Float64, "shift_s": pl.Float64}
)


def labels(tables: Tables) -> Pieces:
    """Cut around time that does not count."""
    parts = [
        (one.id, part.recording.id, one.name, part.recording.name, place, part.onset_s, part.shift_s)
        for place, one in enumerate(tables.selection.sessions)
        for part in one.parts
    ]
    table = (
        tables.study.labels.table()
        .sort("onset_s")
        .join_asof(
            pl.DataFrame(parts, _PARTS, orient="row").sort("part_onset_s"),
            left_on="onset_s",
            right_on="part_onset_s",
            by=["session_id", "recording_id"],
            check_sortedness=False,
        )
        .drop_nulls("place")
        .with_columns(elapsed_s=pl.col("onset_s") + pl.col("shift_s"), labelled_at="created_at")
        .sort("place", "elapsed_s", "id")
    )
    columns = "family", "session", "file", "onset_s", "offset_s", "task", "label", "coder", "queue"
    yield tables.with_attributes(table.select(*columns, "session_id", "elapsed_s", "labelled_at"))
