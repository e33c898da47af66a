import json
from datetime import datetime, timedelta

import polars as pl
import pytest

from core.analysis.export.folder import export
from core.analysis.summaries.comparison import MENU
from core.analysis.summaries.selection import Scope
from core.analysis.summaries.summary import Summary
from core.data.records import SpanKind
from core.library.access.permissions import Role
from core.library.derived.period_sums import Omit
from dashboard.charts.timeline import timeline_figure
from dashboard.report.document import Report
from tests.owner import library_of
from tests.page_runner import run_page
from tests.pdfs import pdf_text
from tests.scores import MORNING, add_scored, runs
from tests.serving import run_hubbub

PAGES = ("families", "family", "day", "summary", "sounds", "volume", "compare", "export")


def shown(library, name, token=None, **query):
    app = run_page(library, name, token, **query)
    assert not app.exception
    assert not app.error
    return app


def words(app):
    text = " ".join(one.value for one in (*app.markdown, *app.caption, *app.info, *app.warning, *app.header))
    return text.replace("\\", "").replace("&#58;", ":").replace("\u200b", "")


def components(app):
    return [json.loads(json.loads(one.proto.json)["json"]) for one in app.get("bidi_component")]


def all_excluded(study):
    study.spans.mark(add_scored(study, runs((3, 5))), SpanKind.EXCLUDED, 0, 300)


def all_withdrawn(study):
    study.spans.mark(add_scored(study, runs((3, 5))), SpanKind.WITHDRAWN, 0, 300)


def unscored(study):
    library_of(study).scores[add_scored(study, [1]).recordings[0].content_hash].remove()


ODD_STUDIES = {
    "empty": lambda study: None,
    "no sessions": lambda study: study.families.create("A", "UTC"),
    "unscored": unscored,
    "a tenth of a second": lambda study: add_scored(study, [3], duration_s=0.1),
    "unknown start": lambda study: add_scored(study, runs((0, 70), (3, 5)), None),
    "night of a clock change": lambda study: add_scored(study, runs((2, 240)), datetime(2026, 10, 31, 23)),
    "all excluded": all_excluded,
    "all withdrawn": all_withdrawn,
}


NOTHING_SCORED = {"sounds": "no scored recordings", "export": "nothing to export"}
NOTHING_COUNTS = dict.fromkeys(("summary", "sounds", "compare"), "that counts")
# The pages that have nothing to show of all hours, and the reason that each gives.
EMPTY_BECAUSE = {
    "empty": dict.fromkeys(PAGES, "in this study yet") | {"export": "nothing to export"},
    "no sessions": NOTHING_SCORED
    | dict.fromkeys(("family", "day", "summary", "volume"), "This family has no")
    | {"compare": "No family has been recorded"},
    "unscored": NOTHING_SCORED
    | dict.fromkeys(("family", "day", "summary", "volume"), "not scored yet")
    | {"compare": "no scored recordings"},
    "all excluded": NOTHING_COUNTS | {"volume": "All of this session is excluded"},
    "all withdrawn": NOTHING_COUNTS | {"volume": "All of this session is excluded"},
}


@pytest.mark.parametrize("case", ODD_STUDIES)
def test_every_page_copes(library, study, case):
    ODD_STUDIES[case](study)
    is_scored = any(map(study.results.is_scored, study.sessions.all()))
    for name in PAGES:
        app, reason = shown(library, name, hours="All"), EMPTY_BECAUSE.get(case, {}).get(name)
        assert "Models: builtin-2. Not validated" in words(app)
        assert bool(app.checkbox if name == "export" else components(app)) == (reason is None), name
        if reason:
            assert reason in (*app.info, *app.warning)[0].value, name
    if is_scored:
        reason = (
            "Too little was" if case in ("a tenth of a second", "unknown start") else "Nothing that counts"
        )
        assert reason in words(shown(library, "summary", hours="Daytime"))
        assert "Nothing was recorded that counts: daytime" in words(shown(library, "sounds", hours="Daytime"))
        assert "Models: builtin" in pdf_text(Report(study, Summary.of(study, study.families.get("A"))).pdf())


