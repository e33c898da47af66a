"""The labelled clips that may correct a figure, with the models' answers beside them."""

import json
from contextlib import suppress
from datetime import datetime

import polars as pl

from core.analysis.evaluation.judging import with_predictions
from core.analysis.evaluation.validation import TRAINING_REPORT
from core.analysis.evaluation.windows import KEY, PLACE, TOLERANCE_S, first_opinions, study_windows
from core.data.tasks import TASKS
from core.data.vocabulary import CRYING, LabelTask
from core.library.sessions.labels import Queue
from core.library.study import Study
from core.models.card import Model

LONGEST_CHANCE_RUN_S = 60  # of neighbouring clips. A longer one was drawn as a whole.


def random_windows(study: Study, task: LabelTask) -> pl.DataFrame:
    """One opinion on each clip that was drawn at random, and that the model in use did not learn from.

    Clips with the same `draw` were chosen together. Those for chaos have `crying`, where it was asked.
    """

    def gather() -> pl.DataFrame:
        windows = _drawn(study_windows(study, task))
        if TASKS[task].asks_crying:
            crying = _drawn(study_windows(study, CRYING)).select(*PLACE, crying=pl.col("truth") == 1)
            windows = windows.join(crying, on=PLACE, how="full", coalesce=True)
        return _with_draws(unlearnt(study, task, windows, getattr(study.models, task)))

    return study.labels.cached(("random windows", task, study.models.key), gather)


def random_clips(study: Study, task: LabelTask) -> pl.DataFrame:
    """Those of `random_windows` that are scored, with the columns of `Predictions`."""
    return study.labels.cached(
        ("random clips", task, study.models.key),
        lambda: with_predictions(study, task, study.models, random_windows(study, task))[0],
    )


def _drawn(windows: pl.DataFrame) -> pl.DataFrame:
    return first_opinions(windows).filter(queue=Queue.RANDOM.value)


def unlearnt(study: Study, task: LabelTask, windows: pl.DataFrame, model: Model) -> pl.DataFrame:
    """In a recording that it learnt from, only clips that were first heard on Review after its training."""
    is_learnt = pl.col("content_hash").is_in(list(model.card.trained_on_audio))
    fair, doubtful = windows.filter(~is_learnt), windows.filter(is_learnt)
    if doubtful.is_empty() or (trained_at := _trained_at(model)) is None:
        return fair
    # An import's date says nothing of when its labels were made.
    labels = study.labels.table(task).filter(
        (pl.col("created_at") <= trained_at) | pl.col("import_id").is_not_null()
    )
    window_s = TASKS[task].window_s
    cells = pl.int_ranges(
        (pl.col("onset_s") // window_s).cast(pl.Int64), (pl.col("offset_s") / window_s).ceil().cast(pl.Int64)
    )
    known = labels.select("recording_id", onset_s=cells).explode("onset_s")
    known = known.with_columns(pl.col("onset_s") * float(window_s))
    return pl.concat([fair, doubtful.join(known, on=KEY, how="anti")])


def _trained_at(model: Model) -> datetime | None:
    with suppress(OSError, ValueError, KeyError):
        report = json.loads((model.folder / TRAINING_REPORT).read_bytes())
        return datetime.fromisoformat(report["finished_at"])
    return None


def _with_draws(windows: pl.DataFrame) -> pl.DataFrame:
    follows = (pl.col("recording_id").diff() == 0) & (
        pl.col("onset_s") - pl.col("offset_s").shift() < TOLERANCE_S
    )
    windows = windows.sort(KEY).with_columns(run=(~follows).fill_null(True).cum_sum())
    is_long = (pl.max("offset_s") - pl.min("onset_s")).over("run") > LONGEST_CHANCE_RUN_S
    return windows.with_columns(draw=(~(follows & is_long)).fill_null(True).cum_sum()).drop("run")
