import re
from datetime import date
from string import Formatter

import numpy as np
import pytest
from typer.testing import CliRunner

from core.analysis.family.goals import goal_measures, set_goal
from core.analysis.family.parent_sheet import ParentSheet
from core.analysis.family.parent_words import WORDS, Language
from core.analysis.family.progress import GoalProgress
from core.analysis.summaries.summary import Summary
from dashboard.cli import app
from dashboard.report.document import Report
from tests.dinners import FIRST_DAY, add_dinner, add_dinners
from tests.erring import add_day, label_at_random
from tests.pdfs import pdf_text
from tests.tracks import add_lena, talk

SECOND_DAY = date(2026, 4, 7)
JARGON_OR_VERDICT = r"(?i)\b(chaos|baseline|dBFS|bits|model|variation|met|good|bad|better|worse|should)\b|%"


def test_everything_is_in_both_languages(study):
    family = add_lena(study, add_dinner(study, 0, 5, minutes=5), talk(5)).family
    for name, measure in goal_measures(study, family).items():
        english, spanish = (Language(code).measure(name, measure.item.title) for code in ("en", "es"))
        assert english != spanish
        assert not re.search(f"{JARGON_OR_VERDICT}|LENA", english)
    for english, spanish in WORDS.values():
        assert english != spanish
        assert (
            len({sum(part[1] is not None for part in Formatter().parse(one)) for one in (english, spanish)})
            == 1
        )


def test_dates_and_numbers_are_in_the_language_too():
    english, spanish = Language("en"), Language.named("Spanish")
    assert spanish.date(FIRST_DAY, full=True) == "lunes, 6 de abril de 2026"
    assert (english.number(2.5), spanish.number(2.5)) == ("2.5", "2,5")
    assert [spanish.duration(one) for one in (0, 0.2, 1, 121)] == [
        "0 minutos",
        "menos de 1 minuto",
        "1 minuto",
        "2 horas y 1 minuto",
    ]
    assert (english.clock(1050), spanish.clock(1050)) == ("5:30 pm", "17:30")


@pytest.mark.parametrize("goals", [0, 3, 8])
def test_it_is_one_page_with_no_jargon_and_no_verdict(study, goals):
    family = add_dinners(study, (20, 2))[0].family
    for name in list(goal_measures(study, family))[-1::-2][:goals]:
        set_goal(study, family, name, start=SECOND_DAY, hours="17-18", plan="A long plan. " * 12)
    text = pdf_text(Report.of(study, Summary.of(study, family), "en").pdf())
    assert not re.search(JARGON_OR_VERDICT, text)
    assert text.count("Your plan") == min(goals, 6)
    assert ("And 2 more" in text) == (goals == 8)
    assert goals or "TV 32 min" in text
    assert "no right amount" in text


def test_chance_and_a_poor_model_are_not_passed_off_as_change(study):
    rng = np.random.default_rng(0)
    days = [add_day(study, rng, "A", missed=0.9, visit=visit) for visit in range(-4, 0)]
    label_at_random(study, rng, days, 300)
    family, start = days[0].session.family, days[-1].session.local_start.date()
    goal = set_goal(study, family, "Medium chaos", start=start, hours="9-10")
    assert "medium chaos is often mistaken" in " ".join(GoalProgress.of(study, goal).sentences)
    [line] = ParentSheet.of(study, Summary.of(study, family)).goals
    assert line.details.endswith("Days often differ this much. The computer often gets this one wrong.")


def test_goals_and_the_sheet_from_the_command_line(library, study, tmp_path):
    def hubbub(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments), "--library", str(library.folders.root)])
        assert done.exit_code == 0, done.exception
        return done.output

    add_dinners(study, (20, 2))
    said = hubbub("goals", "set", "A", "tv", "--routine", "dinner", "--from", SECOND_DAY, "--target", 5)
    assert "A: TV at dinner: at most 5 min" in said
    assert "20 min before, 2 min now. Met on 1 of 1 day." in said
    hubbub("report", "--family", "A", "--parent", "es", "--out", tmp_path)
    hubbub("report", "--family", "A", "--out", tmp_path)
    spanish = pdf_text((tmp_path / "A-2026-04-07-parent-es.pdf").read_bytes())
    assert "De 17:30 a 18:30, desde el 7 de abril." in spanish
    assert "Su meta: 5 minutos como máximo." in spanish
    assert "Met on 1 of 1 day. This day: 2 min, met." in pdf_text(
        (tmp_path / "A-2026-04-07.pdf").read_bytes()
    )

    assert "More TV at dinner" in hubbub("goals", "edit", 1, "--more", "--no-target")
    assert "until Wed 8 Apr 2026" in hubbub("goals", "end", 1, "--on", "2026-04-08")
    hubbub("goals", "remove", 1, "--yes")
    assert "no goals yet" in hubbub("goals", "list")
