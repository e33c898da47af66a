"""Getting, choosing and comparing models, from the commands and from the page."""

import numpy as np
import pytest
import soundfile
from sklearn.metrics import cohen_kappa_score
from typer.testing import CliRunner

from core.analysis.evaluation.model_agreement import Agreement, agreement
from core.data.records import SpanKind
from core.demo.sampler import sample_sounds
from core.errors import AccessError, HubbubError
from core.library.access.permissions import Role
from core.library.jobs import UNFINISHED
from core.library.upkeep.model_store import ModelStore
from core.library.upkeep.worker import work
from dashboard.cli import app
from tests.models.published.stand_ins import chaos_layers, write_chaos_files
from tests.owner import library_of
from tests.page_runner import run_page

PASSWORD = "a long enough password"


@pytest.fixture
def models(library):
    def run(*arguments, answer=None):
        command = ["models", *map(str, arguments), "--library", str(library.folders.root)]
        return CliRunner().invoke(app, command, input=answer)

    return run


@pytest.fixture
def store(library):
    return ModelStore(library, sample_sounds)


@pytest.fixture
def session(study, store, tmp_path, real_sounds):
    """Scored by the built-in set. `always-high` is installed too."""
    soundfile.write(tmp_path / "day.wav", np.concatenate([np.zeros(80_000), real_sounds(16_000)]), 16_000)
    store.import_files("chaos-cnn", *write_chaos_files(tmp_path, chaos_layers(3)), "always-high")
    added = study.sessions.add(tmp_path / "day.wav", study.families.create("F1", "UTC"))
    work(library_of(study))
    return added


def click(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception


def test_fetch_shows_terms_and_downloads_only_when_agreed(makers, models, library):
    declined = models("fetch", answer="n\n")
    assert "yamnet: 4.1 MB from 127.0.0.1. Licence: Apache-2.0" in declined.output
    assert (declined.exit_code, makers.requests) == (1, [("record", 0)])

    makers.breaks_at["yamnet.tflite"] = 2**20
    broken = models("fetch", answer="y\n")
    assert "hubbub models import yamnet --weights" in broken.output
    assert str(broken.exception) == "Not installed: yamnet."

    assert "ast is installed already" in models("fetch", "--yes").output
    assert "uses: published" in models("use", "published").output
    assert library.study().models.events.name == "yamnet"
    assert [line.split()[0] for line in models("list").output.splitlines() if "in use" in line] == [
        "ast",
        "chaos-cnn",
        "yamnet",
    ]


@pytest.mark.slow
def test_ast_fast_is_measured_on_the_demos_sounds(makers, models):
    assert models("fetch", "ast-fast", "--yes").exit_code == 0
    card = models("show", "ast-fast").output
    assert "Same top tag as ast" in card
    assert "46 windows of the demo's simulated sounds" in card


def test_switching_keeps_both_results_and_drops_unwanted_work(session, study, models, library):
    builtin, other = study.models, library.registry.model_set(chaos="always-high")
    before = study.results.timeline(session).segments
    assert (
        study.results.time_to_score_s([session], builtin)
        == 0
        < study.results.time_to_score_s([session], other)
    )

    assert "Scoring will take about" in models("use", "always-high").output
    models("use", "builtin")
    assert not study.jobs.all(*UNFINISHED)
    work(library)
    assert not study.results.is_scored(session, other)

    models("use", "--chaos-model", "always-high")
    work(library)
    assert study.results.timeline(session).segments["model_level"].to_list() == [3] * 5
    assert "Nothing needs to be scored again" in models("use", "builtin").output
    assert study.results.timeline(session).segments.equals(before)


def test_a_model_in_use_is_neither_removed_nor_replaced(session, models, store, tmp_path):
    models("use", "always-high")
    assert "in use by: main" in str(models("remove", "always-high").exception)
    with pytest.raises(HubbubError, match="in use by: main"):
        store.import_files("chaos-cnn", *write_chaos_files(tmp_path), "Always-High", replace=True)
    models("use", "builtin")
    assert models("remove", "always-high").exit_code == 0
    assert "always-high" not in models("list").output


def test_kappa_matches_scikit_learn():
    first, second = np.random.default_rng(0).integers(4, size=(2, 300))
    second[:150], seconds, minutes = first[:150], np.linspace(1, 5, 300), np.zeros((4, 4))
    np.add.at(minutes, (first, second), seconds / 60)
    expected = cohen_kappa_score(first, second, sample_weight=seconds)
    assert Agreement(tuple("abcd"), minutes).kappa == pytest.approx(expected)
    assert Agreement(("a", "b"), np.diag([3.0, 0])).kappa is None


def test_the_page_compares_two_models_outside_excluded_time(session, study, library):
    study.spans.mark(session, SpanKind.EXCLUDED, 10, 15)
    page = run_page(
        library, "models", part="Compare two models", first="builtin-2-chaos", second="always-high"
    )
    click(page, "Score and compare")
    work(library)
    page = run_page(
        library, "models", part="Compare two models", first="builtin-2-chaos", second="always-high"
    )

    timelines = [
        study.results.timeline(session, library.registry.model_set(chaos=name))
        for name in (None, "always-high")
    ]
    first, second = (np.delete(timeline.segments["chaos_level"].to_numpy(), 2) for timeline in timelines)
    assert page.metric[0].value == f"{np.mean(first == second):.1%}"
    assert page.metric[1].value == f"{cohen_kappa_score(first, second):.2f}"
    assert study.models.chaos.name == "builtin-2-chaos"
    for task in "tags", "events":
        assert agreement(*timelines, task).share == pytest.approx(1)


def test_the_page_fetches_after_showing_terms(makers, library):
    page = run_page(library, "models", part="Get published models")
    page.button(key="offer_yamnet").click().run()
    assert "MB from 127" in page.info[0].value
    assert not makers.requests
    click(page, "Download")
    assert "yamnet" in library.registry.installed()


def test_only_admins_change_models(session, study, library):
    library.accounts().add("boss", PASSWORD, runs_library=True)
    user = library.accounts().add("ria", PASSWORD)
    study.members.set("ria", Role.RESEARCHER)
    token = library.sign_ins.with_password("ria", PASSWORD)
    for tab in "Model cards", "Get published models":
        page = run_page(library, "models", token, part=tab)
        assert [box.disabled for box in page.main.selectbox] == [True] * 3
        assert not page.main.button
    theirs = ModelStore(library, sample_sounds, user)
    for action, arguments in (
        (theirs.offer, ["yamnet"]),
        (theirs.remove, ["always-high"]),
        (theirs.import_files, ["yamnet", library.folders.root]),
    ):
        with pytest.raises(AccessError):
            action(*arguments)
