import shutil
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from scipy.stats import ttest_rel
from sklearn import metrics as sk

from core.analysis.evaluation.evaluation import evaluate
from core.analysis.evaluation.files import evaluate_study, write_evaluation
from core.analysis.evaluation.validation import validation_status
from core.analysis.export.folder import export
from core.data.records import SpanKind
from core.data.vocabulary import TAGS
from core.errors import AccessError, HubbubError
from core.library.access.permissions import Role
from core.library.sessions.labels import Queue
from core.library.upkeep.worker import work
from core.models.builtin.runner import Linear, weight_files
from core.models.install import install
from tests.labelling import add_session, label, label_truly, member, scored_families
from tests.owner import library_of
from tests.serving import run_hubbub

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def sessions(study, tmp_path):
    return scored_families(study, tmp_path)


def segments(study, sessions, models=None):
    return pl.concat(
        study.results.timeline(one, models).segments.with_columns(family=pl.lit(one.family.name))
        for one in sessions
    )


def variant(study, name, bias=(0, 0, 0, 0), **fields):
    """The built-in chaos model, leaning towards some levels."""
    base = library_of(study).registry.get("builtin-2-chaos", "chaos")

    def write(folder):
        for file in base.card.weights:
            shutil.copy(base.folder / file, folder)
        linear = Linear.read(folder / weight_files(base).linear)
        Linear(linear.weight, linear.bias + bias).write(folder / weight_files(base).linear)
        return replace(base.card, **fields)

    return install(library_of(study).registry, name, write)


def test_the_commands_give_scikit_learns_figures_for_every_family_and_subset(study, sessions, tmp_path):
    rng, table = np.random.default_rng(0), segments(study, sessions)
    table = table.with_columns(
        label=np.where(rng.random(len(table)) < 0.6, table["chaos_level"], rng.integers(4, size=len(table))),
        queue=pl.Series(rng.choice(["random", "continuous", "candidates"], len(table))),
    )
    table.select("onset_s", "offset_s", "label", "queue", audio="file").write_csv(tmp_path / "labels.csv")
    variant(study, "louder", (0, 0, 9, 0))
    where = "--library", library_of(study).folders.root

    assert "added 48 labels" in run_hubbub("labels", "import", tmp_path / "labels.csv", *where).stdout
    run = run_hubbub("evaluate", "--out", tmp_path / "out", "--model", "louder", *where)
    assert "Too few labels" in run.stdout, run.stderr

    found = pl.read_csv(tmp_path / "out" / "metrics.csv")
    assert found.columns[:9] == [
        "task",
        "model",
        "family",
        "subset",
        "n",
        "macro_f1",
        "weighted_f1",
        "accuracy",
        "kappa",
    ]
    other = segments(study, sessions, library_of(study).registry.model_set(chaos="louder"))["chaos_level"]
    table = table.with_columns(pl.col("chaos_level").alias("builtin-2-chaos"), louder=other)
    filtered = pl.col("queue") == "candidates"
    subsets = {"all": pl.lit(True), "filtered": filtered, "unfiltered": ~filtered}
    subsets |= {"cry": pl.col("infant_cry"), "non-cry": ~pl.col("infant_cry")}
    assert set(found["subset"]) == set(subsets)
    assert set(found["family"]) == {"all", "F1", "F2", "F3"}
    for row in found.iter_rows(named=True):
        rows = table.filter(
            subsets[row["subset"]], row["family"] == "all" or pl.col("family") == row["family"]
        )
        pair = rows["label"], rows[row["model"]]
        assert row["n"] == len(rows)
        assert row["macro_f1"] == pytest.approx(sk.f1_score(*pair, average="macro"))
        assert row["weighted_f1"] == pytest.approx(sk.f1_score(*pair, average="weighted"))
    each = [
        [sk.f1_score(rows["label"], rows[name], average="weighted") for rows in table.partition_by("family")]
        for name in ("builtin-2-chaos", "louder")
    ]
    test = pl.read_csv(tmp_path / "out" / "comparisons.csv").filter(subset="all")
    assert test["p"].item() == pytest.approx(ttest_rel(*each).pvalue)


def test_the_raw_level_is_scored_on_request(study, tmp_path):
    from tests.recordings import write_audio

    study.use_models(library_of(study).registry.model_set(chaos=variant(study, "loud", (0, 0, 0, 99)).name))
    silent = study.sessions.add(
        write_audio(tmp_path / "a.wav", np.zeros(160_000)), study.families.create("F", "UTC")
    )
    work(library_of(study))
    study.labels.add([label(silent, 0, 0, 10)])
    assert evaluate(study, "chaos").metrics["accuracy"][0] == 1
    assert evaluate(study, "chaos", level="model_level").metrics["accuracy"][0] == 0


def test_a_model_is_never_judged_on_audio_that_it_was_trained_on(study, sessions):
    label_truly(study, sessions)
    taught = variant(study, "taught", trained_on_audio=(sessions[0].recordings[0].content_hash,))
    evaluation = evaluate(study, "chaos", [study.models.chaos, taught])
    counts = evaluation.metrics.filter(subset="all").select("model", "family", "n")
    assert counts.filter(model="taught").drop("model").rows() == [("all", 32), ("F2", 16), ("F3", 16)]
    assert counts["n"][0] == 48
    assert evaluation.comparisons.filter(subset="all")["n"].item() == 32


