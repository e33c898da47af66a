"""Every table of an evaluation, for any models side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import polars as pl

from core.analysis.evaluation import measures
from core.analysis.evaluation.judging import (
    ENOUGH_LABELS,
    ENOUGH_PER_ROW,
    SUBSETS,
    Judged,
    LevelColumn,
    family_confusions,
    judge,
    with_predictions,
)
from core.analysis.evaluation.measures import Record
from core.analysis.evaluation.metrics import METRIC_NAMES, family_intervals, metrics, paired_test, per_class
from core.analysis.evaluation.windows import KEY, first_opinions, study_windows
from core.data.tasks import TASKS
from core.data.vocabulary import CRY, CRYING, LabelTask
from core.errors import HubbubError
from core.library.access.permissions import Permission
from core.library.study import Study
from core.models.card import Model

POOLED = "all"
_FIGURES = ("precision", "recall", "f1")
_INTERVALS = tuple(f"{name}_{end}" for name in METRIC_NAMES for end in ("low", "high"))


@dataclass(frozen=True)
class Evaluation:
    """One task. Its tables are computed when first asked for."""

    task: LabelTask
    level: LevelColumn
    windows: pl.DataFrame
    """Every coder's."""
    judged: tuple[Judged, ...]
    crying: pl.DataFrame
    """The scored clips that a coder listened to for crying, with the event model's name as `model`."""

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        names = (
            "metrics",
            "classes",
            "confusion",
            "comparisons",
            "minutes",
            "presence",
            "detector",
            "coders",
        )
        return {name: getattr(self, name) for name in names}

    @cached_property
    def metrics(self) -> pl.DataFrame:
        """A row per model, subset and family, pooled first. Only pooled rows have intervals."""
        records = []
        for judged, subset, rows in self._subsets():
            families, matrices = family_confusions(rows, self.task)
            shared = {"model": judged.model.name, "subset": subset}
            ends = {
                f"{name}_{end}": value
                for name, interval in family_intervals(matrices).items()
                for end, value in zip(("low", "high"), interval, strict=True)
            }
            pooled = {"family": POOLED, "n": len(rows), "families": len(families)} | ends
            figures = {name: float(value) for name, value in metrics(matrices.sum(0)).items()}
            records.append(shared | pooled | figures | {"too_few_labels": len(rows) < ENOUGH_LABELS})
            each = metrics(matrices)
            for index, (family, n) in enumerate(zip(families, matrices.sum((1, 2)).tolist(), strict=True)):
                own = {"family": f"{family} (family)" if family == POOLED else family, "n": n, "families": 1}
                figures = {name: float(values[index]) for name, values in each.items()}
                records.append(shared | own | figures | {"too_few_labels": n < ENOUGH_PER_ROW})
        return self._table(
            records,
            **dict.fromkeys(("model", "family", "subset"), str),
            n=int,
            **dict.fromkeys(METRIC_NAMES, float),
            families=int,
            too_few_labels=bool,
            **dict.fromkeys(_INTERVALS, float),
        )

    @cached_property
    def classes(self) -> pl.DataFrame:
        """A figure with nothing to divide by is empty here, and counts as 0 in the averages."""
        records = []
        for judged, subset, rows in self._subsets():
            matrix = family_confusions(rows, self.task)[1].sum(0)
            precision, recall, f1 = per_class(matrix)
            for index, name in enumerate(TASKS[self.task].labels):
                n, n_predicted = int(matrix[index].sum()), int(matrix[:, index].sum())
                records.append(
                    {"model": judged.model.name, "subset": subset, "class": name, "n": n}
                    | {"n_predicted": n_predicted, "too_few_labels": n < ENOUGH_PER_ROW}
                    | {"precision": precision[index] if n_predicted else None}
                    | {"recall": recall[index] if n else None, "f1": f1[index] if n + n_predicted else None}
                )
        return self._table(
            records,
            **dict.fromkeys(("model", "subset", "class"), str),
            n=int,
            n_predicted=int,
            **dict.fromkeys(_FIGURES, float),
            too_few_labels=bool,
        )

    @cached_property
    def confusion(self) -> pl.DataFrame:
        records, names = [], TASKS[self.task].labels
        for judged, subset, rows in self._subsets():
            cells = family_confusions(rows, self.task)[1].sum(0).flatten().tolist()
            records += [
                {"model": judged.model.name, "subset": subset, "label": label, "predicted": predicted, "n": n}
                for (label, predicted), n in zip(product(names, names), cells, strict=True)
            ]
        return self._table(records, **dict.fromkeys(("model", "subset", "label", "predicted"), str), n=int)

    @cached_property
    def comparisons(self) -> pl.DataFrame:
        """Paired t-tests of the families' weighted F1, on the labels that both models may be judged on."""
        records = []
        for (first, second), subset in product(combinations(self.judged, 2), SUBSETS):
            ours, theirs = first.subset(subset), second.subset(subset)
            ours, theirs = ours.join(theirs, on=KEY, how="semi"), theirs.join(ours, on=KEY, how="semi")
            if len(ours):
                families, matrices = family_confusions(ours, self.task)
                test = paired_test(matrices, family_confusions(theirs, self.task)[1])
                records.append(
                    {"model": first.model.name, "other_model": second.model.name, "subset": subset}
                    | {"n": len(ours), "families": len(families), "weighted_f1_difference": test.difference}
                    | {"t": test.t, "p": test.p}
                )
        return self._table(
            records,
            **dict.fromkeys(("model", "other_model", "subset"), str),
            n=int,
            families=int,
            **dict.fromkeys(("weighted_f1_difference", "t", "p"), float),
        )

    @cached_property
    def minutes(self) -> pl.DataFrame:
        records = [
            {"model": judged.model.name} | record
            for judged in self.judged
            for record in measures.minute_errors(judged.subset("unfiltered"), self.task)
        ]
        return self._table(
            records,
            **dict.fromkeys(("model", "period", "class"), str),
            periods=int,
            **dict.fromkeys(("mean_error_min", "mean_absolute_error_min"), float),
        )

    @cached_property
    def presence(self) -> pl.DataFrame:
        records = [
            {"model": judged.model.name, "subset": subset} | record
            for judged, subset in product(self.judged if TASKS[self.task].classes_overlap else (), SUBSETS)
            for record in measures.sound_presence(judged.rows.filter(SUBSETS[subset]))
        ]
        for subset in ("all", "unfiltered", "filtered") if len(self.crying) else ():
            if len(rows := self.crying.filter(SUBSETS[subset])):
                figures = measures.detection(CRY, rows["truth"], rows["infant_cry"])
                records.append({"model": rows["model"][0], "subset": subset} | figures)
        return self._table(
            records,
            **dict.fromkeys(("model", "subset", "class"), str),
            n=int,
            n_present=int,
            **dict.fromkeys(_FIGURES, float),
        )

    @cached_property
    def coders(self) -> pl.DataFrame:
        records = measures.coder_agreement(self.windows, self.task)
        return self._table(records, coder=str, other_coder=str, n=int, agreement=float, kappa=float)

    @cached_property
    def detector(self) -> pl.DataFrame:
        figures = self.detector_figures
        return self._table(
            [figures._asdict() | {"gain": figures.gain}] if figures else [],
            **dict.fromkeys(("recall", "precision", "share_at_random", "gain"), float),
            **dict.fromkeys(("high_unfiltered", "candidates", "unfiltered"), int),
        )

    @cached_property
    def detector_figures(self) -> measures.Detector | None:
        """The study's event model chooses the candidates, whichever chaos model is judged."""
        rows = max((judged.rows for judged in self.judged), key=len)
        return measures.detector_figures(rows) if TASKS[self.task].checks_detector and len(rows) else None

    def _subsets(self) -> Iterator[tuple[Judged, str, pl.DataFrame]]:
        for judged, subset in product(self.judged, SUBSETS):
            if len(rows := judged.subset(subset)):
                yield judged, subset, rows

    def _table(self, records: Iterable[Record], **columns: type) -> pl.DataFrame:
        table = pl.DataFrame(list(records), schema=columns).fill_nan(None)
        return table.insert_column(0, pl.Series("task", [self.task] * len(table), pl.String))


def evaluate(
    study: Study, task: LabelTask, models: Sequence[Model] = (), level: LevelColumn = "chaos_level"
) -> Evaluation:
    """Judge `models` (default: the study's own) on the study's labels.

    A model is never judged on a recording that it was trained on.
    """
    study.require(Permission.BROWSE)
    if wrong := [model.name for model in models if model.card.task != task]:
        raise HubbubError(f"'{wrong[0]}' is not a model for {task}. See `hubbub models list`.")
    windows = study_windows(study, task)
    chosen = {model.name: model for model in models or [getattr(study.models, task)]}
    firsts = first_opinions(windows)
    judged = tuple(judge(study, task, one, firsts, level) for one in chosen.values())
    return Evaluation(task, level, windows, judged, _crying(study, task))


def _crying(study: Study, task: LabelTask) -> pl.DataFrame:
    if not TASKS[task].asks_crying:
        return pl.DataFrame()
    rows, _ = with_predictions(study, task, study.models, first_opinions(study_windows(study, CRYING)))
    return rows.with_columns(model=pl.lit(study.models.events.name))
