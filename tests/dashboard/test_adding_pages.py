from datetime import date, datetime

from core.data.records import SpanKind
from core.library.upkeep.worker import work
from tests.page_runner import run_page
from tests.recordings import write_recording


def widget(widgets, label):
    return next(one for one in widgets if one.label.startswith(label))


def press(page, label):
    page = widget(page.button, label).click().run()
    assert not page.exception
    return page


def test_adding_from_a_server_folder_with_a_cancel_and_a_retry(library, study, tmp_path):
    write_recording(tmp_path / "server" / "*spring*" / "day.wav", 90)
    study.families.create("NA", "America/Chicago")
    page = run_page(library, "add_recordings")
    page.button_group[0].set_value("In a server folder").run()
    widget(page.text_input, "Full path").set_value(str(tmp_path / "server"))
    press(page, "Allow this folder")
    widget(page.selectbox, "Open a folder").select("*spring*").run()
    press(page, "Use this folder")
    widget(page.text_input, "Family").set_value("NA")
    widget(page.text_input, "Start time").set_value("1 pm").run()
    assert "both the date and the time" in page.error[0].value
    page.date_input[0].set_value(date(2026, 3, 7))
    widget(page.text_input, "Naps").set_value("13:01-14:00").run()
    assert page.dataframe[0].value["Start"].tolist() == ["Sat 2026-03-07 13:00:00 CST"]
    for label in ("Add 1 session", "Cancel"):
        press(page, label)
    assert work(library).done == 0
    press(page, "Retry")
    work(library)
    assert any("Scored" in text.value for text in page.run().markdown)
    assert study.sessions.all()[0].recordings[0].intervals(SpanKind.SLEEP) == [(60, 90)]


def test_a_spreadsheet_shows_folders_takes_starts_from_names_and_names_what_it_omits(
    library, study, tmp_path
):
    for seed, name in enumerate(["007/2026-03-07 09-00-00.wav", "008/day.wav", "009/day.wav"]):
        write_recording(tmp_path / "server" / name, seed=seed)
    study.server_folders.allow(tmp_path / "server")
    page = run_page(library, "add_recordings")
    page.button_group[0].set_value("In a server folder").run()
    press(page, "Use this folder")
    page.button_group[1].set_value("Many, from a spreadsheet").run()
    sheet = b"file,family,timezone\n007/2026-03-07 09-00-00.wav,007,UTC\n008/day.wav,008,UTC"
    sheet += b"\n010/day.wav,010,UTC"  # a problem with a namesake must not hide 009's file
    page.file_uploader[0].set_value(("list.csv", sheet, "text/csv")).run()
    assert page.dataframe[0].value["Start"].tolist() == ["Unknown", "Unknown"]
    widget(page.checkbox, "The file names give the start").check().run()
    assert page.dataframe[0].value[["Files", "Start"]].to_numpy().tolist() == [
        ["007/2026-03-07 09-00-00.wav", "Sat 2026-03-07 09:00:00 UTC"],
        ["008/day.wav", "Unknown"],
    ]
    assert page.error[0].value.replace("\\", "").endswith("009/day.wav is in none of the sessions above.")


def test_mending_a_session_and_its_family(library, study, tmp_path):
    family = study.families.create("7", "UTC", {"income": "low"})
    session = study.sessions.add(
        write_recording(tmp_path / "old" / "day.wav", 90), family, attributes={"visit": "01"}
    )
    (tmp_path / "old").rename(tmp_path / "new")
    study.server_folders.allow(tmp_path / "new")
    page = press(run_page(library, "manage"), "Look in this folder")
    assert "Found 1 of 1" in page.success[0].value
    page.date_input[0].set_value(date(2026, 3, 7))
    widget(page.text_input, "Start time").set_value("09:00")
    press(page, "Save the start")
    widget(page.text_input, "Recorder off").set_value("9:00-9:01")
    press(page, "Mark these times")
    page.text_area[0].set_value("A cold")
    press(page, "Save the details")
    widget(page.text_input, "Family id").set_value("007")
    press(page, "Save the family")
    session = study.sessions.get(session.id)
    assert (session.title, f"{session.start:%F %R}", session.notes) == (
        "007: day",
        "2026-03-07 09:00",
        "A cold",
    )
    assert (session.attributes, session.family.attributes) == ({"visit": "01"}, {"income": "low"})
    assert (session.recordings[0].intervals(SpanKind.EXCLUDED), list(page.error)) == ([(0, 60)], [])
    press(page, "Delete this session")
    assert study.sessions.all() == [session]  # not before it is confirmed


def test_the_forms_of_a_session_do_what_they_show(library, study, tmp_path):
    family = study.families.create("7", "UTC")
    session = study.sessions.add(write_recording(tmp_path / "day.wav", 200), family, datetime(2026, 3, 7, 9))
    study.spans.mark(session, SpanKind.SLEEP, 60, 120)
    page = press(run_page(library, "manage"), "Save the start")
    assert (list(page.success), "nothing was changed" in page.info[0].value) == ([], True)

    widget(page.text_input, "Naps").set_value("9:02 till later")
    press(page, "Mark these times")
    assert (len(page.error), widget(page.text_input, "Naps").value) == (1, "9:02 till later")

    study.spans.mark(session, SpanKind.SLEEP, 0, 30)  # in another tab
    press(page, "Remove")
    assert [span.onset_s for span in study.spans.of(session)] == [0]


def test_only_the_chosen_files_of_a_spreadsheet_are_offered(library, study, tmp_path):
    for seed, name in enumerate("ab"):
        write_recording(tmp_path / "server" / f"{name}.wav", 1, seed)
    study.server_folders.allow(tmp_path / "server")
    page = run_page(library, "add_recordings")
    page.button_group[0].set_value("In a server folder").run()
    press(page, "Use this folder")
    widget(page.multiselect, "Found").select("b.wav")
    page.button_group[1].set_value("Many, from a spreadsheet").run()
    page.file_uploader[0].set_value(("list.csv", b"file,family\na.wav,1\nb.wav,2", "text/csv")).run()
    assert "Say where it lives" in page.error[0].value
    widget(page.text_input, "Where new").set_value("new york").run()
    assert page.dataframe[0].value["Files"].tolist() == ["b.wav"]
    assert "America/New_York" in page.info[0].value.replace("\\", "")


def test_a_mistyped_nap_holds_the_whole_batch_back(library, study, tmp_path):
    for seed, name in enumerate(("bath", "day_part1", "day_part2")):
        write_recording(tmp_path / "server" / f"{name}.wav", 1, seed)
    study.server_folders.allow(tmp_path / "server")
    study.families.create("7", "UTC")
    page = run_page(library, "add_recordings")
    page.button_group[0].set_value("In a server folder").run()
    press(page, "Use this folder")
    page.date_input[0].set_value(date(2026, 3, 7))
    for label, text in ("Family", "7"), ("Start time", "13:00"), ("Naps", "13:00 to 2:30"):
        widget(page.text_input, label).set_value(text)
    assert "Mend this first" in page.run().error[0].value
    assert widget(page.button, "Add 1 session").disabled
