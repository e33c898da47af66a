"""An evaluation of a whole study, as CSV files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from core.analysis.evaluation.caveats import notes
from core.analysis.evaluation.evaluation import Evaluation, evaluate
from core.analysis.evaluation.judging import LevelColumn, with_model
from core.analysis.evaluation.validation import validation_status
from core.data.tasks import LABEL_TASKS
from core.errors import HubbubError
from core.formats.output_folder import replace_files
from core.formats.table_writers import csv_bytes
from core.library.access.permissions import Permission
from core.library.study import Study
from core.progress import Progress
from core.scoring.pipeline import local_scorer

ABOUT_FILE = "about-evaluation.txt"
ABOUT = """\
metrics.csv      per family and pooled (family "all"), for each subset of the labels. Columns ending in
                 _low and _high bound a 95% interval, from drawing whole families again 2,000 times.
classes.csv      precision, recall and F1 of each class, pooled. n counts its labels.
confusion.csv    how many windows of each label got each answer, pooled.
comparisons.csv  paired t-tests of the families' weighted F1, on the labels that two models share.
minutes.csv      the model's minutes of each class less the coders', per hour and day, on unfiltered labels.
presence.csv     crying, and each sound against its threshold, where coders listened for it throughout.
detector.csv     the high-chaos detector's recall, precision and gain over random sampling.
coders.csv       agreement between coders on the windows that both labelled.

Unfiltered labels are random or continuous, and they alone estimate everyday accuracy. The cry subsets go by
infant_cry. A model is never judged on a recording that it was trained on.
"""


def evaluate_study(
    study: Study,
    model_names: Sequence[str] = (),
    level: LevelColumn = "chaos_level",
    progress: Progress | None = None,
) -> list[Evaluation]:
    """The study's models and the named ones, for each task that has labels.

    With `progress`, labelled sessions that lack scores are scored first.
    """
    study.require(Permission.BROWSE)
    installed = study.installed_models
    known = [name for name, model in installed.items() if model.card.task in LABEL_TASKS]
    if unknown := [name for name in model_names if name not in known]:
        raise HubbubError(f"No chaos or tag model is named '{unknown[0]}'. Choose from: {', '.join(known)}.")
    models = [study.models.chaos, study.models.tags, *(installed[name] for name in model_names)]

    def evaluated() -> list[Evaluation]:
        each = (
            evaluate(study, task, [one for one in models if one.card.task == task], level)
            for task in LABEL_TASKS
        )
        return [evaluation for evaluation in each if len(evaluation.windows) or len(evaluation.crying)]

    if not (evaluations := evaluated()):
        raise HubbubError(
            f"The study '{study.name}' has no labels to evaluate on. Label clips on the Review page, "
            "or run `hubbub labels import`."
        )
    return evaluated() if progress and _score_missing(study, evaluations, progress) else evaluations


def evaluation_files(study: Study, evaluations: Sequence[Evaluation]) -> dict[str, bytes]:
    study.require(Permission.EXPORT)
    study.log("exported evaluation", ", ".join(one.model.name for each in evaluations for one in each.judged))
    files = {
        f"{name}.csv": csv_bytes(evaluation.tables[name] for evaluation in evaluations)
        for name in evaluations[0].tables
    }
    about = [
        f"Study: {study.name}. Models in use: {', '.join(study.models.names.values())}.",
        f"{validation_status(study)}.",
        f"Chaos is scored by the column {evaluations[0].level}.",
        *(note for evaluation in evaluations for note in notes(evaluation)),
    ]
    return files | {ABOUT_FILE: "\n".join([*about, "", ABOUT]).encode()}


def write_evaluation(study: Study, evaluations: Sequence[Evaluation], folder: Path) -> list[str]:
    files = evaluation_files(study, evaluations)
    is_ours = (folder / ABOUT_FILE).is_file() and b"Models in use" in (folder / ABOUT_FILE).read_bytes()
    replace_files(folder, "evaluation", files, files if is_ours else ())
    return list(files)


def _score_missing(study: Study, evaluations: Iterable[Evaluation], progress: Progress) -> bool:
    missing = [
        (session, with_model(study.models, judged.model))
        for evaluation in evaluations
        for judged in evaluation.judged
        for session in judged.unscored
        if all(recording.has_audio for recording in session.recordings)
    ]
    if missing:
        with local_scorer() as scorer:
            for done, (session, models) in enumerate(missing):

                def report(share: float, speed: float | None, done: int = done) -> None:
                    progress((done + share) / len(missing))

                study.sessions.score(session, models, scorer, report)
    return bool(missing)
