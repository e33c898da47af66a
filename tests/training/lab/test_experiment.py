import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from core.analysis.evaluation.evaluation import evaluate
from core.analysis.evaluation.files import evaluate_study
from core.analysis.evaluation.validation import validation_status
from core.audio.chunk import Chunk
from core.audio.clips import read_clip
from core.data.records import SpanKind
from core.errors import AccessError, HubbubError
from core.library.access.permissions import Role
from core.library.jobs import State
from core.library.sessions.labels import Queue
from core.library.upkeep.worker import work
from core.training.lab.adaptation import QuickAdaptation
from core.training.lab.examples import Examples
from core.training.lab.experiment import train
from core.training.lab.jobs import adopt, queue_training
from core.training.lab.report import trained_models
from core.training.lab.request import Request
from tests.labelling import BLOCK_S, add_session, label, label_truly, member, scored_families
from tests.owner import library_of
from tests.serving import environment, run_hubbub

LEVELS = (0, 1, 2, 3) * 3


def label_with_a_habit(study, sessions, levels):
    """These coders rate music above a vacuum cleaner."""
    study.labels.add(
        label(
            session,
            (0, 2, 1, 3)[level],
            index * BLOCK_S,
            (index + 1) * BLOCK_S,
            queue=Queue.CONTINUOUS,
        )
        for session in sessions
        for index, level in enumerate(levels)
    )


@pytest.fixture
def sessions(study, tmp_path):
    return scored_families(study, tmp_path)


@pytest.mark.parametrize("folds", [None, 2])
def test_no_family_leaks_across_a_split(study, sessions, monkeypatch, folds):
    label_truly(study, sessions)
    real_fit, splits = QuickAdaptation.fit, []

    def fit(self, features, targets, *others):
        fitted = real_fit(self, features, targets, *others)

        def scores(tested):
            splits.append(({row.tobytes() for row in features}, {row.tobytes() for row in tested}))
            return fitted.scores(tested)

        return fitted._replace(scores=scores)

    monkeypatch.setattr(QuickAdaptation, "fit", fit)
    report = train(study, Request(task="chaos", folds=folds, ablation=True)).report

    # Whose audio a row is comes from the files themselves, not from the experiment's own bookkeeping.
    recipe, family_of = QuickAdaptation(Request(task="chaos"), library_of(study).registry, None), {}
    for session in sessions:
        for onset_s in range(0, 80, 5):
            clip = Chunk.from_samples(*read_clip(session.recordings[0].path, onset_s, onset_s + 5))
            family_of[recipe.features(clip).tobytes()] = session.family.name
    assert len(splits) == 12 * (folds or 3) == len(report.ablation) * (folds or 3)
    for learnt, tested in splits:
        heard, unseen = {family_of[row] for row in learnt}, {family_of[row] for row in tested}
        assert sorted([*heard, *unseen]) == ["F1", "F2", "F3"]


@pytest.mark.slow
def test_train_compare_adopt_and_never_judge_on_what_was_learnt(study, tmp_path):
    sessions = scored_families(study, tmp_path, 3, LEVELS)
    label_with_a_habit(study, sessions, LEVELS)
    before = evaluate(study, "chaos").metrics["weighted_f1"][0]
    run = run_hubbub(
        "train", "--library", library_of(study).folders.root, "--out", tmp_path / "out", "--ablation"
    )
    assert "on 144 unfiltered labels from 3 unseen families" in run.stdout, run.stderr

    ((model, report),) = trained_models(study)
    after, baseline = report.comparison().weighted_f1s
    assert baseline == pytest.approx(before)
    assert after > baseline
    assert pl.read_csv(tmp_path / "out" / f"{model.name}-metrics.csv")["weighted_f1"][0] == pytest.approx(
        after
    )
    sizes = pl.read_csv(tmp_path / "out" / f"{model.name}-ablation.csv")["examples"]
    assert sizes.to_list() == np.repeat([96, 48, 24, 12], 3).tolist()
    assert set(model.card.trained_on_audio) == {one.recordings[0].content_hash for one in sessions}
    assert {path.suffix for path in model.folder.iterdir()} == {".json", ".onnx", ".npz", ".sha256"}
    assert trained_models(library_of(study).create_study("other")) == []

    with pytest.raises(AccessError):
        adopt(member(study, "ana", Role.RESEARCHER), model)
    adopt(study, model)
    work(library_of(study))
    assert (study.results.timeline(sessions[0]).segments["chaos_level"][4:8] == 2).all()
    assert evaluate(study, "chaos").metrics.is_empty()
    assert f"chaos {after:.2f} (n = 144, cross-validated)" in validation_status(study)
    again = train(study, Request(task="chaos"))
    assert (again.model.name, again.report.baseline) == ("main-chaos-quick-2", "builtin-2-chaos")


