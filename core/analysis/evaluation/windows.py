"""From labelled intervals to the windows that models answer on.

Every table has PLACE, `coder`, `queue`, `unfiltered`, `turn` (0 for whoever labelled the window first) and
`truth`, the index of its class. No window reaches into excluded or withdrawn time.
"""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from core.data.tasks import TASKS
from core.data.vocabulary import CRY, CRYING, SEGMENT_S, TAG_WINDOW_S, TAGS, Question
from core.library.sessions.labels import HEARD, UNFILTERED, Queue
from core.library.study import Study

KEY = ("recording_id", "onset_s")
PLACE = (*KEY, "offset_s", "session_id", "family", "content_hash")
SHORTEST_REMAINDER_S = 1.0  # of a long interval, after its whole pieces
SHORTEST_OVERLAP_S = 0.5  # for a sound to count as in a window, unless that is most of the sound
TOLERANCE_S = 1e-3

_STRETCH = ("recording_id", "session_id", "family", "content_hash", "duration_s")
_STRETCH_BOUNDS = ("usable_onset_s", "usable_offset_s")
_onset, _offset = pl.col("onset_s"), pl.col("offset_s")
_first, _last = pl.col("label_onset_s"), pl.col("label_offset_s")
_overlap_s = pl.min_horizontal(_offset, _last) - pl.max_horizontal(_onset, _first)
_is_usable = (_onset >= pl.col("usable_onset_s")) & (_offset <= pl.col("usable_offset_s") + TOLERANCE_S)


def study_windows(study: Study, task: Question) -> pl.DataFrame:
    """On the grid."""
    return study.labels.cached(
        ("windows", task), lambda: labelled_windows(study.labels.in_stretches(task), task)
    )


def labelled_windows(labels: pl.DataFrame, task: Question, *, on_grid: bool = True) -> pl.DataFrame:
    """`labels` is `Labels.in_stretches(task)`."""
    labels = labels.rename({"onset_s": "label_onset_s", "offset_s": "label_offset_s"})
    if task == CRYING:
        return _with_turns(_crying(labels))
    return _with_turns(_tag_windows(labels, on_grid) if TASKS[task].classes_overlap else _segments(labels))


def first_opinions(windows: pl.DataFrame) -> pl.DataFrame:
    """Models are judged against the first coder. A second coder's labels measure agreement."""
    return windows.filter(pl.col("turn") == 0)


def accepted_truth(truth: ArrayLike, present: NDArray[np.bool_], predicted: ArrayLike) -> NDArray[np.int64]:
    """Where several sounds were heard, a top tag that names any of them is right."""
    predicted = np.asarray(predicted, np.int64)
    return np.where(present[np.arange(len(predicted)), predicted], predicted, np.asarray(truth, np.int64))


def presence(windows: pl.DataFrame) -> NDArray[np.bool_]:
    return windows.select(pl.col(TAGS).fill_null(False)).to_numpy()


def _segments(labels: pl.DataFrame) -> pl.DataFrame:
    """A segment takes the level that covers most of it, if that is half or more. A correction wins a tie."""
    middle_s, length_s = (_onset + _offset) / 2, _offset - _onset
    covered_s = pl.col("covered_s")
    return (
        _on_grid(_by_cell(labels, SEGMENT_S, _first, _last), SEGMENT_S)
        .filter(_is_usable)
        .group_by(*PLACE, "coder", "label")
        .agg(
            *_provenance(),
            latest=pl.col("id").max(),
            covered_s=pl.min_horizontal(_overlap_s.sum(), length_s.first()).round(3),
            holds_middle=middle_s.is_between(_first, _last, closed="left").any(),
        )
        .filter(
            (covered_s > length_s / 2 + TOLERANCE_S)
            | ((covered_s > length_s / 2 - TOLERANCE_S) & pl.col("holds_middle"))
        )
        .sort("covered_s", "latest")
        .group_by(*PLACE, "coder")
        .agg(*_provenance(), truth=pl.col("label").last().cast(pl.Int64))
    )


def _crying(labels: pl.DataFrame) -> pl.DataFrame:
    """`truth` is 1 for a segment with any crying, and 0 for one that was mostly heard and had none."""
    is_cry = pl.col("label") == CRY
    has_cry = is_cry & (
        _overlap_s >= pl.min_horizontal(SHORTEST_OVERLAP_S, (_last - _first) / 2) - TOLERANCE_S
    )
    return (
        _on_grid(_by_cell(labels, SEGMENT_S, _first, _last), SEGMENT_S)
        .filter(_is_usable)
        .group_by(*PLACE, "coder")
        .agg(*_provenance(), truth=has_cry.any().cast(pl.Int64), covered_s=_overlap_s.sum())
        .filter((pl.col("truth") == 1) | (pl.col("covered_s") > (_offset - _onset) / 2))
        .drop("covered_s")
    )


