"""Runs a recipe: tests it on families left out, trains it on them all, and installs the model."""

import pkgutil
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace as with_fields
from threadpoolctl import threadpool_limits

from core.analysis.evaluation.judging import ENOUGH_LABELS, judge
from core.analysis.evaluation.metrics import METRIC_NAMES, Counts, confusion, metrics
from core.analysis.evaluation.validation import CROSS_VALIDATED
from core.analysis.evaluation.windows import KEY, accepted_truth
from core.data.tasks import TASKS
from core.errors import HubbubError
from core.library.study import Study
from core.library.upkeep.worker import ClaimedJob
from core.models.card import Figure, Model, ModelCard
from core.models.install import install
from core.models.runtime import load_runner
from core.progress import Progress, no_progress, part_of
from core.training.lab.examples import Examples
from core.training.lab.jobs import FEWEST_PER_CLASS, checked, class_counts
from core.training.lab.recipe import Features, Fitted, Recipe
from core.training.lab.report import AblationPoint, FamilyResult, Report
from core.training.lab.request import Request
from core.training.lab.targets import Flags, Indices, family_folds
from core.wording import count_text, listed

ABLATION_SHARES = (1, 1 / 2, 1 / 4, 1 / 8)  # Khante 5.3.5: 40, 20, 10 and 5 hours
ABLATION_RUNS = 3
UNANSWERED = -1


class Trained(NamedTuple):
    model: Model
    report: Report


def train(
    study: Study, request: Request, progress: Progress = no_progress, *, job_id: int | None = None
) -> Trained:
    request, examples = checked(study, request, job_id)
    request = with_fields(request, generation=study.switch.builtin_generation())
    read_share = 0.6 if request.recipe == "quick" else 0.15  # of the time, roughly
    make = pkgutil.resolve_name(request.entry.code)
    recipe = make(request, study.registry, part_of(progress, 0, 0.05))
    experiment = _Experiment(request, examples, recipe)
    with threadpool_limits(1, "blas"):  # its own threads would fight ours, and crawl on a busy machine
        experiment.read(part_of(progress, 0.05, read_share))
    fitted, report = experiment.run(part_of(progress, read_share, 0.99))

    def write(folder: Path) -> ModelCard:
        card = fitted.write(folder)
        files = card.weights or dict.fromkeys(sorted(path.name for path in folder.iterdir()), "")
        report.write(folder)
        return _finished_card(
            with_fields(card, weights=files, withdrawals_known=withdrawals_known), experiment, report
        )

    withdrawals_known = study.last_withdrawal()
    if not examples.are_still_allowed():
        raise HubbubError("Some of its labels were withdrawn, excluded or removed meanwhile. Train it again.")
    model = install(study.registry, request.name, write)
    study.log("trained model", model.name)
    return Trained(model, report)