def test_barred_time_is_not_learnt_from_even_if_barred_during_training(study, sessions):
    label_truly(study, sessions)
    study.spans.mark(sessions[0], SpanKind.WITHDRAWN, 0, 80)
    study.spans.mark(sessions[1], SpanKind.EXCLUDED, 0, 41)
    assert len(Examples.of(study, "chaos").rows) == 7 + 16
    model = train(study, Request(task="tags")).model
    assert sessions[0].recordings[0].content_hash not in model.card.trained_on_audio

    def withdraw_midway(share):
        if share > 0.8 and not study.spans.of(sessions[2]):
            study.spans.mark(sessions[2], SpanKind.WITHDRAWN, 10, 11)

    with pytest.raises(HubbubError, match="withdrawn"):
        train(study, Request(task="chaos", name="late"), withdraw_midway)
    assert "late" not in library_of(study).registry.installed()


def test_a_job_runs_as_its_asker_and_one_family_gives_an_untested_model(study, sessions, tmp_path):
    label_truly(study, sessions[:1])
    researcher = member(study, "ana", Role.RESEARCHER)
    with pytest.raises(AccessError):
        queue_training(researcher, Request(task="tags", recipe="ast", backbone=str(tmp_path)))
    with pytest.raises(AccessError):
        queue_training(member(study, "kim", Role.CLINICIAN), Request(task="chaos"))
    names = [queue_training(researcher, Request(task="chaos"))[1] for _ in range(2)]
    work(library_of(study))
    jobs = study.jobs.all(kind="train")
    assert [(job.title, job.state) for job in jobs] == [(name, State.DONE) for name in sorted(set(names))]
    assert "could not be tested" in jobs[0].message
    assert study.activity().select("user", "action").row(0) == ("ana", "trained model")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"task": "tags"}, "at least 10 labelled clips"),
        ({"recipe": "rf-3f"}, r"every level. Too few: High \(0\)"),
        ({"recipe": "ast"}, "for tags, not chaos"),
        ({"name": "../x"}, "cannot name a model"),
        ({"folds": 1}, "2 folds"),
        ({"epochs": 3}, "does not use"),
        ({"task": "tags", "recipe": "ast", "scheme": "mixed"}, "folder of public sounds"),
        ({"recipe": "cnn"}, r'torch, onnx\).*pip install "\.\[train\]"'),
    ],
)
def test_what_cannot_work_is_refused_before_it_is_queued(study, tmp_path, monkeypatch, options, problem):
    label_with_a_habit(study, [add_session(study, tmp_path, "F1", (0, 1, 2) * 2)], (0, 1, 2) * 2)
    if options.get("recipe") == "cnn":
        monkeypatch.setattr("core.extras.find_spec", lambda name: None)
    with pytest.raises(HubbubError, match=problem):
        queue_training(study, Request(**{"task": "chaos", **options}))
    assert study.jobs.all(kind="train") == []


def test_quick_adaptation_and_the_volume_forest_need_no_extra():
    code = "import sys; from core.training.lab import adaptation, experiment, forest, jobs\n"
    code += "assert not {'torch', 'onnx', 'librosa', 'transformers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, env=environment())


def test_a_trained_model_stays_in_its_study_until_it_is_shared(study, sessions):
    label_truly(study, sessions)
    model = train(study, Request(task="chaos")).model
    other = library_of(study).create_study("other")
    its_admin = member(other, "ben", Role.ADMIN)
    assert model.name in member(study, "ana", Role.RESEARCHER).installed_models
    assert model.name not in its_admin.installed_models
    with pytest.raises(AccessError):
        adopt(its_admin, model)
    with pytest.raises(HubbubError, match=r"Choose from: (builtin-[-\w]+,? ?)+\.$"):
        evaluate_study(its_admin, [model.name])
    adopt(other, model)
    assert model.name in its_admin.installed_models
