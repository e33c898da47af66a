import io
import zipfile

import pytest
import requests

from core.library.upkeep.worker import work
from dashboard.context import cookie_name
from tests.labelling import add_session, label, label_truly, scored_families
from tests.owner import library_of
from tests.page_runner import run_page
from tests.scores import MORNING


def click(app, name):
    next(button for button in app.button if button.label == name).click().run()
    assert not app.exception


def text(app):
    return " ".join(one.value for one in [*app.markdown, *app.caption, *app.info]).replace("\\", "")


@pytest.mark.parametrize("name", ["review", "import_labels", "evaluation", "training"])
def test_an_empty_study_gets_a_next_step(study, name):
    app = run_page(library_of(study), name)
    assert (len(app.exception), len(app.error), len(app.info)) == (0, 0, 1)


def test_the_family_page_judges_the_models_on_its_own_labels(study, tmp_path):
    session = add_session(study, tmp_path, "F1", start=MORNING)
    study.set_daytime(7, 19, 0)
    work(library_of(study))
    label_truly(study, [session])
    app = run_page(library_of(study), "family", family="F1")
    assert not app.exception
    assert 16 in app.dataframe[-1].value["n"].tolist()


@pytest.mark.slow
def test_train_adopt_and_evaluate(study, tmp_path):
    label_truly(study, scored_families(study, tmp_path, 2))
    app = run_page(library_of(study), "training")
    assert "**32 labelled clips** from **2 families**" in text(app)
    (method,) = (radio for radio in app.radio if radio.label == "Method")
    assert method.value == "fine-tune"
    method.set_value("quick")
    app.checkbox[0].check()
    click(app, "Train")
    work(library_of(study))
    app.session_state["details_main-chaos-quick-1"] = True
    app.run()
    assert "too few labels to tell" in text(app)
    assert app.dataframe[0].value["family"].tolist() == ["All families", "F1", "F2"]
    assert "switches once every session is scored" in text(app)
    click(app, "Use this model")
    work(library_of(study), kinds=["score"])
    assert study.models.chaos.name == "main-chaos-quick-1"

    third = add_session(study, tmp_path, "F3", seed=2)
    label_truly(study, [third])
    click(
        run_page(library_of(study), "evaluation", chaos_models="builtin-2-chaos"),
        "Score the labelled sessions",
    )
    work(library_of(study))
    for tab in "Classes and mistakes", "Error in minutes", "Coders and detector", "The papers", "Families":
        app = run_page(library_of(study), "evaluation", chaos_models="builtin-2-chaos", tab=tab)
        assert not app.exception, tab
    assert "was trained on the recordings of 32 labels" in text(app)
    rows = app.dataframe[0].value.query("family == 'All families'")
    assert dict(zip(rows["model"], rows["n"], strict=True)) == {
        "main-chaos-quick-1": 16,
        "builtin-2-chaos": 48,
    }


def test_labels_of_unscored_sessions_wait_for_their_scores(study, tmp_path):
    session = add_session(study, tmp_path, "F1")
    study.labels.add([label(session, 1, 0, 10), label(session, "tv", 0, 4)])
    for task in "Chaos levels", "Sound classes":
        for name, tab in ("evaluation", "Families"), ("evaluation", "Classes and mistakes"), ("review", ""):
            app = run_page(library_of(study), name, task=task, tab=tab)
            assert not app.exception
            assert name == "review" or "has not scored" in text(app)


def test_the_download_keeps_a_formula_as_text_and_bad_requests_are_refused(study, tmp_path, serve):
    label_truly(study, [add_session(study, tmp_path, name, seed=len(name)) for name in ("=1+1", "all")])
    work(library_of(study))
    url, browser = serve(library_of(study).folders.root).url, requests.Session()
    browser.cookies[cookie_name(library_of(study))] = library_of(study).sign_ins.as_owner()
    tables = zipfile.ZipFile(io.BytesIO(browser.get(f"{url}/api/evaluation.zip").content))
    families = {line.split(",")[2] for line in tables.read("metrics.csv").decode().splitlines()}
    assert families == {"family", "all", "'=1+1", "all (family)"}

    count = len(study.labels.table())
    good = {"task": "chaos", "clip": [1, 1, 0, 5, 0, "random"], "labels": ["1"]}
    bad = [
        {"labels": ["7"]},
        {"labels": []},
        {"clip": [1, 2, 0, 5, 0, "random"]},
        {"clip": [1, 1, 1, 5, 0, "random"]},
    ]
    for change in [*bad, {"clip": [1, 1, 0, 5, 0, "other"]}, {"task": "events"}]:
        assert browser.post(f"{url}/api/review/save", json=good | change).status_code == 400, change
    assert len(study.labels.table()) == count