@dataclass
class _Experiment:
    request: Request
    examples: Examples
    recipe: Recipe

    def __post_init__(self) -> None:
        self.targets = self.examples.targets
        self.notes: list[str] = []
        self.learns_from_study = self.request.scheme != "public"
        count = self.request.fold_count
        self.folds = family_folds(self.targets.family, count) if self.learns_from_study else []
        self.baseline, self.comparable = self._baseline()
        self.baseline_answers = self._stored_answers()
        self.silent = np.zeros(len(self.examples.rows), bool)

    def read(self, progress: Progress) -> None:
        features: list[Features] = []
        for index, clip in enumerate(self.examples.clips()):
            features.append(self.recipe.features(clip))
            self.silent[index] = not clip.samples.any()
            if self.comparable[index] and self.baseline_answers[index] == UNANSWERED:
                self.baseline_answers[index] = load_runner(self.baseline)(clip)[0].argmax()
            progress(index / len(self.silent))
        self.features = np.stack(features)

    def run(self, progress: Progress) -> tuple[Fitted, Report]:
        runs = [(1.0, 0)] if self.folds else []
        if self.folds and self.request.ablation:
            runs = list(product(ABLATION_SHARES, range(ABLATION_RUNS)))
        costs = np.cumsum([0, 1, *(share * len(self.folds) for share, _ in runs)])
        steps = [
            part_of(progress, *ends)
            for ends in zip(costs[:-1] / costs[-1], costs[1:] / costs[-1], strict=True)
        ]
        fitted = self.recipe.fit(self.features, self.targets, self._rng(0, 0), 1, steps[0])
        tested = [self._cross_validate(*run, step) for run, step in zip(runs, steps[1:], strict=True)]
        answers = (
            tested[0][0]
            if tested
            else None
            if self.learns_from_study
            else fitted.scores(self.features).argmax(1)
        )
        report = Report(
            finished_at=datetime.now(UTC),
            baseline=self.baseline.name,
            results=[] if answers is None else self._by_family(answers),
            ablation=[point for _, point in tested] if self.request.ablation else [],
            notes=self.notes,
        )
        return fitted, report

    def _cross_validate(self, share: float, run: int, progress: Progress) -> tuple[Indices, AblationPoint]:
        answers, sizes = np.full(len(self.silent), UNANSWERED), []
        for index, (training, test) in enumerate(self.folds):
            step = part_of(progress, index / len(self.folds), (index + 1) / len(self.folds))
            step(0)
            rng = self._rng(run, index + 1)
            fitted = self.recipe.fit(self.features[training], self.targets.take(training), rng, share, step)
            answers[test] = fitted.scores(self.features[test]).argmax(axis=1)
            sizes.append(fitted.examples)
        figures = metrics(self._confusion(answers, np.ones_like(self.silent)))
        f1s = float(figures["macro_f1"]), float(figures["weighted_f1"])
        return answers, AblationPoint(share, run, float(np.mean(sizes)), *f1s)

    def _by_family(self, answers: Indices) -> list[FamilyResult]:
        unfiltered, results = self.examples.rows["unfiltered"].to_numpy(), []
        for family_id, flag in product(np.unique(self.targets.family).tolist(), (True, False)):
            if (rows := (self.targets.family == family_id) & (unfiltered == flag)).any():
                baseline = (
                    self._confusion(self.baseline_answers, rows).tolist()
                    if self.comparable[rows].all()
                    else None
                )
                results.append(
                    FamilyResult(family_id, flag, self._confusion(answers, rows).tolist(), baseline)
                )
        return results

    def _confusion(self, answers: Indices, rows: Flags) -> Counts:
        """Of what summaries would use: digital silence is level 0, whatever a model makes of it."""
        truth, present, *_ = self.targets.take(rows)
        predicted = np.where(self.silent & TASKS[self.request.task].has_correction, 0, answers)[rows]
        return confusion(accepted_truth(truth, present, predicted), predicted, present.shape[1])

    def _baseline(self) -> tuple[Model, Flags]:
        """The study's model and the examples of families that it never heard, or else the built-in model."""
        study, task = self.examples.study, self.request.task
        current: Model = getattr(study.models, task)
        hashes = set(current.card.trained_on_audio)
        heard = [
            session.family.id
            for session in study.sessions.all()
            if any(recording.content_hash in hashes for recording in session.recordings)
        ]
        if (unheard := ~np.isin(self.targets.family, heard)).any():
            return current, unheard
        self.notes.append(
            f"{current.name} has learnt from all these families, so the built-in model stands in for it."
        )
        return getattr(study.registry.model_set(self.request.generation), task), ~unheard

    def _stored_answers(self) -> Indices:
        """Scored sessions give `chaos_level`, corrections included. Other clips go through the model."""
        rows = self.examples.rows
        if not TASKS[self.request.task].has_correction:
            return np.full(len(rows), UNANSWERED)
        judged = judge(self.examples.study, self.request.task, self.baseline, rows).rows
        found = rows.select(KEY).join(judged, on=KEY, how="left", maintain_order="left")["predicted"]
        return found.cast(pl.Int64).fill_null(UNANSWERED).to_numpy(writable=True)

    def _rng(self, run: int, fold: int) -> np.random.Generator:
        return np.random.default_rng([self.request.seed, run, fold])


def _finished_card(card: ModelCard, experiment: _Experiment, report: Report) -> ModelCard:
    examples, learnt = experiment.examples, experiment.learns_from_study
    families = count_text(examples.rows["family_id"].n_unique(), "family", "families")
    rare = [name for name, count in class_counts(examples).items() if count < FEWEST_PER_CLASS]
    simulated = examples.study.settings.simulated
    limits = {
        "It learnt from simulated recordings, so its figures say nothing about real homes.": simulated
        and learnt,
        "Check it again before using it with other recorders, ages or coders.": True,
        "A model can carry traces of its training audio. Share it only as consent allows.": learnt,
        f"The study had under {FEWEST_PER_CLASS} labels of: {listed(rare)}.": rare,
        f"{count_text(examples.without_audio, 'label')} had no audio any more.": examples.without_audio,
    }
    clips, kind = count_text(len(examples.rows), "labelled clip"), ", simulated" if simulated else ""
    labels = f"{clips} from {families}{kind}. " if learnt else ""
    return with_fields(
        card,
        study_id=examples.study.id,
        training_data=labels + card.training_data,
        accuracy=tuple(_figures(report)),
        limits=(*(text for text, applies in limits.items() if applies), *card.limits),
        trained_on_audio=tuple(sorted(examples.rows["content_hash"].unique())) if learnt else (),
    )


def _figures(report: Report) -> list[Figure]:
    figures = []
    for unfiltered in True, False:
        matrix, families = report.pooled(unfiltered=unfiltered)
        if matrix.sum() < (ENOUGH_LABELS if unfiltered else 1):
            continue
        kind = "unfiltered" if unfiltered else "all"
        method = (
            f"{matrix.sum():,}{' unfiltered' if unfiltered else ''} labels from "
            f"{count_text(families, 'family', 'families')}, each tested while left out of training"
        )
        for key in "weighted_f1", "macro_f1":
            is_status = unfiltered and key == "weighted_f1"
            name = CROSS_VALIDATED if is_status else f"{METRIC_NAMES[key]}, {kind} labels of unseen families"
            figures.append(Figure(name, round(float(metrics(matrix)[key]), 3), method))
    return figures


def handle(job: ClaimedJob) -> str:
    request = msgspec.convert(job.settings["request"], Request)
    return train(job.study, request, job.report, job_id=job.id).report.verdict()
