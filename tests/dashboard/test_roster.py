"""Rosters and visits through the commands, and the forms that mend them."""

from datetime import datetime

import polars as pl
from typer.testing import CliRunner

from core.data.records import Decision
from core.data.visits import Timetable, Visit
from dashboard.cli import app
from tests.dashboard.test_result_pages import components, shown
from tests.scores import add_scored


def test_the_commands_from_a_roster_to_an_export_that_names_nobody(library, study, tmp_path):
    def hubbub(*arguments, stdin=""):
        words = [*map(str, arguments), "--library", str(library.folders.root)]
        return CliRunner().invoke(app, words, stdin)

    (roster := tmp_path / "roster.csv").write_text("id,Mother's name,DOB,arm\nA,Zora,2026-01-15,control\n")
    assert "Where do the new families (A) live" in str(
        hubbub("attributes", "import", roster, "--yes").exception
    )
    declined = hubbub("attributes", "import", roster, "--timezone", "UTC", stdin="n\n")
    assert "never exported: birth_date and Mother's name" in declined.output
    assert (declined.exit_code, study.families.all()) == (1, [])
    hubbub("attributes", "import", roster, "--timezone", "UTC", stdin="y\n")
    hubbub("visits", "set", "3", "Midway=6,-7,+21")
    assert study.settings.timetable.visits == (
        Visit("3 months", 3),
        Visit("Midway", 6, days_early=7, days_late=21),
    )
    (answers := tmp_path / "answers.csv").write_text("family,visit,stress\nA,t1,12\n")
    hubbub("attributes", "import", answers, "--visit-as", "t1=3 months", "--yes")
    study.set_daytime(7, 19, 0)
    add_scored(study, [1] * 12, datetime(2026, 4, 15, 9))
    assert "Overdue\n  A  Midway" in hubbub("visits", "list").output
    hubbub("attributes", "set", "A", "missed=yes", "--visit", "midway")

    assert (
        hubbub("export", "--out", tmp_path / "out", *("--what", "sessions", "--what", "flow")).exit_code == 0
    )
    row = pl.read_csv(tmp_path / "out" / "sessions.csv").row(0, named=True)
    assert (row["visit"], row["age_months"], row["visit_stress"]) == ("3 months", 3.0, 12)
    flow = pl.read_csv(tmp_path / "out" / "flow.csv").filter(arm="control")
    assert flow.select("visit", "done", "missed").rows() == [("3 months", 1, 0), ("Midway", 0, 1)]
    written = "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert "Zora" not in written
    assert "2026-01-15" not in written


def test_without_visits_a_rejected_day_waits_to_be_redone_until_there_is_a_later_one(library, study):
    def cards():
        found = components(shown(library, "families"))
        assert "visits" not in found[-1]
        return {
            card["title"]: [item[1] for item in card["items"]]
            for one in found
            for card in one.get("cards", ())
        }

    study.sessions.decide([add_scored(study, [1] * 12, datetime(2026, 4, 15, 9))], Decision.REJECTED, "hum")
    assert cards() == {"To redo": ["15 Apr 2026: hum"]}
    add_scored(study, [1] * 12, datetime(2026, 4, 16, 9))
    assert cards() == {"Flagged": ["16 Apr 2026: Very short: only 60 s was recorded"]}


def test_a_familys_dates_and_a_sessions_visit_are_mended_on_the_page(library, study):
    def field(widgets, label):
        return next(one for one in widgets if one.label == label)

    study.visits.set(Timetable(visits=(Visit("", 3), Visit("", 6))))
    session = add_scored(study, [1] * 12, datetime(2026, 4, 15, 9))
    page = shown(library, "manage")
    for typed, visit in ("1/2/2026", None), ("15 Jan 2026", "3 months"):
        field(page.text_input, "Birth date").set_value(typed)
        field(page.button, "Save the dates").click().run()
        assert (study.sessions.get(session.id).visit, bool(page.error)) == (visit, not visit)
    field(page.selectbox, "Visit").set_value("6 months")
    field(page.button, "Save the visit").click().run()
    assert study.sessions.get(session.id).visit == "6 months"