def _tag_windows(labels: pl.DataFrame, on_grid: bool) -> pl.DataFrame:
    """Adds a column per tag (present, absent, or null where nobody listened for it) and `listened_<tag>`.

    `truth` is the sound that fills most of a piece cut by Khan's rule, and null for any other window.
    """
    sounds, heard = labels.filter(pl.col("label").is_in(TAGS)), labels.filter(~pl.col("label").is_in(TAGS))
    windows = _pieces(sounds, on_grid).with_columns(is_piece=True)
    if on_grid:
        cells = _on_grid(_by_cell(heard, TAG_WINDOW_S, _first, _last), TAG_WINDOW_S)
        windows = pl.concat([windows, cells.with_columns(is_piece=False).select(windows.columns)])
    windows = windows.filter(_is_usable).group_by(*PLACE, "coder").agg(pl.col("is_piece").any())

    marks = _by_cell(labels, TAG_WINDOW_S, _first, _last).select(
        "recording_id", "coder", "cell", "id", "label", "queue", _first, _last
    )
    label, overlap_s = pl.col("label"), pl.col("overlap_s")
    counts = label.is_in(TAGS) & (
        overlap_s >= pl.min_horizontal(SHORTEST_OVERLAP_S, (_last - _first) / 2) - TOLERANCE_S
    )
    per_label = (
        _by_cell(windows, TAG_WINDOW_S, _onset, _offset)
        .join(marks, on=["recording_id", "coder", "cell"])
        .unique([*KEY, "coder", "id", "label_onset_s"])
        .with_columns(overlap_s=_overlap_s)
        .filter(overlap_s > TOLERANCE_S)
        .group_by(*PLACE, "coder", "is_piece", "label")
        .agg(*_provenance(), overlap_s.sum().round(3), counts=counts.any())
        .with_columns(whole=overlap_s >= _offset - _onset - 2 * TOLERANCE_S)
        .sort("overlap_s", "id", descending=[True, False])
    )

    def listened(tag: str) -> pl.Expr:
        return (label.is_in([HEARD, f"{HEARD}:{tag}"]) & pl.col("whole")).any().alias(f"listened_{tag}")

    def state(tag: str) -> pl.Expr:
        # A stretch left blank may well be quiet, which is this class.
        known = listened(tag) & pl.col("counts").any() if tag == "white_noise" else listened(tag)
        return (
            pl.when(((label == tag) & pl.col("counts")).any()).then(True).when(known).then(False).alias(tag)
        )

    main = label.filter("counts").first().cast(pl.Enum(TAGS)).to_physical().cast(pl.Int64)
    return (
        per_label.group_by(*PLACE, "coder", "is_piece")
        .agg(*_provenance(), *map(state, TAGS), *map(listened, TAGS), truth=main)
        .with_columns(truth=pl.when("is_piece").then("truth"))
        .filter(pl.col("truth").is_not_null() | pl.any_horizontal("^listened_.*$"))
        .drop("is_piece")
    )


def _pieces(sounds: pl.DataFrame, on_grid: bool) -> pl.DataFrame:
    """Khan III-C: cut every 4 s, and fill a shorter piece evenly from both sides.

    Scores exist on the grid alone, so there a piece is the window that holds its middle.
    """
    count = ((_last - _first - SHORTEST_REMAINDER_S + TOLERANCE_S) // TAG_WINDOW_S).clip(0) + 1
    start_s = _first + pl.col("piece") * TAG_WINDOW_S
    middle_s = (start_s + pl.min_horizontal(start_s + TAG_WINDOW_S, _last)) / 2
    pieces = sounds.with_columns(piece=pl.int_ranges(count.cast(pl.Int64))).explode("piece")
    if on_grid:
        pieces = _on_grid(pieces.with_columns(cell=middle_s // TAG_WINDOW_S), TAG_WINDOW_S)
    else:
        latest_s = pl.min_horizontal(middle_s - TAG_WINDOW_S / 2, pl.col("usable_offset_s") - TAG_WINDOW_S)
        pieces = pieces.with_columns(
            onset_s=pl.max_horizontal(latest_s.round(3), "usable_onset_s")
        ).with_columns(offset_s=pl.min_horizontal(_onset + TAG_WINDOW_S, "duration_s"))
    return pieces.select(*_STRETCH, *_STRETCH_BOUNDS, "coder", "onset_s", "offset_s")


def _by_cell(table: pl.DataFrame, window_s: int, first: pl.Expr, last: pl.Expr) -> pl.DataFrame:
    """A row for each cell of the grid that a row touches."""
    cells = pl.int_ranges((first // window_s).cast(pl.Int64), (last / window_s).ceil().cast(pl.Int64))
    return table.with_columns(cell=cells).explode("cell").drop_nulls("cell")


def _on_grid(table: pl.DataFrame, window_s: int) -> pl.DataFrame:
    onset_s = pl.col("cell").cast(pl.Float64) * window_s
    return table.with_columns(onset_s=onset_s, offset_s=pl.min_horizontal(onset_s + window_s, "duration_s"))


def _provenance() -> tuple[pl.Expr, pl.Expr]:
    """A clip that also came up at random counts as random, whichever queue offered it first."""
    order = pl.col("queue").cast(pl.Enum([queue.value for queue in Queue]))
    return pl.col("id").min(), order.min().cast(pl.String)


def _with_turns(windows: pl.DataFrame) -> pl.DataFrame:
    # A clip that came up at random is unfiltered for every coder, so an import's pick must not decide it.
    is_random = pl.col("queue").is_in([queue.value for queue in UNFILTERED]).any().over(KEY)
    windows = windows.with_columns(yields=is_random & (pl.col("queue") == Queue.SELECTED.value))
    return (
        windows.with_columns(
            turn=pl.struct("yields", "id").rank("ordinal").over(KEY).cast(pl.Int64) - 1,
            queue=_provenance()[1].over(KEY),
        )
        .with_columns(unfiltered=pl.col("queue").is_in([queue.value for queue in UNFILTERED]))
        .drop("id", "yields")
        .sort(*KEY, "turn")
    )
