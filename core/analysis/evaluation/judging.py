"""Sets a model's answers beside the labels that it may be judged on."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from core.analysis.evaluation.metrics import Counts, confusions
from core.analysis.evaluation.windows import KEY, accepted_truth, presence, study_windows
from core.data.records import Session
from core.data.tasks import TASKS
from core.data.vocabulary import CRYING, LabelTask
from core.library.derived.predictions import COLUMNS
from core.library.study import Study
from core.models.card import Model, ModelSet

LevelColumn = Literal["chaos_level", "model_level"]

SUBSETS = {
    "all": pl.lit(True),
    "unfiltered": pl.col("unfiltered"),
    "filtered": ~pl.col("unfiltered"),
    "cry": pl.col("infant_cry"),
    "non-cry": ~pl.col("infant_cry"),
}
ENOUGH_LABELS = 100  # at 80% right, the 95% interval is then about 8 points either way
ENOUGH_PER_ROW = 30  # of one family or one class


@dataclass(frozen=True)
class Judged:
    task: LabelTask
    model: Model
    rows: pl.DataFrame
    """The labelled windows with their answers. `truth` is null for a window with no main sound."""
    trained_on: int
    """Labels left out because the model learnt from their recordings."""
    known_families: int
    """Families in `rows` of whom it learnt from other recordings."""
    unscored: tuple[Session, ...]

    def subset(self, name: str) -> pl.DataFrame:
        return self.rows.filter(SUBSETS[name], pl.col("truth").is_not_null())


def judge(
    study: Study,
    task: LabelTask,
    model: Model,
    windows: pl.DataFrame,
    level: LevelColumn = "chaos_level",
) -> Judged:
    """`windows` are first opinions."""
    seen = pl.col("content_hash").is_in(list(model.card.trained_on_audio))
    learnt, fair = windows.filter(seen), windows.filter(~seen)
    rows, unscored = with_predictions(study, task, with_model(study.models, model), fair)
    if TASKS[task].classes_overlap:
        truth = accepted_truth(rows["truth"].fill_null(0), presence(rows), rows["predicted"])
        rows = rows.with_columns(truth=pl.when(pl.col("truth").is_not_null()).then(pl.Series(truth)))
    elif level == "model_level":
        rows = rows.with_columns(predicted="model_level")
    known = set(learnt["family"]) & set(rows["family"])
    return Judged(task, model, rows, learnt["truth"].count(), len(known), tuple(unscored))


def with_predictions(
    study: Study, task: LabelTask, models: ModelSet, windows: pl.DataFrame
) -> tuple[pl.DataFrame, list[Session]]:
    """The windows that are scored, and the sessions that are not."""
    # Every caller asks for the same onsets, so that they share what is kept in memory.
    labelled = [study_windows(study, one) for one in ((task, CRYING) if TASKS[task].asks_crying else (task,))]
    places = pl.concat(one.select("session_id", "onset_s") for one in labelled)
    places = places.join(windows, on="session_id", how="semi")
    onsets_s = dict(places.group_by("session_id").agg("onset_s").iter_rows())
    predicted = study.predictions.at(onsets_s, models, task)
    found = [pl.DataFrame(schema=COLUMNS[task]), *(table for _, table in predicted if table is not None)]
    rows = windows.join(pl.concat(found, rechunk=True).unique(KEY), on=KEY, maintain_order="left")
    return rows, [session for session, table in predicted if table is None]


def with_model(models: ModelSet, model: Model) -> ModelSet:
    return replace(models, **{model.card.task: model})


def family_confusions(rows: pl.DataFrame, task: LabelTask) -> tuple[list[str], Counts]:
    families = sorted(rows["family"].unique())
    index = rows["family"].cast(pl.Enum(families)).to_physical() if families else np.zeros(0)
    classes = len(TASKS[task].labels)
    return families, confusions(index, rows["truth"], rows["predicted"], len(families), classes)
