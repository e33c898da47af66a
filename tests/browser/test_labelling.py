from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.labelling import add_session, label, label_truly, scored_families
from tests.owner import library_of


def open_page(page, serve, study, address):
    server = serve(library_of(study).folders.root)
    page.goto(f"{server.link}&next=/{quote(address)}")


def press(page, *keys, saves=True):
    """Once the clip has begun, as a listener would."""
    expect(page.locator(".hb-ready")).to_be_visible()
    if not saves:
        page.keyboard.press(*keys)
        return
    with page.expect_response("**/api/review/save*"):
        for key in keys:
            page.keyboard.press(key)


def stored(study):
    return study.labels.table().remove(task="crying").select("label", "onset_s", "queue").rows()


@pytest.mark.slow
def test_label_by_keyboard_with_skip_and_undo(page, serve, study, tmp_path):
    scored_families(study, tmp_path, 1)
    open_page(page, serve, study, "review?clips=Continuous+stretch")
    expect(page.get_by_text("Silence. At most")).to_be_visible()
    page.get_by_role("button", name="Start listening").click()
    expect(page.locator(".hb-last")).not_to_contain_text("The model:")

    press(page, "2")
    expect(page.locator(".hb-last")).to_have_text("Last clip. You: MediumThe model: None")
    press(page, "s", saves=False)
    press(page, "c", "Enter", "3")
    expect(page.locator(".hb-last")).to_contain_text("You: Infant cryingHigh")
    assert study.labels.table("crying")["label"].to_list() == ["no_cry", "infant_cry"]
    assert stored(study) == [("2", 0, "continuous"), ("3", 10, "continuous")]
    press(page, "u", saves=False)
    expect(page.get_by_text("Undone")).to_be_visible()
    press(page, "1")
    assert stored(study)[1:] == [("1", 10, "continuous")]
    assert study.labels.table("crying")["label"].to_list() == ["no_cry", "no_cry"]

    page.get_by_role("radio", name="Sound classes").click()
    expect(page.get_by_text("None of these")).to_be_visible()
    page.get_by_role("button", name="Start listening").click()
    press(page, "Shift+Digit3", "Shift+Digit6", "Enter")
    assert [row[0] for row in stored(study)[2:]] == ["tv", "music", "heard"]


@pytest.mark.slow
def test_import_a_file_then_listen_to_a_cell_of_the_confusion_matrix(page, serve, study, tmp_path):
    label_truly(study, scored_families(study, tmp_path, 2)[1:])
    (tmp_path / "F1.txt").write_text("0\t10\tHigh\n10\t20\tdoorbell\n")
    open_page(page, serve, study, "import_labels")
    page.locator("input[type=file]").set_input_files(tmp_path / "F1.txt")
    page.get_by_text("Leave out the labels that have no meaning").click()
    page.get_by_text("At random").click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("added 1 label to 1 recording")).to_be_visible()

    page.get_by_role("link", name="Evaluation").click()
    expect(page.get_by_text("18 labels from 2 families")).to_be_visible()
    page.get_by_role("tab", name="Classes and mistakes").click()
    with page.expect_response("**/api/clip?*onset_s=0.0*") as clip:
        page.get_by_role("button", name="Labelled High, model said None: 2").click()
    assert clip.value.ok
    page.wait_for_function("document.querySelector('.hb-examples audio').currentTime > 0")


def test_an_open_tab_plays_nothing_that_was_withdrawn_meanwhile(page, serve, study, tmp_path):
    (session,) = scored_families(study, tmp_path, 1)
    open_page(page, serve, study, "review?clips=Continuous+stretch")
    page.get_by_role("button", name="Start listening").click()
    expect(page.locator(".hb-ready")).to_be_visible()
    study.spans.mark(session, "withdrawn", 0, 10)

    for key in "Space", "s":  # this clip again, then the next
        with page.expect_response("**/api/clip?*") as clip:
            page.keyboard.press(key)
        assert clip.value.status == 403
        expect(page.get_by_text("The family has withdrawn this part")).to_be_visible()
        assert page.locator("audio").evaluate("(audio) => audio.paused && !audio.src")
    heard = study.activity().filter(action="listened")["subject"]
    assert heard.to_list() == ["F1: F1, 0 s to 5 s"]


@pytest.mark.slow
def test_replace_an_import_and_mend_an_own_label(page, serve, study, tmp_path):
    session = add_session(study, tmp_path, "F1")
    study.labels.add([label(session, "heard", 0, 4, "owner"), label(session, "heard", 8, 12, "owner")])
    open_page(page, serve, study, "import_labels")
    for sound, result in ("tv", "added 1 label"), ("music", "looks like a correction of import 1"):
        (tmp_path / "F1.txt").write_text(f"40\t44\t{sound}\n")
        expect(page.get_by_text("What do your labels mean?")).to_have_count(0)  # the form is empty again
        page.locator("input[type=file]").set_input_files(tmp_path / "F1.txt")
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text(result)).to_be_visible()
    page.get_by_role("button", name="Replace the earlier one").click()
    expect(page.get_by_text("It replaces import 1")).to_be_visible()
    assert stored(study)[2:] == [("music", 40, "selected")]

    page.get_by_test_id("stMain").get_by_role("link", name="Review").click()
    page.get_by_role("radio", name="Sound classes").click()
    expect(page.get_by_text("there were 1, 0 of them")).to_be_visible()  # as Evaluation counts
    page.get_by_text("Your earlier labels").click()
    with page.expect_response("**/api/clip?*onset_s=8.0*") as clip:
        page.locator("details audio").evaluate("audio => audio.load() || audio.play()")
    assert clip.value.ok
    page.get_by_role("button", name="Remove label").click()
    expect(page.get_by_text("Your label was removed")).to_be_visible()
    assert [row[:2] for row in stored(study)] == [("heard", 0), ("music", 40)]

    page.go_back()
    page.get_by_role("button", name="Remove an import").click()
    page.get_by_role("combobox", name="Import").click()
    page.get_by_role("option", name="F1.txt").click()
    page.get_by_role("button", name="Yes, remove this import").click()
    expect(page.get_by_text("Labels that another import has too stay")).to_be_visible()
    assert [row[:2] for row in stored(study)] == [("heard", 0)]
