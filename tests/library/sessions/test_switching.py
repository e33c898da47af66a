"""A study keeps its models, and moves to others only as a whole."""

import shutil
import threading

import polars as pl
import pytest
from typer.testing import CliRunner

from core.analysis.export.folder import export
from core.errors import AccessError, HubbubError
from core.library.access.permissions import Role
from core.library.jobs import UNFINISHED
from core.library.library import Library
from core.library.upkeep.model_store import ModelStore
from core.library.upkeep.worker import HANDLERS, work
from core.models.registry import BUILTIN_GENERATIONS, NEWEST_BUILTIN
from core.training.lab.experiment import train
from core.training.lab.request import Request
from dashboard.cli import app
from tests.labelling import label_truly, member, scored_families
from tests.library.test_released_library import RELEASED, assert_released_figures
from tests.models.published.stand_ins import chaos_layers, write_chaos_files
from tests.page_runner import run_page
from tests.recordings import write_recording

OLD, NEW = BUILTIN_GENERATIONS["builtin-1"], BUILTIN_GENERATIONS[NEWEST_BUILTIN]


@pytest.fixture
def study(library, tmp_path):
    """On the first generation, with sessions a and b scored."""
    study = library.create_study("main", models="builtin-1")
    add(study, tmp_path, "a")
    add(study, tmp_path, "b")
    work(library)
    return study


@pytest.fixture
def newest(library):
    return library.registry.model_set()


@pytest.fixture
def calm(library, tmp_path):
    """The first generation, with a chaos model that calls everything None."""
    files = write_chaos_files(tmp_path, chaos_layers(0))
    ModelStore(library, None).import_files("chaos-cnn", *files, "always-none")
    return library.registry.model_set("builtin-1", chaos="always-none")


def add(study, folder, name):
    path = write_recording(folder / f"{name}.wav", 10, seed=ord(name))
    return study.sessions.add(path, study.families.create(name.upper(), "UTC"))


def hubbub(library, *arguments):
    return CliRunner().invoke(app, [*arguments, "--library", str(library.folders.root)])


def score_one(library):
    stop = threading.Event()

    def score_and_stop(job):
        HANDLERS["score"](job)
        stop.set()

    work(library, handlers={"score": score_and_stop}, until=stop)


def exported(study, folder, **options):
    export(study, folder, ["segments"], **options)
    return pl.read_csv(folder / "segments.csv")


