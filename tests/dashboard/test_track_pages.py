import numpy as np
import pytest

from tests.page_runner import run_page
from tests.scores import add_scored, runs
from tests.tracks import add_lena, add_signal, talk


@pytest.fixture
def session(study):
    session = add_scored(study, runs((1, 10), (3, 1), (1, 19)), sounds={"adult_speech": [(0, 600)]})
    return add_signal(study, add_lena(study, session, talk(30)), np.arange(1800), name="<b>Pulse</b>")


@pytest.mark.parametrize("page", ["tracks", "onsets", "agreement"])
def test_the_pages_open_without_tracks(library, study, page):
    add_scored(study, runs((1, 5)))
    app = run_page(library, page)
    assert (list(app.exception), list(app.error)) == ([], [])


def test_the_pages_show_the_tracks(library, session):
    assert run_page(library, "tracks").dataframe[0].value["Over"].tolist() == ["30 min of 30 min"] * 2
    assert run_page(library, "agreement", hours="All").dataframe[0].value["Hours"].tolist() == [0.5, 0.5]
    assert "An interval needs 3 families" in " ".join(
        one.value for one in run_page(library, "onsets").markdown
    )


def test_a_sensor_is_lined_up_on_the_day_page(library, study, session):
    app = run_page(library, "day", session=session.id)

    def submit(*texts):
        app.session_state["shift"] = True
        app.run()
        for field, text in zip(app.text_input, texts, strict=False):
            field.set_value(text)
        app.session_state["shift"] = True
        next(one for one in app.button if one.label == "Line up").click().run()

    submit("09:01:00", "9:01:03", "09:21:00", "09:21:04.2")
    rows = study.tracks.rows(session, "b pulse b")
    assert [rows.filter(value=at)["onset_s"].item() for at in (60, 1260)] == pytest.approx([63, 1264.2])
    submit("09:01:00")
    assert "Give both times" in app.error[0].value