def test_tags_accept_any_sound_heard_and_check_each_against_its_threshold(study, sessions):
    session = sessions[0]
    tags = study.results.timeline(session).tags
    answers = tags["tag"].to_list()
    wrong = [next(tag for tag in ("tv", "percussive") if tag != answer) for answer in answers]
    labels = [label(session, wrong[index], 4 * index, 4 * index + 4) for index in range(10)]
    labels += [label(session, answers[index], 4 * index + 1, 4 * index + 3) for index in range(3)]
    study.labels.add([*labels, label(session, "heard", 0, 32)])
    evaluation = evaluate(study, "tags")
    assert evaluation.metrics.select("n", "accuracy").row(0) == (10, 0.3)
    thresholds = study.models.tags.card.thresholds
    for row in evaluation.presence.filter(subset="all").iter_rows(named=True):
        tag = row["class"]
        present = [tag == wrong[index] or (index < 3 and tag == answers[index]) for index in range(8)]
        assert (row["n"], row["n_present"]) == (8, sum(present))
        assert row["f1"] == pytest.approx(
            sk.f1_score(present, tags[tag][:8] >= thresholds[tag], zero_division=0)
        )
    assert set(evaluation.presence["class"]) == set(TAGS)


def test_detector_and_coders(study, sessions):
    table = study.results.timeline(sessions[0]).segments
    chosen, passed = (table.filter(candidate=flag)["onset_s"].to_list() for flag in (True, False))
    spans = [
        (3, chosen[0], "random"),
        (3, passed[0], "random"),
        (1, passed[1], "random"),
        (0, passed[2], "random"),
    ]
    spans += [(3, chosen[1], "candidates"), (2, chosen[2], "candidates"), (3, chosen[3], "uncertain")]
    study.labels.add(label(sessions[0], level, at, at + 5, queue=Queue(queue)) for level, at, queue in spans)
    second = [3, 2, 1, 0]
    study.labels.add(
        label(sessions[0], level, at, at + 5, "Ben") for level, (_, at, _) in zip(second, spans, strict=False)
    )
    evaluation = evaluate(study, "chaos")
    assert evaluation.detector.select("recall", "precision", "gain").row(0) == pytest.approx(
        (1 / 2, 2 / 3, 4 / 3)
    )
    kappa = sk.cohen_kappa_score([3, 3, 1, 0], second)
    assert evaluation.coders.row(0) == ("chaos", "Ana", "Ben", 4, 0.75, pytest.approx(kappa))
    assert evaluation.metrics["n"][0] == 7


def test_errors_in_minutes_follow_the_clock_and_scale_to_the_period(study, tmp_path):
    study.use_models(library_of(study).registry.model_set(chaos=variant(study, "two", (0, 0, 99, 0)).name))
    session = add_session(study, tmp_path, "F1", (2,) * 36, start=datetime(2026, 3, 7, 9, 54))
    work(library_of(study))
    # The model says 2 throughout. Six minutes lie in each hour; five of each are labelled.
    study.labels.add([label(session, 2, 0, 240), label(session, 1, 240, 300), label(session, 2, 360, 660)])
    found = evaluate(study, "chaos").minutes.select("period", "class", "periods", "mean_error_min")
    assert found.filter(pl.col("class").is_in(["1", "2"])).rows() == [
        ("hour", "1", 2, pytest.approx(-0.6)),
        ("hour", "2", 2, pytest.approx(0.6)),
        ("day", "1", 1, pytest.approx(-1.2)),
        ("day", "2", 1, pytest.approx(1.2)),
    ]


def test_status_needs_enough_unfiltered_labels_and_follows_withdrawals(study, tmp_path):
    levels = (0, 1, 2, 3) * 4
    sessions = scored_families(study, tmp_path, 2, levels)
    label_truly(study, sessions, levels, Queue.CANDIDATES)
    assert validation_status(study) == "Not validated in this study"

    label_truly(study, sessions, levels)
    f1 = sk.f1_score(
        np.tile(np.repeat(levels, 4), 2), segments(study, sessions)["chaos_level"], average="weighted"
    )
    status = validation_status(study)
    assert f"unfiltered labels: chaos {f1:.2f} (n = 128), sounds " in status
    clinician = member(study, "kim", Role.CLINICIAN)
    assert validation_status(clinician) == status
    assert "F2" not in status
    for forbidden in (
        lambda: evaluate_study(clinician),
        clinician.labels.table,
        lambda: clinician.labels.add([]),
    ):
        with pytest.raises(AccessError):
            forbidden()

    study.spans.mark(sessions[0], SpanKind.WITHDRAWN, 0, 320)
    assert validation_status(study) == "Not validated in this study"


def test_status_of_a_simulated_study_says_so(library, tmp_path):
    study, levels = library.create_study("demo", simulated=True), (0, 1) * 13
    label_truly(study, scored_families(study, tmp_path, 1, levels), levels)
    assert validation_status(study).startswith("Not validated in real homes. Simulated weighted F1: chaos")


def test_an_evaluation_replaces_its_own_files_and_no_others(study, sessions, tmp_path):
    label_truly(study, sessions)
    evaluations, out = evaluate_study(study), tmp_path / "out"
    out.mkdir()
    (out / "coders.csv").write_text("Ana,Ben")
    with pytest.raises(HubbubError, match=r"coders\.csv is in the way"):
        write_evaluation(study, evaluations, out)
    assert [path.name for path in out.glob("[!.]*")] == ["coders.csv"]
    (out / "coders.csv").unlink()
    write_evaluation(study, evaluations, out)
    (out / ".hubbub-evaluation.json").unlink()  # as version 0.1 left it
    export(study, out, ["daily"])
    write_evaluation(study, evaluations[:1], out)
    assert set(pl.read_csv(out / "metrics.csv")["task"]) == {"chaos"}
    assert len(pl.read_csv(out / "daily.csv")) == 3


def test_evaluate_without_labels_says_what_to_do(tmp_path):
    run = run_hubbub("evaluate", "--out", tmp_path / "out")
    assert run.returncode == 1
    assert "hubbub labels import" in run.stderr
    assert not (tmp_path / "out").exists()