def test_pages_report_and_export_give_the_same_numbers(library, study, tmp_path):
    session = add_scored(
        study, runs((0, 200), (3, 47), (1, 253), (3, 200)), sounds={"tv": [(12_000, 13_200)]}
    )
    study.spans.mark(session, SpanKind.SLEEP, 0, 6000)
    # 09:00 to 19:00 without sleep: 500 minutes, 147 of them high.
    export(study, tmp_path, ["daily", "families"], scope=Scope.of(study, Omit.SLEEP))
    for name in ("daily", "families"):
        assert pl.read_csv(tmp_path / f"{name}.csv").select(
            "counted_min", "chaos_high_share", "tv_min"
        ).rows() == [(500, 0.294, 20)]
    *_, listed = components(shown(library, "families", without="Sleep"))  # below what needs attention
    assert listed["families"][0]["high"] == pytest.approx(0.294)
    assert "29.4% by the model" in words(shown(library, "compare", without="Sleep"))
    assert "In 8 h 20 min on 1 day" in words(sounds := shown(library, "sounds", without="Sleep"))
    assert "**TV** (4.0%)" in words(sounds)
    sentence = "Chaos was high for 2 h 27 min (29%)"
    assert sentence in words(shown(library, "summary", without="Sleep"))
    done = run_hubbub(
        "report", "--library", library.folders.root, "--family", "A", "--without", "sleep", "--out", tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert sentence in pdf_text((tmp_path / "A-2026-03-02.pdf").read_bytes())


def test_compare_draws_every_measure_and_way_of_grouping(library, study):
    for number in range(10):
        about = {"site": "<b>x</b>" if number % 2 else "y", "score": str(number)}
        add_scored(study, runs((1, 30 + number), (3, 5), (0, 40)), family=f"<i>{number}", about=about)
    for query in (
        {"by": "site"},
        {"by": "score"},
        {"by": "score", "number": "false"},
        *({"measure": one} for one in MENU),
    ):
        charts = components(shown(library, "compare", hours="All", **query))
        assert charts
        assert "<i>" not in str(charts)
        assert "<b>x" not in str(charts)


def test_search_finds_names_and_attributes(library, study):
    for name, site in (("Ash", "North"), ("Elm", "South"), ("Oak", "North")):
        study.families.create(name, "UTC", {"site": site})
    for search, found in (("north", ["Ash", "Oak"]), ("ELM", ["Elm"]), ("site: north oak", ["Oak"])):
        assert [
            row["name"] for row in components(shown(library, "families", search=search))[0]["families"]
        ] == found


def test_a_clinician_reads_their_own_family_and_gets_no_export(library, study):
    for name in "AB":
        add_scored(study, runs((1, 300)), family=name)
    library.accounts().add("boss", "a long password", runs_library=True)
    library.accounts().add("cleo", "a long password")
    study.members.set("cleo", Role.CLINICIAN, families=["B"])
    token = library.sign_ins.with_password("cleo", "a long password")
    assert "B · Mon 2 Mar 2026" in words(shown(library, "summary", token))
    assert "no family" in run_page(library, "summary", token, family="A").error[0].value


def test_the_time_axis_shows_the_familys_clock_through_a_change(study):
    session = add_scored(study, runs((1, 360)), datetime(2026, 10, 31, 22, 30))
    axis = timeline_figure(study.results.timeline(session), [], (0, 21_600))["layout"]["xaxis"]
    assert list(axis["tickvals"]) == [1800 + 3600 * hours for hours in range(6)]
    assert axis["ticktext"] == [
        "23:00<br>Sat 31 Oct",
        "00:00<br>Sun 1 Nov",
        "01:00",
        "01:00<br>clocks changed",
        "02:00",
        "03:00",
    ]


@pytest.mark.parametrize(
    ("name", "printed"),
    [("=1+1 <b>x</b> **y**", None), ("Иванова Ζωή Nguyễn", None), ("\U00013000", "[U+13000]")],
)
def test_the_report_is_one_page_whatever_the_name_or_notes(library, name, printed):
    study = library.create_study("trial", simulated=True)
    for days in range(5):
        session = add_scored(
            study,
            runs((1, 200), (3, 40 + days)),
            MORNING + timedelta(days),
            name,
            notes="A long note. " * 400,
        )
    text = pdf_text(Report(study, Summary.of(study, session.family)).pdf())
    for expected in (
        printed or name,
        "Simulated homes",
        "crying counts",
        "beside earlier days",
        "[…]",
        "not a diagnosis",
    ):
        assert expected in text
    assert study.activity()["action"][0] == "saved a report"
