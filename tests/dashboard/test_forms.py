"""Forms do what they show, also after a slip, a second click or a change in another tab."""

import pytest

from core.data.records import SpanKind
from core.library.access.permissions import Role
from tests.labelling import label_truly, scored_families
from tests.page_runner import run_page
from tests.scores import add_scored, runs

PASSWORD = "correct horse battery"


def named(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def click(app, label):
    named(app.button, label).click().run()
    assert not app.exception


def access(study):
    return {member.user.name: (member.role, member.may_listen) for member in study.members.all()}


@pytest.fixture
def people(library, study):
    for name in "ada", "bo", "cy":
        library.accounts().add(name, PASSWORD)
    study.members.set("bo", Role.UPLOADER)
    return run_page(library, "people", library.sign_ins.with_password("ada", PASSWORD))


def test_a_new_person_inherits_nothing_and_an_error_wipes_nothing(study, people):
    named(people.text_input, "Name").input("di")
    named(people.text_input, "Password").input("short")
    named(people.checkbox, "May listen to the recordings").check()
    click(people, "Add person")
    assert people.error
    assert [field.value for field in people.text_input] == ["di", "short"]
    named(people.text_input, "Password").input(PASSWORD)
    click(people, "Add person")
    assert [field.value for field in people.text_input] == ["", ""]

    named(people.text_input, "Name").input("cy")
    click(people, "Add person")
    named(people.text_input, "Name").input("Bo")
    click(people, "Add person")
    assert "already in this study" in people.error[0].value
    assert access(study) == {
        "ada": ("admin", False),
        "bo": ("uploader", False),
        "cy": ("researcher", False),
        "di": ("researcher", True),
    }


def test_the_only_admin_can_neither_step_down_nor_remove_herself(study, people):
    named(people.selectbox, "Person").select("ada").run()
    people.radio[1].set_value(Role.RESEARCHER)
    click(people, "Save access")
    assert "no admin left" in people.error[0].value
    named(people.selectbox, "Account").select("ada").run()
    click(people, "Take that away")
    assert "Someone must run" in people.error[0].value
    assert "Yes, remove this account" not in [button.label for button in people.button]
    assert access(study)["ada"] == ("admin", False)


def test_a_confirmation_and_a_typed_password_stay_with_their_person(library, people):
    named(people.selectbox, "Account").select("bo").run()
    named(people.text_input, "New password").input("short")
    click(people, "Set password")
    assert named(people.text_input, "New password").value == "short"
    library.accounts().remove("bo")  # in another tab
    click(people, "Yes, remove this account")
    assert [user.name for user in library.accounts().all()] == ["ada", "cy"]

    named(people.selectbox, "Account").select("cy").run()
    assert named(people.text_input, "New password").value == ""
    click(people, "Yes, remove this account")
    assert [user.name for user in library.accounts().all()] == ["ada"]
    assert named(people.selectbox, "Account").value is None


def click_in_marks(app, label):
    app.session_state["marks"] = True
    click(app, label)


@pytest.fixture
def session(study):
    return add_scored(study, runs((1, 600)))


def day_page(library):
    app = run_page(library, "day")
    app.session_state["marks"] = True
    return app.run()


def test_remove_takes_the_nap_beside_it_whatever_another_tab_did(library, study, session):
    study.spans.mark(session, SpanKind.SLEEP, 7200, 9000)
    app = day_page(library)
    study.spans.mark(session, SpanKind.SLEEP, 0, 600)
    click_in_marks(app, "Remove")
    [early] = study.spans.of(session)
    assert early.onset_s == 0

    app = day_page(library)
    study.spans.unmark(session, early)
    for onset_s in 100, 1000:
        study.spans.mark(session, SpanKind.SLEEP, onset_s, onset_s + 600)
    click_in_marks(app, "Remove")
    assert [span.onset_s for span in study.spans.of(session)] == [100, 1000]


def test_a_note_outlives_an_error_but_not_its_mark(library, study, session):
    app = day_page(library)
    named(app.text_input, "Note").input("In the car")
    for times in "13:00 to 2:30", "13:00 to 14:30", "16:00 to 16:10":
        named(app.text_input, "From and to").input(times)
        click_in_marks(app, "Mark")
        assert bool(app.error) == times.endswith(" 2:30")
    assert [(span.onset_s / 3600, span.note) for span in study.spans.of(session)] == [
        (4, "In the car"),
        (7, ""),
    ]


def test_a_double_click_trains_once(library, study, tmp_path):
    label_truly(study, scored_families(study, tmp_path, 1))
    app = run_page(library, "training")
    for _ in range(2):
        click(app, "Train")
    assert (len(study.jobs.all(kind="train")), len(app.error)) == (1, 0)
    click(app, "Cancel")
    click(app, "Train")
    assert [job.state for job in study.jobs.all(kind="train")] == ["cancelled", "waiting"]