def click(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception
    assert not page.error


def test_old_results_stand_until_all_is_scored_and_new_sessions_get_both(library, study, calm, tmp_path):
    before, old = exported(study, tmp_path / "before"), study.models
    study.use_models(calm)
    late = add(study, tmp_path, "c")
    score_one(library)
    assert study.results.is_scored(late, old)  # ahead of the switch
    score_one(library)
    assert (len(study.switch.pending().done), study.switch.pending().total) == (1, 3)
    assert exported(study, tmp_path / "during").filter(pl.col("family") != "C").equals(before)

    work(library)
    after = exported(study, tmp_path / "after")
    assert (len(after), set(after["model_level"]), study.switch.pending()) == (6, {0}, None)
    assert set(after["models"]) == {"always-none, builtin-tags, builtin-events"}
    study.use_models(old)
    assert (study.models, study.jobs.all(*UNFINISHED)) == (old, [])


def test_an_export_that_a_switch_overtakes_keeps_to_one_set(library, study, calm, tmp_path):
    before = exported(study, tmp_path / "before")
    study.jobs.queue_scoring(study.sessions.all(), calm)
    work(library)
    overtaken = exported(
        study, tmp_path / "out", progress=lambda share: share > 0.5 and study.use_models(calm)
    )
    assert study.models == calm
    assert overtaken.equals(before)


def test_cancelling_drops_the_work_and_only_admins_decide(library, study, calm):
    study.use_models(calm)
    with pytest.raises(HubbubError, match="in use by: main"):
        ModelStore(library, None).remove("always-none")
    theirs = member(study, "ria", Role.RESEARCHER).switch
    for action in theirs.cancel, theirs.finish_now, theirs.advance, lambda: theirs.start(calm):
        with pytest.raises(AccessError):
            action()
    assert "uses: builtin-1" in hubbub(library, "models", "use", "--cancel").output
    assert (work(library).done, study.settings.chosen_model_names) == (0, OLD)


def test_missing_audio_and_failures_are_named_and_wait_for_a_decision(library, study, tmp_path):
    add(study, tmp_path, "c")
    work(library)
    before = exported(study, tmp_path / "before")
    (tmp_path / "a.wav").unlink()
    write_recording(tmp_path / "b.wav", 11)
    assert "1 session cannot be scored again" in hubbub(library, "models", "use", NEWEST_BUILTIN).output
    for _ in range(2):
        held = hubbub(library, "work")
        assert held.exit_code == 1
        for words in (
            "1 of 3",
            "A: a. Its audio is gone",
            "B: b. Its audio is gone, or has changed",
            "models use --now",
        ):
            assert words in held.output
    assert exported(study, tmp_path / "held").equals(before)

    assert "A: a, B: b" in hubbub(library, "models", "use", "--now").output
    assert any("without results for A: a, B: b" in subject for subject in study.activity()["subject"])
    assert set(exported(study, tmp_path / "after").select("family", "models").rows()) == {
        ("C", NEWEST_BUILTIN)
    }
    assert pl.read_csv(tmp_path / "after/left_out.csv")["family"].to_list()[:2] == ["A", "B"]
    hubbub(library, "models", "use", "builtin-1")
    assert exported(study, tmp_path / "back").equals(before)


def test_a_failure_holds_the_switch_until_it_is_retried(library, study, newest):
    def fail(job):
        raise HubbubError("Out of memory.")

    study.use_models(newest)
    work(library, handlers={"score": fail})
    held = hubbub(library, "work")
    assert (held.exit_code, "B: b. Out of memory." in held.output) == (1, True)
    assert study.settings.model_names == OLD
    assert hubbub(library, "work", "--retry").exit_code == 0
    assert study.settings.model_names == NEW


@pytest.mark.parametrize("mend", ["return", "delete"])
def test_a_switch_goes_on_once_its_obstacle_is_gone(library, study, newest, tmp_path, mend):
    (tmp_path / "a.wav").rename(tmp_path / "away")
    study.use_models(newest)
    work(library)
    assert study.settings.model_names == OLD
    if mend == "return":
        (tmp_path / "away").rename(tmp_path / "a.wav")
    else:
        study.removal.delete_sessions(study.sessions.all()[0])
    result = hubbub(library, "work")
    assert (result.exit_code, f"now uses: {NEWEST_BUILTIN}" in result.output) == (0, True)
    assert all(map(study.results.is_scored, study.sessions.all()))


def test_a_study_without_results_switches_at_once(library, newest, tmp_path):
    study = library.create_study("fresh", models="builtin-1")
    add(study, tmp_path, "a")
    study.use_models(newest)
    assert (study.settings.model_names, [job.model_names for job in study.jobs.all()]) == (NEW, [NEW])


def test_builtin_means_the_studys_own_generation_and_choices_add_up(library, study, calm):
    assert f"hubbub models use {NEWEST_BUILTIN}" in hubbub(library, "models", "list").output
    assert "uses: builtin-1" in hubbub(library, "models", "use", "builtin").output
    hubbub(library, "models", "use", "always-none")
    hubbub(library, "models", "use", NEW["tags"])
    assert hubbub(library, "models", "list").output.count("switching to") == 2
    assert hubbub(library, "work").exit_code == 0
    assert study.settings.model_names == OLD | {"chaos": "always-none", "tags": NEW["tags"]}


def test_a_released_library_keeps_its_models_and_without_audio_its_results(tmp_path):
    shutil.unpack_archive(RELEASED / "library.zip", tmp_path / "released")
    library = Library(tmp_path / "released")
    study = library.study()
    shutil.rmtree(library.folders.audio)
    study.use_models(library.registry.model_set())
    work(library)
    assert len(study.switch.pending().without_audio) == 3
    assert_released_figures(study, tmp_path / "out")
    late = add(study, tmp_path, "z")
    work(library)
    assert (study.settings.model_names, study.results.is_scored(late)) == (OLD, True)


def test_adaptation_starts_from_the_studys_own_generation(library, tmp_path):
    study = library.create_study("older", models="builtin-1")
    label_truly(study, scored_families(study, tmp_path, 2))
    trained = train(study, Request(task="chaos")).model
    assert trained.card.weights["trunk.onnx"] == study.models.chaos.card.weights["trunk.onnx"]


def test_the_page_offers_compares_and_switches(library, study, calm, tmp_path):
    page = run_page(library, "models")
    click(page, "See how they differ")
    page.main.selectbox[0].select("always-none").run()
    click(page, "Score 2 sessions and compare")
    work(library)
    page.run()
    table, chosen = page.dataframe[0].value, library.registry.model_set(chaos="always-none")
    assert table["Change"].abs().sum() > 0
    for column, models in ("Now", study.models), ("After", chosen):
        levels = pl.concat(study.results.timeline(one, models).segments for one in study.sessions.all())
        expected = [(levels["chaos_level"] == level).sum() * 5 / 60 for level in range(4)]
        assert table[column].tolist() == pytest.approx(expected)

    add(study, tmp_path, "c")
    work(library)
    (tmp_path / "c.wav").unlink()
    click(page, "Use these models")
    assert "needs your decision" in page.warning[0].value
    assert "all results are those of builtin" in run_page(library, "families").caption[0].value
    click(page, "Switch without 1 session")
    assert study.models == chosen
